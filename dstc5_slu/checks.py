"""What a corpus holds, and what in it will hurt a model."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from dstc5_slu.corpora import Corpus
from dstc5_slu.dialogues import Dialogue, Utterance, is_target, speaker_key, utterances_of

RARE = 5  # a label with fewer training utterances is hardly learned
_CASES_SHOWN = 10
_LabelCounts = dict[str, Counter[str]]  # by split


@dataclass(frozen=True)
class Statistics:
    """A row of the study's corpus table."""

    dialogues: int
    utterances: int
    labels: int  # how many different ones
    labels_per_utterance: float


@dataclass(frozen=True)
class Finding:
    """One kind of problem, with every case of it, and what to do."""

    problem: str
    cases: list[str]
    advice: str

    def __str__(self) -> str:
        shown, hidden = "; ".join(self.cases[:_CASES_SHOWN]), len(self.cases) - _CASES_SHOWN
        more = f"; and {hidden:,} more" if hidden > 0 else ""
        return f"{self.problem}: {shown}{more}. {self.advice}"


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


def speakers(corpus: Corpus) -> list[str]:
    """Returns the speakers who have labelled utterances, in alphabetical order."""
    utterances = (u for dialogues in corpus.splits.values() for u in utterances_of(dialogues))
    return sorted(set(map(speaker_key, {u.speaker for u in utterances if u.labels})))


def findings(corpus: Corpus, speaker: str | None = None) -> list[Finding]:
    """Returns what will hurt a model of `speaker` (None: everyone) or its scores, worst first."""
    counts = {split: _label_counts(each, speaker) for split, each in corpus.splits.items()}
    labels = sorted(set().union(*counts.values()))
    possible = [
        Finding(
            "dialogues whose content is in two splits",
            list(_duplicates(corpus)),
            "They inflate the scores: keep one copy.",
        ),
        Finding(
            "labels that differ only in case or spacing",
            list(_lookalikes(labels, ignoring=r"[\s_]")),
            "They count as different labels: spell each one way.",
        ),
        Finding(
            "speakers that differ only in punctuation or spacing",
            list(_lookalikes(speakers(corpus), ignoring=r"[\W_]")),
            "They count as different speakers: spell each one way.",
        ),
        Finding(
            "labels that look like lists",
            [f'"{label}"' for label in labels if re.search("[,;]", label)],
            "Each counts as one label: join several with |.",
        ),
        Finding(
            "labels missing from training",
            list(_unseen(counts)),
            "They can never be predicted: add training examples.",
        ),
        Finding(
            f"rare labels, with under {RARE} training utterances",
            list(_rare(counts)),
            "Add examples, or merge them into other labels.",
        ),
        Finding(
            "utterances with empty text",
            list(_places(corpus, lambda u: is_target(u, speaker) and not u.text)),
            "They are still learned from and scored: fill in the text or its translation.",
        ),
        Finding(
            "utterances with an empty set of labels",
            list(_places(corpus, lambda u: is_target(u, speaker) and not u.labels)),
            "Any label predicted for them counts as wrong: label them if they were skipped.",
        ),
    ]
    return [finding for finding in possible if finding.cases]


def _label_counts(dialogues: Iterable[Dialogue], speaker: str | None) -> Counter[str]:
    targets = (u for u in utterances_of(dialogues) if is_target(u, speaker))
    return Counter(label for utterance in targets for label in utterance.labels or ())


def _duplicates(corpus: Corpus) -> Iterator[str]:
    homes: dict[str, tuple[str, str]] = {}
    for split, dialogues in corpus.splits.items():
        for dialogue in dialogues:
            words = dialogue.wording
            first_split, first_name = homes.setdefault(words, (split, dialogue.name))
            if words and first_split != split:
                yield f'"{first_name}" in {first_split} and "{dialogue.name}" in {split}'


def _lookalikes(names: Iterable[str], ignoring: str) -> Iterator[str]:
    spellings: dict[str, list[str]] = {}
    for name in names:
        spellings.setdefault(re.sub(ignoring, "", name.casefold()), []).append(f'"{name}"')
    return (" and ".join(group) for group in spellings.values() if len(group) > 1)


def _unseen(counts: _LabelCounts) -> Iterator[str]:
    for label, _ in sum(counts.values(), Counter[str]()).most_common():
        if label not in counts.get("train", ()):
            places = (
                f"{each[label]:,} in {split}" for split, each in counts.items() if each[label]
            )
            yield f'"{label}" ({", ".join(places)})'


def _rare(counts: _LabelCounts) -> Iterator[str]:
    rarest_first = sorted((count, label) for label, count in counts.get("train", Counter()).items())
    return (f'"{label}" ({count})' for count, label in rarest_first if count < RARE)


def _places(corpus: Corpus, is_case: Callable[[Utterance], bool]) -> Iterator[str]:
    for split, dialogues in corpus.splits.items():
        for dialogue in dialogues:
            numbers = (number for number, each in enumerate(dialogue, 1) if is_case(each))
            yield from (f'no. {number} of "{dialogue.name}" in {split}' for number in numbers)
