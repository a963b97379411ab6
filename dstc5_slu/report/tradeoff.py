"""Precision against recall, as one threshold moves across a model's scores."""

import numpy as np
import tensorflow as tf

from dstc5_slu.decisions import cut
from dstc5_slu.dialogues import Utterance, is_target
from dstc5_slu.metrics import Counts
from dstc5_slu.runs import Rule
from dstc5_slu.thresholds import Scored

_POINTS = 60
_MOST_LABELS = 32  # lower ranks add only the curve's far tail, and cost time with many labels


def counts_by_threshold(
    utterances: list[Utterance], scores: np.ndarray, labels: list[str], speaker: str | None
) -> dict[float, Counts]:
    """Returns the counts at rising thresholds, given `scores` of shape `[utterances, labels]`."""
    rows = [row for row, utterance in enumerate(utterances) if is_target(utterance, speaker)]
    label_sets = [set(utterances[row].labels or ()) for row in rows]
    gold = np.array([[label in each for label in labels] for each in label_sets])
    scored = Scored(scores[rows], gold, sum(map(len, label_sets)))
    rule = Rule(min(len(labels), _MOST_LABELS), at_least_one=False)
    best, ranked = tf.math.top_k(scored.scores, rule.most_labels)
    # Both ends are left out: everything passes the one, and next to nothing the other.
    thresholds = np.linspace(np.min(best), np.max(best), _POINTS + 2, dtype=np.float32)[1:-1]
    return {
        float(threshold): scored.count_chosen(ranked.numpy(), cut(best, threshold, rule)[0].numpy())
        for threshold in thresholds
    }
