"""What training, tagging and the export ask of a network."""

import abc
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from dstc5_slu.config import Config
from dstc5_slu.history import FIRST_SPEAKER, STRANGER, Turns, Windows, windows_of
from dstc5_slu.networks.packed import Projection
from dstc5_slu.tokenizer import FIRST_WORD, UNKNOWN, Lookup, Tokens, tokenize
from dstc5_slu.vocabulary import Vocabulary


@dataclass(frozen=True)
class Blueprint:
    """All that fixes a network's shape."""

    config: Config
    labels: list[str]
    vocabulary: Vocabulary
    run_dir: Path | None = None  # where a saved network keeps files of its own


class Network(abc.ABC):
    """Keras layers that own the weights, and the functions that run them on packed tokens."""

    layers: list[keras.Layer]
    projections: Sequence[Projection] = ()

    def __init__(self, blueprint: Blueprint) -> None:
        self.config, self.labels = blueprint.config, blueprint.labels
        self.vocabulary = blueprint.vocabulary
        self.word_numbers = Lookup(self.vocabulary.words, FIRST_WORD, UNKNOWN)
        self.speaker_numbers = Lookup(self.vocabulary.speakers, FIRST_SPEAKER, STRANGER)
        self.word_count = FIRST_WORD + len(self.vocabulary.words)

    def windows(self, turns: Turns) -> tuple[tf.Tensor, Windows]:
        return windows_of(turns, self.config.history, self.speaker_numbers)

    def read(self, texts: tf.Tensor) -> Tokens:
        """Returns the texts' token numbers, at least one each."""
        words, lengths = tokenize(texts)
        return Tokens(self.word_numbers(words), lengths)

    @abc.abstractmethod
    def scores(self, tokens: Tokens, windows: Windows) -> tf.Tensor:
        """Returns `[batch, labels]`."""

    def freeze(self) -> None:
        """Precomputes what tagging can look up, once the weights are final."""
        for projection in self.projections:
            projection.freeze()

    def save_files(self, run_dir: Path) -> None:  # noqa: B027
        """Writes what the network needs besides its weights and vocabulary."""

    def resources(self) -> list[Any]:
        """Returns the variables and tables that an export must hold."""
        weights = [variable.value for variable in self.variables().values()]
        weights += [variable for each in self.projections for variable in each.frozen]
        return [*weights, self.word_numbers.table, self.speaker_numbers.table]

    def variables(self) -> dict[str, keras.Variable]:
        """Returns the weights under the names that a run directory stores."""
        return {
            f"{layer.name}/{index}": variable
            for layer in self.layers
            for index, variable in enumerate(layer.weights)
        }

    def set_weights(self, weights: dict[str, np.ndarray]) -> None:
        for name, variable in self.variables().items():
            variable.assign(weights[name])


class NeuralNetwork(Network):
    """A network that Adam trains."""

    # Neighbours in a batch share their windows' encodings. 1 shuffles single utterances.
    stretch = 1
    # The weights are averaged over about this many epochs; 0 keeps the latest.
    averaged_epochs = 0.0
    # A small corpus is passed over several times, until an epoch has this many steps.
    least_steps = 1

    @abc.abstractmethod
    def loss(self, tokens: Tokens, windows: Windows, gold: tf.Tensor) -> tf.Tensor:
        """Returns the mean loss under dropout, given `[batch, labels]` ones and zeros."""

    def start_from(self, vectors: np.ndarray | None, label_shares: np.ndarray) -> None:
        """Sets the first weights from word vectors and from how common each label is."""
        if vectors is not None:
            self.variables()["embedding/0"].assign(vectors)

    def learning_rate(self, variable: keras.Variable) -> float:
        return self.config.learning_rate

    def schedule(self, progress: float) -> float:
        """Returns the learning rate's factor, as `progress` runs from 0 to 1 over `max_epochs`."""
        return 1.0
