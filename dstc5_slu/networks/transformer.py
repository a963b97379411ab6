"""A keras-hub BERT or DistilBERT backbone, run on packed tokens.

Utterances are short and uneven, so most of a padded batch would be padding. Here only attention,
which is cheap, sees any. The backbone owns the weights and is the definition that tests compare.
"""

from typing import Any

import tensorflow as tf

from dstc5_slu.tokenizer import Tokens

_ATTENTION = "self_attention_layer"
_EPSILON = 1e-12
_ROW_TOKENS = 32


class PackedTransformer:
    def __init__(self, backbone: Any) -> None:
        self._backbone = backbone
        self._blocks = [
            {weight.path.partition(f"{layer.name}/")[2]: weight.value for weight in layer.weights}
            for layer in backbone.transformer_layers
        ]

    def __call__(self, tokens: Tokens, precision: tf.DType = tf.float32) -> tf.Tensor:
        """Returns `[tokens, hidden]`. Matrix products are taken in `precision`."""
        owners = tokens.owners
        rows = _Rows(tokens, owners)
        states = self._embed(
            tokens.values, tf.range(tf.size(owners)) - tf.gather(tokens.starts, owners)
        )
        for weights in self._blocks:
            block = _Block(weights, precision)
            states = block.normalise(f"{_ATTENTION}_norm", states + block.attend(states, rows))
            states = block.normalise("feedforward_layer_norm", states + block.feed_forward(states))
        return states

    def _embed(self, pieces: tf.Tensor, positions: tf.Tensor) -> tf.Tensor:
        backbone = self._backbone
        places = getattr(backbone, "embeddings", backbone).position_embedding
        states = tf.gather(backbone.token_embedding.embeddings.value, pieces)
        states += tf.gather(places.position_embeddings.value, positions)
        if hasattr(backbone, "segment_embedding"):
            states += backbone.segment_embedding.embeddings.value[0]
        return backbone.embeddings_layer_norm(states[None])[0]  # it was built for batches


class _Rows:
    """Lays whole texts out in rows of about `_ROW_TOKENS`; a token attends to its own text only."""

    def __init__(self, tokens: Tokens, owners: tf.Tensor) -> None:
        distinct, text_rows = tf.unique(tokens.starts // _ROW_TOKENS)
        rows = tf.gather(text_rows, owners)
        order = tf.range(tf.size(owners))
        columns = order - tf.gather(tf.math.segment_min(order, rows), rows)
        self._count, self._width = tf.size(distinct), tf.reduce_max(tf.pad(columns, [[0, 1]])) + 1
        self._cells = rows * self._width + columns
        texts = tf.reshape(self._scatter(owners + 1), [self._count, 1, self._width])
        self.mask = tf.where(texts[..., None] == texts[:, :, None], 0.0, -1e9)

    def spread(self, states: tf.Tensor, heads: int) -> tf.Tensor:
        """Returns `[rows, heads, width, head size]`."""
        shape = [self._count, self._width, heads, states.shape[1] // heads]
        return tf.transpose(tf.reshape(self._scatter(states), shape), [0, 2, 1, 3])

    def pack(self, states: tf.Tensor, size: int) -> tf.Tensor:
        return tf.gather(tf.reshape(tf.transpose(states, [0, 2, 1, 3]), [-1, size]), self._cells)

    def _scatter(self, values: tf.Tensor) -> tf.Tensor:
        shape = [self._count * self._width, *values.shape[1:]]
        return tf.scatter_nd(self._cells[:, None], values, shape)


class _Block:
    def __init__(self, weights: dict[str, tf.Variable], precision: tf.DType) -> None:
        self._weights, self._precision = weights, precision

    def attend(self, states: tf.Tensor, rows: _Rows) -> tf.Tensor:
        size, heads, head_size = self._weights[f"{_ATTENTION}/query/kernel"].shape
        query, key, value = (
            self._dense(f"{_ATTENTION}/{name}", states) for name in ("query", "key", "value")
        )
        query, key, value = (rows.spread(x, heads) for x in (query * head_size**-0.5, key, value))
        attention = tf.nn.softmax(tf.matmul(query, key, transpose_b=True) + rows.mask)
        mixed = rows.pack(tf.matmul(attention, value), size)
        return self._dense(f"{_ATTENTION}/attention_output", mixed)

    def feed_forward(self, states: tf.Tensor) -> tf.Tensor:
        inner = self._dense("feedforward_intermediate_dense", states)
        # GELU's tanh form, as keras-hub's BERT has it, in the fewest passes over memory.
        inner *= tf.sigmoid(inner * (1.5957691 + 0.0713548 * tf.square(inner)))
        return self._dense("feedforward_output_dense", inner)

    def normalise(self, name: str, states: tf.Tensor) -> tf.Tensor:
        centred = states - tf.reduce_mean(states, 1, keepdims=True)
        scale = tf.math.rsqrt(tf.reduce_mean(tf.square(centred), 1, keepdims=True) + _EPSILON)
        return centred * scale * self._weights[f"{name}/gamma"] + self._weights[f"{name}/beta"]

    def _dense(self, name: str, states: tf.Tensor) -> tf.Tensor:
        kernel = tf.reshape(self._weights[f"{name}/kernel"], [states.shape[1], -1])
        product = tf.matmul(tf.cast(states, self._precision), tf.cast(kernel, self._precision))
        bias = tf.reshape(self._weights[f"{name}/bias"], [-1])
        return tf.nn.bias_add(tf.cast(product, tf.float32), bias)
