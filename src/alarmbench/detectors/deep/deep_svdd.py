"""One-class Deep SVDD of Ruff et al., 2018, from random weights and not from a pretrained autoencoder's."""

from dataclasses import dataclass
from itertools import pairwise

import jax
import jax.numpy as jnp

from alarmbench.detectors.deep.layers import Array, Random, Weights, new_dense
from alarmbench.detectors.deep.training import Network


@dataclass(frozen=True)
class DeepSvdd(Network):
    """The score is the squared distance from a fixed centre. With biases, all could map onto it."""

    length: int = 1
    weight_decay: float = 1e-6

    def new_weights(self, random: Random, features: int) -> Weights:
        return [
            new_dense(random, *size)["w"]
            for size in pairwise((self.length * features, self.width, self.width, self.latent))
        ]

    def _embedded(self, weights: Weights, x: Array) -> Array:
        # Into [0, 1] as in the paper: with no biases, a usual window at the origin could not be moved.
        x = 0.5 + x.reshape(len(x), -1) / 6
        for matrix in weights[:-1]:
            x = jax.nn.leaky_relu(x @ matrix, 0.1)
        embedded: Array = x @ weights[-1]
        return embedded

    def constants(self, weights: Weights, sample: Array, before: Weights) -> Weights:
        """The first pass's mean, kept off zero, which zero weights would reach."""
        centre = self._embedded(weights, sample).mean(axis=0)
        return (
            jnp.where(jnp.abs(centre) < 0.1, jnp.copysign(0.1, centre), centre) if before is None else before
        )

    def loss(self, weights: Weights, constants: Weights, x: Array, key: Array) -> Array:
        decay = sum(jnp.square(matrix).sum() for matrix in weights)
        return self.errors(weights, constants, x).mean() + self.weight_decay / 2 * decay

    def errors(self, weights: Weights, constants: Weights, x: Array) -> Array:
        return jnp.square(self._embedded(weights, x) - constants).sum(axis=-1)
