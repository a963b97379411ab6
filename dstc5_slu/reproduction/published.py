"""The figures that the study and the DSTC5 challenge give for the TourSG corpus."""

from typing import NamedTuple

from dstc5_slu.corpora import Corpus
from dstc5_slu.dialogues import is_target, utterances_of

SPEAKERS = ("tourist", "guide")


class Figures(NamedTuple):
    precision: float
    recall: float
    f1: float


RESULTS = {
    "tourist": {
        "svm": Figures(0.3694, 0.1828, 0.2446),
        "cnn_ridge": Figures(0.5010, 0.5624, 0.5299),
        "cnn_best": Figures(0.5462, 0.4873, 0.5151),
        "cnn_lstm_best": Figures(0.5603, 0.4999, 0.5284),
        "cnn_lstm_ridge": Figures(0.5455, 0.5276, 0.5364),
    },
    "guide": {
        "svm": Figures(0.4588, 0.2480, 0.3219),
        "cnn_ridge": Figures(0.4239, 0.4295, 0.4266),
        "cnn_best": Figures(0.4768, 0.3927, 0.4307),
        "cnn_lstm_best": Figures(0.4837, 0.3983, 0.4369),
        "cnn_lstm_ridge": Figures(0.4630, 0.4256, 0.4424),
    },
}
TEAMS = {
    "tourist": {
        "Team 2 (LC-MTL)": Figures(0.5331, 0.5263, 0.5297),
        "Team 3": Figures(0.4591, 0.4241, 0.4409),
        "Team 5": Figures(0.5026, 0.4484, 0.4739),
        "Team 7": Figures(0.5079, 0.4156, 0.4571),
    },
    "guide": {
        "Team 2 (LC-MTL)": Figures(0.5127, 0.4251, 0.4648),
        "Team 3": Figures(0.4340, 0.3635, 0.3956),
        "Team 5": Figures(0.4639, 0.3820, 0.4190),
        "Team 7": Figures(0.5007, 0.2976, 0.3733),
    },
}
ERRATA = {
    "guide": "The published F1 of CNN-LSTM, threshold is as printed; "
    "its precision and recall give 0.4435."
}
# Utterances, different labels and labels an utterance, by (split, speaker).
STUDY_COUNTS = {
    ("train", "tourist"): (14_226, 74, 1.19),
    ("test", "tourist"): (4_085, 61, 1.16),
    ("train", "guide"): (19_916, 69, 1.24),
    ("test", "guide"): (8_555, 71, 1.21),
}
# Test utterances and their gold labels, from the challenge's result files.
CHALLENGE_COUNTS = {"tourist": (4_093, 4_579), "guide": (8_562, 10_389)}


def is_challenge_test(corpus: Corpus, speaker: str | None) -> bool:
    """Tells whether the speaker's test split has the very counts that the challenge scored."""
    gold = [u.labels or () for u in utterances_of(corpus.test) if is_target(u, speaker)]
    counts = len(gold), sum(map(len, gold))
    return corpus.is_dstc5 and CHALLENGE_COUNTS.get(speaker or "") == counts
