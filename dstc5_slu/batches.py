"""Cuts a stream of utterances into the graph's batches, each with the history that it needs."""

import itertools
import operator
from collections.abc import Hashable, Iterable, Iterator, Sequence

import numpy as np
import tensorflow as tf

from dstc5_slu.dialogues import Entry
from dstc5_slu.history import Turns
from dstc5_slu.vocabulary import encodable

ROWS = 1024
CHARACTERS = 100_000  # bounds a batch's memory where utterances are long


class Batcher:
    """Remembers the end of every dialogue, since a log may come back to any of them."""

    def __init__(self, history: int) -> None:
        self._history = history
        self._recent: dict[Hashable, list[Entry]] = {}

    def batches(self, log: Iterable[Entry]) -> Iterator[Turns]:
        for rows in itertools.batched(log, ROWS, strict=False):
            yield from map(self.turns, _within_budget(rows))

    def turns(self, rows: Sequence[Entry]) -> Turns:
        """Returns the rows, with each run from one dialogue led by the utterances before it."""
        flat: list[Entry] = []
        targets: list[int] = []
        starts: list[int] = []
        for dialogue, run in itertools.groupby(rows, operator.itemgetter(0)):
            start = len(flat)
            flat += self._recent.get(dialogue, ())
            first = len(flat)
            flat += run
            targets += range(first, len(flat))
            starts += [start] * (len(flat) - first)
            if self._history:
                self._recent[dialogue] = flat[max(start, len(flat) - self._history) :]
        _, speakers, texts = zip(*flat, strict=True)
        indices = (tf.constant(np.array(each, np.int32)) for each in (targets, starts))
        return Turns(_strings(speakers), _strings(texts), *indices)

    def forget(self, dialogue: Hashable) -> None:
        self._recent.pop(dialogue, None)


def _within_budget(rows: Sequence[Entry]) -> Iterator[Sequence[Entry]]:
    if len(rows) == 1 or sum(map(len, map(operator.itemgetter(2), rows))) <= CHARACTERS:
        yield rows
    else:
        yield from _within_budget(rows[: len(rows) // 2])
        yield from _within_budget(rows[len(rows) // 2 :])


def _strings(values: Sequence[str]) -> tf.Tensor:
    return tf.constant(list(map(encodable, values)), tf.string)
