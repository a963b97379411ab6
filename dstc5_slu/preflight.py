"""What training needs of its data and settings, checked before TensorFlow loads."""

import importlib.util
from pathlib import Path

from dstc5_slu.config import Config
from dstc5_slu.corpora import Corpus, check_speaker
from dstc5_slu.dialogues import is_target, utterances_of
from dstc5_slu.errors import InputError
from dstc5_slu.labels import are_pairs


def labels_to_learn(corpus: Corpus, config: Config) -> list[str]:
    """Returns the training split's labels, or raises if this training cannot start."""
    check_speaker(corpus, config.speaker)
    for name, split in (("train", corpus.train), ("dev", corpus.dev)):
        if not any(utterance.labels for dialogue in split for utterance in dialogue):
            raise InputError(f"The {name} split has no labels. Give it labelled dialogues.")
    targets = (u for u in utterances_of(corpus.train) if is_target(u, config.speaker))
    labels = sorted({label for utterance in targets for label in utterance.labels or ()})
    if config.model == "multitask" and not are_pairs(labels):
        plain = next(label for label in labels if "_" not in label)
        raise InputError(
            f'--model=multitask needs labels spelled CATEGORY_ATTRIBUTE, and "{plain}" is not. '
            "Use --model=dialogue."
        )
    if config.vectors:
        _check_vectors(config.vectors)
    check_installed(config)
    return labels


def check_installed(config: Config) -> None:
    if config.model == "encoder" and not importlib.util.find_spec("keras_hub"):
        raise InputError("The encoder model needs keras-hub. Install dstc5-slu[encoder].")


def _check_vectors(path: str) -> None:
    if not Path(path).expanduser().is_file():
        raise InputError(f"{path}: no such file. Check the path in --vectors.")
    if not importlib.util.find_spec("gensim"):
        raise InputError(
            "--vectors needs gensim, which pip cannot install on Python 3.14. "
            "Train under Python 3.13, or leave out --vectors."
        )
