"""The systems of the results tables, and the claims that compare them."""

from typing import NamedTuple


class System(NamedTuple):
    title: str
    model: str
    decision: str | None = None  # None: the model's own


class Claim(NamedTuple):
    title: str
    system: str  # said to beat the baseline
    baseline: str


SYSTEMS = {
    "svm": System("SVM baseline", "svm"),
    "cnn_ridge": System("CNN, threshold (Xu et al.)", "cnn", "ridge"),
    "cnn_best": System("CNN, best label", "cnn", "best"),
    "cnn_lstm_best": System("CNN-LSTM, best label", "cnn_lstm", "best"),
    "cnn_lstm_ridge": System("CNN-LSTM, threshold", "cnn_lstm", "ridge"),
    "multitask": System("Multitask", "multitask"),
    "dialogue": System("Dialogue", "dialogue"),
}
# The study's own system: it chooses the history length, and compares the vector files.
HEADLINE = "cnn_lstm_ridge"
CLAIMS = (
    Claim("Context helps", "cnn_lstm_best", "cnn_best"),
    Claim("Context helps", "cnn_lstm_ridge", "cnn_ridge"),
    Claim("The threshold helps", "cnn_lstm_ridge", "cnn_lstm_best"),
    Claim("The threshold helps", "cnn_ridge", "cnn_best"),
)


def sharing(model: str) -> dict[str, System]:
    """Returns the systems that one network of `model` serves, by name."""
    return {name: system for name, system in SYSTEMS.items() if system.model == model}
