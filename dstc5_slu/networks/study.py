"""The study's network: a CNN over the utterance, joined with an LSTM over its history."""

import keras
import tensorflow as tf
from keras import layers, ops

from dstc5_slu.config import Config
from dstc5_slu.history import Windows
from dstc5_slu.networks.base import Blueprint, NeuralNetwork
from dstc5_slu.networks.packed import PackedConvolutions, PackedLstm
from dstc5_slu.tokenizer import PADDING, Tokens


def study_model(config: Config, words: int, labels: int) -> keras.Model:
    """Returns the model over token numbers padded with zeros. With no history it is the CNN."""
    embed = layers.Embedding(words, config.embedding_size, name="embedding")
    embed.trainable = config.tune_vectors

    utterance = keras.Input([None], dtype="int32", name="utterance")
    is_word = ops.expand_dims(ops.not_equal(utterance, PADDING), -1)
    vectors = ops.where(is_word, embed(utterance), 0.0)
    inputs, features = [utterance], []
    for index, width in enumerate(config.filter_widths):
        convolve = layers.Conv1D(
            config.filters, width, padding="same", activation="tanh", name=f"convolution_{index}"
        )
        features.append(layers.GlobalMaxPooling1D()(ops.where(is_word, convolve(vectors), -1.0)))

    if config.history:
        history = keras.Input([None], dtype="int32", name="history")
        lstm = layers.LSTM(config.units, use_cudnn=False, name="lstm")
        lstm.supports_masking = True  # Keras 3.16 obeys the mask, yet warns without this
        inputs.append(history)
        features.append(lstm(embed(history), mask=ops.not_equal(history, PADDING)))

    joined = layers.Dropout(config.dropout, name="dropout")(ops.concatenate(features, 1))
    logits = layers.Dense(labels, name="output")(joined)
    return keras.Model(inputs, layers.Softmax()(logits))


class StudyNetwork(NeuralNetwork):
    """Runs `study_model`'s weights on packed tokens."""

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        self.model = study_model(self.config, self.word_count, len(self.labels))
        self.layers = self.model.layers
        embedding = self.model.get_layer("embedding")
        branches = [layer for layer in self.layers if isinstance(layer, layers.Conv1D)]
        self._convolutions = PackedConvolutions(embedding, branches)
        self.projections = [self._convolutions.projection]
        if self.config.history:
            self._lstm = PackedLstm(embedding, self.model.get_layer("lstm"))
            self.projections.append(self._lstm.projection)

    def logits(self, tokens: Tokens, windows: Windows, training: bool = False) -> tf.Tensor:
        texts, rows = tf.unique(windows.texts[:, -1])
        features = tf.gather(self._convolutions(tokens.take(texts)), rows)
        if self.config.history:
            features = tf.concat([features, self._lstm(joined_history(tokens, windows))], 1)
        features = self.model.get_layer("dropout")(features, training=training)
        return self.model.get_layer("output")(features)

    def scores(self, tokens: Tokens, windows: Windows) -> tf.Tensor:
        return tf.nn.softmax(self.logits(tokens, windows))

    def loss(self, tokens: Tokens, windows: Windows, gold: tf.Tensor) -> tf.Tensor:
        log_scores = tf.nn.log_softmax(self.logits(tokens, windows, training=True))
        return -tf.reduce_mean(tf.reduce_sum(gold * log_scores, 1))


def joined_history(tokens: Tokens, windows: Windows) -> Tokens:
    """Returns one text for each window: its earlier utterances end to end."""
    texts, present = windows.texts[:, :-1], windows.present[:, :-1]
    lengths = tf.reduce_sum(tf.gather(tokens.lengths, texts) * tf.cast(present, tf.int32), 1)
    return Tokens(tokens.take(tf.gather_nd(texts, tf.where(present))).values, lengths)
