"""The utterances that a model got wrong, and which labels it confuses."""

import itertools
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from dstc5_slu.dialogues import Dialogue, Prediction, is_target


class Mistake(NamedTuple):
    dialogue: int
    utterance: int
    prediction: Prediction
    missed: list[str]
    extra: list[str]


def find_mistakes(
    dialogues: list[Dialogue], predictions: list[list[Prediction]], speaker: str | None
) -> list[Mistake]:
    """Returns the scored utterances whose predicted labels are not exactly the gold ones."""
    mistakes = []
    for number, (dialogue, answers) in enumerate(zip(dialogues, predictions, strict=True)):
        for place, (utterance, answer) in enumerate(zip(dialogue, answers, strict=True)):
            gold, given = set(utterance.labels or ()), set(answer.labels)
            if gold != given and is_target(utterance, speaker):
                mistakes.append(
                    Mistake(number, place, answer, sorted(gold - given), sorted(given - gold))
                )
    return mistakes


def confusions(mistakes: Iterable[Mistake]) -> Counter[tuple[str, str]]:
    """Counts each (missed label, label wrongly given to the same utterance)."""
    return Counter(pair for each in mistakes for pair in itertools.product(each.missed, each.extra))
