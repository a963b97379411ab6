"""What the peers share: a plain tokeniser, label matrices, and one tuned threshold."""

import re
from collections import Counter

import numpy as np

from dstc5_slu import metrics
from dstc5_slu.dialogues import utterances_of

_TOKEN = re.compile(r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+(?:'\w+)*|[^\w\s]")


def words_of(text):
    return _TOKEN.findall(text.lower()) or ["<empty>"]


def labels_of(dialogues):
    return sorted({label for u in utterances_of(dialogues) for label in u.labels or ()})


def label_matrix(dialogues, labels):
    return np.array([[label in u.labels for label in labels] for u in utterances_of(dialogues)])


def choose(scores, threshold, labels):
    """Returns the names of the labels that pass the threshold, or else of the best."""
    passing = scores >= np.minimum(threshold, scores.max(1, keepdims=True))
    chosen = [[] for _ in scores]
    for row, column in zip(*map(np.ndarray.tolist, passing.nonzero()), strict=True):
        chosen[row].append(labels[column])
    return chosen


def f1(dialogues, predicted):
    return metrics.count((u.labels for u in utterances_of(dialogues)), predicted).f1


def tune_threshold(dialogues, scores, labels):
    """Returns (F1, threshold) at the best threshold."""
    best = scores.max(1)
    candidates = np.linspace(min(best.min(), 0), best.max(), 50)
    return max((f1(dialogues, choose(scores, each, labels)), each) for each in candidates)


class Numbering:
    """Turns dialogues into the study's two inputs, as lists of word numbers."""

    def __init__(self, dialogues, history=3):
        counts = Counter(word for u in utterances_of(dialogues) for word in words_of(u.text))
        self.numbers = {word: number for number, word in enumerate(counts, 2)}
        self.size, self.history = len(counts) + 2, history

    def rows(self, dialogues):
        rows = []
        for dialogue in dialogues:
            said = [[self.numbers.get(word, 1) for word in words_of(u.text)] for u in dialogue]
            for at, words in enumerate(said):
                earlier = said[max(at - self.history, 0) : at]
                rows.append((words, [word for each in earlier for word in each]))
        return rows


def padded(rows):
    """Returns a batch's utterances and histories, each padded to its longest."""
    matrices = []
    for column in zip(*rows, strict=True):
        matrix = np.zeros((len(column), max(4, *map(len, column))), np.int32)
        for target, words in zip(matrix, column, strict=True):
            target[: len(words)] = words
        matrices.append(matrix)
    return tuple(matrices)


class Textbook:
    """The study's network fed batch by batch. A subclass supplies `train_epoch` and `run`."""

    def __init__(self, corpus):
        self.numbering, self.labels = Numbering(corpus.train), labels_of(corpus.train)
        self.train_rows = self.numbering.rows(corpus.train)
        self.dev_rows = self.numbering.rows(corpus.dev)
        self.targets = label_matrix(corpus.train, self.labels).astype(np.float32)

    def batches(self):
        order = np.random.permutation(len(self.train_rows))
        for rows in np.split(order, range(64, len(order), 64)):
            yield padded([self.train_rows[row] for row in rows]), self.targets[rows]

    def scores(self, rows):
        starts = range(0, len(rows), 256)
        return np.concatenate([self.run(*padded(rows[at : at + 256])) for at in starts])

    def epoch(self):
        self.train_epoch()
        return self.scores(self.dev_rows)

    def tag(self, dialogues):
        return choose(self.scores(self.numbering.rows(dialogues)), 0.2, self.labels)
