"""Switchboard, as github.com/NathanDuran/Switchboard-Corpus has it."""

import functools
from collections.abc import Iterator
from pathlib import Path

from dstc5_slu.corpora.sources import ReadOptions, Row, Source, split_name, visible_files
from dstc5_slu.corpora.streams import lines_of, open_text
from dstc5_slu.corpora.values import labelled_row
from dstc5_slu.errors import InputError


def recognise(folder: Path, options: ReadOptions) -> Source | None:
    """Takes the clone or its `swda_data`, where each call is a file with a number for a name."""
    for data in (folder / "swda_data", folder):
        splits = {
            split_name(name): calls
            for name in ("train", "val", "test")
            if (calls := visible_files(data / name, "[0-9]*.txt"))
        }
        if splits:
            read = functools.partial(_read_call, encoding=options.encoding)
            return Source(folder, "Switchboard", splits, read)
    return None


def _read_call(path: Path, encoding: str | None) -> Iterator[Row]:
    with open_text(path, encoding) as file:
        lines = [each for each in enumerate(lines_of(path, file), 1) if each[1].strip()]
    if not lines:
        raise InputError(f"{path}: no utterances. Clone the corpus again.")
    for number, line in lines:
        fields = [field.strip() for field in line.split("|")]  # not CSV: quotes are text
        if len(fields) != 3 or fields[0] not in ("A", "B") or not fields[2]:
            raise InputError(
                f"{path}, line {number}: not A|text|label or B|text|label. Mend the line."
            )
        yield labelled_row(path.stem, fields[0], fields[1], fields[2:])
