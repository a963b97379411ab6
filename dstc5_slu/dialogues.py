"""The records that every other module passes around."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from dstc5_slu.errors import InputError

type Said = Sequence[Any]  # (speaker, text), or an `Utterance`
type Entry = tuple[Hashable, str, str]  # a log's row: dialogue, speaker, text


class Utterance(NamedTuple):
    """What one speaker said. `labels` is None where nobody labelled it, () where no act applies."""

    speaker: str
    text: str
    labels: tuple[str, ...] | None = None
    # DSTC5 acts without attributes: they form no pair, yet count in the category-level score.
    bare_categories: tuple[str, ...] = ()


@dataclass(frozen=True)
class Dialogue:
    """One conversation, in spoken order."""

    name: str
    utterances: list[Utterance]

    def __iter__(self) -> Iterator[Utterance]:
        return iter(self.utterances)

    def __len__(self) -> int:
        return len(self.utterances)

    @property
    def wording(self) -> str:
        """The words alone, by which a copy is known: names may change, and repeat across splits."""
        return " ".join(word for each in self.utterances for word in each.text.casefold().split())


class Prediction(NamedTuple):
    """The chosen labels, best first, with their scores and the cut that was applied."""

    labels: list[str]
    scores: list[float]
    threshold: float
    tagged: bool = True  # False for a speaker whom the model does not tag


def speaker_key(speaker: str) -> str:
    """Returns the form in which speakers are compared: " Tour  GUIDE" gives "tour guide"."""
    return " ".join(speaker.split()).lower()


def is_target(utterance: Utterance, speaker: str | None) -> bool:
    """Tells whether a model of `speaker` (None: everyone) learns from, and is scored on, this."""
    if utterance.labels is None:
        return False
    return speaker is None or speaker_key(utterance.speaker) == speaker_key(speaker)


def utterances_of(dialogues: Iterable[Dialogue]) -> list[Utterance]:
    """Returns every utterance, dialogue after dialogue."""
    return [utterance for dialogue in dialogues for utterance in dialogue]


def entries(number: int, dialogue: Iterable[Said]) -> list[Entry]:
    """Returns a caller's dialogue as rows of a log, having checked what it holds."""
    rows: list[Entry] = []
    for said in dialogue:
        match said:
            case [str(speaker), str(text), *_]:
                rows.append((number, speaker, text))
            case _:
                raise InputError(
                    f"Dialogue {number + 1}, utterance {len(rows) + 1}: got {said!r:.60}. "
                    "Give a pair of strings, (speaker, text)."
                )
    return rows
