"""Text tables with commas, semicolons, tabs or bars between their cells."""

import csv
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from dstc5_slu.corpora import limits
from dstc5_slu.corpora.columns import header_score, missing_column
from dstc5_slu.corpora.grids import NumberedCells, read_grid
from dstc5_slu.corpora.sources import ReadOptions, Record
from dstc5_slu.errors import InputError

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\x1f"  # in a table of one column, a comma is text
_HEADER_CHARACTERS = 20_000


class Header(NamedTuple):
    score: int
    lines_above: int
    separators: str  # those under which the line reads as a header


def find_header(lines: Sequence[str], options: ReadOptions) -> Header | None:
    """Returns the line that names the most columns: titles and export details may precede it."""
    best = None
    for above, line in enumerate(line[:_HEADER_CHARACTERS] for line in lines):
        scores = {s: header_score(line.split(s), options) for s in _SEPARATORS if s in line}
        score = max(scores.values()) if scores else header_score([line], options)
        if score > (best.score if best else 0):
            best = Header(score, above, "".join(s for s in scores if scores[s] == score))
    return best


def no_header(name: str, lines: Sequence[str], options: ReadOptions) -> InputError:
    rows = [re.split(f"[{_SEPARATORS}]", line[:_HEADER_CHARACTERS]) for line in lines[:5]]
    widest = max(rows, key=lambda cells: min(len(cells), 3))
    return missing_column(name, "text", [cell.strip('"\r\n') for cell in widest], options)


def read_csv(
    name: str, lines: Iterator[str], header: Header, options: ReadOptions
) -> Iterator[Record]:
    """Yields the rows under the header."""
    line = next(itertools.islice(lines, header.lines_above, None))
    rows = _cells(name, itertools.chain([line], lines), header.lines_above, line, header.separators)
    return read_grid(name, rows, options)


def _cells(
    name: str, lines: Iterable[str], above: int, header: str, separators: str
) -> Iterator[NumberedCells]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.ROW_CHARACTERS))
    number = above + 1
    try:
        # Strict, because a stray quote would otherwise swallow the rows after it.
        reader = csv.reader(lines, strict=True, **_dialect(header, separators))
        for cells in reader:
            yield number, cells
            number = above + reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            raise limits.row_too_long(f"{name}, line {number}") from None
        raise InputError(
            f"{name}, line {number}: a quote is stray or never closed ({error}). "
            'Put the whole cell in quotes, and write a quote inside it as "".'
        ) from None


def _dialect(header: str, separators: str) -> dict[str, Any]:
    if not separators:
        return {"delimiter": _NO_SEPARATOR}
    # Only the header is shown to the sniffer: speech is full of commas and apostrophes.
    dialect = csv.Sniffer().sniff(re.sub("[\"']", "", header[:_HEADER_CHARACTERS]), separators)
    return {"delimiter": dialect.delimiter, "skipinitialspace": dialect.skipinitialspace}
