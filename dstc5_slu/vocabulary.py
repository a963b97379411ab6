"""The words, speakers and sets of labels that a model knows."""

import json
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import tensorflow as tf

from dstc5_slu.dialogues import Dialogue, is_target, speaker_key, utterances_of
from dstc5_slu.tokenizer import tokenize

MAX_WORDS = 200_000
MAX_SPEAKERS = 1_000
MAX_LABEL_SETS = 1_000
_TEXTS_AT_ONCE = 20_000


@dataclass(frozen=True)
class Vocabulary:
    words: list[str]  # commonest first
    speakers: list[str]
    label_sets: list[tuple[list[str], float]] = field(default_factory=list)  # with their shares

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(vars(self)), encoding="utf-8")

    @classmethod
    def load(cls, path: Path) -> "Vocabulary":
        return cls(**json.loads(path.read_bytes()))


def count_words(dialogues: list[Dialogue]) -> dict[str, int]:
    """Returns how often each token occurs, commonest first."""
    texts = [encodable(utterance.text) for utterance in utterances_of(dialogues)]
    counts: Counter[str] = Counter()
    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        tokens = tokenize(tf.constant(texts[start : start + _TEXTS_AT_ONCE]))
        words, _, times = map(np.asarray, tf.unique_with_counts(tokens.values))
        counts.update(dict(zip(map(bytes.decode, words), times.tolist(), strict=True)))
    return dict(counts.most_common(MAX_WORDS))


def recurring_speakers(dialogues: list[Dialogue], tagged: str | None) -> list[str]:
    """Returns the tagged speaker, and those met in several dialogues: roles, not passers-by."""
    counts = Counter(
        key for dialogue in dialogues for key in sorted({speaker_key(u.speaker) for u in dialogue})
    )
    recurring = [key for key, count in counts.most_common(MAX_SPEAKERS) if count > 1]
    return list(dict.fromkeys(([tagged] if tagged else []) + recurring))


def recurring_label_sets(
    dialogues: list[Dialogue], tagged: str | None
) -> list[tuple[list[str], float]]:
    """Returns the single labels and the combinations that recur, with their shares."""
    targets = (u for u in utterances_of(dialogues) if is_target(u, tagged))
    counts = Counter(frozenset(utterance.labels or ()) for utterance in targets)
    total = counts.total()
    return [
        (sorted(labels), count / total)
        for rank, (labels, count) in enumerate(counts.most_common(MAX_LABEL_SETS))
        if count > 1 or len(labels) <= 1 or rank == 0
    ]


def encodable(text: str) -> bytes:
    """Returns UTF-8 even for half a surrogate pair, which JSON can hold."""
    return text.encode(errors="replace")
