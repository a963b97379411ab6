"""Word vectors from word2vec and GloVe files, read by gensim without holding the whole file."""

import itertools
import re
import zlib
from collections.abc import Container
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf
from gensim import utils
from gensim.models import KeyedVectors

from dstc5_slu.errors import InputError
from dstc5_slu.tokenizer import FIRST_WORD, tokenize

MAX_SIZE = 4096
_LONGEST_LINE = 30 * MAX_SIZE
# Files differ in scale (unit length, or 0.1 to 0.4 a value), and one learning rate must suit all.
_SCALE = 0.1


class Vectors(NamedTuple):
    words: list[str]  # training's, then the spare ones
    table: np.ndarray  # [FIRST_WORD + words, size]
    coverage: str


def load_vectors(path: str, counts: dict[str, int], spare_words: int, seed: int) -> Vectors:
    """Returns vectors for training's words, and for the commonest others in the file."""
    found = _read(Path(path).expanduser().resolve(), counts, spare_words)
    words = [*counts, *_single_tokens([word for word in found if word not in counts])]
    known = [row for row, word in enumerate(words, FIRST_WORD) if word in found]
    covered = [word for word in counts if word in found]
    if not covered:
        raise InputError(f"{path}: has no word of the training data. Give vectors of its language.")
    values = np.stack([found[word] for word in words if word in found])
    if not np.isfinite(values).all() or not values.any():
        raise InputError(f"{path}: holds NaN, infinite or only zero values. Download it again.")
    shape = FIRST_WORD + len(words), values.shape[1]
    table = np.random.default_rng(seed).standard_normal(shape, np.float32) * (_SCALE / 2)
    table[known] = values * (_SCALE / values.std())
    share = sum(counts[word] for word in covered) / sum(counts.values())
    coverage = (
        f"{len(covered):,} of {len(counts):,} training words found ({share:.0%} of tokens), "
        f"and {len(words) - len(counts):,} other common words kept"
    )
    return Vectors(words, table, coverage)


class _Sieve(KeyedVectors):
    """Stands in for gensim's table while it reads, and keeps only the vectors that are wanted.

    A token takes its lower-case form's vector, or else its first form's ("I", "OK"): files list
    the commonest first.
    """

    wanted: Container[str]
    spare_words: int

    def __init__(self, size: int, count: int, dtype: type) -> None:
        if not 0 < size <= MAX_SIZE or count < 1:
            raise ValueError(f"{count} vectors of size {size}; the largest size is {MAX_SIZE}")
        super().__init__(size)
        self.kept: dict[str, np.ndarray] = {}

    def has_index_for(self, key: str) -> bool:
        return False

    def set_vecattr(self, key: str, attr: str, val: Any) -> None:
        pass

    def add_vector(self, key: str, vector: Any) -> int:
        if len(vector) != self.vector_size:
            raise ValueError(f"{len(vector)} values for {key!r:.30}, not {self.vector_size}")
        token = key.lower()
        if token in self.kept:
            if key == token:
                self.kept[token] = np.array(vector, np.float32)
        elif token in self.wanted or (self.spare_words > 0 and "_" not in token):
            self.spare_words -= token not in self.wanted
            self.kept[token] = np.array(vector, np.float32)
        return 0


def _read(path: Path, wanted: Container[str], spare_words: int) -> dict[str, np.ndarray]:
    # gensim builds the table itself, so the sieve's settings travel on its class.
    sieve: Any = type("Sieve", (_Sieve,), {"wanted": wanted, "spare_words": spare_words})
    try:
        with utils.open(path, "rb") as file:
            first, second = file.readline(_LONGEST_LINE), file.readline(_LONGEST_LINE)
        has_header = bool(re.fullmatch(rb"\s*\d+ \d+\s*", first))
        is_text = bool(re.fullmatch(rb"\S+( [-+.\deE]+){2,}\s*", second if has_header else first))
        if not (has_header or is_text):
            raise ValueError("its first line is neither a header nor a vector")
        table = sieve.load_word2vec_format(
            str(path), binary=not is_text, no_header=not has_header, unicode_errors="replace"
        )
    except (ValueError, EOFError, OSError, zlib.error) as error:
        raise InputError(
            f"{path}: is not a whole word2vec or GloVe file ({' '.join(str(error).split())[:100]})."
            " Unzip it if it is a .zip, or download it again."
        ) from None
    return dict(table.kept)


def _single_tokens(words: list[str]) -> list[str]:
    """Returns the words that the tokeniser can produce."""
    tokens = tokenize(tf.constant(words, tf.string))
    firsts = tf.gather(tokens.values, tokens.starts).numpy()
    return list(
        itertools.compress(words, [w.encode() == f for w, f in zip(words, firsts, strict=True)])
    )
