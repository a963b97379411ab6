"""Recognises data by what it holds, and reads it for training, scoring or tagging."""

import dataclasses
import sys
from pathlib import Path

from dstc5_slu.corpora import dstc5, limits, mrda, sgd, swda, tables
from dstc5_slu.corpora.corpus import SAMPLE, Corpus
from dstc5_slu.corpora.sources import (
    DEFAULT_OPTIONS,
    SPLITS,
    STDIN,
    WHOLE,
    ReadOptions,
    Source,
    split_name,
)
from dstc5_slu.corpora.splitting import cut, has_labels
from dstc5_slu.corpora.streams import name_of
from dstc5_slu.dialogues import Dialogue, Utterance
from dstc5_slu.errors import InputError

# Tables come last: the clones hold stray text files too.
_FOLDER_READERS = (dstc5, mrda, swda, sgd, tables)


def read_corpus(path: str | Path | None = None, options: ReadOptions = DEFAULT_OPTIONS) -> Corpus:
    """Returns the splits to train on. Dev, and test of a lone table, are cut where missing."""
    source = open_source(path, None, options)
    if WHOLE in source.splits:
        train, dev, test = _cut(source, WHOLE, ["dev", "test"])
    else:
        train, dev = _train_and_dev(source)
        test = _optional(source, "test")
    home = None if source.path == STDIN else _as_path(path).resolve()
    return Corpus(train, dev, test, home, source.kind, options, tuple(dict.fromkeys(source.notes)))


def read_split(
    path: str | Path | None, split: str | None = None, options: ReadOptions = DEFAULT_OPTIONS
) -> list[Dialogue]:
    """Returns labelled dialogues to score, cut as `read_corpus` cuts them.

    With no `split`, that is a lone table whole, or a folder's test split, or else its dev split.
    """
    source = open_source(path, split, options)
    name = split and split_name(split)
    if WHOLE in source.splits and name in SPLITS:
        return _cut(source, WHOLE, ["dev", "test"])[SPLITS.index(name)]
    if name is None and (test := _optional(source, "test")):
        return test
    if name in (None, "dev") and (dev := _optional(source, "dev")):
        return dev
    if name in (None, "train", "dev") and "train" in source.splits:
        return _train_and_dev(source)[name != "train"]
    return _labelled(source, source.choose(split))


def read_unlabelled(path: str | Path, options: ReadOptions = DEFAULT_OPTIONS) -> list[Dialogue]:
    """Returns a lone table or transcript whole, or a folder's train split. It needs no labels."""
    source = open_source(path, None, options)
    return _dialogues(source, source.choose("train" if "train" in source.splits else None))


def open_source(
    path: str | Path | None, split: str | None = None, options: ReadOptions = DEFAULT_OPTIONS
) -> Source:
    """Recognises the data. A `split` that is the path of a `.flist` file joins DSTC5's splits."""
    source = _recognise(_as_path(path), options)
    if split and split.endswith(".flist") and source.kind == dstc5.KIND:
        flist = Path(split)
        known = (file for file in source.companions if file.name == split and not flist.exists())
        flist = next(known, flist)
        source.splits[split] = dstc5.listed_folders(source.path, flist)
        source.companions.append(flist)
    return dataclasses.replace(source, kind="the bundled sample") if path is None else source


def files_read(path: Path) -> list[Path]:
    """Returns the files and folders that make up the data at `path`; itself, if it is no corpus."""
    try:
        source = open_source(path)
    except InputError:
        return [path]
    files = [file for split in SPLITS for file in source.splits.get(split, [])]
    return [*files, *source.companions] if files else [path]


def _as_path(path: str | Path | None) -> Path:
    if path == "":
        raise InputError("--data is empty. Give it a table or a corpus folder.")
    return SAMPLE if path is None else Path(path).expanduser()


def _recognise(path: Path, options: ReadOptions) -> Source:
    if path != STDIN and not path.exists():
        raise InputError(f"{path}: no such file or folder. Check the path.")
    if path == STDIN or not path.is_dir():
        return tables.open_table(path, options)
    for reader in _FOLDER_READERS:
        if source := reader.recognise(path, options):
            return source
    raise InputError(
        f"{path}: no data in this folder. It needs tables named train, dev and test (.jsonl, "
        ".csv, .xlsx), or the layout of DSTC5, Switchboard, MRDA or Schema-Guided Dialogue."
    )


def _train_and_dev(source: Source) -> list[list[Dialogue]]:
    if "train" not in source.splits:
        raise InputError(
            f"{source.path}: no train split, only {', '.join(list(source.splits)[:10])}. "
            "Add one, or give --data a single table."
        )
    dev = _optional(source, "dev")
    return [_labelled(source, "train"), dev] if dev else _cut(source, "train", ["dev"])


def _cut(source: Source, split: str, held_out: list[str]) -> list[list[Dialogue]]:
    parts = cut(_labelled(source, split), len(held_out))
    names = " and ".join(held_out)
    if not all(parts):
        raise InputError(
            f"{_place(source, split)}: too few labelled utterances to hold out {names}. Add more."
        )
    source.notes.append(f"{names} cut from {split or 'it'}")
    return parts


def _optional(source: Source, split: str) -> list[Dialogue]:
    """Returns a split, or nothing where it is missing or unlabelled."""
    if not any(file.exists() for file in source.splits.get(split, [])):
        return []
    dialogues = _dialogues(source, split)
    if has_labels(dialogues):
        return dialogues
    source.notes.append(f"the {split} split has no labels and is left out")
    return []


def _labelled(source: Source, split: str) -> list[Dialogue]:
    dialogues = _dialogues(source, split)
    if not has_labels(dialogues):
        mend = 'Fill a "labels" column, or name yours with --labels_column'
        if source.kind == dstc5.KIND:
            mend = "Add each dialogue's label.json"
        raise InputError(f"{_place(source, split)}: no labels. {mend}.")
    return dialogues


def _dialogues(source: Source, split: str) -> list[Dialogue]:
    """Gathers a split's rows by dialogue, in order of first appearance."""
    gathered: dict[str, list[Utterance]] = {}
    labels: set[str] = set()
    for name, (speaker, *rest), _ in source.rows(split):
        utterance = Utterance(sys.intern(speaker), *rest)  # type: ignore[arg-type]
        gathered.setdefault(name, []).append(utterance)
        labels.update(utterance.labels or ())
        if len(labels) > limits.LABELS:
            raise InputError(
                f"{_place(source, split)}: over {limits.LABELS:,} different labels, the limit. "
                "Check that --labels_column names the column of speech acts."
            )
    return [Dialogue(name, utterances) for name, utterances in gathered.items()]


def _place(source: Source, split: str) -> str:
    files = source.splits[split]
    return name_of(files[0]) if len(files) == 1 else f"{source.path}, {split} split"
