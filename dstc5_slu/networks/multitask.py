"""A reconstruction of LC-MTL (Ushio et al. 2016), the challenge's winner, from a brief account.

A CNN encodes each utterance. Two LSTMs run over the window, one for categories and one for
attributes, and half their hidden units are shared: after each step both hold those units' mean.
"""

import numpy as np
import tensorflow as tf

from dstc5_slu.history import Windows
from dstc5_slu.labels import split_pair
from dstc5_slu.networks.base import Blueprint, NeuralNetwork
from dstc5_slu.networks.packed import lstm_step
from dstc5_slu.networks.parts import Parts, binary_loss, start_at_shares
from dstc5_slu.tokenizer import Tokens


class _Task:
    """One half of the pairs: its LSTM and its sigmoid outputs."""

    def __init__(self, parts: Parts, name: str, halves: list[str], inputs: int, units: int) -> None:
        # [labels, halves]: which category, or attribute, each pair has.
        self.of_label = np.equal.outer(halves, sorted(set(halves))).astype(np.float32)
        self.gates = parts.dense(f"{name}_gates", inputs, 4 * units)
        self.turn = parts.dense(f"{name}_turn", 1, 4 * units, use_bias=False)
        self.recurrent = parts.dense(
            f"{name}_recurrent", units, 4 * units, use_bias=False, kernel_initializer="orthogonal"
        )
        self.output = parts.dense(f"{name}_output", units, self.of_label.shape[1])


class MultitaskNetwork(NeuralNetwork):
    stretch = 8
    least_steps = 50

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        config, parts = self.config, Parts()
        self.layers, self._drop = parts.made, parts.dropout("dropout", config.dropout)
        self._convolutions = parts.convolutions(config, self.word_count, "tanh")
        self.projections = [self._convolutions.projection]
        features = config.filters * len(config.filter_widths)
        categories, attributes = map(list, zip(*map(split_pair, self.labels), strict=True))
        self._tasks = [
            _Task(parts, "category", categories, features, config.units),
            _Task(parts, "attribute", attributes, features, config.units),
        ]
        self._pairs = parts.dense("pairs", 2 * config.units, len(self.labels))

    def start_from(self, vectors: np.ndarray | None, label_shares: np.ndarray) -> None:
        super().start_from(vectors, label_shares)
        start_at_shares(self._pairs, label_shares)
        for task in self._tasks:
            start_at_shares(task.output, label_shares @ task.of_label)

    def scores(self, tokens: Tokens, windows: Windows) -> tf.Tensor:
        return tf.sigmoid(self._pairs(tf.concat(self._states(tokens, windows, False), 1)))

    def loss(self, tokens: Tokens, windows: Windows, gold: tf.Tensor) -> tf.Tensor:
        states = self._states(tokens, windows, training=True)
        loss = binary_loss(self._pairs(tf.concat(states, 1)), gold)
        for task, state in zip(self._tasks, states, strict=True):
            loss += binary_loss(task.output(state), tf.minimum(tf.matmul(gold, task.of_label), 1))
        return loss

    def _states(self, tokens: Tokens, windows: Windows, training: bool) -> list[tf.Tensor]:
        """Returns the two LSTMs' last hidden states."""
        units = self.config.units
        features = self._drop(self._convolutions(tokens), training=training)
        gates = [task.gates(features) for task in self._tasks]
        same_speaker = tf.cast(windows.speakers == windows.speakers[:, -1:], tf.float32)
        present = tf.cast(windows.present, tf.float32)
        shared = (np.arange(units) < units // 2).astype(np.float32)
        hidden = [tf.zeros([tf.shape(present)[0], units])] * 2
        memory = list(hidden)
        for place in range(self.config.history + 1):
            for n, task in enumerate(self._tasks):
                inputs = tf.gather(gates[n], windows.texts[:, place])
                inputs += task.turn(same_speaker[:, place, None]) + task.recurrent(hidden[n])
                hidden[n], memory[n] = (
                    x * present[:, place, None] for x in lstm_step(inputs, memory[n])
                )
            mean = (hidden[0] + hidden[1]) / 2
            hidden = [state + shared * (mean - state) for state in hidden]
        return hidden
