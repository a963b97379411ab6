"""The official DSTC5 score: precision, recall and F1 over each utterance's set of labels."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from dstc5_slu.dialogues import Utterance
from dstc5_slu.labels import are_pairs, split_pair


@dataclass(frozen=True)
class Counts:
    """How many labels were right, predicted and in the gold standard. Counts add up."""

    correct: int = 0
    predicted: int = 0
    gold: int = 0

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(
            self.correct + other.correct, self.predicted + other.predicted, self.gold + other.gold
        )

    @property
    def precision(self) -> float:
        return self.correct / max(self.predicted, 1)

    @property
    def recall(self) -> float:
        return self.correct / max(self.gold, 1)

    @property
    def f1(self) -> float:
        return 2 * self.correct / max(self.predicted + self.gold, 1)

    def __str__(self) -> str:
        return f"precision {self.precision:.3f} recall {self.recall:.3f} F1 {self.f1:.3f}"

    def to_json(self) -> dict[str, Any]:
        return {"precision": self.precision, "recall": self.recall, "f1": self.f1, **vars(self)}


@dataclass(frozen=True)
class Scores:
    """The scorer's `all` figures, its `act` figures where labels are pairs, and each label's."""

    overall: Counts
    categories: Counts | None
    labels: dict[str, Counts]
    utterances: int

    def to_json(self) -> dict[str, Any]:
        return {
            **self.overall.to_json(),
            "utterances": self.utterances,
            "categories": self.categories and self.categories.to_json(),
            "labels": {label: counts.to_json() for label, counts in self.labels.items()},
        }


def count_by_label(
    gold: Iterable[Collection[str]], predicted: Iterable[Collection[str]]
) -> dict[str, Counts]:
    """Returns the counts of every label that either side names, given one set an utterance."""
    right: Counter[str] = Counter()
    chosen: Counter[str] = Counter()
    wanted: Counter[str] = Counter()
    for gold_labels, predicted_labels in zip(map(set, gold), map(set, predicted), strict=True):
        right.update(gold_labels & predicted_labels)
        chosen.update(predicted_labels)
        wanted.update(gold_labels)
    return {
        label: Counts(right[label], chosen[label], wanted[label])
        for label in sorted(chosen | wanted)
    }


def count(gold: Iterable[Collection[str]], predicted: Iterable[Collection[str]]) -> Counts:
    """Returns the micro-averaged counts."""
    return sum(count_by_label(gold, predicted).values(), Counts())


def score(
    utterances: Sequence[Utterance],
    predicted: Sequence[Collection[str]],
    known_labels: Collection[str] = (),
) -> Scores:
    """Scores labelled utterances. `known_labels` are the corpus's others, such as training's."""
    gold = [utterance.labels or () for utterance in utterances]
    labels = count_by_label(gold, predicted)
    categories = None
    if are_pairs([*labels, *known_labels]):
        categories = count(
            ([*_categories(u.labels or ()), *u.bare_categories] for u in utterances),
            map(_categories, predicted),
        )
    return Scores(sum(labels.values(), Counts()), categories, labels, len(utterances))


def _categories(labels: Iterable[str]) -> list[str]:
    return [split_pair(label)[0] for label in labels]
