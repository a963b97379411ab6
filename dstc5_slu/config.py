"""Every setting of a training run, with its default and its allowed range."""

import dataclasses
import math
from dataclasses import dataclass
from typing import Any

from dstc5_slu.dialogues import speaker_key
from dstc5_slu.errors import InputError

DECISIONS = ("ridge", "best", "global", "margin")

_STUDY = {
    "decision": "ridge",
    "history": 3,
    "batch_size": 64,
    "max_epochs": 30,
    "patience": 3,
    "learning_rate": 0.001,
    "dropout": 0.5,
    "embedding_size": 300,
    "filter_widths": (2, 3, 4),
    "filters": 200,
    "units": 100,
}
_DIALOGUE = _STUDY | {
    "decision": "global",
    "history": 10,
    "max_epochs": 40,
    "patience": 2,
    "learning_rate": 0.002,
    "dropout": 0.2,
    "embedding_size": 128,
    "filter_widths": (1, 2, 3),
    "filters": 128,
    "units": 128,
}
MODEL_DEFAULTS: dict[str, dict[str, Any]] = {
    "cnn_lstm": _STUDY,
    "cnn": _STUDY,
    "svm": _STUDY | {"decision": "margin"},
    "multitask": _STUDY | {"decision": "global"},
    "dialogue": _DIALOGUE,
    "encoder": _DIALOGUE | {"max_epochs": 3},
}
_WITHOUT_HISTORY = ("cnn", "svm")


def _setting(default: Any, kind: type, meaning: str, low: float = 0, high: float = 0) -> Any:
    return dataclasses.field(
        default=default, metadata={"kind": kind, "help": meaning, "range": (low, high)}
    )


@dataclass(frozen=True)
class Config:
    """What to train. A setting left as None takes the model's own default."""

    speaker: str | None = _setting(None, str, "Tag this speaker only. Without it, everyone.")
    model: str = _setting("cnn_lstm", str, f"One of: {', '.join(MODEL_DEFAULTS)}.")
    decision: str = _setting(
        None,
        str,
        "How scores become labels: ridge (a threshold learned for each utterance), best (one "
        "label), global (one threshold tuned on dev) or margin (the SVM's cut at 0).",
    )
    history: int = _setting(
        None, int, "Earlier utterances to read. The study's model reads 2 for the guide.", 0, 64
    )
    vectors: str | None = _setting(None, str, "A word2vec or GloVe file. Without it, random.")
    encoder: str = _setting(
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        str,
        "The encoder model's transformer: a Hugging Face name or a folder.",
    )
    encoder_learning_rate: float = _setting(1e-4, float, "The transformer's peak rate.", 1e-9, 1)
    tuned_layers: int = _setting(6, int, "The transformer's top layers that are tuned.", 1, 100)
    seed: int = _setting(0, int, "The same seed gives the same model.", 0, 2**31 - 1)
    batch_size: int = _setting(None, int, "Utterances in a training step.", 1, 8192)
    max_epochs: int = _setting(None, int, "The most epochs to train for.", 1, 10_000)
    patience: int = _setting(None, int, "Stop after this many epochs with no dev gain.", 1, 10_000)
    learning_rate: float = _setting(None, float, "Adam's step size.", 1e-9, 1e30)
    dropout: float = _setting(None, float, "The share of features dropped in training.", 0, 0.99)
    embedding_size: int = _setting(None, int, "The size of random word vectors.", 1, 4096)
    tune_vectors: bool = _setting(True, bool, "Train the word vectors too.")
    spare_words: int = _setting(
        30_000, int, "Common words kept from --vectors that training never saw.", 0, 1_000_000
    )
    filter_widths: tuple[int, ...] = _setting(None, tuple, "The convolutions' widths.", 1, 16)
    filters: int = _setting(None, int, "Feature maps for each width.", 1, 2048)
    units: int = _setting(None, int, "The size of the recurrent state.", 1, 2048)
    ridge_alpha: float = _setting(1.0, float, "The ridge threshold's penalty.", 1e-9, 1e9)
    svm_c: float = _setting(1.0, float, "The SVM's C.", 1e-9, 1e9)

    def __post_init__(self) -> None:
        if isinstance(self.filter_widths, list):
            object.__setattr__(self, "filter_widths", tuple(self.filter_widths))
        if self.vectors is not None:
            object.__setattr__(self, "vectors", str(self.vectors))  # a Path is welcome
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if value is not None or field.default is not None:
                _check(field.name, value, field.metadata["kind"], *field.metadata["range"])
        _check_choice("model", self.model, tuple(MODEL_DEFAULTS))
        if self.decision is not None:
            _check_choice("decision", self.decision, DECISIONS)
        if self.decision == "margin" and self.model != "svm":
            raise InputError("--decision=margin is for --model=svm. Choose ridge, best or global.")
        if self.vectors and self.model == "svm":
            raise InputError("--model=svm uses no word vectors. Leave out --vectors.")

    def resolved(self) -> "Config":
        """Returns the settings with the model's defaults filled in."""
        speaker = self.speaker and speaker_key(self.speaker)
        defaults = MODEL_DEFAULTS[self.model]
        if self.model == "cnn_lstm" and speaker == "guide":
            defaults = defaults | {"history": 2}
        changes = {name: value for name, value in defaults.items() if getattr(self, name) is None}
        if self.model in _WITHOUT_HISTORY:
            changes["history"] = 0
        return dataclasses.replace(self, speaker=speaker, **changes)


def _check(name: str, value: Any, kind: type, low: float, high: float) -> None:
    if kind is tuple and isinstance(value, tuple) and value:
        for each in value:
            _check(name, each, int, low, high)
    elif kind in (int, float):
        if not (isinstance(value, int | kind) and math.isfinite(value) and low <= value <= high):
            noun = "a whole number" if kind is int else "a number"
            raise InputError(f"--{name}={value} is not allowed. Give {noun} from {low} to {high}.")
    elif not isinstance(value, kind) or (kind is not bool and not value) or str(value).isspace():
        raise InputError(f"--{name}={value!r} is not allowed. Give it a value, or leave it out.")


def _check_choice(name: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise InputError(f"--{name}={value} is unknown. Choose from: {', '.join(choices)}.")
