"""A pretrained transformer encodes each utterance for the context network."""

from pathlib import Path
from typing import Any

import keras
import tensorflow as tf
from tensorflow.python.util import _pywrap_util_port, _pywrap_utils

from dstc5_slu import runs
from dstc5_slu.networks.base import Blueprint
from dstc5_slu.networks.context import ContextNetwork
from dstc5_slu.networks.parts import Parts
from dstc5_slu.networks.pretrained import Pretrained
from dstc5_slu.networks.transformer import PackedTransformer
from dstc5_slu.tokenizer import Tokens

_WARM_UP = 0.1


class EncoderNetwork(ContextNetwork):
    stretch = 32
    averaged_epochs = 0.0  # the learning rate falls to zero instead
    least_steps = 100

    def build_encoder(self, parts: Parts, blueprint: Blueprint) -> int:
        if blueprint.run_dir:
            self._pretrained = Pretrained.load(blueprint.run_dir / runs.ENCODER)
        else:
            self._pretrained = Pretrained.fetch(self.config.encoder)
        backbone = self._pretrained.backbone
        backbone.name = "backbone"
        # The lower layers keep what pretraining aligned across languages, and cost no gradients.
        tuned = backbone.transformer_layers[-self.config.tuned_layers :]
        for layer in backbone.layers:
            layer.trainable = layer in tuned
        parts.made.append(backbone)
        self._backbone_weights = set(map(id, backbone.weights))
        self._subwords, self._transformer = self._pretrained.subwords(), PackedTransformer(backbone)
        return 2 * int(backbone.hidden_dim)

    def read(self, texts: tf.Tensor) -> Tokens:
        return self._subwords(texts)

    def encode(self, tokens: Tokens, training: bool) -> tf.Tensor:
        """Returns the mean of the tokens' states, and the start mark's."""
        states = self._transformer(tokens, _training_precision() if training else tf.float32)
        mean = tf.math.segment_mean(states, tokens.owners)
        return tf.concat([mean, tf.gather(states, tokens.starts)], 1)

    def learning_rate(self, variable: keras.Variable) -> float:
        is_pretrained = id(variable) in self._backbone_weights
        return self.config.encoder_learning_rate if is_pretrained else self.config.learning_rate

    def schedule(self, progress: float) -> float:
        return min(progress / _WARM_UP, (1 - progress) / (1 - _WARM_UP))

    def save_files(self, run_dir: Path) -> None:
        self._pretrained.save(run_dir / runs.ENCODER)

    def resources(self) -> list[Any]:
        return super().resources() + self._subwords.resources


def _training_precision() -> tf.DType:
    """Returns bfloat16 where the processor has it. Tagging is always in float32, as a server is."""
    is_native = _pywrap_utils.IsDataTypeSupportedByOneDNNOnThisCPU(tf.bfloat16)
    return tf.bfloat16 if is_native and _pywrap_util_port.IsMklEnabled() else tf.float32
