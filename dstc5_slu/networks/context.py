"""What `dialogue` and `encoder` share: each utterance encoded once, and a GRU over the window."""

import abc
from typing import NamedTuple

import numpy as np
import tensorflow as tf
from keras import layers

from dstc5_slu.history import FIRST_SPEAKER, STRANGER, Windows
from dstc5_slu.networks.base import Blueprint, NeuralNetwork
from dstc5_slu.networks.label_sets import LabelSets
from dstc5_slu.networks.parts import Parts, binary_loss, rows_of, start_at_shares, survivors
from dstc5_slu.tokenizer import Tokens

SUMMARY = 192  # the size of what the GRU reads of an utterance
_LENGTH_CLASSES = 16
_OVERLAP_BUCKETS = 256
_STRANGER_RATE = 0.2  # training hides who speaks this often, so that new speakers do no harm
_SIDE_LOSS = 0.5
_GOLD_LOSS, _HINT_LOSS = 0.7, 0.8
_WEIGHT_DECAY = 3e-4


class _Pass(NamedTuple):
    logits: tf.Tensor  # [batch, labels] for the softmax over label sets
    joined: tf.Tensor  # [batch, ...] the utterance in its context
    summary: tf.Tensor  # [batch, SUMMARY] the utterance alone
    expectation: tf.Tensor  # [batch, units] the history alone


class ContextNetwork(NeuralNetwork):
    stretch = 16
    averaged_epochs = 2.0

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        units, labels, parts = self.config.units, len(self.labels), Parts()
        self.layers, self.drop = parts.made, parts.dropout("dropout", self.config.dropout)
        features = self.build_encoder(parts, blueprint)
        self._summarise = parts.dense("summary", features, SUMMARY)
        self._lengths = parts.table("lengths", _LENGTH_CLASSES, SUMMARY)

        self._gates = parts.dense("gates", SUMMARY, 3 * units)
        self._turns = parts.table("turns", 4 * (self.config.history + 1), 3 * units)
        speakers = FIRST_SPEAKER + len(self.vocabulary.speakers)
        self._roles = parts.table("roles", speakers, 3 * units, spread=0)
        self._drop_roles = parts.dropout("role_dropout", _STRANGER_RATE)
        self._overlaps = parts.dense("overlaps", 2, 3 * units, use_bias=False)
        self._recurrent = parts.dense(
            "recurrent", units, 3 * units, use_bias=False, kernel_initializer="orthogonal"
        )

        self._mix = parts.dense("mix", SUMMARY + units, units, activation="relu")
        self._output = parts.dense("output", SUMMARY + 2 * units, labels)
        self._shortcut = parts.dense("shortcut", features, labels, use_bias=False)
        self._sigmoids = parts.dense("sigmoids", SUMMARY + 2 * units, labels)
        self._from_utterance = parts.dense("from_utterance", SUMMARY, labels)
        self._from_history = parts.dense("from_history", units, labels)
        self._sets = LabelSets(parts, blueprint)

    @abc.abstractmethod
    def build_encoder(self, parts: Parts, blueprint: Blueprint) -> int:
        """Makes the layers that `encode` uses, and returns the size of its result."""

    @abc.abstractmethod
    def encode(self, tokens: Tokens, training: bool) -> tf.Tensor:
        """Returns `[texts, features]`."""

    def start_from(self, vectors: np.ndarray | None, label_shares: np.ndarray) -> None:
        super().start_from(vectors, label_shares)
        start_at_shares(self._sigmoids, label_shares)

    def scores(self, tokens: Tokens, windows: Windows) -> tf.Tensor:
        """Plain sigmoids stand in for the share of utterances whose set of labels is new."""
        result, known = self._run(tokens, windows, training=False), self._sets.coverage
        separate = tf.sigmoid(self._sigmoids(result.joined))
        return known * self._sets.scores(result.logits) + (1 - known) * separate

    def hints(self, tokens: Tokens, windows: Windows) -> tf.Tensor:
        """Returns `[batch, label sets]`, for another network of the same corpus to learn from."""
        return self._sets.set_scores(self._run(tokens, windows, training=False).logits)

    def loss(
        self, tokens: Tokens, windows: Windows, gold: tf.Tensor, hints: tf.Tensor | None = None
    ) -> tf.Tensor:
        """The side losses make the utterance and the history each predict the labels unaided."""
        result = self._run(tokens, windows, training=True)
        sides = (
            binary_loss(self._sigmoids(result.joined), gold)
            + self._sets.loss(self._from_utterance(result.summary), gold)
            + self._sets.loss(self._from_history(result.expectation), gold)
        )
        kernels = [
            x.kernel.value for x in self.layers if isinstance(x, layers.Dense | layers.Conv1D)
        ]
        decay = _WEIGHT_DECAY * tf.add_n(list(map(tf.nn.l2_loss, kernels)))
        loss = self._sets.loss(result.logits, gold) + _SIDE_LOSS * sides
        if hints is not None:
            loss = _GOLD_LOSS * loss + _HINT_LOSS * self._sets.cross_entropy(result.logits, hints)
        return loss + decay

    def _run(self, tokens: Tokens, windows: Windows, training: bool) -> _Pass:
        features = self.drop(self.encode(tokens, training), training=training)
        length_class = tf.cast(2.6 * tf.math.log(tf.cast(tokens.lengths, tf.float32)), tf.int32)
        lengths = rows_of(self._lengths, tf.minimum(length_class, _LENGTH_CLASSES - 1))
        summaries = tf.nn.relu(self._summarise(features) + lengths)
        expectation, state = self._follow(self._gates(summaries), tokens, windows, training)

        current = windows.texts[:, -1]
        summary = tf.gather(summaries, current)
        joined = tf.concat([summary, state], 1)
        joined = tf.concat([joined, self._mix(self.drop(joined, training=training))], 1)
        joined = self.drop(joined, training=training)
        logits = self._output(joined) + tf.gather(self._shortcut(features), current)
        return _Pass(logits, joined, summary, expectation)

    def _follow(
        self, gates: tf.Tensor, tokens: Tokens, windows: Windows, training: bool
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """Returns the GRU's state before and after the window's last utterance."""
        roles = windows.roles
        if training:
            roles = tf.where(survivors(self._drop_roles, roles[:, :1]), roles, STRANGER)
        present = tf.cast(windows.present, tf.float32)[..., None]
        columns = windows.texts, _turn_taking(windows), roles, _overlaps(tokens, windows), present
        before = state = tf.zeros([tf.shape(roles)[0], self.config.units])
        for text, turn, role, overlap, is_present in zip(
            *(tf.unstack(each, self.config.history + 1, 1) for each in columns), strict=True
        ):
            terms = [tf.gather(gates, text), rows_of(self._turns, turn), rows_of(self._roles, role)]
            inputs = tf.add_n([*terms, tf.matmul(overlap, self._overlaps.kernel.value)])
            update, reset, candidate = tf.split(inputs, 3, 1)
            recalled = tf.split(tf.matmul(state, self._recurrent.kernel.value), 3, 1)
            candidate = tf.tanh(candidate + tf.sigmoid(reset + recalled[1]) * recalled[2])
            before = state
            state += is_present * tf.sigmoid(update + recalled[0]) * (candidate - state)
        return before, state


def _turn_taking(windows: Windows) -> tf.Tensor:
    """Numbers each place by its age, and whether the last or the previous speaker speaks there."""
    speakers = windows.speakers
    is_last = tf.cast(speakers == speakers[:, -1:], tf.int32)
    goes_on = tf.cast(speakers == tf.pad(speakers, [[0, 0], [1, 0]])[:, :-1], tf.int32)
    return is_last + 2 * goes_on + 4 * tf.range(tf.shape(speakers)[1])


def _overlaps(tokens: Tokens, windows: Windows) -> tf.Tensor:
    """Returns how much of each earlier utterance the last repeats, and the reverse.

    Tokens are numbered commonest first, so the logarithm gives rare ones more weight.
    """
    cells = tokens.owners * _OVERLAP_BUCKETS + tokens.values % _OVERLAP_BUCKETS
    weights = tf.math.log1p(tf.cast(tokens.values, tf.float32))
    bags = tf.math.unsorted_segment_max(weights, cells, tf.size(tokens.lengths) * _OVERLAP_BUCKETS)
    bags = tf.reshape(tf.nn.relu(bags), [-1, _OVERLAP_BUCKETS])
    sizes = tf.gather(tf.reduce_sum(tf.square(bags), 1) + 10, windows.texts)[..., None]
    last = tf.gather(bags, windows.texts[:, -1:])
    shared = tf.matmul(tf.gather(bags, windows.texts[:, :-1]), last, transpose_b=True)
    shared = tf.pad(2 * shared, [[0, 0], [0, 1], [0, 0]])
    return tf.concat([shared / sizes, shared / sizes[:, -1:]], 2)
