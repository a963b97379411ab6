"""The DSTC5 corpus: a folder for each dialogue, and `.flist` files that list the splits."""

import functools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from dstc5_slu.corpora.json_files import read_document
from dstc5_slu.corpora.sources import SPLITS, ReadOptions, Row, Source, split_name, visible_files
from dstc5_slu.corpora.streams import read_lines
from dstc5_slu.corpora.values import as_labels, as_speaker, as_text
from dstc5_slu.dialogues import Utterance
from dstc5_slu.errors import InputError

KIND = "DSTC5"
OFFICIAL_NAMES = {"train": "dstc5_train", "dev": "dstc5_dev", "test": "dstc5_slu"}
_OFFICIAL_SPLITS = {
    "train": "001 002 003 004 006 007 008 009 010 011 012 013 016 017 019 020 021 022 023 024 025 "
    "026 028 030 031 032 033 035 039 040 041 047 048 052 053",
    "dev": "055 056",
    "test": "057 058 059 060 075 076 092 094",
}


class _Said(Struct):
    utter_index: int
    speaker: str
    transcript: str


class _Log(Struct):
    session_id: int
    utterances: list[_Said]
    lang: str | None = None


class _Act(Struct):
    act: str
    attributes: list[str]


class _Labelled(Struct):
    utter_index: int
    speech_act: list[_Act] | None = None  # labels made for the challenge's main task may lack it


class _Labels(Struct):
    utterances: list[_Labelled]


class _Hypothesis(Struct):
    hyp: str


class _Translated(Struct):
    utter_index: int
    translated: list[_Hypothesis]


class _Translations(Struct):
    utterances: list[_Translated]
    lang_src: str | None = None


def recognise(folder: Path, options: ReadOptions) -> Source | None:
    """Takes the challenge's checkout or its data folder. Lists override the official splits."""
    data = next((d for d in (folder / "data", folder) if any(d.glob("*/log.json"))), None)
    if data is None:
        return None
    checkout = folder if data != folder else data.resolve().parent
    homes = [checkout / "scripts" / "config", folder / "config", data, folder]
    lists = [file for home in homes for file in visible_files(home, "*.flist")]
    splits = {name: [data / n for n in text.split()] for name, text in _OFFICIAL_SPLITS.items()}
    splits = {name: each for name, each in splits.items() if any(map(Path.exists, each))}
    splits |= {_list_name(file): listed_folders(data, file) for file in lists}
    if not splits:
        raise InputError(
            f"{data}: holds no dialogue of the official splits. "
            "List its folders in dstc5_train.flist, one a line."
        )
    folders = [log.parent for log in data.glob("*/log.json")]
    read = functools.partial(_read_dialogue, options=options)
    return Source(data, KIND, splits, read, companions=[*lists, *folders])


def listed_folders(data: Path, flist: Path) -> list[Path]:
    """Returns the dialogue folders that a `.flist` file names."""
    names = [as_text(line) for line in read_lines(flist)]
    if len(set(names)) < len(names):
        raise InputError(f"{flist}: a dialogue is listed twice. List each one once.")
    return [data / name for name in names]


def _list_name(flist: Path) -> str:
    return name if (name := split_name(flist.stem)) in SPLITS else flist.stem


def _read_dialogue(folder: Path, options: ReadOptions) -> Iterator[Row]:
    if not folder.is_dir():
        raise InputError(
            f"{folder}: this dialogue of the split is missing. "
            "Copy it there, or list the ones you have in a .flist file."
        )
    log = read_document(folder / "log.json", _Log, options.encoding)
    if not _by_index(folder / "log.json", log.utterances):
        raise InputError(f"{folder / 'log.json'}: no utterances. Restore it from the corpus.")
    acts = _read_acts(folder / "label.json", log, options)
    english = _read_english(folder / "translations.json", log, options)
    for said in log.utterances:
        columns: dict[str, Any] = {
            "dialogue": folder.name,
            "session_id": log.session_id,
            "utter_index": said.utter_index,
            "speaker": said.speaker,
            "text": said.transcript,
        }
        if english is not None:
            columns["translation"] = english.get(said.utter_index, "")
        labels, bare = _pairs(None if acts is None else acts[said.utter_index].speech_act)
        if labels is not None:
            columns["labels"] = list(labels)
        text = as_text(columns.get("translation", said.transcript))
        yield Row(folder.name, Utterance(as_speaker(said.speaker), text, labels, bare), columns)


def _read_acts(path: Path, log: _Log, options: ReadOptions) -> dict[int, _Labelled] | None:
    if not path.exists():
        return None
    acts = _by_index(path, read_document(path, _Labels, options.encoding).utterances)
    if missing := [said.utter_index for said in log.utterances if said.utter_index not in acts]:
        raise InputError(f"{path}: no utter_index {missing[0]}. Restore it from the corpus.")
    return acts


def _read_english(path: Path, log: _Log, options: ReadOptions) -> dict[int, str] | None:
    """Returns the top translations, or None where the transcript itself is to be read."""
    if not options.use_translation or _is_english(log.lang):
        return None  # English dialogues have translations too, into Chinese
    if not path.exists():
        if log.lang is None:
            return None
        raise InputError(f"{path}: missing. Restore it, or pass --nouse_translation.")
    translations = read_document(path, _Translations, options.encoding)
    if _is_english(translations.lang_src):
        return None
    entries = _by_index(path, translations.utterances)
    return {index: entry.translated[0].hyp for index, entry in entries.items() if entry.translated}


def _is_english(language: str | None) -> bool:
    return as_text(language).lower().startswith("en")


def _by_index(path: Path, entries: Sequence[Any]) -> dict[int, Any]:
    indexed = {entry.utter_index: entry for entry in entries}
    if len(indexed) < len(entries):
        raise InputError(f"{path}: an utter_index occurs twice. Restore it from the corpus.")
    return indexed


def _pairs(acts: list[_Act] | None) -> tuple[tuple[str, ...] | None, tuple[str, ...]]:
    """Returns the pairs, and the categories without attributes, as the official scorer has them."""
    if acts is None:
        return None, ()
    named = [(as_text(act.act).upper() or "NONE", act.attributes) for act in acts]
    pairs = [f"{category}_{as_text(name) or 'NONE'}" for category, names in named for name in names]
    return as_labels(pairs), tuple(sorted({category for category, names in named if not names}))
