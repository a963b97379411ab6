"""The recommended model: a small CNN encodes each utterance for the context network."""

import keras
import tensorflow as tf

from dstc5_slu.networks.base import Blueprint
from dstc5_slu.networks.context import ContextNetwork
from dstc5_slu.networks.parts import Parts, rows_of, survivors
from dstc5_slu.tokenizer import UNKNOWN, Tokens, tokenize

_UNKNOWN_RATE = 0.1  # training hides words this often, and so learns a vector for unknown ones
_UNKNOWN_BUCKETS = 4096
_VECTOR_RATE = 0.4  # word vectors overfit first, so they learn more slowly


class DialogueNetwork(ContextNetwork):
    least_steps = 50

    def build_encoder(self, parts: Parts, blueprint: Blueprint) -> int:
        config = self.config
        self._convolutions = parts.convolutions(config, self.word_count, "relu")
        self._drop_words = parts.dropout("word_dropout", _UNKNOWN_RATE)
        self.projections = [self._convolutions.projection]
        return 2 * (config.filters * len(config.filter_widths) + config.embedding_size)

    def read(self, texts: tf.Tensor) -> Tokens:
        """Numbers unknown words past the vocabulary, so that a repeated one can be noticed."""
        words, lengths = tokenize(texts)
        numbers = self.word_numbers(words)
        hashed = tf.cast(tf.strings.to_hash_bucket_fast(words, _UNKNOWN_BUCKETS), tf.int32)
        return Tokens(tf.where(numbers == UNKNOWN, self.word_count + hashed, numbers), lengths)

    def encode(self, tokens: Tokens, training: bool) -> tf.Tensor:
        """Returns each map's maximum and mean, and the first and last word's vectors."""
        known = tokens.values < self.word_count
        if training:
            known &= survivors(self._drop_words, tokens.values)
        words, owners = tf.where(known, tokens.values, UNKNOWN), tokens.owners
        maps = tf.nn.relu(self._convolutions.maps(Tokens(words, tokens.lengths)))
        ends = tokens.starts, tokens.starts + tokens.lengths - 1
        vectors = [rows_of(self._convolutions.embedding, tf.gather(words, end)) for end in ends]
        pooled = tf.math.segment_max(maps, owners), tf.math.segment_mean(maps, owners)
        return tf.concat([*pooled, *vectors], 1)

    def learning_rate(self, variable: keras.Variable) -> float:
        is_vectors = variable is self._convolutions.embedding.embeddings
        return self.config.learning_rate * (_VECTOR_RATE if is_vectors else 1)
