"""The training loop: Adam over shuffled batches, with early stopping on dev F1."""

import math
import time
from collections.abc import Callable

import numpy as np
import tensorflow as tf

from dstc5_slu import thresholds
from dstc5_slu.adam import LazyAdam
from dstc5_slu.checkpoints import Checkpoint
from dstc5_slu.errors import InputError
from dstc5_slu.examples import Examples, Scorer
from dstc5_slu.networks.base import NeuralNetwork
from dstc5_slu.runs import Epoch

_STEPS_BETWEEN_AVERAGES = 16  # an average reads every weight, so it is not taken at each step


class Trainer:
    def __init__(
        self,
        network: NeuralNetwork,
        train: Examples,
        dev: Examples,
        hints: np.ndarray | None = None,
    ) -> None:
        self._network, self._config, self._train = network, network.config, train
        self._score_dev = Scorer(network.scores, dev)
        self._rules = thresholds.allowed_rules(train.gold)
        self._targets = [tf.constant(each) for each in (train.gold, hints) if each is not None]
        trainable = [each for layer in network.layers for each in layer.trainable_weights]
        self._weights = [variable.value for variable in trainable]
        self._adam = LazyAdam(self._weights, [network.learning_rate(each) for each in trainable])
        self._best = [tf.Variable(weight) for weight in self._weights]
        self._average = [tf.Variable(w) for w in self._weights if network.averaged_epochs]
        specs = [tf.TensorSpec([None], tf.int32), tf.TensorSpec([], tf.float32)]
        self._step = tf.function(self._take_step, autograph=False).get_concrete_function(*specs)
        self._blend = tf.function(self._blend_average, input_signature=specs[1:], autograph=False)

    def fit(self, checkpoint: Checkpoint | None, log: Callable[[str], object]) -> list[Epoch]:
        """Trains until dev F1 stalls, restores the best weights, and returns the curve."""
        curve: list[Epoch] = []
        if saved := checkpoint and checkpoint.load():
            curve = saved[0]
            _assign(self._state(), saved[1])
            log(f"Resuming after epoch {len(curve)}.")
        while not self._is_finished(curve):
            epoch = self.run_epoch(len(curve) + 1)
            if all(epoch.dev_f1 > earlier.dev_f1 for earlier in curve):
                _assign(self._best, self._average or self._weights)
            curve.append(epoch)
            if checkpoint:
                checkpoint.save(curve, self._state())
            log(
                f"epoch {epoch.number:2}  loss {epoch.loss:.3f}  dev F1 {epoch.dev_f1:.3f}  "
                f"{epoch.seconds:.1f} s"
            )
        _assign(self._weights, self._best)
        return curve

    def run_epoch(self, number: int) -> Epoch:
        """Takes one epoch's steps and scores the dev split."""
        began, network = time.perf_counter(), self._network
        random = np.random.default_rng([self._config.seed, number])
        batches: list[np.ndarray] = []
        while len(batches) < network.least_steps:
            batches += self._train.shuffled(self._config.batch_size, network.stretch, random)
        total = 0.0
        for index, rows in enumerate(batches):
            epochs = number - 1 + (index + 0.5) / len(batches)
            factor = network.schedule(epochs / self._config.max_epochs)
            total += float(self._step(tf.constant(rows), tf.constant(factor)))
            _check_finite(total, number)
            if self._average and (len(batches) - 1 - index) % _STEPS_BETWEEN_AVERAGES == 0:
                # Early on the span is shorter, to forget the random start.
                span = min(network.averaged_epochs, epochs / 3) * len(batches)
                self._blend(tf.constant(min(_STEPS_BETWEEN_AVERAGES / span, 1.0)))
        return Epoch(
            number, total / len(batches), self._dev_f1(number), time.perf_counter() - began
        )

    def _take_step(self, rows: tf.Tensor, factor: tf.Tensor) -> tf.Tensor:
        batch = self._train.batch(rows)
        targets = [tf.cast(tf.gather(each, rows), tf.float32) for each in self._targets]
        with tf.GradientTape(watch_accessed_variables=False) as tape:
            tape.watch(self._weights)
            loss = self._network.loss(*batch, *targets)
        self._adam.apply(tape.gradient(loss, self._weights), factor)
        return loss

    def _blend_average(self, share: tf.Tensor) -> None:
        for average, weight in zip(self._average, self._weights, strict=True):
            average.assign_add(share * (weight - average))

    def _dev_f1(self, number: int) -> float:
        """Scores with one tuned threshold whatever the decision, so that all share a network."""
        self._swap_average()
        dev = self._score_dev()
        self._swap_average()
        _check_finite(float(dev.scores.sum()), number)
        return dev.counts(thresholds.global_threshold(dev, self._rules)).f1

    def _swap_average(self) -> None:
        for average, weight in zip(self._average, self._weights, strict=False):
            latest = weight.read_value()
            weight.assign(average)
            average.assign(latest)

    def _is_finished(self, curve: list[Epoch]) -> bool:
        best = max(curve, key=lambda epoch: epoch.dev_f1).number if curve else 0
        return len(curve) >= min(self._config.max_epochs, best + self._config.patience)

    def _state(self) -> list[tf.Variable]:
        """All that changes in training, with the dropout layers' seeds."""
        layers = self._network.layers
        seeds = [v.value for layer in layers for v in layer.variables if v.dtype != "float32"]
        return [*self._weights, *self._best, *self._average, *self._adam.state, *seeds]


def _assign(variables: list[tf.Variable], values: list[tf.Variable] | list[np.ndarray]) -> None:
    for variable, value in zip(variables, values, strict=True):
        variable.assign(value)


def _check_finite(value: float, epoch: int) -> None:
    if not math.isfinite(value):
        raise InputError(
            f"The loss became NaN in epoch {epoch}, so no model was saved. Lower --learning_rate."
        )
