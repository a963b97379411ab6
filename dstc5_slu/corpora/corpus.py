"""A corpus in memory, and questions about its dialogues."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from dstc5_slu.corpora import dstc5
from dstc5_slu.corpora.sources import DEFAULT_OPTIONS, ReadOptions
from dstc5_slu.dialogues import Dialogue, speaker_key
from dstc5_slu.errors import InputError

SAMPLE = Path(__file__).resolve().parent.parent / "sample"


@dataclass(frozen=True)
class Corpus:
    """Dialogues to learn from, to stop on, and to be scored on. `test` may be empty."""

    train: list[Dialogue]
    dev: list[Dialogue]
    test: list[Dialogue] = field(default_factory=list)
    path: Path | None = None
    kind: str = ""  # what was recognised, in words
    options: ReadOptions = DEFAULT_OPTIONS
    notes: tuple[str, ...] = ()  # what the readers guessed, assumed or cut, in words
    taught: list[Dialogue] = field(default_factory=list)  # more to learn from, labelled by a model

    @property
    def splits(self) -> dict[str, list[Dialogue]]:
        """The splits that hold dialogues, by name."""
        splits = {"train": self.train, "dev": self.dev, "test": self.test}
        return {name: dialogues for name, dialogues in splits.items() if dialogues}

    @property
    def description(self) -> str:
        """The kind with its notes: "a table (dev and test cut from it)"."""
        return f"{self.kind} ({'; '.join(self.notes)})" if self.notes else self.kind

    @property
    def is_sample(self) -> bool:
        return self.path == SAMPLE

    @property
    def is_dstc5(self) -> bool:
        return self.kind == dstc5.KIND


def fingerprint(dialogues: Iterable[Dialogue]) -> str:
    """Returns the SHA-256 of the content, which is the same from any path and file format."""
    digest = hashlib.sha256()
    for dialogue in dialogues:
        digest.update(json.dumps([dialogue.name, dialogue.utterances]).encode())
    return digest.hexdigest()


def check_speaker(data: Corpus | Iterable[Dialogue], speaker: str | None) -> None:
    """Raises unless `speaker` (None: everyone) has labels here; for a corpus, in train and dev."""
    if speaker is None:
        return
    if isinstance(data, Corpus):
        _check_speaker(data.train, speaker, f"the train split of {data.path or 'the corpus'}")
        _check_speaker(data.dev, speaker, f"the dev split of {data.path or 'the corpus'}")
    else:
        _check_speaker(data, speaker, "the data")


def _check_speaker(dialogues: Iterable[Dialogue], speaker: str, place: str) -> None:
    spellings = Counter(u.speaker for dialogue in dialogues for u in dialogue if u.labels)
    speakers = list(dict.fromkeys(speaker_key(name) for name, _ in spellings.most_common()))
    if speaker_key(speaker) in speakers:
        return
    choices = ", ".join(speakers[:20]) + ", ..." * (len(speakers) > 20)
    mend = f"Choose from: {choices}" if any(speakers) else "Name the column with --speaker_column"
    raise InputError(f'No labelled utterance of the speaker "{speaker}" in {place}. {mend}.')
