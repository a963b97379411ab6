"""Schema-Guided Dialogue: github.com/google-research-datasets/dstc8-schema-guided-dialogue."""

import functools
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from dstc5_slu.corpora.json_files import read_document
from dstc5_slu.corpora.sources import SPLITS, ReadOptions, Row, Source, visible_files
from dstc5_slu.corpora.values import labelled_row


class _Action(Struct):
    act: str


class _Frame(Struct):
    actions: list[_Action]


class _Turn(Struct):
    speaker: str
    utterance: str
    frames: list[_Frame]


class _Dialogue(Struct):
    dialogue_id: str
    turns: list[_Turn]


def recognise(folder: Path, options: ReadOptions) -> Source | None:
    """Takes the clone. Its `sgd_x` variants repeat the dialogues, and are left alone."""
    splits = {
        split: files
        for split in SPLITS
        if (files := visible_files(folder / split, "dialogues_*.json"))
    }
    read = functools.partial(_read_file, encoding=options.encoding)
    return Source(folder, "Schema-Guided Dialogue", splits, read) if splits else None


def _read_file(path: Path, encoding: str | None) -> Iterator[Row]:
    for dialogue in read_document(path, list[_Dialogue], encoding):
        for turn in dialogue.turns:
            acts = (action.act for frame in turn.frames for action in frame.actions)
            yield labelled_row(dialogue.dialogue_id, turn.speaker.lower(), turn.utterance, acts)
