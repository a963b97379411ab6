"""The networks, each of which turns windows of utterances into a score for every label."""

import importlib

from dstc5_slu.networks.base import Blueprint, Network

__all__ = ["Blueprint", "Network", "build"]

_CLASSES = {
    "cnn_lstm": ("study", "StudyNetwork"),
    "cnn": ("study", "StudyNetwork"),
    "svm": ("svm", "Svm"),
    "multitask": ("multitask", "MultitaskNetwork"),
    "dialogue": ("dialogue", "DialogueNetwork"),
    "encoder": ("encoder", "EncoderNetwork"),
}


def build(blueprint: Blueprint) -> Network:
    """Returns an untrained network. Only its own module is imported: the encoder's is slow."""
    module, name = _CLASSES[blueprint.config.model]
    network: Network = getattr(importlib.import_module(f"{__name__}.{module}"), name)(blueprint)
    return network
