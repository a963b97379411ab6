"""One line for each row: JSON Lines for programs, CSV for spreadsheets, a table for people."""

import csv
import itertools
import re
import tempfile
from collections.abc import Iterable, Iterator
from typing import Any, TextIO

import msgspec

from dstc5_slu import terminal
from dstc5_slu.corpora import limits
from dstc5_slu.dialogues import Prediction
from dstc5_slu.errors import InputError
from dstc5_slu.outputs.tagged import TaggedRow

_ADDED = ("predicted", "scores")
_BATCH_ROWS = 1000
_DECIMALS = 6  # about all that a 32-bit score holds
_SIGNS = "=+-@＝＋－＠"
# What a spreadsheet would run. A negative number is no formula, and stays a number.
_FORMULA = re.compile(rf"(?!-\d+(\.\d+)?\Z)(?:[\t\r]|[ \t\r\n]*+[{re.escape(_SIGNS)}])")
_FORMULA_STARTS = frozenset(_SIGNS + " \t\r\n")
_JSON = msgspec.json.Encoder()


def write_jsonl(file: TextIO, tagged: Iterable[TaggedRow]) -> None:
    """Writes each row's columns, `predicted` and `scores`; those are null where not tagged."""
    for batch in _batches(tagged):
        records = [
            {
                **_kept(row.columns),
                "predicted": labels if is_tagged else None,
                "scores": [round(score, _DECIMALS) for score in scores] if is_tagged else None,
            }
            for row, (labels, scores, _, is_tagged) in batch
        ]
        file.write(_JSON.encode_lines(records).decode())


def write_csv(file: TextIO, tagged: Iterable[TaggedRow], separator: str = ",") -> None:
    """Writes the same columns as `write_jsonl`, with lists joined by `|` and formulas disarmed."""
    # The last row may still bring a new column, so the rows wait on disk for their header.
    names: dict[str, None] = {}
    is_ascii = True
    with tempfile.TemporaryFile() as waiting:
        for batch in _batches(tagged):
            line = _JSON.encode([_cells(row.columns, each, names) for row, each in batch])
            is_ascii &= line.isascii()
            waiting.write(line + b"\n")
        header = [_cell(name) for name in (*names, *_ADDED)]
        if not (is_ascii and "".join(header).isascii()):
            file.write("\ufeff")  # without it, Excel reads UTF-8 as the local code page
        writer = csv.writer(file, delimiter=separator)
        writer.writerow(header)
        waiting.seek(0)
        for rows in map(msgspec.json.decode, waiting):
            writer.writerows(_widened(rows, len(header)))


def write_readable(file: TextIO, tagged: Iterable[TaggedRow]) -> None:
    """Writes aligned pages. The text, as the model read it, comes last because it may be long."""
    for page, batch in enumerate(_batches(tagged)):
        lines = [(name, said.speaker, _shown(each), said.text) for (name, said, _), each in batch]
        header = ("dialogue", "speaker", "predicted", "text")
        file.write("\n" * bool(page) + terminal.table([header, *lines]) + "\n")


def _batches(tagged: Iterable[TaggedRow]) -> Iterator[tuple[TaggedRow, ...]]:
    return itertools.batched(tagged, _BATCH_ROWS, strict=False)


def _kept(columns: dict[str, Any]) -> dict[str, Any]:
    """Returns the columns with the input's own `scores` renamed `input_scores`, and so on."""
    if "predicted" not in columns and "scores" not in columns:
        return columns
    return {
        f"input_{name}" if name.replace("input_", "") in _ADDED else name: value
        for name, value in columns.items()
    }


def _cells(columns: dict[str, Any], prediction: Prediction, names: dict[str, None]) -> list[str]:
    """Returns a cell for each of `names`, which gains this row's new columns, then our two."""
    columns = _kept(columns)
    if not columns.keys() <= names.keys():
        names |= dict.fromkeys(columns)
        if len(names) > limits.COLUMNS:
            raise InputError(
                f"--output: the rows have over {limits.COLUMNS:,} different columns, "
                "the limit for CSV. Write .jsonl instead."
            )
    cells = [
        # Nearly every value is harmless text, and a call for each would cost more than the rest.
        value if type(value) is str and value[:1] not in _FORMULA_STARTS else _cell(value)
        for value in map(columns.get, names)
    ]
    if not prediction.tagged:
        return [*cells, "", ""]
    scores = "|".join([f"{score:.{_DECIMALS}f}" for score in prediction.scores])
    return [*cells, _cell("|".join(prediction.labels)), _cell(scores)]


def _cell(value: Any) -> str:
    if type(value) is str:
        text = value
    elif value is None or value != value:
        text = ""
    elif type(value) is list and all(type(each) is str and "|" not in each for each in value):
        text = "|".join(value)
    else:
        return _JSON.encode(value).decode()
    return f"'{text}" if text[:1] in _FORMULA_STARTS and _FORMULA.match(text) else text


def _widened(rows: list[list[str]], width: int) -> list[list[str]]:
    """Gives the rows an empty cell for each column that came after them."""
    for cells in rows:
        if len(cells) < width:
            cells[-len(_ADDED) : -len(_ADDED)] = [""] * (width - len(cells))
    return rows


def _shown(prediction: Prediction) -> str:
    if not prediction.tagged:
        return ""
    pairs = zip(prediction.labels, prediction.scores, strict=True)
    return ", ".join(f"{label} {score:.2f}" for label, score in pairs) or "(none)"
