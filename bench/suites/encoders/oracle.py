"""Each design of encoder from its equations, in JAX and float64, to check gradients against."""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import plastica

from bench.suites.encoders.tasks import unit_atoms

DESIGNS: dict[str, dict[str, Any]] = {
    "tanh": {"kind": "tanh"},
    "shrink": {"kind": "shrink"},
    "lista": {"layers": 4},
    "positive": {"layers": 3, "positive": True},
    "untied": {"layers": 4, "tied": False, "n_selected": 6, "momentum": True},
    "sparse": {"layers": 3, "coupling": "sparse"},
    "low-rank": {"layers": 3, "coupling": "low-rank"},
    "residual": {"layers": 3, "coupling": "residual", "l2": 0.1},
    "analytic": {"layers": 3, "coupling": "analytic", "n_selected": 2, "momentum": True},
    "cod": {"kind": "cod", "layers": 5},
}


def _among_largest(x: Any, count: int) -> Any:
    return jnp.argsort(jnp.argsort(-abs(x), axis=1), axis=1) < count


def _shrinkage(encoder: Any, weights: Iterator[Any]) -> Callable[[Any, int], Any]:
    def shrink(v: Any, layer: int) -> Any:
        threshold = jnp.exp(8 * next(weights))
        z = jax.nn.relu(v - threshold) - (0 if encoder.positive else jax.nn.relu(-v - threshold))
        share = min(1, 1.5 * layer / (encoder.layers or 1))
        return jnp.where(
            _among_largest(z, math.ceil(share * (encoder.n_selected or 0))) & (z != 0), v, z
        )

    return shrink


def codes(encoder: Any, in_order: list[Any], x: Any) -> Any:
    """`in_order` has the weights as the net first uses them."""
    weights, shared = iter(in_order), {}
    shrink = _shrinkage(encoder, weights)

    def matrix(name: str) -> Any:
        if name not in shared or not encoder.tied:
            shared[name] = next(weights)
        return shared[name]

    b = x @ matrix("W")
    if encoder.kind == "tanh":
        return jnp.tanh(b) * next(weights)
    residual = encoder.coupling in ("residual", "analytic")
    z, before = shrink(b * next(weights) if residual else b, 1), 0
    for layer in range(2, (encoder.layers or 1) + 1):
        if encoder.kind == "cod":  # `before` has the coordinates that were chosen
            change = (z - before) * _among_largest(z - before, 1)
            b, before = b + change @ matrix("S"), before + change
            z = shrink(b, layer)
            continue
        v = (z - before) * next(weights) if encoder.momentum else 0
        if residual:
            v += z * next(weights) if encoder.l2 else z
            v += (x - z @ matrix("D")) @ matrix("W") * next(weights)
        elif encoder.coupling == "low-rank":
            v += z * next(weights) + z @ matrix("U") @ matrix("V") + b
        else:
            v += x @ matrix("W") + z @ matrix("S")
        z, before = shrink(v, layer), z
    return z


def _learned_part(encoder: Any, name: str, weight: Any) -> Any:
    if "weight" not in name:
        return 1
    if encoder.coupling == "analytic" or weight.shape == np.shape(encoder.dictionary):
        return 0
    return weight != 0 if encoder.coupling == "sparse" else 1


def worst_mismatch(design: Mapping[str, Any], rule: str = "backprop", **rule_options: Any) -> float:
    """The largest relative difference, among the codes and each weight's change in one step."""
    rng = np.random.default_rng(1)
    x = rng.standard_normal((37, 11), np.float32) / 3
    target = rng.standard_normal((37, 23), np.float32) / 3
    encoder = plastica.LearnedEncoder(unit_atoms(rng, 23, 11), 0.1, steps=0, **design).fit(x)
    network = plastica.Network(
        11, 23, net=encoder.net_, watch=True, rule=rule, rule_options=rule_options
    )
    for name, weight in encoder.weights_.items():
        noise = 0.05 * rng.standard_normal(weight.shape)
        weight += noise * (weight != 0) if "weight" in name else noise
        network.tensors[name][:] = weight
    with jax.enable_x64():
        names, weights = zip(*encoder.weights_.items(), strict=True)
        start = [jnp.asarray(weight, jnp.float64) for weight in weights]
        slopes = jax.grad(lambda w: ((codes(encoder, w, x) - target) ** 2).sum() / 2 / len(x))(
            start
        )
        pairs = [(encoder.transform(x), np.asarray(codes(encoder, start, x)))]
    changes = network.changes(x, target)
    for name, weight, slope in zip(names, weights, slopes, strict=True):
        pairs.append((changes[name], -np.asarray(slope) * _learned_part(encoder, name, weight)))
    return max(
        float(np.linalg.norm(ours - true) / (np.linalg.norm(true) + 1e-30)) for ours, true in pairs
    )
