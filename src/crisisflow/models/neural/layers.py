"""Layers that Keras lacks. They use `keras.ops` alone, so they run on any of its back ends."""

from typing import Any

import keras
from keras import ops

_FAR_BELOW = -1e9


class Attention(keras.layers.Layer):
    """Additive attention over a post's states (the paper's Eq. 6 to 8). Padding gets no weight."""

    def build(self, shape: tuple[int, ...]) -> None:
        width = shape[-1]
        self.w = self.add_weight((width, width), "glorot_uniform", name="w")
        self.b = self.add_weight((width,), "zeros", name="b")
        self.v = self.add_weight((width, 1), "glorot_uniform", name="v")

    def shares(self, states: Any, mask: Any) -> Any:
        scores = ops.matmul(ops.tanh(ops.matmul(states, self.w) + self.b), self.v)  # Eq. 6
        return ops.softmax(_hide_padding(scores, mask), axis=1)  # Eq. 7

    def call(self, states: Any, mask: Any) -> Any:
        return ops.sum(self.shares(states, mask) * states, axis=1)  # Eq. 8

    def compute_mask(self, *_: Any) -> None:
        return None


def attention_shares(network: keras.Model, ids: Any) -> Any:
    """Posts by tokens, or None where the network has no attention layer."""
    layer = next((layer for layer in network.layers if isinstance(layer, Attention)), None)
    if layer is None:
        return None
    states, mask = keras.Model(network.input, layer.input)(ids, training=False)
    return ops.convert_to_numpy(layer.shares(states, mask))[:, :, 0]


def max_over_tokens(states: Any, mask: Any) -> Any:
    return ops.max(_hide_padding(states, mask), axis=1)


def _hide_padding(values: Any, mask: Any) -> Any:
    return ops.where(ops.expand_dims(mask, -1), values, _FAR_BELOW)
