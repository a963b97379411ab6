"""A pretrained encoder's own tokeniser, in TensorFlow Text's ops."""

from typing import Any

import tensorflow as tf
import tensorflow_text

from dstc5_slu.tokenizer import MAX_TOKENS, Tokens, clean

WORD_PIECES, SENTENCE_PIECES = "vocab.txt", "sentencepiece.bpe.model"

_XLM_START, _XLM_END, _XLM_UNKNOWN = 0, 2, 3


class Subwords:
    """BERT's word pieces or XLM-R's sentence pieces, between a start and an end mark."""

    def __init__(self, file_name: str, content: bytes, lower_case: bool, limit: int) -> None:
        self._is_xlm, self._limit = file_name == SENTENCE_PIECES, min(limit, MAX_TOKENS + 2)
        self.resources: list[Any] = []
        if self._is_xlm:
            self._tokenizer = tensorflow_text.SentencepieceTokenizer(content)
            self.resources.append(self._tokenizer._model_resource)
            self._marks = _XLM_START, _XLM_END
        else:
            pieces = [line.decode() for line in content.splitlines()]
            self._tokenizer = tensorflow_text.FastBertTokenizer(
                pieces, token_out_type=tf.int32, lower_case_nfd_strip_accents=lower_case
            )
            self._marks = pieces.index("[CLS]"), pieces.index("[SEP]")

    def __call__(self, texts: tf.Tensor) -> Tokens:
        pieces = self._tokenizer.tokenize(clean(texts))[:, : self._limit - 2]
        if self._is_xlm:  # its numbers are SentencePiece's, moved up to make room for padding
            pieces = pieces.with_values(
                tf.where(pieces.values > 0, pieces.values + 1, _XLM_UNKNOWN)
            )
        start, end = (tf.fill([tf.size(texts), 1], mark) for mark in self._marks)
        marked = tf.concat([start, pieces, end], 1)
        return Tokens(marked.values, tf.cast(marked.row_lengths(), tf.int32))
