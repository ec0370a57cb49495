"""Layers over whole batches. They are matrix products, which on a CPU are far faster than convolutions."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

Array = jax.Array
Weights = Any  # nested dictionaries of arrays
Random = np.random.Generator


def new_dense(random: Random, inputs: int, outputs: int) -> Weights:
    """Glorot's uniform weights."""
    bound = np.sqrt(6 / (inputs + outputs))
    return {
        "w": random.uniform(-bound, bound, (inputs, outputs)).astype(np.float32),
        "b": np.zeros(outputs, np.float32),
    }


def dense(weights: Weights, x: Array) -> Array:
    flat: Array = x.reshape(-1, x.shape[-1]) @ weights["w"] + weights["b"]
    return flat.reshape(*x.shape[:-1], -1)


def new_lstm(random: Random, inputs: int, width: int) -> Weights:
    weights = new_dense(random, max(inputs, 1), 4 * width)
    weights["b"][width : 2 * width] = 1  # the forget gate starts open
    return weights | {"u": new_dense(random, width, 4 * width)["w"]}


def lstm(
    weights: Weights, inputs: Array, state: tuple[Array, Array] | None = None
) -> tuple[Array, tuple[Array, Array]]:
    """`inputs` are (batch, time, 4 * width), already projected. Gives the outputs and the last state."""
    # One tanh serves all four gates, as a sigmoid is a tanh scaled by a half.
    scale = jnp.repeat(jnp.array([0.5, 0.5, 1, 0.5]), len(weights["u"]))

    def step(state: tuple[Array, Array], projected: Array) -> tuple[tuple[Array, Array], Array]:
        gates = scale * jnp.tanh(scale * (projected + state[0] @ weights["u"])) + (1 - scale)
        enter, forget, new, leave = jnp.split(gates, 4, axis=-1)
        cell = forget * state[1] + enter * new
        output = leave * jnp.tanh(cell)
        return (output, cell), output

    zeros = jnp.zeros((inputs.shape[0], weights["u"].shape[0]))
    last, outputs = jax.lax.scan(step, state or (zeros, zeros), inputs.swapaxes(0, 1))
    return outputs.swapaxes(0, 1), last


def convolution(weights: Weights, x: Array) -> Array:
    """Over time, with a kernel of three and zeros beyond the ends."""
    padded = jnp.pad(x, ((0, 0), (1, 1), (0, 0)))
    return dense(weights, jnp.concatenate([padded[:, :-2], x, padded[:, 2:]], axis=-1))


def normalized(x: Array) -> Array:
    return (x - x.mean(-1, keepdims=True)) * jax.lax.rsqrt(x.var(-1, keepdims=True) + 1e-5)


def new_block(random: Random, width: int) -> Weights:
    sizes = {
        "qkv": (width, 3 * width),
        "mix": (width, width),
        "up": (width, 2 * width),
        "down": (2 * width, width),
    }
    return {name: new_dense(random, *size) for name, size in sizes.items()}


def block(weights: Weights, x: Array, heads: int) -> Array:
    """A Transformer's: attention and a feed-forward layer, each normalized first and added to its input."""
    batch, length, width = x.shape
    query, key, value = (
        dense(weights["qkv"], normalized(x)).reshape(batch, length, 3, heads, -1).transpose(2, 0, 3, 1, 4)
    )
    attention = jax.nn.softmax(query @ key.swapaxes(-1, -2) / np.sqrt(width / heads))
    x = x + dense(weights["mix"], (attention @ value).swapaxes(1, 2).reshape(x.shape))
    return x + dense(weights["down"], jax.nn.relu(dense(weights["up"], normalized(x))))


def positions(length: int, width: int) -> Array:
    angles = np.arange(length)[:, None] / 10_000 ** (np.arange(width) // 2 * 2 / width)
    return jnp.asarray(np.where(np.arange(width) % 2, np.cos(angles), np.sin(angles)), dtype=jnp.float32)
