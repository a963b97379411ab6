"""The study's network in Keras: shuffled, padded batch by batch, `model.fit`, `tf.function`."""

import keras
import tensorflow as tf
from keras import layers, ops

from benchmarks.peers.common import Textbook

IDS = tf.TensorSpec([None, None], tf.int32)


def textbook_model(words, labels):
    utterance, history = (keras.Input([None], dtype="int32") for _ in range(2))
    embed = layers.Embedding(words, 300)
    vectors = embed(utterance)
    features = [
        layers.GlobalMaxPooling1D()(layers.Conv1D(200, width, activation="tanh")(vectors))
        for width in (2, 3, 4)
    ]
    features.append(layers.LSTM(100)(embed(history), mask=ops.not_equal(history, 0)))
    joined = layers.Dropout(0.5)(layers.Concatenate()(features))
    return keras.Model([utterance, history], layers.Dense(labels, "softmax")(joined))


def cross_entropy(gold, scores):
    """The study's loss. Keras's own has the same value, but a gradient that assumes one label."""
    return -ops.sum(gold * ops.log(ops.maximum(scores, 1e-30)), -1)


class TextbookKeras(Textbook):
    def __init__(self, corpus, model=None):
        super().__init__(corpus)
        self.model = model or textbook_model(self.numbering.size, len(self.labels))
        self.model.compile("adam", cross_entropy)
        self.run = tf.function(lambda *ids: self.model(list(ids)), input_signature=[IDS, IDS])

    def train_epoch(self):
        signature = ((IDS, IDS), tf.TensorSpec([None, len(self.labels)]))
        batches = tf.data.Dataset.from_generator(self.batches, output_signature=signature)
        steps = tf.data.experimental.assert_cardinality(-(-len(self.train_rows) // 64))
        self.model.fit(batches.apply(steps).prefetch(2), shuffle=False, verbose=0)
