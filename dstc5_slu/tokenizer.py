"""Text to tokens, in TensorFlow's own ops, so that an export tokenises as training did."""

from collections.abc import Sequence
from typing import NamedTuple

import tensorflow as tf

MAX_TOKENS = 512
MAX_BYTES = 32_768  # cut first, so that a megabyte of text costs no more than a page
EMPTY = "<empty>"  # the one token of an empty text, which no other text can hold
PADDING, UNKNOWN, FIRST_WORD = 0, 1, 2

_SPACES = r"[^\PZ ]|\p{Cc}|\p{Cf}"
# Punctuation, symbols, and each character of a script written without spaces.
_STANDS_ALONE = (
    r"[^\pL\pM\pN' ]|\B'|'\B"
    r"|[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
)


class Tokens(NamedTuple):
    """Several texts' tokens end to end, with no padding."""

    values: tf.Tensor  # [tokens]
    lengths: tf.Tensor  # [texts]

    @property
    def starts(self) -> tf.Tensor:
        return tf.cumsum(self.lengths, exclusive=True)

    @property
    def owners(self) -> tf.Tensor:
        """For each token, the number of its text."""
        return tf.searchsorted(tf.cumsum(self.lengths), tf.range(tf.shape(self.values)[0]), "right")

    def take(self, texts: tf.Tensor) -> "Tokens":
        """Returns the tokens of these texts, in this order."""
        splits = tf.concat([[0], tf.cumsum(self.lengths)], 0)
        taken = tf.raw_ops.RaggedGather(
            params_nested_splits=[splits],
            params_dense_values=self.values,
            indices=texts,
            OUTPUT_RAGGED_RANK=1,
        )
        return Tokens(taken.output_dense_values, tf.gather(self.lengths, texts))


def clean(texts: tf.Tensor) -> tf.Tensor:
    """Returns valid UTF-8 of a bounded length, in which every kind of white space is a space."""
    texts = tf.strings.unicode_transcode(tf.strings.substr(texts, 0, MAX_BYTES), "UTF-8", "UTF-8")
    return tf.strings.regex_replace(texts, _SPACES, " ")


def tokenize(texts: tf.Tensor) -> Tokens:
    """Returns lower-case tokens: "Don't go，好吗?" gives don't go ， 好 吗 ?."""
    texts = tf.strings.regex_replace(tf.strings.lower(clean(texts), "utf-8"), "’", "'")
    texts = tf.strings.regex_replace(texts, _STANDS_ALONE, r" \0 ")
    texts = tf.strings.regex_replace(texts, "^ *$", EMPTY)
    places, words, _ = tf.raw_ops.StringSplit(input=texts, delimiter=" ")
    owners, positions = tf.unstack(tf.cast(places, tf.int32), 2, axis=1)
    kept = positions < MAX_TOKENS
    lengths = tf.math.unsorted_segment_sum(tf.cast(kept, tf.int32), owners, tf.size(texts))
    return Tokens(tf.gather(words, tf.where(kept)[:, 0]), lengths)


class Lookup:
    """Numbers a list of names from `first`. Any other name gets `default`."""

    def __init__(self, names: Sequence[str], first: int, default: int) -> None:
        # A table may not be empty, and no cleaned name is a line break.
        keys = tf.constant([*names, "\n"])
        numbers = tf.range(first, first + len(names) + 1)
        self.table = tf.lookup.StaticHashTable(
            tf.lookup.KeyValueTensorInitializer(keys, numbers), default
        )

    def __call__(self, names: tf.Tensor) -> tf.Tensor:
        return self.table.lookup(names)
