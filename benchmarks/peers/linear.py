"""A tuned SVM and fastText, over the same features."""

import itertools
import tempfile
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

from benchmarks.peers.common import label_matrix, labels_of, tune_threshold, words_of
from dstc5_slu.dialogues import utterances_of


def features(dialogues):
    """Yields 1- and 2-grams, whether the speaker changed, and the previous four words."""
    for dialogue in dialogues:
        speaker, previous = None, []
        for utterance in dialogue:
            words = words_of(utterance.text)
            yield [
                *words,
                *map("_".join, itertools.pairwise(["<s>", *words, "</s>"])),
                "<same>" if utterance.speaker == speaker else "<other>",
                *("<p>" + word for word in previous[-4:]),
            ]
            speaker, previous = utterance.speaker, words


class TunedSvm:
    """C is chosen on dev."""

    def __init__(self, corpus, seed):
        self.labels = labels_of(corpus.train)
        self.vectorizer = TfidfVectorizer(analyzer=list, sublinear_tf=True, dtype=np.float32)
        rows = self.vectorizer.fit_transform(features(corpus.train))
        columns, tried = label_matrix(corpus.train, self.labels).T, []
        for c in (0.1, 0.3, 1):
            svms = [LinearSVC(C=c, random_state=seed).fit(rows, column) for column in columns]
            self.kernel = np.vstack([svm.coef_ for svm in svms]).T.astype(np.float32, order="C")
            self.bias = np.hstack([svm.intercept_ for svm in svms]).astype(np.float32)
            f1, _ = tune_threshold(corpus.dev, self.scores(corpus.dev), self.labels)
            tried.append((f1, self.kernel, self.bias))
        _, self.kernel, self.bias = max(tried, key=lambda each: each[0])

    def scores(self, dialogues):
        return self.vectorizer.transform(features(dialogues)) @ self.kernel + self.bias

    def size(self):
        return self.kernel.nbytes


class FastText:
    def __init__(self, corpus, seed):
        import fasttext

        self.labels = labels_of(corpus.train)
        self.columns = {f"__label__{n}": n for n in range(len(self.labels))}
        names = dict(zip(self.labels, self.columns, strict=True))
        lines = [
            " ".join([*map(names.get, utterance.labels), *row])
            for utterance, row in zip(
                utterances_of(corpus.train), features(corpus.train), strict=True
            )
        ]
        np.random.default_rng(seed).shuffle(lines)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "train.txt")
            path.write_text("\n".join(lines), encoding="utf-8")
            # Each thread initialises a tenth of the weights, so ten or fewer leave garbage in them.
            self.model = fasttext.train_supervised(
                str(path), dim=50, epoch=10, lr=0.3, minCount=2, thread=11, seed=seed, verbose=0
            )

    def scores(self, dialogues):
        names, best = self.model.predict(list(map(" ".join, features(dialogues))), k=4)
        scores = np.zeros((len(best), len(self.labels)), np.float32)
        columns = np.array([[self.columns[name] for name in row] for row in names])
        np.put_along_axis(scores, columns, best, 1)
        return scores

    def size(self):
        return self.model.get_input_matrix().nbytes + self.model.get_output_matrix().nbytes
