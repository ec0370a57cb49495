"""Autoencoders of sequences. They learn all of one, and score by the squared error of its last window."""

from abc import abstractmethod
from dataclasses import dataclass

import jax
import jax.numpy as jnp

from alarmbench.detectors.deep.layers import (
    Array,
    Random,
    Weights,
    block,
    convolution,
    dense,
    lstm,
    new_block,
    new_dense,
    new_lstm,
    positions,
)
from alarmbench.detectors.deep.training import Network


class Autoencoder(Network):
    @abstractmethod
    def rebuilt(self, weights: Weights, x: Array) -> Array: ...

    def loss(self, weights: Weights, constants: Weights, x: Array, key: Array) -> Array:
        return jnp.square(self.rebuilt(weights, x) - x).mean()

    def errors(self, weights: Weights, constants: Weights, x: Array) -> Array:
        return jnp.square(self.rebuilt(weights, x) - x)[:, -1].mean(axis=-1)


class LstmAutoencoder(Autoencoder):
    """Malhotra et al., 2016: the encoder's last state starts a decoder, which works backwards."""

    def new_weights(self, random: Random, features: int) -> Weights:
        decoder = new_lstm(random, 0, self.width)
        return {
            "encoder": new_lstm(random, features, self.width),
            "decoder": {"u": decoder["u"], "b": decoder["b"]},
            "out": new_dense(random, self.width, features),
        }

    def rebuilt(self, weights: Weights, x: Array) -> Array:
        _, state = lstm(weights["encoder"], dense(weights["encoder"], x))
        outputs, _ = lstm(
            weights["decoder"],
            jnp.broadcast_to(weights["decoder"]["b"], (*x.shape[:2], 4 * self.width)),
            state,
        )
        return dense(weights["out"], outputs)[:, ::-1]


class CnnAutoencoder(Autoencoder):
    """A convolution over time on each side of a dense bottleneck."""

    def new_weights(self, random: Random, features: int) -> Weights:
        flat = self.length * self.width
        sizes = {
            "first": (3 * features, self.width),
            "down": (flat, self.latent),
            "up": (self.latent, flat),
            "last": (3 * self.width, features),
        }
        return {name: new_dense(random, *size) for name, size in sizes.items()}

    def rebuilt(self, weights: Weights, x: Array) -> Array:
        code = dense(weights["down"], jax.nn.relu(convolution(weights["first"], x)).reshape(len(x), -1))
        return convolution(
            weights["last"], jax.nn.relu(dense(weights["up"], code)).reshape(len(x), self.length, -1)
        )


@dataclass(frozen=True)
class TransformerAutoencoder(Autoencoder):
    """A block of Vaswani et al., 2017, then a bottleneck, without which it would learn to copy."""

    heads: int = 2

    def new_weights(self, random: Random, features: int) -> Weights:
        flat = self.length * self.width
        sizes = {
            "in": (features, self.width),
            "down": (flat, self.latent),
            "up": (self.latent, flat),
            "out": (self.width, features),
        }
        return {name: new_dense(random, *size) for name, size in sizes.items()} | {
            "block": new_block(random, self.width)
        }

    def rebuilt(self, weights: Weights, x: Array) -> Array:
        encoded = block(
            weights["block"], dense(weights["in"], x) + positions(self.length, self.width), self.heads
        )
        code = dense(weights["down"], encoded.reshape(len(x), -1))
        return dense(weights["out"], jax.nn.relu(dense(weights["up"], code)).reshape(encoded.shape))
