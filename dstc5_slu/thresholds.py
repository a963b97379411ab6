"""Fits a decision rule to a network's scores."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf
from sklearn.linear_model import Ridge

from dstc5_slu.decisions import Decision, cut
from dstc5_slu.metrics import Counts
from dstc5_slu.runs import Rule

_CANDIDATES = 64
# Any cut in the best gap is as good. A softmax's gaps are wide, and their middles cost recall.
_PLACE_IN_GAP = 0.25


class Scored(NamedTuple):
    """A network's scores beside the gold standard."""

    scores: np.ndarray  # [utterances, labels]
    gold: np.ndarray  # [utterances, labels] bool
    gold_count: int  # with the labels that training never saw, which are misses

    def counts(self, decision: Decision) -> Counts:
        choices = decision(tf.constant(self.scores))
        return self.count_chosen(choices.labels.numpy(), choices.chosen.numpy())

    def count_chosen(self, labels: np.ndarray, chosen: np.ndarray) -> Counts:
        right = np.take_along_axis(self.gold, labels, 1) & chosen
        return Counts(int(right.sum()), int(chosen.sum()), self.gold_count)


def allowed_rules(gold: np.ndarray) -> list[Rule]:
    """Returns the rules that training's labels permit: no answer only where they have such."""
    sizes = gold.sum(1)
    most = 1 if sizes.max() == 1 else min(2 * int(sizes.max()), gold.shape[1])
    return [Rule(most, True)] + [Rule(most, False)] * bool(sizes.min() == 0)


def best_label(labels: int) -> Decision:
    return Decision(Rule(1, True), np.zeros(labels), float(np.finfo(np.float32).max))


def zero_margin(labels: int) -> Decision:
    return Decision(Rule(labels, False), np.zeros(labels), 0)


def global_threshold(dev: Scored, rules: list[Rule]) -> Decision:
    """Returns the one threshold with the best dev F1."""
    best, labels = tf.math.top_k(dev.scores, rules[0].most_labels)
    candidates = np.linspace(min(np.min(best), 0), np.max(best), _CANDIDATES, dtype=np.float32)
    decisions = []
    for rule in rules:
        f1 = [
            dev.count_chosen(labels.numpy(), cut(best, t, rule)[0].numpy()).f1 for t in candidates
        ]
        # A broad hill holds on new data; a spike on a small dev split does not.
        smooth = np.convolve(np.pad(f1, 3, "edge"), [1, 2, 3, 4, 3, 2, 1], "valid")
        peak = np.flatnonzero(smooth >= smooth.max() - 1e-9)
        decisions.append(
            Decision(rule, np.zeros(dev.gold.shape[1]), candidates[peak[len(peak) // 2]])
        )
    return max(decisions, key=lambda decision: dev.counts(decision).f1)


def ridge_threshold(train: Scored, dev: Scored, rules: list[Rule], alpha: float) -> Decision:
    """Returns the study's rule: Ridge learns each training utterance's ideal cut."""
    scores = train.scores.astype(np.float64)
    ridge = Ridge(alpha).fit(scores, ideal_thresholds(scores, train.gold))
    decisions = [Decision(rule, ridge.coef_, ridge.intercept_) for rule in rules]
    return max(decisions, key=lambda decision: dev.counts(decision).f1)


def ideal_thresholds(scores: np.ndarray, gold: np.ndarray) -> np.ndarray:
    """Returns for each row a cut in the gap between scores that misclassifies fewest labels.

    Scores .6 .3 .1 with the first two relevant give .15. Among equal cuts the lowest wins.
    """
    order = np.argsort(scores, 1)
    ranked, relevant = np.take_along_axis(scores, order, 1), np.take_along_axis(gold, order, 1)
    # Raising the cut past a label adds an error if it is relevant, and else removes one.
    errors = np.pad(np.cumsum(np.where(relevant, 1, -1), 1), [(0, 0), (1, 0)])
    edges = np.hstack([np.minimum(ranked[:, :1], 0), ranked, np.maximum(ranked[:, -1:], 1)])
    rows, gaps = np.arange(len(scores)), errors.argmin(1)
    return np.asarray(edges[rows, gaps] + _PLACE_IN_GAP * np.diff(edges)[rows, gaps])
