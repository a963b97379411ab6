"""The ICSI meetings (MRDA), as github.com/NathanDuran/MRDA-Corpus has them.

The clone's own text files keep one tag an utterance, so the original archive is read instead.
"""

import functools
import re
from collections.abc import Iterator
from pathlib import Path

from dstc5_slu.corpora.sources import ReadOptions, Row, Source, split_name
from dstc5_slu.corpora.streams import read_lines
from dstc5_slu.corpora.values import as_text, labelled_row
from dstc5_slu.errors import InputError

_TAG, _SPEAKER, _TEXT = 5, 7, 1  # fields of a .dadb line, and of a .trans line


def recognise(folder: Path, options: ReadOptions) -> Source | None:
    """Takes the clone or its `mrda_data`."""
    clone = folder.resolve().parent if (folder / "metadata").is_dir() else folder
    archive, lists = clone / "mrda_archive", clone / "mrda_data" / "metadata"
    if not (archive.is_dir() and lists.is_dir()):
        return None
    splits = {}
    for name in ("train", "val", "test"):
        meetings = as_text(" ".join(read_lines(lists / f"{name}_split.txt"))).split()
        splits[split_name(name)] = [archive / "database" / f"{each}.dadb" for each in meetings]
    read = functools.partial(_read_meeting, encoding=options.encoding)
    return Source(folder, "MRDA", splits, read, companions=[archive, lists])


def labels_of(tag: str) -> Iterator[str]:
    """Yields a tag's pairs: "s^bk|qy.%-" gives "s_bk", "qy_NONE" and "%_NONE"."""
    for part in re.split("[|:]", tag):
        acts, _, disruption = part.strip().partition(".")
        category, *attributes = acts.split("^")
        if category.startswith("%") or disruption.startswith("%"):
            yield "%_NONE"
        if category not in ("", "x", "z") and not category.startswith("%"):
            yield from (f"{category}_{attribute}" for attribute in attributes or ["NONE"])


def _read_meeting(database: Path, encoding: str | None) -> Iterator[Row]:
    transcript = database.parent.parent / "transcripts" / f"{database.stem}.trans"
    tagged, spoken = _fields(database, _SPEAKER, encoding), _fields(transcript, _TEXT, encoding)
    if len(tagged) != len(spoken):
        raise InputError(f"{transcript}: not as many lines as {database.name}. Clone it again.")
    for tags, words in zip(tagged, spoken, strict=True):
        if labels := list(labels_of(tags[_TAG])):
            # The labellers added these marks, and they give the label away.
            text = " ".join(re.sub(r"\||==", " ", words[_TEXT]).split())
            yield labelled_row(database.stem, tags[_SPEAKER], text, labels)


def _fields(path: Path, last: int, encoding: str | None) -> list[list[str]]:
    rows = [line.split(",") for line in read_lines(path, encoding)]
    for number, fields in enumerate(rows, 1):
        if len(fields) <= last:
            raise InputError(f"{path}, line {number}: too few fields. Clone the corpus again.")
    return rows
