"""The LSTM VAE of Park, Hoshi and Kemp, 2018, with a standard normal prior in place of their moving one."""

from dataclasses import dataclass

import jax
import jax.numpy as jnp

from alarmbench.detectors.deep.layers import Array, Random, Weights, dense, lstm, new_dense, new_lstm
from alarmbench.detectors.deep.training import Network

_LEAST_VARIANCE = 0.01  # else a constant feature would rule the likelihood


@dataclass(frozen=True)
class LstmVae(Network):
    """Each window has a latent code. The score is the negative log-likelihood of the last window."""

    latent: int = 3
    noise: float = 0.1  # added to the input in training

    def new_weights(self, random: Random, features: int) -> Weights:
        return {
            "encoder": new_lstm(random, features, self.width),
            "code": new_dense(random, self.width, 2 * self.latent),
            "decoder": new_lstm(random, self.latent, self.width),
            "out": new_dense(random, self.width, 2 * features),
        }

    def _gaussian(self, recurrent: Weights, head: Weights, x: Array) -> tuple[Array, Array]:
        mean, spread = jnp.split(dense(head, lstm(recurrent, dense(recurrent, x))[0]), 2, axis=-1)
        return mean, jax.nn.softplus(spread) + _LEAST_VARIANCE

    def _surprise(self, weights: Weights, code: Array, x: Array) -> Array:
        mean, variance = self._gaussian(weights["decoder"], weights["out"], code)
        return 0.5 * (jnp.log(variance) + jnp.square(x - mean) / variance).sum(axis=-1)

    def loss(self, weights: Weights, constants: Weights, x: Array, key: Array) -> Array:
        noise, draw = jnp.split(
            jax.random.normal(key, (*x.shape[:2], x.shape[2] + self.latent)), [x.shape[2]], axis=-1
        )
        mean, variance = self._gaussian(weights["encoder"], weights["code"], x + self.noise * noise)
        divergence = 0.5 * (variance + jnp.square(mean) - 1 - jnp.log(variance)).sum(axis=-1)
        return (self._surprise(weights, mean + jnp.sqrt(variance) * draw, x) + divergence).mean()

    def errors(self, weights: Weights, constants: Weights, x: Array) -> Array:
        return self._surprise(weights, self._gaussian(weights["encoder"], weights["code"], x)[0], x)[:, -1]
