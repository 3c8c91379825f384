"""The library's descent, step for step, on a dense tanh net in JAX."""

import functools
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

Layers = Sequence[tuple[Any, Any]]  # weights and biases


def dot(a: Any, b: Any) -> Any:
    return jnp.sum(a * b, axis=1, keepdims=True)


@functools.partial(jax.jit, static_argnames=("steps", "has_gaps"))
def settle(layers: Layers, inputs: Any, outputs: Any, steps: int, has_gaps: bool) -> Any:
    """Each row's energy, and the net's output, with NaN for a free unit in `outputs`."""
    start = [inputs @ layers[0][0] + layers[0][1]]
    for weight, bias in layers[1:-1]:
        start.append(jnp.tanh(start[-1]) @ weight + bias)
    edges = np.cumsum([state.shape[1] for state in start])[:-1]
    transposed = [weight.T for weight, _ in layers[1:]]
    is_free, given = jnp.isnan(outputs), jnp.nan_to_num(outputs)

    def look(point: Any) -> tuple[Any, Any]:
        states = jnp.split(point, edges, axis=1)
        active = [jnp.tanh(state) for state in states]
        means = [start[0], *(a @ w + b for a, (w, b) in zip(active, layers[1:], strict=True))]
        errors = [x - mean for x, mean in zip([*states, given], means, strict=True)]
        if has_gaps:
            errors[-1] = jnp.where(is_free, 0, errors[-1])
        forces = [
            (errors[i + 1] @ transposed[i]) * (1 - a * a) - errors[i] for i, a in enumerate(active)
        ]
        return sum(dot(error, error) for error in errors) / 2, jnp.hstack(forces)

    def step(_: int, walk: tuple[Any, ...]) -> tuple[Any, ...]:
        point, s, energy, force, squared, rate, trust = walk
        new_energy, new_force = look(point + s)
        new_squared, y = dot(new_force, new_force), force - new_force
        kept = new_energy < energy + 1e-6 * jnp.abs(energy) * (new_squared < squared)
        tried = point + s, new_energy, new_force, new_squared
        point, energy, force, squared = (
            jnp.where(kept, new, old)
            for new, old in zip(tried, (point, energy, force, squared), strict=True)
        )
        sy, yy = dot(s, y), dot(y, y)
        curved, a = (sy > 1e-35) & (yy > 1e-35), dot(s, force) / sy
        rate = jnp.where(curved, sy / yy, rate * jnp.where(kept, 2, 0.25))
        trust = jnp.where(kept, jnp.minimum(2 * trust, 1), trust / 2)
        bend = jnp.where(curved, (2 * a - dot(y, force) / yy) * s - rate * a * y, 0)
        return point, trust * (rate * force + bend), energy, force, squared, rate, trust

    energy, force = look(point := jnp.hstack(start))
    ones = jnp.ones_like(energy)
    walk = point, 0.1 * force, energy, force, dot(force, force), 0.1 * ones, ones
    point, _, energy, *_ = jax.lax.fori_loop(0, steps, step, walk)
    last = jnp.tanh(jnp.split(point, edges, axis=1)[-1])
    return energy[:, 0], jnp.where(is_free, last @ layers[-1][0] + layers[-1][1], given)
