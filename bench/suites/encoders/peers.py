"""Tied LISTA in JAX and PyTorch, each in several forms, from one of our encoders' weights."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import torch

from bench.suites.encoders.tasks import Floats

Forms = dict[str, Callable[[], Any]]
CHUNKS = (256, 2048)  # signals that go through the layers together
GROWTH = 8  # a threshold is exp(8 x its weight)


def weights_of(encoder: Any) -> list[Floats]:
    """W, S, and the thresholds' weights [layers, atoms]."""
    named = encoder.weights_.items()
    matrices = [weight.copy() for name, weight in named if "weight" in name]
    thresholds = np.vstack([weight for name, weight in named if "threshold" in name])
    return [*matrices, thresholds + math.log(encoder.units_[1]) / GROWTH]


def _in_jax(w: Any, s: Any, thresholds: Any, x: Any) -> Any:
    b = x @ w
    z = b - jnp.clip(b, -thresholds[0], thresholds[0])
    for threshold in thresholds[1:]:
        v = b + z @ s
        z = v - jnp.clip(v, -threshold, threshold)
    return z


def _in_torch(w: Any, s: Any, thresholds: Any, x: Any) -> Any:
    b = x @ w
    z = b - b.clamp(-thresholds[0], thresholds[0])
    for threshold in thresholds[1:]:
        v = torch.addmm(b, z, s)
        z = v - v.clamp(-threshold, threshold)
    return z


def jax_coders(weights: list[Floats], signals: Floats) -> Forms:
    net = partial(_in_jax, *map(jnp.asarray, (*weights[:2], np.exp(GROWTH * weights[2]))))
    x = jnp.asarray(signals)

    def in_chunks(chunk: int, x: Any) -> Any:
        return jax.lax.map(net, x, batch_size=chunk)

    forms = {"JAX": net} | {f"JAX by {chunk}": partial(in_chunks, chunk) for chunk in CHUNKS}
    return {
        name: partial(lambda f: f(x).block_until_ready(), jax.jit(form))
        for name, form in forms.items()
    }


def torch_coders(weights: list[Floats], signals: Floats) -> Forms:
    w, s, logarithms = map(torch.from_numpy, weights)
    net = partial(_in_torch, w, s, torch.exp(GROWTH * logarithms))
    x = torch.from_numpy(signals)

    def code(chunk: int, threads: int) -> Any:
        torch.set_num_threads(threads)
        with torch.inference_mode():
            return torch.cat([net(part) for part in x.split(chunk)])

    return {
        f"PyTorch by {chunk} on {threads}": partial(code, chunk, threads)
        for chunk in (*CHUNKS, 8192)
        for threads in (1, 2)
    }


def jax_trainers(weights: list[Floats], x: Floats, z: Floats, batch: int, rate: float) -> Forms:
    """Each form takes Adam from the same start through one shuffled pass, and gives its loss."""

    def loss(p: Any, signals: Any, codes: Any) -> Any:
        return (
            ((_in_jax(p[0], p[1], jnp.exp(GROWTH * p[2]), signals) - codes) ** 2).sum() / 2 / batch
        )

    def step(data: Any, state: Any, rows: Any) -> Any:
        p, m, v, t = state
        value, g = jax.value_and_grad(loss)(p, data[0][rows], data[1][rows])
        m = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, m, g)
        v = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, v, g)
        stride = rate * jnp.sqrt(1 - 0.999**t) / (1 - 0.9**t)
        p = jax.tree.map(lambda p, m, v: p - stride * m / (jnp.sqrt(v) + 1e-8), p, m, v)
        return (p, m, v, t + 1), value

    data, first = (jnp.asarray(x), jnp.asarray(z)), [jnp.asarray(w) for w in weights]
    zeros = jax.tree.map(jnp.zeros_like, first)
    start, rng = (first, zeros, zeros, jnp.float32(1)), np.random.default_rng(0)
    scanned = jax.jit(lambda data, order: jax.lax.scan(partial(step, data), start, order)[1].mean())
    stepped = jax.jit(step)

    def by_steps() -> float:
        state, values = start, []
        for rows in rng.permutation(len(x)).reshape(-1, batch):
            state, value = stepped(data, state, rows)
            values.append(value)
        return float(np.mean(values))

    return {
        "JAX, scan": lambda: float(scanned(data, rng.permutation(len(x)).reshape(-1, batch))),
        "JAX": by_steps,
    }


def torch_trainers(weights: list[Floats], x: Floats, z: Floats, batch: int, rate: float) -> Forms:
    signals, codes = torch.from_numpy(x), torch.from_numpy(z)

    def train(threads: int) -> float:
        torch.set_num_threads(threads)
        p = [torch.tensor(weight, requires_grad=True) for weight in weights]
        adam, total = torch.optim.Adam(p, rate, fused=True), 0.0
        for rows in torch.randperm(len(x)).split(batch):
            found = _in_torch(p[0], p[1], torch.exp(GROWTH * p[2]), signals[rows])
            loss = torch.nn.functional.mse_loss(found, codes[rows], reduction="sum") / 2 / batch
            adam.zero_grad()
            loss.backward()
            adam.step()
            total += loss.item()
        return total * batch / len(x)

    return {f"PyTorch on {threads}": partial(train, threads) for threads in (1, 2)}
