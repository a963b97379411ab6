"""A softmax over the sets of labels that recur in training.

Separate sigmoids cannot know that two labels exclude or imply each other. Here a set's logit is
the sum of its labels' logits plus its own bias, and a label's score is the mass of its sets.
"""

import numpy as np
import tensorflow as tf

from dstc5_slu.networks.base import Blueprint
from dstc5_slu.networks.parts import Parts


class LabelSets:
    def __init__(self, parts: Parts, blueprint: Blueprint) -> None:
        sets, shares = zip(*blueprint.vocabulary.label_sets, strict=True)
        self.coverage = min(sum(shares), 1.0)  # the share of training that has one of these sets
        self._members = np.array([np.isin(blueprint.labels, each) for each in sets], np.float32)
        self._bias = parts.table("label_set_bias", 1, len(sets)).embeddings
        self._bias.assign(np.log([shares]))

    def scores(self, label_logits: tf.Tensor) -> tf.Tensor:
        return tf.matmul(self.set_scores(label_logits), self._members)

    def set_scores(self, label_logits: tf.Tensor) -> tf.Tensor:
        return tf.nn.softmax(self._logits(label_logits))

    def loss(self, label_logits: tf.Tensor, gold: tf.Tensor) -> tf.Tensor:
        """Returns the cross entropy against the gold set, or against those nearest to it."""
        nearness = tf.matmul(2 * gold - 1, self._members, transpose_b=True)
        return self.cross_entropy(label_logits, tf.nn.softmax(30 * nearness))

    def cross_entropy(self, label_logits: tf.Tensor, set_scores: tf.Tensor) -> tf.Tensor:
        log_scores = tf.nn.log_softmax(self._logits(label_logits))
        return -tf.reduce_mean(tf.reduce_sum(set_scores * log_scores, 1))

    def _logits(self, label_logits: tf.Tensor) -> tf.Tensor:
        return tf.matmul(label_logits, self._members, transpose_b=True) + self._bias.value
