"""The official score, against answers counted by hand."""

import json

import pytest

from dstc5_slu.dialogues import Utterance
from dstc5_slu.metrics import Counts, count, score

GOLD = [
    Utterance("A", "", ("QST_HOW_MUCH", "QST_WHAT")),
    Utterance("A", "", ("FOL_ACK",), bare_categories=("RES",)),
    Utterance("A", "", ()),
    Utterance("A", "", ("INI_INFO", "FOL_ACK")),
]
PREDICTED = [["QST_WHAT"], ["FOL_THANK", "RES_INFO"], ["FOL_ACK"], ["FOL_ACK", "FOL_THANK"]]


def test_pairs_are_summed_over_utterances():
    overall = score(GOLD, PREDICTED).overall
    assert overall == Counts(correct=2, predicted=6, gold=5)
    assert (overall.precision, overall.recall, overall.f1) == (1 / 3, 2 / 5, 4 / 11)
    assert str(overall) == "precision 0.333 recall 0.400 F1 0.364"


def test_a_category_counts_once_an_utterance_and_also_without_attributes():
    assert score(GOLD, PREDICTED).categories == Counts(correct=4, predicted=5, gold=5)


def test_every_label_of_either_side_has_its_counts():
    assert score(GOLD, PREDICTED).labels == {
        "FOL_ACK": Counts(1, 2, 2),
        "FOL_THANK": Counts(0, 2, 0),
        "INI_INFO": Counts(0, 0, 1),
        "QST_HOW_MUCH": Counts(0, 0, 1),
        "QST_WHAT": Counts(1, 1, 1),
        "RES_INFO": Counts(0, 1, 0),
    }


def test_one_plain_name_in_the_corpus_means_no_categories():
    gold = [Utterance("A", "", ("THANK_YOU",))]
    assert score(gold, [["THANK_YOU"]], known_labels=["GOODBYE"]).categories is None


def test_a_repeated_label_counts_once():
    assert count([["a", "a"]], [["a", "a", "b"]]) == Counts(1, 2, 1)


def test_nothing_predicted_scores_zero():
    for counts in (count([["a"]], [[]]), count([], [])):
        assert (counts.precision, counts.recall, counts.f1) == (0, 0, 0)


def test_unequal_lengths_are_an_error():
    with pytest.raises(ValueError, match="shorter"):
        count([["a"], ["b"]], [["a"]])


def test_json_has_the_official_figures_at_the_top():
    figures = json.loads(json.dumps(score(GOLD, PREDICTED).to_json()))
    assert (figures["recall"], figures["utterances"], figures["categories"]["f1"]) == (0.4, 4, 0.8)
    assert figures["labels"]["FOL_ACK"]["precision"] == 0.5
