"""The decision rule: from an utterance's scores to its labels."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from dstc5_slu.runs import Rule


class Choices(NamedTuple):
    """Each utterance's best labels, best first, and which of them are chosen."""

    labels: tf.Tensor  # [batch, most labels] numbers
    scores: tf.Tensor  # [batch, most labels]
    chosen: tf.Tensor  # [batch, most labels] bool
    threshold: tf.Tensor  # [batch]


class Decision:
    """Chooses the labels that reach a threshold, which is linear in the scores.

    Ridge fits `slopes`; for every other decision they are zero.
    """

    def __init__(self, rule: Rule, slopes: np.ndarray, intercept: float) -> None:
        self.rule = rule
        self.slopes = np.asarray(slopes, np.float32)
        self.intercept = np.float32(intercept)

    def __call__(self, scores: tf.Tensor) -> Choices:
        best, labels = tf.math.top_k(scores, self.rule.most_labels)
        threshold = tf.reduce_sum(scores * self.slopes, 1) + self.intercept
        return Choices(labels, best, *cut(best, threshold, self.rule))


def cut(best: tf.Tensor, threshold: tf.Tensor, rule: Rule) -> tuple[tf.Tensor, tf.Tensor]:
    """Returns which sorted scores pass, and the threshold, lowered where one label must."""
    if rule.at_least_one:
        threshold = tf.minimum(threshold, best[:, 0])
    return best >= tf.expand_dims(threshold, -1), threshold
