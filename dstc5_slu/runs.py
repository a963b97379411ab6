"""A run directory's record: the settings, the labels, and where the data came from."""

import dataclasses
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dstc5_slu import files
from dstc5_slu.config import Config
from dstc5_slu.corpora import Corpus, ReadOptions, fingerprint, read_split
from dstc5_slu.dialogues import Dialogue
from dstc5_slu.errors import InputError

FORMAT = "dstc5_slu run"
FORMAT_VERSION = 1
RECORD, VOCABULARY, WEIGHTS, ENCODER = "run.json", "vocabulary.json", "weights.npz", "encoder"


@dataclass(frozen=True)
class DataRecord:
    """Where the training data was, and its splits' hashes. Never the transcripts."""

    path: str | None
    is_sample: bool
    options: ReadOptions
    fingerprints: dict[str, str]

    @classmethod
    def of(cls, corpus: Corpus) -> "DataRecord":
        # The sample moves with the package, so it is found by name, not by path.
        path = str(corpus.path) if corpus.path and not corpus.is_sample else None
        hashes = {name: fingerprint(split) for name, split in corpus.splits.items()}
        if corpus.taught:
            hashes["taught"] = fingerprint(corpus.taught)
        return cls(path, corpus.is_sample, corpus.options, hashes)

    @property
    def scored_split(self) -> str:
        return "test" if "test" in self.fingerprints else "dev"


@dataclass(frozen=True)
class Epoch:
    """One point of the learning curve."""

    number: int
    loss: float
    dev_f1: float
    seconds: float


@dataclass(frozen=True)
class Rule:
    """The fitted limits on how many labels an utterance gets."""

    most_labels: int
    at_least_one: bool


@dataclass(frozen=True)
class Run:
    config: Config
    labels: list[str]
    data: DataRecord
    rule: Rule
    curve: list[Epoch] = field(default_factory=list)


def write_run(run: Run, folder: Path) -> None:
    record = {"format": FORMAT, "format_version": FORMAT_VERSION, **dataclasses.asdict(run)}
    (folder / RECORD).write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")


def read_run(run_dir: str | Path) -> Run:
    """Returns the record, without loading the model."""
    folder = Path(run_dir).expanduser()
    if not (folder / RECORD).is_file():
        raise InputError(f"{run_dir}: not a run directory. Give the --run_dir that train wrote.")
    try:
        record = json.loads((folder / RECORD).read_bytes())
        version = record["format_version"]
        run = _parse(record) if version == FORMAT_VERSION else None
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise damaged(folder / RECORD, error) from None
    if run is None:
        raise InputError(
            f"{run_dir}: has format version {version}, and this release reads {FORMAT_VERSION}. "
            "Upgrade dstc5-slu."
        )
    for name in (VOCABULARY, WEIGHTS):
        if not (folder / name).is_file():
            raise damaged(folder / name, "it is missing")
    return run


def damaged(path: Path, cause: object) -> InputError:
    reason = " ".join(str(cause).split())[:200]
    return InputError(f"{path}: is damaged ({reason}). Copy the run again, or train it anew.")


def check_destination(run_dir: str | Path, overwrite: bool) -> None:
    """Raises unless a run may be saved here. `overwrite` replaces a run and nothing else."""
    folder = Path(run_dir).expanduser()
    files.check_creatable(folder)
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return
    if not _is_run(folder):
        raise InputError(f"{run_dir}: exists and is not a run directory. Choose another --run_dir.")
    if not overwrite:
        raise InputError(f"{run_dir}: already holds a run. Choose another, or add --overwrite.")
    for path in folder.iterdir():
        if path.name not in (RECORD, VOCABULARY, WEIGHTS, ENCODER, ".DS_Store"):
            raise InputError(f"{path}: is no part of the run and would be lost. Move it out first.")


def own_split(run: Run, split: str | None, options: ReadOptions) -> list[Dialogue]:
    """Returns a split of the run's own data (None: test, or else dev), if it is unchanged."""
    data = run.data
    if not data.is_sample and not (data.path and Path(data.path).exists()):
        raise InputError(f"{data.path or 'The run'}: the training data is not there. Give --data.")
    split = split or data.scored_split
    dialogues = read_split(data.path, split, data.options)
    if not split.endswith(".flist") and fingerprint(dialogues) not in data.fingerprints.values():
        raise InputError(
            f"{data.path or 'The sample'}: its {split} split has changed since training. "
            "Name it with --data to score it as it is now."
        )
    return dialogues if options == data.options else read_split(data.path, split, options)


def _parse(record: dict[str, Any]) -> Run:
    data, labels, rule = record["data"], record["labels"], Rule(**record["rule"])
    if not (isinstance(labels, list) and all(isinstance(label, str) for label in labels)):
        raise ValueError("the labels are not a list of names")
    if not (isinstance(rule.most_labels, int) and 0 < rule.most_labels <= len(labels)):
        raise ValueError("the rule does not fit the labels")
    return Run(
        Config(**record["config"]).resolved(),
        labels,
        DataRecord(**data | {"options": ReadOptions(**data["options"])}),
        rule,
        [Epoch(**epoch) for epoch in record["curve"]],
    )


def _is_run(folder: Path) -> bool:
    try:
        return bool(json.loads((folder / RECORD).read_bytes())["format"] == FORMAT)
    except (OSError, ValueError, KeyError, TypeError):
        return False
