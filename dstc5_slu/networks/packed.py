"""Keras's Conv1D and LSTM, computed with no padding and no product taken twice.

Both layers begin by multiplying a word's vector by a kernel. That product depends on the word
alone, so it is taken once for each distinct word, or looked up, and the rest is additions.
"""

from collections.abc import Callable, Sequence

import keras
import numpy as np
import tensorflow as tf

from dstc5_slu.tokenizer import PADDING, Tokens

# Some 75 MB for the study's network. Rarer words are projected when they occur.
PRECOMPUTED_WORDS = 8192
_LONE_TOKENS = 200
# oneDNN compiles and keeps a kernel for each shape of product, so sizes are rounded up.
_SIZE_STEP = 32


class Projection:
    """Words' vectors times a kernel, plus a bias."""

    def __init__(
        self, embedding: keras.layers.Embedding, weights: Callable[[], tuple[tf.Tensor, tf.Tensor]]
    ) -> None:
        self._embedding, self._weights = embedding, weights
        self.frozen: list[tf.Variable] = []

    def __call__(self, words: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Returns a table of projections, and each word's row in it."""
        if self.frozen and self._embedding.input_dim <= PRECOMPUTED_WORDS:
            return self.frozen[0], words
        distinct, rows = tf.unique(words)
        if not self.frozen:
            distinct = tf.pad(distinct, [[0, -tf.size(distinct) % _SIZE_STEP]], "CONSTANT", PADDING)
            return self._project(distinct, *self._weights()), rows
        table, *weights = self.frozen
        rare = tf.where(distinct >= PRECOMPUTED_WORDS)
        common = tf.gather(table, tf.minimum(distinct, PRECOMPUTED_WORDS - 1))
        fresh = self._project(tf.gather_nd(distinct, rare), *weights)
        return tf.tensor_scatter_nd_update(common, rare, fresh), rows

    def in_pieces(self, words: tf.Tensor, sizes: tf.Tensor) -> Callable[[tf.Tensor], tf.Tensor]:
        """Returns a function from n to the projections of the nth run of words, for a loop."""
        table, rows = self(words)
        if not self.frozen:  # a look-up in the loop would cost a table-sized gradient each time
            return _split(tf.gather(table, rows), sizes).read
        table, pieces = tf.identity(table), _split(rows, sizes)
        return lambda number: tf.gather(table, pieces.read(number))

    def freeze(self) -> None:
        weights = self._weights()
        table = self._project(tf.range(min(self._embedding.input_dim, PRECOMPUTED_WORDS)), *weights)
        self.frozen = [tf.Variable(each, trainable=False) for each in (table, *weights)]

    def _project(self, words: tf.Tensor, kernel: tf.Tensor, bias: tf.Tensor) -> tf.Tensor:
        vectors = tf.gather(self._embedding.embeddings.value, words)
        vectors *= tf.cast(words != PADDING, tf.float32)[:, None]
        return tf.nn.bias_add(tf.matmul(vectors, kernel), bias)


class PackedConvolutions:
    """Conv1D branches with "same" padding, each followed by the maximum over a text."""

    def __init__(
        self, embedding: keras.layers.Embedding, branches: Sequence[keras.layers.Conv1D]
    ) -> None:
        self.embedding, self._branches = embedding, branches
        self._filters = branches[0].filters
        widths = [branch.kernel_size[0] for branch in branches]
        # A tap is one position of one branch's kernel.
        self._offsets = np.concatenate([np.arange(w) - (w - 1) // 2 for w in widths], dtype="int32")
        self._tap_branches = np.repeat(np.arange(len(widths), dtype="int32"), widths)
        self.projection = Projection(embedding, self._tap_weights)

    def __call__(self, tokens: Tokens) -> tf.Tensor:
        """Returns `[texts, branches * filters]`."""
        # The activation never falls, so it may come after the maximum, on far fewer values.
        return self._branches[0].activation(tf.math.segment_max(self.maps(tokens), tokens.owners))

    def maps(self, tokens: Tokens) -> tf.Tensor:
        """Returns `[tokens, branches * filters]`, before the activation."""
        taps, branches = len(self._offsets), len(self._branches)
        table, rows = self.projection(tf.concat([tokens.values, [PADDING]], 0))
        count, owners = tf.size(tokens.values), tokens.owners
        here = tf.range(count)[:, None]
        first = tf.gather(tokens.starts, owners)[:, None]
        there = here + self._offsets
        inside = (there >= first) & (there < first + tf.gather(tokens.lengths, owners)[:, None])
        terms = tf.gather(rows, tf.where(inside, there, count)) * taps + tf.range(taps)
        sums = tf.sparse.segment_sum(
            tf.reshape(table, [-1, self._filters]),
            tf.reshape(terms, [-1]),
            tf.reshape(here * branches + self._tap_branches, [-1]),
        )
        return tf.reshape(sums, [count, branches * self._filters])

    def _tap_weights(self) -> tuple[tf.Tensor, tf.Tensor]:
        """Returns all taps side by side. A branch's bias is shared out among its taps."""
        kernels = [tap for branch in self._branches for tap in tf.unstack(branch.kernel.value)]
        biases = [tf.tile(b.bias.value / b.kernel_size[0], b.kernel_size) for b in self._branches]
        return tf.concat(kernels, 1), tf.concat(biases, 0)


class PackedLstm:
    """An LSTM's last state. Texts are aligned at their ends, and a step runs only those begun."""

    def __init__(self, embedding: keras.layers.Embedding, lstm: keras.layers.LSTM) -> None:
        self._cell = cell = lstm.cell
        self.projection = Projection(embedding, lambda: (cell.kernel.value, cell.bias.value))

    def __call__(self, tokens: Tokens) -> tf.Tensor:
        """Returns `[texts, units]`: zeros for a text of no tokens."""
        if not self.projection.frozen or self._cell.units % 2:
            return self._in_steps(tokens)
        count = tf.size(tokens.values)
        is_lone = tf.equal(tf.size(tokens.lengths), 1) & (count > 0) & (count <= _LONE_TOKENS)
        return tf.cond(is_lone, lambda: self._at_once(tokens), lambda: self._in_steps(tokens))

    def _in_steps(self, tokens: Tokens) -> tf.Tensor:
        lengths, order = tf.math.top_k(tokens.lengths, tf.size(tokens.lengths))
        remaining = tf.range(tf.reduce_max(tf.pad(lengths, [[0, 1]])), 0, -1)
        begun = tf.searchsorted(-lengths, -remaining, "right")  # [steps]
        joining = tf.reshape(begun - tf.pad(begun, [[1, 0]])[:-1], [-1, 1, 1]) * [[0, 1], [0, 0]]
        # The tokens in the order in which the steps read them.
        steps, texts = tf.unstack(tf.where(tf.sequence_mask(begun)), 2, 1)
        ends = tf.gather(tf.cumsum(tokens.lengths), order)
        places = tf.gather(ends, texts) - tf.gather(remaining, steps)
        read = self.projection.in_pieces(tf.gather(tokens.values, places), begun)
        recurrent, count = tf.identity(self._cell.recurrent_kernel.value), tf.size(begun)

        def step(time: tf.Tensor, hidden: tf.Tensor, memory: tf.Tensor) -> tuple[tf.Tensor, ...]:
            newcomers = tf.gather(joining, time)
            hidden, memory = tf.pad(hidden, newcomers), tf.pad(memory, newcomers)
            return time + 1, *lstm_step(read(time) + tf.matmul(hidden, recurrent), memory)

        state, shape = tf.zeros([0, self._cell.units]), tf.TensorShape([None, self._cell.units])
        shapes = tf.TensorShape([]), shape, shape
        hidden = tf.while_loop(lambda time, *_: time < count, step, (0, state, state), shapes)[1]
        hidden = tf.pad(hidden, [[0, tf.size(order) - tf.shape(hidden)[0]], [0, 0]])
        return tf.gather(hidden, tf.math.invert_permutation(order))

    def _at_once(self, tokens: Tokens) -> tf.Tensor:
        """Runs one short text in TensorFlow's fused kernel, as a loop's overhead would dwarf it.

        The kernel's input weights are the tokens' projections, which one-hot inputs pick in turn.
        It logs a warning at every call unless its inputs and its units are even in number.
        """
        units, count = self._cell.units, tf.size(tokens.values)
        table, rows = self.projection(tf.pad(tokens.values, [[0, count % 2]]))
        state, no_peephole = tf.zeros([1, units]), tf.zeros([units])
        hidden = tf.raw_ops.BlockLSTMV2(
            seq_len_max=tf.cast(count, tf.int64),
            x=tf.one_hot(tf.range(count)[:, None], tf.size(rows)),
            cs_prev=state,
            h_prev=state,
            w=tf.concat([tf.gather(table, rows), self._cell.recurrent_kernel.value], 0),
            b=tf.zeros([4 * units]),
            **dict.fromkeys(["wci", "wcf", "wco"], no_peephole),
        ).h
        return hidden[-1]


def lstm_step(gates: tf.Tensor, memory: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Returns the next hidden state and memory, from gates in Keras's order."""
    admit, keep, candidate, show = tf.split(gates, 4, 1)
    memory = tf.sigmoid(keep) * memory + tf.sigmoid(admit) * tf.tanh(candidate)
    return tf.sigmoid(show) * tf.tanh(memory), memory


def _split(values: tf.Tensor, sizes: tf.Tensor) -> tf.TensorArray:
    shape = [None, *values.shape[1:]]
    pieces = tf.TensorArray(values.dtype, tf.size(sizes), infer_shape=False, element_shape=shape)
    return pieces.split(values, sizes)
