"""Training in float64, from the equations alone: what the library's steps are checked against.

Every derivative is JAX's own. Tensors have the library's names, and a layer is y = xW + b.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np

jax.config.update("jax_enable_x64", True)

Tensors = dict[str, jax.Array]

COMPILE_QUICKLY = {"xla_backend_optimization_level": 0}  # ten steps take less than compiling one

ACTIVATIONS = {
    "sigmoid": jax.nn.sigmoid,
    "tanh": jnp.tanh,
    "relu": jax.nn.relu,
    "leaky-relu": lambda a: jnp.where(a > 0, a, 0.01 * a),
    "gelu": lambda a: jax.nn.gelu(a, approximate=True),
}

# Of the output layer's values y and the targets t, to be summed over the outputs.
LOSSES = {
    "squared": lambda y, t: 0.5 * (t - y) ** 2,
    "cross-entropy": lambda y, t: -t * jax.nn.log_softmax(y),
    "binary-cross-entropy": lambda y, t: (
        -t * jax.nn.log_sigmoid(y) - (1 - t) * jax.nn.log_sigmoid(-y)
    ),
}

# The share of the rate in force, by the progress p from 0 to 1.
SCHEDULES: dict[str, Callable[[float], float]] = {
    "constant": lambda p: 1.0,
    "cosine": lambda p: 0.5 * (1 + math.cos(math.pi * p)),
    "linear": lambda p: 1 - p,
    "step": lambda p: 0.1 ** math.floor(3 * p),
}


@dataclass(frozen=True)
class Recipe:
    rule: str = "backprop"
    hidden: tuple[int, ...] = (9, 6)
    activation: str = "tanh"
    loss: str = "cross-entropy"
    steps: int = 8  # of settling
    state_rate: float = 0.05
    optimizer: str = "sgd"
    schedule: str = "constant"
    rate: float = 0.05
    momentum: float = 0.0
    decay: float = 0.0
    clip: float = 0.0
    warmup: float = 0.0
    batch: int = 8
    epochs: int = 2

    @property
    def layers(self) -> range:
        return range(1, len(self.hidden) + 2)


# ---- The rules: each gives G, the change that the optimiser descends ----


def predict(recipe: Recipe, weights: Tensors, layer: int, below: jax.Array) -> jax.Array:
    """A layer's values before its activation, from those of the layer below or the inputs."""
    weight, bias = weights[f"layer{layer}.weight"], weights[f"layer{layer}.bias"]
    return activity(recipe, layer, below) @ weight + bias


def activity(recipe: Recipe, layer: int, below: jax.Array) -> jax.Array:
    return below if layer == 1 else ACTIVATIONS[recipe.activation](below)


def forward(recipe: Recipe, weights: Tensors, inputs: jax.Array) -> list[jax.Array]:
    values = [inputs]
    for layer in recipe.layers:
        values.append(predict(recipe, weights, layer, values[-1]))
    return values[1:]


def backprop(recipe: Recipe, weights: Tensors, _: Tensors, x: jax.Array, t: jax.Array) -> Tensors:
    def loss(weights: Tensors) -> jax.Array:
        return LOSSES[recipe.loss](forward(recipe, weights, x)[-1], t).sum() / len(x)

    return jax.grad(loss)(weights)


def fa(recipe: Recipe, weights: Tensors, feedback: Tensors, x: jax.Array, t: jax.Array) -> Tensors:
    def loss(weights: Tensors) -> jax.Array:
        values = predict(recipe, weights, 1, x)
        for layer in recipe.layers[1:]:
            # The detour adds exactly zero, but is the only way back to the layer below.
            below, back = activity(recipe, layer, values), feedback[f"layer{layer}.weight.feedback"]
            detour = (below - jax.lax.stop_gradient(below)) @ back.T
            values = predict(recipe, weights, layer, jax.lax.stop_gradient(values)) + detour
        return LOSSES[recipe.loss](values, t).sum() / len(x)

    return jax.grad(loss)(weights)


def pc(recipe: Recipe, weights: Tensors, _: Tensors, x: jax.Array, t: jax.Array) -> Tensors:
    def energy(weights: Tensors, states: list[jax.Array]) -> jax.Array:
        """Summed over the rows, so that a row's states feel its own energy alone."""
        *predictions, output = (
            predict(recipe, weights, layer, below)
            for layer, below in zip(recipe.layers, [x, *states], strict=True)
        )
        errors = (state - mu for state, mu in zip(states, predictions, strict=True))
        return sum(0.5 * (e**2).sum() for e in errors) + LOSSES[recipe.loss](output, t).sum()

    def relax(_: int, states: list[jax.Array]) -> list[jax.Array]:
        slopes = jax.grad(energy, argnums=1)(weights, states)
        return jax.tree.map(lambda state, slope: state - recipe.state_rate * slope, states, slopes)

    settled = jax.lax.fori_loop(0, recipe.steps, relax, forward(recipe, weights, x)[:-1])
    return jax.grad(lambda weights: energy(weights, settled) / len(x))(weights)


RULES = {"backprop": backprop, "fa": fa, "pc": pc}


# ---- The optimisers: each follows one tensor, and turns its G into a direction ----


class Optimizer:
    def __init__(self, recipe: Recipe) -> None:
        self.momentum = recipe.momentum
        self.epsilon = 1e-12 if recipe.rule == "pc" else 1e-8


class Sgd(Optimizer):
    velocity = 0.0

    def direction(self, change: np.ndarray) -> np.ndarray:
        self.velocity = self.momentum * self.velocity + change
        return self.velocity


class RmsProp(Sgd):
    square = 0.0

    def direction(self, change: np.ndarray) -> np.ndarray:
        self.square = 0.99 * self.square + 0.01 * change**2
        return super().direction(change / (np.sqrt(self.square) + self.epsilon))


class AdamW(Optimizer):
    mean, square, count = 0.0, 0.0, 0

    def direction(self, change: np.ndarray) -> np.ndarray:
        self.count += 1
        self.mean = 0.9 * self.mean + 0.1 * change
        self.square = 0.999 * self.square + 0.001 * change**2
        mean, square = self.mean / (1 - 0.9**self.count), self.square / (1 - 0.999**self.count)
        return mean / (np.sqrt(square) + self.epsilon)


OPTIMIZERS = {"sgd": Sgd, "rmsprop": RmsProp, "adamw": AdamW}


def rate_at(recipe: Recipe, step: int, steps: int) -> float:
    rising = math.floor(recipe.warmup * steps)
    if step < rising:
        return recipe.rate * (step + 1) / rising
    return recipe.rate * SCHEDULES[recipe.schedule]((step - rising) / (steps - rising))


def clipped(changes: dict[str, np.ndarray], limit: float) -> dict[str, np.ndarray]:
    norm = math.sqrt(sum((change**2).sum() for change in changes.values()))
    scale = limit / norm if 0 < limit < norm else 1.0
    return {name: scale * change for name, change in changes.items()}


def train(
    recipe: Recipe,
    first_weights: dict[str, np.ndarray],
    feedback: dict[str, np.ndarray],
    inputs: np.ndarray,
    targets: np.ndarray,
) -> dict[str, np.ndarray]:
    """The weights after training on the rows in order."""
    weights, feedback, inputs, targets = jax.tree.map(
        lambda values: values.astype(np.float64), (first_weights, feedback, inputs, targets)
    )
    rule = jax.jit(RULES[recipe.rule], static_argnums=0, compiler_options=COMPILE_QUICKLY)
    optimizers = {name: OPTIMIZERS[recipe.optimizer](recipe) for name in weights}
    starts = list(range(0, len(inputs), recipe.batch)) * recipe.epochs
    for step, start in enumerate(starts):
        rows = slice(start, start + recipe.batch)
        changes = jax.device_get(rule(recipe, weights, feedback, inputs[rows], targets[rows]))
        rate = rate_at(recipe, step, len(starts))
        for name, change in clipped(changes, recipe.clip).items():
            kept = 1 - rate * recipe.decay if name.endswith(".weight") else 1
            weights[name] = kept * weights[name] - rate * optimizers[name].direction(change)
    return weights
