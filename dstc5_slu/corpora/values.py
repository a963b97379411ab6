"""Turns a cell's value into text, a row or a set of labels."""

import functools
import re
import unicodedata
from collections.abc import Iterable
from typing import Any

from dstc5_slu.corpora.sources import Row
from dstc5_slu.dialogues import Utterance

_QUOTED = r"""'[^']*'|"[^"]*\""""
# How pandas and JSON spell a list inside one cell: ['A', 'B']
_PRINTED_LIST = re.compile(rf"\[\s*(?:(?:{_QUOTED})[,\s]*)*\]")


def as_text(value: Any) -> str:
    """Returns a value as trimmed text in one Unicode form. Raises TypeError for a collection."""
    if type(value) is str:
        text = value.replace("\0", " ").strip()
        return text if text.isascii() else unicodedata.normalize("NFC", text.replace("\xa0", " "))
    if isinstance(value, list | dict):
        raise TypeError("a list or an object where text belongs")
    if is_missing(value):
        return ""
    # Spreadsheets and pandas turn the name 12 into 12.0.
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def as_speaker(value: Any) -> str:
    """Returns a speaker's name. A Chinese keyboard may type "Guide" in full-width letters."""
    name = as_text(value)
    return name if name.isascii() else unicodedata.normalize("NFKC", name)


def as_labels(value: Any) -> tuple[str, ...] | None:
    """Returns the unique, sorted labels of a list or of a cell such as "A|B"; None for null."""
    if type(value) is list:
        return _label_set(tuple(map(as_text, value)))
    return None if is_missing(value) else _labels_of_cell(as_text(value))


def is_missing(value: Any) -> bool:
    return value is None or value != value  # pandas writes NaN for null


def labelled_row(dialogue: str, speaker: str, text: str, labels: Iterable[str]) -> Row:
    """Returns the row that a table with these four columns would give."""
    unique = _label_set(tuple(labels))
    columns = {"dialogue": dialogue, "speaker": speaker, "text": text, "labels": list(unique)}
    return Row(dialogue, Utterance(as_speaker(speaker), as_text(text), unique), columns)


# The caches save time, and let the utterances of a large corpus share their tuples.
@functools.lru_cache(maxsize=4096)
def _label_set(labels: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(sorted({label.strip() for label in labels} - {""}))


@functools.lru_cache(maxsize=4096)
def _labels_of_cell(cell: str) -> tuple[str, ...]:
    if _PRINTED_LIST.fullmatch(cell):
        return _label_set(tuple(quoted[1:-1] for quoted in re.findall(_QUOTED, cell)))
    return _label_set(tuple(cell.split("|")))
