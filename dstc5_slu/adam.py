"""Adam that updates only the rows of an embedding that a batch touches.

Keras's Adam rewrites the whole table at every step, which costs more than the rest of the step.
A row's moments here stand still, rather than decay, while its word is absent.
"""

from collections.abc import Sequence

import tensorflow as tf

BETA_1, BETA_2, EPSILON = 0.9, 0.999, 1e-7


class LazyAdam:
    def __init__(self, variables: Sequence[tf.Variable], learning_rates: Sequence[float]) -> None:
        self._variables, self._rates = variables, learning_rates
        self._steps = tf.Variable(0, dtype=tf.int64)
        self._means = [tf.Variable(tf.zeros_like(variable)) for variable in variables]
        self._squares = [tf.Variable(tf.zeros_like(variable)) for variable in variables]
        self.state = [self._steps, *self._means, *self._squares]

    def apply(self, gradients: Sequence[tf.Tensor | tf.IndexedSlices], factor: tf.Tensor) -> None:
        """Takes one step, with every learning rate scaled by `factor`."""
        steps = tf.cast(self._steps.assign_add(1), tf.float32)
        factor *= tf.sqrt(1 - BETA_2**steps) / (1 - BETA_1**steps)
        for variable, mean, square, rate, gradient in zip(
            self._variables, self._means, self._squares, self._rates, gradients, strict=True
        ):
            if isinstance(gradient, tf.IndexedSlices):
                _update_rows(variable, mean, square, rate * factor, gradient)
            elif gradient is not None:
                _update_all(variable, mean, square, rate * factor, gradient)


def _update_all(
    variable: tf.Variable,
    mean: tf.Variable,
    square: tf.Variable,
    rate: tf.Tensor,
    gradient: tf.Tensor,
) -> None:
    tf.raw_ops.ResourceApplyAdam(
        var=variable.handle,
        m=mean.handle,
        v=square.handle,
        beta1_power=0.0,  # `rate` holds the bias correction already
        beta2_power=0.0,
        lr=rate,
        beta1=BETA_1,
        beta2=BETA_2,
        epsilon=EPSILON,
        grad=gradient,
    )


def _update_rows(
    variable: tf.Variable,
    mean: tf.Variable,
    square: tf.Variable,
    rate: tf.Tensor,
    slices: tf.IndexedSlices,
) -> None:
    rows, places = tf.unique(slices.indices)
    gradient = tf.math.unsorted_segment_sum(slices.values, places, tf.size(rows))
    means = BETA_1 * tf.gather(mean, rows) + (1 - BETA_1) * gradient
    squares = BETA_2 * tf.gather(square, rows) + (1 - BETA_2) * tf.square(gradient)
    mean.scatter_nd_update(rows[:, None], means)
    square.scatter_nd_update(rows[:, None], squares)
    variable.scatter_nd_sub(rows[:, None], rate * means / (tf.sqrt(squares) + EPSILON))
