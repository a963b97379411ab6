"""What a corpus holds, and what in it will hurt a model."""

from collections.abc import Iterable
from dataclasses import dataclass

from dstc5_slu.dialogues import Dialogue, is_target


@dataclass(frozen=True)
class Statistics:
    """A row of the study's corpus table."""

    dialogues: int
    utterances: int
    labels: int  # how many different ones
    labels_per_utterance: float


def statistics(dialogues: Iterable[Dialogue], speaker: str | None = None) -> Statistics:
    """Counts what a model of `speaker` (None: everyone) learns from or is scored on."""
    by_dialogue = [[u.labels or () for u in each if is_target(u, speaker)] for each in dialogues]
    label_sets = [labels for each in by_dialogue for labels in each]
    return Statistics(
        dialogues=sum(map(bool, by_dialogue)),
        utterances=len(label_sets),
        labels=len(set().union(*label_sets)),
        labels_per_utterance=sum(map(len, label_sets)) / max(len(label_sets), 1),
    )
