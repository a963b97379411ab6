"""Trains and measures one of our models or one peer, in the same way."""

import dataclasses
import importlib
import itertools
import time
from typing import NamedTuple

import numpy as np

from benchmarks.measuring import best_seconds, seconds
from benchmarks.peers.common import choose, f1, tune_threshold
from dstc5_slu import Config, Dialogue, read_corpus
from dstc5_slu.runtime import load_tensorflow

PEERS = {
    "tuned_svm": ("linear", "TunedSvm"),
    "fasttext": ("linear", "FastText"),
    "distilbert": ("distilbert", "DistilBert"),
}
PLAIN = "plain_cnn_lstm"
_PIECE = 50


class Result(NamedTuple):
    f1: float
    training_seconds: float
    tagging_rate: float
    megabytes: float


class Ours:
    def __init__(self, tagger):
        self.tagger = tagger

    def tag(self, dialogues):
        return [p.labels for p in itertools.chain.from_iterable(self.tagger.tag_many(dialogues))]

    def size(self):
        return sum(weight.numpy().nbytes for weight in self.tagger.network.variables().values())


class Peer:
    def __init__(self, kind, corpus, seed):
        self.peer = peer = kind(corpus, seed)
        _, self.threshold = tune_threshold(corpus.dev, peer.scores(corpus.dev), peer.labels)
        self.size = peer.size

    def tag(self, dialogues):
        return choose(self.peer.scores(dialogues), self.threshold, self.peer.labels)


def measure(system, data, seed, settings, utterances=None, timed=True):
    """Times leave out imports and reading the corpus."""
    corpus = read_corpus(data)
    if utterances:
        train, dev = cut(corpus.train, utterances, seed), cut(corpus.dev, utterances // 4, seed)
        corpus = dataclasses.replace(corpus, train=train, dev=dev)
    if system in PEERS:
        module, name = PEERS[system]
        kind = getattr(importlib.import_module(f"benchmarks.peers.{module}"), name)
        began = time.perf_counter()
        model = Peer(kind, corpus, seed)
    else:
        load_tensorflow()
        from benchmarks.plain import fit_plainly
        from dstc5_slu import fit

        if system == "svm":
            settings = settings | {"vectors": None}
        train, name = (fit_plainly, "cnn_lstm") if system == PLAIN else (fit, system)
        began = time.perf_counter()
        model = Ours(train(corpus, Config(model=name, seed=seed, **settings)))
    training = time.perf_counter() - began

    predicted = []
    tagging = seconds(lambda: predicted.extend(model.tag(corpus.test)))
    if timed and tagging < 10:  # a short run is mostly warming up
        tagging = best_seconds(lambda: model.tag(corpus.test))
    return Result(
        f1(corpus.test, predicted), training, len(predicted) / tagging, model.size() / 1e6
    )


def cut(dialogues, utterances, seed):
    """Returns this many utterances, in random dialogues or, of long ones, pieces."""
    pieces = [
        each.utterances[at : at + _PIECE]
        for each in dialogues
        for at in range(0, len(each), _PIECE)
    ]
    kept = []
    for index in np.random.default_rng(seed).permutation(len(pieces)):
        if utterances > 0:
            kept.append(Dialogue(str(index), pieces[index][:utterances]))
            utterances -= len(kept[-1])
    return kept
