"""Tags each utterance of a conversation with its speech acts."""

import importlib
from typing import TYPE_CHECKING, Any

from dstc5_slu.config import Config
from dstc5_slu.corpora import Corpus, ReadOptions, read_corpus, read_split, read_unlabelled
from dstc5_slu.dialogues import Dialogue, Prediction, Utterance
from dstc5_slu.errors import InputError
from dstc5_slu.teaching import teach

if TYPE_CHECKING:
    from dstc5_slu.tagger import Tagger
    from dstc5_slu.training import fit

__all__ = [
    "Config",
    "Corpus",
    "Dialogue",
    "InputError",
    "Prediction",
    "ReadOptions",
    "Tagger",
    "Utterance",
    "fit",
    "read_corpus",
    "read_split",
    "read_unlabelled",
    "teach",
]

# These load TensorFlow, which --help, check_data and the client must not wait for.
_LAZY = {"Tagger": "dstc5_slu.tagger", "fit": "dstc5_slu.training"}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_LAZY[name]), name)
