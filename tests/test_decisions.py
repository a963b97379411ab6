import numpy as np
import pytest
import tensorflow as tf

from dstc5_slu import thresholds
from dstc5_slu.decisions import Decision
from dstc5_slu.runs import Rule
from dstc5_slu.thresholds import Scored


def decide(decision, *scores):
    choices = decision(tf.constant(scores, tf.float32))
    rows = zip(choices.labels.numpy(), choices.chosen.numpy(), strict=True)
    return [labels[chosen].tolist() for labels, chosen in rows], choices.threshold.numpy().tolist()


def test_labels_that_reach_the_threshold_come_best_first():
    decision = Decision(Rule(3, True), [0.5, 0, 0], 0.2)
    assert decide(decision, [0.1, 0.3, 0.6]) == ([[2, 1]], [pytest.approx(0.25)])


def test_the_threshold_drops_to_the_best_score_only_where_a_label_is_due():
    scores = [0.25, 0.5]
    assert decide(Decision(Rule(2, True), [0, 0], 0.75), scores) == ([[1]], [0.5])
    assert decide(Decision(Rule(2, False), [0, 0], 0.75), scores) == ([[]], [0.75])


def test_best_gives_one_label_and_margin_any_number():
    assert decide(thresholds.best_label(3), [2, 2, 1], [-3, -1, -2])[0] == [[0], [1]]
    assert decide(thresholds.zero_margin(3), [2, 3, 1], [-3, -1, -2])[0] == [[1, 0, 2], []]


def test_the_training_labels_bound_the_answers():
    assert thresholds.allowed_rules(np.eye(3, dtype=bool)) == [Rule(1, True)]
    with_none = np.array([[1, 1, 0, 0, 0], [0, 0, 0, 0, 0]], bool)
    assert thresholds.allowed_rules(with_none) == [Rule(4, True), Rule(4, False)]


def test_the_ideal_threshold_lies_a_quarter_up_the_best_gap():
    gold = np.array([[1, 1, 0], [1, 0, 0], [0, 0, 0], [1, 1, 1]], bool)
    ideal = thresholds.ideal_thresholds(np.tile([0.6, 0.3, 0.1], (4, 1)), gold)
    np.testing.assert_allclose(ideal, [0.15, 0.375, 0.7, 0.025])


def test_no_cut_misclassifies_fewer_labels_than_the_ideal_one():
    random = np.random.default_rng(0)
    scores, gold = random.dirichlet(np.ones(6), 200), random.random((200, 6)) < 0.3
    errors = ((scores > thresholds.ideal_thresholds(scores, gold)[:, None]) != gold).sum(1)
    for cut in np.linspace(0, 1, 101):
        assert (errors <= ((scores > cut) != gold).sum(1)).all()


def test_a_tuned_threshold_finds_the_gap_and_may_answer_nothing():
    scores = np.array([[0.9, 0.7, 0.1], [0.8, 0.4, 0.1], [0.3, 0.2, 0.1]], "f")
    dev = Scored(scores, scores > 0.5, 3)
    decision = thresholds.global_threshold(dev, [Rule(3, True), Rule(3, False)])
    assert decision.intercept == pytest.approx(0.55, abs=0.03)
    assert decide(decision, *scores)[0] == [[0, 1], [0], []]


def test_ridge_learns_a_threshold_that_no_single_cut_could_match():
    scores = np.array([[0.6, 0.35, 0.05], [0.02, 0.28, 0.7]] * 50, "f")
    scored = Scored(scores, np.array([[1, 0, 0], [0, 1, 1]] * 50, bool), 150)
    decision = thresholds.ridge_threshold(scored, scored, [Rule(3, True)], alpha=0.01)
    cuts = [0.35 + (0.6 - 0.35) / 4, 0.02 + (0.28 - 0.02) / 4]
    assert decide(decision, *scores[:2]) == ([[0], [2, 1]], pytest.approx(cuts, abs=0.01))
