"""Rows of cells under a header, as CSV files and spreadsheets both hold them."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from dstc5_slu.corpora import limits
from dstc5_slu.corpora.columns import find_columns
from dstc5_slu.corpora.sources import ReadOptions, Record
from dstc5_slu.errors import InputError

type NumberedCells = tuple[int, list[Any]]


def read_grid(name: str, rows: Iterator[NumberedCells], options: ReadOptions) -> Iterator[Record]:
    """Yields the rows under the first one, less empty ones and repeats of the header."""
    number, header = next(rows)
    if len(header) > limits.COLUMNS:
        raise InputError(
            f"{name}, line {number}: over {limits.COLUMNS:,} columns, the limit. Remove some."
        )
    titles = [str(cell).strip() for cell in header]
    used = find_columns(f"{name}, line {number}", titles, options)
    needed = max(titles.index(column) for column in used if column is not None) + 1
    names = _unique(title or f"column {place}" for place, title in enumerate(titles, 1))
    untitled = [name for name, title in zip(names, titles, strict=True) if not title]
    text_at, width = titles.index(used.text), len(names)
    for number, cells in rows:
        if len(cells) != width or not str(cells[text_at]).strip():
            if is_blank(cells):
                continue
            if len(cells) < needed or not is_blank(cells[width:]):
                raise InputError(
                    f"{name}, line {number}: {len(cells)} cells under a header of {width}. Give "
                    "the row one cell a column, and put quotes around text that holds a separator."
                )
            cells = (cells + [""] * width)[:width]
        if cells[-1] == header[-1] and _repeats(header, cells):
            continue
        record = dict(zip(names, cells))  # noqa: B905 (equally long, and the keyword costs time)
        for column in untitled:
            if record[column] == "":
                del record[column]
        yield number, record


def is_blank(cells: Iterable[Any]) -> bool:
    return not "".join(map(str, cells)).strip()


def _repeats(header: list[Any], cells: list[Any]) -> bool:
    """Tells the header of a file that was joined on, which may bring its byte-order mark."""
    first = str(cells[0]).strip('\ufeff"')
    return len(header) > 1 and [first, *cells[1:]] == header


def _unique(titles: Iterable[str]) -> list[str]:
    """Returns the titles with repeats numbered, so that no column hides another."""
    seen: Counter[str] = Counter()
    names = []
    for title in titles:
        name = title
        while seen[name]:
            seen[title] += 1
            name = f"{title} ({seen[title]})"
        seen[name] += 1
        names.append(name)
    return names
