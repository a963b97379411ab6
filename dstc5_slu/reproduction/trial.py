"""Trains one network, and scores it under each decision that it serves."""

import gc
import time

import keras

from dstc5_slu import metrics
from dstc5_slu.checkpoints import checkpoint_path
from dstc5_slu.config import Config
from dstc5_slu.dialogues import Dialogue, is_target
from dstc5_slu.metrics import Counts
from dstc5_slu.reproduction.cache import Cache, Outcome, Predictions
from dstc5_slu.reproduction.plan import Plan
from dstc5_slu.reproduction.systems import sharing
from dstc5_slu.tagger import Tagger
from dstc5_slu.training import Log, fit, with_decision


def run_trial(plan: Plan, cache: Cache, config: Config, log: Log) -> None:
    """Leaves the results in the cache, and nothing of the network in memory."""
    _train_and_save(plan, cache, config, log)
    checkpoint_path(cache.path(config)).unlink(missing_ok=True)
    gc.collect()  # graphs and their variables refer to each other
    keras.backend.clear_session()


def _train_and_save(plan: Plan, cache: Cache, config: Config, log: Log) -> None:
    began = time.perf_counter()
    trained = fit(plan.corpus, config, log, checkpoint_beside=cache.path(config))
    dev, by_dialogue = {}, {}
    predictions: Predictions = {}
    for name, system in sharing(config.model).items():
        tagger = trained
        if system.decision and system.decision != config.decision:
            tagger = with_decision(trained, plan.corpus, system.decision)
        dev[name] = tagger.evaluate(plan.corpus.dev).overall
        by_dialogue[name], predictions[name] = _tag(tagger, plan.scored)
    cache.save(config, Outcome(time.perf_counter() - began, dev, by_dialogue), predictions)


def _tag(tagger: Tagger, dialogues: list[Dialogue]) -> tuple[list[Counts], list[list[str]]]:
    counts = []
    predicted: list[list[str]] = []
    for dialogue, answers in zip(dialogues, tagger.tag_many(dialogues), strict=True):
        pairs = zip(dialogue, answers, strict=True)
        if scored := [(u.labels, p.labels) for u, p in pairs if is_target(u, tagger.speaker)]:
            gold, given = zip(*scored, strict=True)
            counts.append(metrics.count(gold, given))
            predicted += given
    return counts, predicted
