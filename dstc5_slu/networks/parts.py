"""Keras layers that are built at once, under the names that a run directory stores."""

from typing import Any

import keras
import tensorflow as tf
from keras import layers

from dstc5_slu.config import Config
from dstc5_slu.networks.packed import PackedConvolutions


class Parts:
    """Makes a network's layers, and lists them in `made`."""

    def __init__(self) -> None:
        self.made: list[keras.Layer] = []

    def dense(self, name: str, inputs: int, outputs: int, **options: Any) -> layers.Dense:
        return self._add(layers.Dense(outputs, name=name, **options), (None, inputs))

    def table(self, name: str, rows: int, size: int, spread: float = 0.03) -> layers.Embedding:
        start = keras.initializers.RandomNormal(stddev=spread)
        return self._add(layers.Embedding(rows, size, start, name=name), None)

    def dropout(self, name: str, rate: float) -> layers.Dropout:
        return self._add(layers.Dropout(rate, name=name), None)

    def convolutions(self, config: Config, words: int, activation: str) -> PackedConvolutions:
        embedding = self.table("embedding", words, config.embedding_size, spread=0.05)
        embedding.trainable = config.tune_vectors
        branches = [
            self._add(
                layers.Conv1D(
                    config.filters, width, activation=activation, name=f"convolution_{n}"
                ),
                (None, None, config.embedding_size),
            )
            for n, width in enumerate(config.filter_widths)
        ]
        return PackedConvolutions(embedding, branches)

    def _add(self, layer: Any, input_shape: tuple[int | None, ...] | None) -> Any:
        layer.build(input_shape)
        self.made.append(layer)
        return layer


def rows_of(table: layers.Embedding, numbers: tf.Tensor) -> tf.Tensor:
    return tf.gather(table.embeddings.value, numbers)


def survivors(dropout: layers.Dropout, like: tf.Tensor) -> tf.Tensor:
    """Returns False at the dropout's rate, to drop whole words or speakers."""
    return dropout(tf.ones_like(like, tf.float32), training=True) > 0


def binary_loss(logits: tf.Tensor, gold: tf.Tensor) -> tf.Tensor:
    return tf.reduce_mean(tf.reduce_sum(tf.nn.sigmoid_cross_entropy_with_logits(gold, logits), 1))


def start_at_shares(output: layers.Dense, shares: Any) -> None:
    """Starts each sigmoid at its label's frequency, which would otherwise take epochs to learn."""
    shares = keras.ops.clip(shares, 1e-5, 1 - 1e-5)
    output.bias.assign(keras.ops.log(shares / (1 - shares)))
