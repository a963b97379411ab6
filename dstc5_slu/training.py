"""From a corpus and settings to a trained tagger."""

import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import cast

import keras
import numpy as np

from dstc5_slu import networks, thresholds
from dstc5_slu.checkpoints import Checkpoint
from dstc5_slu.config import Config
from dstc5_slu.corpora import Corpus
from dstc5_slu.decisions import Decision
from dstc5_slu.epochs import Trainer
from dstc5_slu.examples import Examples, Scorer
from dstc5_slu.networks.base import Blueprint, Network, NeuralNetwork
from dstc5_slu.networks.context import ContextNetwork
from dstc5_slu.networks.svm import Svm, is_feature
from dstc5_slu.preflight import labels_to_learn
from dstc5_slu.runs import DataRecord, Run
from dstc5_slu.runtime import share_cores
from dstc5_slu.tagger import Tagger
from dstc5_slu.teaching import check_taught
from dstc5_slu.vocabulary import Vocabulary, count_words, recurring_label_sets, recurring_speakers

type Log = Callable[[str], object]

_RIDGE_CELLS = 3_000_000  # utterances times labels: plenty for one weight a label
_TUTOR_EPOCHS = 10
_CERTAIN_F1 = 0.95  # a tutor this good would only repeat the labels


def fit(
    corpus: Corpus,
    config: Config | None = None,
    log: Log = lambda message: None,
    checkpoint_beside: str | Path | None = None,
) -> Tagger:
    """Returns a tagger trained on the train split and tuned on dev. Test is never read.

    With `checkpoint_beside`, a run directory, each epoch is saved there, and training goes on
    from what it finds. `log` is told of progress: pass `print` in a notebook.
    """
    config, data = (config or Config()).resolved(), DataRecord.of(corpus)
    check_taught(corpus, config.speaker)
    corpus = dataclasses.replace(corpus, train=[*corpus.train, *corpus.taught], taught=[])
    network, vectors = untrained_network(corpus, config, log)
    train, dev = Examples.of(corpus.train, network), Examples.of(corpus.dev, network)
    curve = []
    if isinstance(network, Svm):
        network.fit(train.tokens, train.windows, train.gold)
    elif isinstance(network, NeuralNetwork):
        network.start_from(vectors, train.gold.mean(0))
        checkpoint = Checkpoint(checkpoint_beside, config, data) if checkpoint_beside else None
        hints = _tutors_hints(corpus, config, log) if config.model == "encoder" else None
        curve = Trainer(network, train, dev, hints).fit(checkpoint, log)
    network.freeze()
    decision = _fit_decision(network, network.config, train, dev)
    return Tagger(
        Run(network.config, network.labels, data, decision.rule, curve), network, decision
    )


def with_decision(tagger: Tagger, corpus: Corpus, decision: str) -> Tagger:
    """Returns the tagger that `fit` would give under another decision, without training again."""
    config, network = dataclasses.replace(tagger.run.config, decision=decision), tagger.network
    train, dev = Examples.of(corpus.train, network), Examples.of(corpus.dev, network)
    fitted = _fit_decision(network, config, train, dev)
    return Tagger(dataclasses.replace(tagger.run, config=config, rule=fitted.rule), network, fitted)


def untrained_network(
    corpus: Corpus, config: Config, log: Log
) -> tuple[Network, np.ndarray | None]:
    """Returns a seeded network, and the word vectors that it is to start from."""
    labels = labels_to_learn(corpus, config)
    share_cores(config)
    counts = {} if config.model == "encoder" else count_words(corpus.train)
    words, vectors = list(counts), None
    if config.model == "svm":
        words = list(filter(is_feature, words))
    elif counts and config.vectors:
        from dstc5_slu.vectors import load_vectors  # gensim is slow to import

        words, vectors, coverage = load_vectors(
            config.vectors, counts, config.spare_words, config.seed
        )
        config = dataclasses.replace(config, embedding_size=vectors.shape[1])
        log(f"Word vectors: {coverage}.")
    elif counts:
        log(
            f"Word vectors: random, {config.embedding_size}-d. Give --vectors to start from a file."
        )
    keras.utils.set_random_seed(config.seed)
    speakers = recurring_speakers(corpus.train, config.speaker)
    vocabulary = Vocabulary(words, speakers, recurring_label_sets(corpus.train, config.speaker))
    return networks.build(Blueprint(config, labels, vocabulary)), vectors


def _tutors_hints(corpus: Corpus, config: Config, log: Log) -> np.ndarray | None:
    """Returns a dialogue model's scores for training's utterances.

    A transformer soon learns doubtful labels by heart. The small model's doubts hold it back.
    """
    settings = dataclasses.replace(config, model="dialogue", max_epochs=_TUTOR_EPOCHS)
    tutor = fit(corpus, settings, lambda message: log(f"tutor: {message}"))
    if max(epoch.dev_f1 for epoch in tutor.run.curve) >= _CERTAIN_F1:
        return None
    network = cast(ContextNetwork, tutor.network)
    return Scorer(network.hints, Examples.of(corpus.train, network))().scores


def _fit_decision(network: Network, config: Config, train: Examples, dev: Examples) -> Decision:
    labels, rules = len(network.labels), thresholds.allowed_rules(train.gold)
    if config.decision == "best":
        return thresholds.best_label(labels)
    if config.decision == "margin":
        return thresholds.zero_margin(labels)
    scored_dev = Scorer(network.scores, dev)()
    if config.decision == "global":
        return thresholds.global_threshold(scored_dev, rules)
    scored_train = Scorer(network.scores, train, most_rows=_RIDGE_CELLS // labels)()
    return thresholds.ridge_threshold(scored_train, scored_dev, rules, config.ridge_alpha)
