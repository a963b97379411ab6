"""A labelled split, tokenised once for all epochs."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import tensorflow as tf

from dstc5_slu.batches import Batcher
from dstc5_slu.dialogues import Dialogue, is_target, utterances_of
from dstc5_slu.history import Windows, narrow
from dstc5_slu.networks import Network
from dstc5_slu.thresholds import Scored
from dstc5_slu.tokenizer import Tokens

_TEXTS_AT_ONCE = 20_000
_TOKENS_SCORED_AT_ONCE = 12_000
_BATCHES_SORTED_TOGETHER = 32


@dataclass(frozen=True)
class Examples:
    tokens: Tokens  # of the distinct texts
    windows: Windows  # one for each utterance to learn from or to score
    gold: np.ndarray  # [windows, labels] bool
    gold_count: int

    @classmethod
    def of(cls, dialogues: list[Dialogue], network: Network) -> "Examples":
        utterances = utterances_of(dialogues)
        rows = [row for row, u in enumerate(utterances) if is_target(u, network.config.speaker)]
        log = [(number, u.speaker, u.text) for number, each in enumerate(dialogues) for u in each]
        texts, windows = network.windows(Batcher(0).turns(log))
        parts = [
            network.read(texts[start : start + _TEXTS_AT_ONCE])
            for start in range(0, len(texts), _TEXTS_AT_ONCE)
        ]
        tokens = Tokens(*(tf.concat(column, 0) for column in zip(*parts, strict=True)))

        columns = {label: column for column, label in enumerate(network.labels)}
        label_sets = [utterances[row].labels or () for row in rows]
        gold = np.zeros((len(rows), len(columns)), bool)
        for row, labels in enumerate(label_sets):
            for label in columns.keys() & labels:
                gold[row, columns[label]] = True
        count = sum(len(set(labels)) for labels in label_sets)
        return cls(tokens, windows.take(tf.constant(np.array(rows))), gold, count)

    def __len__(self) -> int:
        return len(self.gold)

    def batch(self, rows: tf.Tensor) -> tuple[Tokens, Windows]:
        return narrow(self.tokens, self.windows.take(rows))

    def shuffled(self, size: int, stretch: int, random: np.random.Generator) -> list[np.ndarray]:
        """Returns the rows of each batch of one pass, in runs of `stretch` neighbours."""
        rows = np.arange(len(self), dtype=np.int32)
        runs = (rows + random.integers(stretch)) // stretch
        rows = np.argsort(random.permutation(runs[-1] + 1)[runs], kind="stable").astype(np.int32)
        if stretch == 1:
            # A batch takes as many LSTM steps as its longest history, so like goes with like.
            pools = np.arange(len(rows)) // (size * _BATCHES_SORTED_TOGETHER)
            rows = rows[np.lexsort((self.lengths()[rows, :-1].sum(1), pools))]
        batches = np.split(rows, range(size, len(rows), size))
        return [batches[index] for index in random.permutation(len(batches))]

    def lengths(self) -> np.ndarray:
        """Returns the tokens in each place of each window."""
        lengths = self.tokens.lengths.numpy()[self.windows.texts.numpy()]
        return np.asarray(lengths * self.windows.present.numpy())


class Scorer:
    """Scores one split again and again, as the weights change."""

    def __init__(
        self,
        scores: Callable[[Tokens, Windows], tf.Tensor],
        examples: Examples,
        most_rows: int | None = None,
    ) -> None:
        self._examples = examples
        self._rows = np.arange(len(examples), dtype=np.int32)
        if most_rows is not None and most_rows < len(examples):
            self._rows = np.linspace(0, len(examples) - 1, most_rows, dtype=np.int32)
        filled = np.cumsum(examples.lengths()[self._rows, -1]) // _TOKENS_SCORED_AT_ONCE
        self._batches = np.split(self._rows, np.flatnonzero(np.diff(filled)) + 1)
        self._scores = tf.function(
            lambda rows: scores(*examples.batch(rows)),
            input_signature=[tf.TensorSpec([None], tf.int32)],
            autograph=False,
        )

    def __call__(self) -> Scored:
        scores = np.concatenate([self._scores(rows) for rows in self._batches])
        return Scored(scores, self._examples.gold[self._rows], self._examples.gold_count)
