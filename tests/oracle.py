"""Training in float64, from the equations alone: what the library's steps are checked against.

Every derivative is JAX's own. Tensors have the library's names, and a layer is y = xW + b.
"""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np

jax.config.update("jax_enable_x64", True)

Tensors = dict[str, jax.Array]
Layers = list[jax.Array]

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
class Settings:
    """The rules' options. Each rule reads those that it has."""

    steps: int = 8
    state_rate: float = 0.05
    state_momentum: float = 0.0
    variance: tuple[float, ...] = (1.0,)  # one for all layers, or one for each
    nudging: float = 1.0
    placement: str = "before"
    tolerance: float = 0.0
    shared_decay: float = 0.2
    averaged: int = 1


@dataclass(frozen=True)
class Recipe:
    rule: str = "backprop"
    hidden: tuple[int, ...] = (9, 6)
    activation: str = "tanh"
    loss: str = "cross-entropy"
    settings: Settings = Settings()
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


# ---- The net ----


def predict(recipe: Recipe, weights: Tensors, layer: int, below: jax.Array) -> jax.Array:
    """A layer's values, from those of the layer below or the inputs."""
    weight, bias = weights[f"layer{layer}.weight"], weights[f"layer{layer}.bias"]
    values = activity(recipe, layer, below) @ weight + bias
    is_activated = recipe.settings.placement == "after" and layer < recipe.layers[-1]
    return ACTIVATIONS[recipe.activation](values) if is_activated else values


def activity(recipe: Recipe, layer: int, below: jax.Array) -> jax.Array:
    """What `layer` takes in."""
    is_activated = layer == 1 or recipe.settings.placement == "after"
    return below if is_activated else ACTIVATIONS[recipe.activation](below)


def forward(recipe: Recipe, weights: Tensors, inputs: jax.Array) -> Layers:
    values = [inputs]
    for layer in recipe.layers:
        values.append(predict(recipe, weights, layer, values[-1]))
    return values[1:]


def loss_slope(recipe: Recipe, output: jax.Array, t: jax.Array) -> jax.Array:
    return jax.grad(lambda y: LOSSES[recipe.loss](y, t).sum())(output)


def weight_slopes(
    recipe: Recipe, weights: Tensors, x: jax.Array, values: Layers, slopes: Layers
) -> Tensors:
    """Each layer's own share of a gradient, given the slope at its values."""

    def pairing(weights: Tensors) -> jax.Array:
        layers = zip(recipe.layers, [x, *values[:-1]], slopes, strict=True)
        return sum((predict(recipe, weights, n, below) * d).sum() for n, below, d in layers)

    return jax.grad(lambda weights: pairing(weights) / len(x))(weights)


# ---- The rules: each gives G, the change that the optimiser descends ----


def perceptron(recipe: Recipe, weights: Tensors, _: Tensors, x: jax.Array, t: jax.Array) -> Tensors:
    (a,) = forward(recipe, weights, x)
    highest = a == a.max(1, keepdims=True)
    y = {
        "squared": a,
        "cross-entropy": highest / highest.sum(1, keepdims=True),
        "binary-cross-entropy": 1.0 * (a > 0),
    }[recipe.loss]
    return {"layer1.weight": x.T @ (y - t) / len(x), "layer1.bias": (y - t).mean(0, keepdims=True)}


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


def sign(recipe: Recipe, weights: Tensors, _: Tensors, x: jax.Array, t: jax.Array) -> Tensors:
    signs = {
        f"{name}.feedback": jnp.sign(weight.T) * math.sqrt(2 / sum(weight.shape))
        for name, weight in weights.items()
    }
    return fa(recipe, weights, signs, x, t)


def dfa(recipe: Recipe, weights: Tensors, feedback: Tensors, x: jax.Array, t: jax.Array) -> Tensors:
    values = forward(recipe, weights, x)
    slope = loss_slope(recipe, values[-1], t)
    slopes = [
        jax.vjp(ACTIVATIONS[recipe.activation], a)[1](slope @ feedback[f"layer{n}.feedback"])[0]
        for n, a in enumerate(values[:-1], 1)
    ]
    return weight_slopes(recipe, weights, x, values, [*slopes, slope])


def nudged(recipe: Recipe, output: jax.Array, t: jax.Array) -> jax.Array:
    """The target, part of the way from the net's answer."""
    answer = {
        "squared": output,
        "cross-entropy": jax.nn.softmax(output),
        "binary-cross-entropy": jax.nn.sigmoid(output),
    }[recipe.loss]
    return answer + recipe.settings.nudging * (t - answer)


def energy(recipe: Recipe, weights: Tensors, states: Layers, x: jax.Array, t: jax.Array):
    """Summed over the rows, so that a row's states feel its own energy alone."""
    *predictions, output = (
        predict(recipe, weights, layer, below)
        for layer, below in zip(recipe.layers, [x, *states], strict=True)
    )
    terms = [0.5 * (state - mu) ** 2 for state, mu in zip(states, predictions, strict=True)]
    terms.append(LOSSES[recipe.loss](output, t))
    variances = np.broadcast_to(recipe.settings.variance, len(terms))
    return sum(term.sum() / variance for term, variance in zip(terms, variances, strict=True))


def energy_slopes(recipe: Recipe, weights: Tensors, states: Layers, x: jax.Array, t: jax.Array):
    scale = len(x) * recipe.settings.nudging
    return jax.grad(lambda weights: energy(recipe, weights, states, x, t) / scale)(weights)


def descend(settings: Settings, values: Layers, velocities: Layers, slopes: Layers):
    velocities = [settings.state_momentum * v - g for v, g in zip(velocities, slopes, strict=True)]
    moved = [u + settings.state_rate * v for u, v in zip(values, velocities, strict=True)]
    return moved, velocities


def settle(settings: Settings, slopes_at: Callable[[Layers], Layers], start: Layers) -> Layers:
    def norm(values: Layers) -> jax.Array:
        return jnp.sqrt(sum((slope**2).sum() for slope in slopes_at(values)))

    def goes_on(carried: tuple[int, Layers, Layers]) -> jax.Array:
        done, values, _ = carried
        is_far = norm(values) > settings.tolerance * norm(start) if settings.tolerance else True
        return (done < settings.steps) & ((done == 0) | is_far)

    def relax(carried: tuple[int, Layers, Layers]) -> tuple[int, Layers, Layers]:
        done, values, velocities = carried
        return done + 1, *descend(settings, values, velocities, slopes_at(values))

    return jax.lax.while_loop(goes_on, relax, (0, start, [0 * u for u in start]))[1]


def pc(recipe: Recipe, weights: Tensors, _: Tensors, x: jax.Array, t: jax.Array) -> Tensors:
    *start, output = forward(recipe, weights, x)
    t = nudged(recipe, output, t)
    slopes_at = jax.grad(lambda states: energy(recipe, weights, states, x, t))
    return energy_slopes(recipe, weights, settle(recipe.settings, slopes_at, start), x, t)


def epc(recipe: Recipe, weights: Tensors, _: Tensors, x: jax.Array, t: jax.Array) -> Tensors:
    def states_for(errors: Layers) -> Layers:
        states = [x]
        for layer, error in enumerate(errors, 1):
            states.append(predict(recipe, weights, layer, states[-1]) + error)
        return states[1:]

    *start, output = forward(recipe, weights, x)
    t = nudged(recipe, output, t)
    slopes_at = jax.grad(lambda errors: energy(recipe, weights, states_for(errors), x, t))
    errors = settle(recipe.settings, slopes_at, [0 * a for a in start])
    return energy_slopes(recipe, weights, states_for(errors), x, t)


def pc_fixed(recipe: Recipe, weights: Tensors, _: Tensors, x: jax.Array, t: jax.Array) -> Tensors:
    values = forward(recipe, weights, x)
    last_slope = loss_slope(recipe, values[-1], t)

    def slopes(states: Layers) -> Layers:
        """Of the energy, in each layer's prediction."""
        return [*(mu - state for mu, state in zip(values, states, strict=False)), last_slope]

    def slopes_at(states: Layers) -> Layers:
        d = slopes(states)
        return [
            jax.vjp(functools.partial(predict, recipe, weights, n + 2), values[n])[1](d[n + 1])[0]
            - d[n]
            for n in range(len(states))
        ]

    settled = settle(recipe.settings, slopes_at, values[:-1])
    return weight_slopes(recipe, weights, x, values, slopes(settled))


def zil(recipe: Recipe, weights: Tensors, _: Tensors, x: jax.Array, t: jax.Array) -> Tensors:
    """Every state takes every step, and each layer's weights change as soon as it has learned."""
    states, changes = forward(recipe, weights, x)[:-1], {}
    for layer in reversed(recipe.layers):
        weight_slope, state_slopes = jax.grad(energy, (1, 2))(recipe, weights, states, x, t)
        states = [state - slope for state, slope in zip(states, state_slopes, strict=True)]
        for name in f"layer{layer}.weight", f"layer{layer}.bias":
            changes[name] = weight_slope[name] / len(x)
            weights = weights | {name: weights[name] - recipe.rate * changes[name]}
    return changes


def ipc_step(recipe: Recipe, weights: Tensors, moving: tuple[Layers, Layers], x, t):
    states, velocities = moving
    slopes = jax.grad(energy, 2)(recipe, weights, states, x, t)
    changes = energy_slopes(recipe, weights, states, x, t)
    return changes, descend(recipe.settings, states, velocities, slopes)


def ipc_start(recipe: Recipe, weights: Tensors, x: jax.Array, t: jax.Array):
    *states, output = forward(recipe, weights, x)
    return (states, [0 * state for state in states]), nudged(recipe, output, t)


ONE_CHANGE_A_STEP = {
    "perceptron": perceptron,
    "backprop": backprop,
    "fa": fa,
    "dfa": dfa,
    "sign": sign,
    "kolen-pollack": fa,
    "pc": pc,
    "pc-fixed": pc_fixed,
    "zil": zil,
    "epc": epc,
}
RULES = (*ONE_CHANGE_A_STEP, "ipc")


# ---- The optimisers: each follows one tensor, and turns its G into a direction ----


class Optimizer:
    def __init__(self, recipe: Recipe) -> None:
        self.momentum = recipe.momentum
        self.epsilon = 1e-12 if recipe.rule in ("pc", "pc-fixed", "epc") else 1e-8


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


@functools.cache
def compiled(function: Callable) -> Callable:
    return jax.jit(function, static_argnums=0, compiler_options=COMPILE_QUICKLY)


class Learner:
    def __init__(self, recipe: Recipe, weights: Tensors, feedback: Tensors) -> None:
        self.recipe, self.weights, self.feedback = recipe, weights, feedback
        self.optimizers = {name: OPTIMIZERS[recipe.optimizer](recipe) for name in weights}

    def step(self, x: np.ndarray, t: np.ndarray, rate: float) -> None:
        recipe = self.recipe
        if recipe.rule != "ipc":
            rule = compiled(ONE_CHANGE_A_STEP[recipe.rule])
            self.apply(rule(recipe, self.weights, self.feedback, x, t), rate)
            return
        moving, t = compiled(ipc_start)(recipe, self.weights, x, t)
        for _ in range(recipe.settings.steps):
            changes, moving = compiled(ipc_step)(recipe, self.weights, moving, x, t)
            self.apply(changes, rate)

    def apply(self, changes: Tensors, rate: float) -> None:
        shares_steps = self.recipe.rule == "kolen-pollack"
        decay = self.recipe.decay + shares_steps * self.recipe.settings.shared_decay
        for name, change in clipped(jax.device_get(changes), self.recipe.clip).items():
            kept = 1 - rate * decay if name.endswith(".weight") else 1
            step = -rate * self.optimizers[name].direction(change)
            self.weights[name] = kept * self.weights[name] + step
            if shares_steps and (back := f"{name}.feedback") in self.feedback:
                self.feedback[back] = kept * self.feedback[back] + step.T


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
    learner, history = Learner(recipe, weights, feedback), []
    starts = list(range(0, len(inputs), recipe.batch)) * recipe.epochs
    for step, start in enumerate(starts):
        rows = slice(start, start + recipe.batch)
        learner.step(inputs[rows], targets[rows], rate_at(recipe, step, len(starts)))
        history.append(dict(learner.weights))
    if recipe.rule == "perceptron" and recipe.settings.averaged:
        return {name: np.mean([past[name] for past in history], axis=0) for name in weights}
    return learner.weights
