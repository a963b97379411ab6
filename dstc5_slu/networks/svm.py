"""The challenge's baseline: TF-IDF, and one linear SVM for each label."""

import keras
import numpy as np
import tensorflow as tf

from dstc5_slu.history import Windows
from dstc5_slu.networks.base import Blueprint, Network
from dstc5_slu.tokenizer import EMPTY, FIRST_WORD, Tokens


def is_feature(word: str) -> bool:
    """The baseline drops punctuation and every other token of one character."""
    return len(word) > 1 and word != EMPTY


class Svm(Network):
    """scikit-learn only fits it: the margins are computed in the graph."""

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        self._idf = keras.layers.Embedding(self.word_count, 1, "zeros", name="idf")
        self._margins = keras.layers.Dense(len(self.labels), name="margins")
        self.layers = [self._idf, self._margins]
        for layer in self.layers:
            layer.build((None, self.word_count))

    def scores(self, tokens: Tokens, windows: Windows) -> tf.Tensor:
        texts, words, weights = self._tf_idf(tokens)
        terms = tf.gather(self._margins.kernel.value, words) * weights[:, None]
        margins = tf.math.segment_sum(terms, texts) + self._margins.bias.value
        return tf.gather(margins, windows.texts[:, -1])

    def fit(self, tokens: Tokens, windows: Windows, gold: np.ndarray) -> None:
        # Slow to import, and tagging needs neither.
        from scipy.sparse import csr_matrix
        from sklearn.svm import LinearSVC

        tokens = tokens.take(windows.texts[:, -1])
        texts_with = np.bincount(self._tf_idf(tokens)[1], minlength=self.word_count)
        idf = (np.log((1 + len(gold)) / (1 + texts_with)) + 1) * (texts_with > 0)
        idf[:FIRST_WORD] = 0
        self._idf.set_weights([idf[:, None]])
        texts, words, weights = (each.numpy() for each in self._tf_idf(tokens))
        features = csr_matrix((weights, (texts, words)), (len(gold), self.word_count), np.float64)

        # A label that every utterance has gives an SVM nothing to separate.
        kernel, bias = np.zeros((self.word_count, len(self.labels))), np.ones(len(self.labels))
        for label in np.flatnonzero(~gold.all(0)):
            svm = LinearSVC(C=self.config.svm_c, random_state=self.config.seed)
            svm.fit(features, gold[:, label])
            kernel[:, label], bias[label] = svm.coef_[0], svm.intercept_[0]
        self._margins.set_weights([kernel, bias])

    def _tf_idf(self, tokens: Tokens) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        """Returns the text, the word and the weight of each entry of a sparse matrix."""
        cells = tf.cast(tokens.owners, tf.int64) * self.word_count + tf.cast(
            tokens.values, tf.int64
        )
        cells, _, counts = tf.unique_with_counts(cells)
        texts, words = cells // self.word_count, cells % self.word_count
        weights = tf.cast(counts, tf.float32) * tf.gather(self._idf.embeddings.value, words)[:, 0]
        norms = tf.sqrt(tf.math.segment_sum(weights * weights, texts))
        return texts, words, tf.math.divide_no_nan(weights, tf.gather(norms, texts))
