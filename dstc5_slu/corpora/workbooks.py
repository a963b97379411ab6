"""Excel's .xlsx files."""

import datetime
import itertools
import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from dstc5_slu.corpora import limits
from dstc5_slu.corpora.columns import has_text, header_score, missing_column
from dstc5_slu.corpora.grids import NumberedCells, is_blank, read_grid
from dstc5_slu.corpora.sources import ReadOptions, Record
from dstc5_slu.errors import InputError


def read_workbook(path: Path, options: ReadOptions) -> Iterator[Record]:
    """Yields the rows of the one sheet that has a header, or of `options.sheet`."""
    with path.open("rb") as file:
        try:
            sheet, header = _find_table(path, _sheets(path, file), options)
            rows = _cells(path, sheet, header)
            yield from read_grid(str(path), _padded(rows), options)
        except InputError:
            raise
        except Exception as error:  # zipfile, XML and openpyxl each fail in ways of their own
            raise InputError(
                f"{path}: not a readable Excel workbook ({str(error)[:100]}). "
                "Save it again as .xlsx or CSV; unpack it if it is an archive."
            ) from None


def _sheets(path: Path, file: BinaryIO) -> list[Any]:
    unpacked = sum(member.file_size for member in zipfile.ZipFile(file).infolist())
    limits.check_packing(path, path.stat().st_size, unpacked)
    if unpacked > limits.WORKBOOK_BYTES:
        raise InputError(
            f"{path}: unpacks to over {limits.WORKBOOK_BYTES:,} bytes, the limit. Save it as CSV."
        )
    import openpyxl  # it parses with defusedxml, which refuses entity bombs

    warnings.filterwarnings("ignore", module="openpyxl")  # about styles that it cannot keep
    return openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets


def _find_table(path: Path, sheets: list[Any], options: ReadOptions) -> tuple[Any, int]:
    """Returns the sheet, and the number of its header row."""
    wanted = [s for s in sheets if (options.sheet or s.title).casefold() == s.title.casefold()]
    headers = [(sheet, *_find_header(path, sheet, options)) for sheet in wanted]
    tables = [header for header in headers if has_text(header[2], options)]
    if len(tables) == 1:
        return tables[0][:2]
    if wanted and not tables:
        raise missing_column(str(path), "text", headers[0][2], options)
    problem = "several sheets hold a table" if tables else f'no sheet "{options.sheet}"'
    titles = ", ".join(sheet.title for sheet in sheets)
    raise InputError(f"{path}: {problem}. Set --sheet to one of: {titles}.")


def _find_header(path: Path, sheet: Any, options: ReadOptions) -> NumberedCells:
    top = itertools.islice(_cells(path, sheet, 1), limits.HEADER_ROWS)
    rows = [(number, [str(cell) for cell in cells if cell != ""]) for number, cells in top]
    return max(
        rows, key=lambda row: (header_score(row[1], options), min(len(row[1]), 3)), default=(1, [])
    )


def _cells(path: Path, sheet: Any, first: int) -> Iterator[NumberedCells]:
    sheet.reset_dimensions()  # some programs record a wrong size
    for number, values in enumerate(sheet.iter_rows(min_row=first, values_only=True), first):
        if number > limits.SHEET_ROWS:
            raise InputError(f"{path}: more rows than Excel allows. Save it as CSV.")
        cells = [_plain(value) for value in values]
        if sum(len(cell) for cell in cells if type(cell) is str) > limits.ROW_CHARACTERS:
            raise limits.row_too_long(f"{path}, line {number}")
        yield number, cells


def _padded(rows: Iterator[NumberedCells]) -> Iterator[NumberedCells]:
    """Gives rows the header's width. A sheet stores no empty cells, and cannot shift a row."""
    number, header = next(rows)
    yield number, header
    for number, cells in rows:
        if not is_blank(cells):
            yield number, cells + [""] * (len(header) - len(cells))


def _plain(value: Any) -> Any:
    """Returns a value that JSON can hold."""
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        return str(value)
    if isinstance(value, str):
        return value.replace("_x000D_", "\r")  # how Excel stores a carriage return
    return "" if value is None else value
