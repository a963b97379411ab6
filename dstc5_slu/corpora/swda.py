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
        for number, line in enumerate(lines_of(path, file), 1):
            fields = line.strip().split("|")  # not CSV: quotes are text
            if len(fields) >= 3:
                yield labelled_row(path.stem, fields[0], "|".join(fields[1:-1]), fields[-1:])
            elif line.strip():
                raise InputError(f"{path}, line {number}: not speaker|text|label. Mend the line.")
