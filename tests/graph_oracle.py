"""An interpreter of a net's text in float64 JAX, written from docs/nets.md.

One compiled function serves every rule: the energy Σ ½‖value - prediction‖² + loss, with its
gradients. A layer's value is either a free state, or its prediction plus an offset. With offsets of
zero the energy is the loss, so backpropagation is a special case.
"""

import functools
import re
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

jax.config.update("jax_enable_x64", True)

QUICK_COMPILE = {"xla_backend_optimization_level": 0}

THRESHOLD_GROWTH = 8  # a threshold is stored as its logarithm over this

GATES = {
    "rnn": [""],
    "gru": ["reset.", "update.", "new."],
    "lstm": ["input.", "forget.", "cell.", "output."],
}
MAKES_LAYER = {"dense", "embedding", "conv", "pruned", "largest", *GATES}
EXTENDS_LAYER = {"add", "subtract", "layernorm", "batchnorm", "gain"}
ACTIVATIONS = {
    "relu": jax.nn.relu,
    "leaky-relu": lambda x: jnp.where(x > 0, x, 0.01 * x),
    "sigmoid": jax.nn.sigmoid,
    "tanh": jnp.tanh,
    "gelu": functools.partial(jax.nn.gelu, approximate=True),
    "step": lambda x: jnp.where(x > 0, 1.0, 0.0),
    "custom(x*x*x;3*x*x)": lambda x: x**3,
}
JOINS = {
    "add": jnp.add,
    "subtract": jnp.subtract,
    "multiply": jnp.multiply,
    "concat": lambda x, y: jnp.concatenate([x, y], axis=-1),
}


# ---- From text to items ----


@dataclass
class Item:
    word: str
    arguments: list[str]
    options: dict[str, str]
    inputs: list[int]  # 0 is the net's input, and i the result of the i-th item
    tied_to: int | None = None

    def whole(self, option, default):
        return int(self.options.get(option, default))


def expand_mupc(match):
    width, depth, f = int(match[1]), int(match[2]), match[3] or "relu"
    blocks = (
        f"{f}, dense {width} bias=0 scale={(width * depth) ** -0.5}, z{layer + 1}: add z{layer}, "
        for layer in range(1, depth - 1)
    )
    first = f"z1: dense {width} bias=0 scale=fan-in, "
    return f"{first}{''.join(blocks)}{f}, output bias=0 scale={1 / width}"


def parse(spec, outputs):
    """The input and the items, with the output layer if it must be added."""
    spec = re.sub(r"mupc (\d+) (\d+)(?: activation=(\S+))?", expand_mupc, spec)
    texts = [text.strip() for text in spec.split(",") if text.strip()]
    words = [text.rpartition(":")[2].split()[0] for text in texts]
    if "output" not in words and words[-1:] not in (["dense"], ["end"]):
        texts.append("output")
    items, names, current = [Item("input", [], {}, [])], {"input": 0}, 0
    for text in texts:
        name, _, rest = text.rpartition(":")
        word, *others = rest.split()
        arguments = [other for other in others if "=" not in other]
        options = dict(other.split("=") for other in others if "=" in other)
        if word == "from":
            current = names[arguments[0]]
        elif word != "end":
            inputs = [current, names[arguments[0]]] if word in JOINS else [current]
            if word == "output":
                items.append(Item("summary", [], {}, inputs))
                word, arguments, inputs = "dense", [outputs], [len(items) - 1]
            items.append(Item(word, arguments, options, inputs, names.get(options.get("tie"))))
            current = len(items) - 1
        names[name] = current
    return items


def hidden_sites(items):
    """The items whose results are the values of the hidden layers."""
    sites = set()
    for site in (i for i, item in enumerate(items) if item.word in MAKES_LAYER):
        while True:
            readers = [i for i, item in enumerate(items) if site in item.inputs]
            if len(readers) != 1 or items[readers[0]].word not in EXTENDS_LAYER:
                break
            site = readers[0]
        sites.add(site)
    return sorted(sites)[:-1]


# ---- The items ----


class Value(NamedTuple):
    array: jax.Array  # [rows, channels], [rows, steps, channels] or [rows, height, width, channels]
    lengths: np.ndarray | None = None  # of sequences that may differ

    @property
    def is_real(self):
        """Whether each position is before its sequence's end, shaped to go with the array."""
        if self.lengths is None:
            return np.ones((*self.array.shape[:-1], 1), bool)
        return (np.arange(self.array.shape[1]) < self.lengths[:, None])[..., None]

    def holding(self, array):
        """That array at this value's positions, with zeros after each sequence's end."""
        if self.lengths is None:
            return Value(array)
        return Value(jnp.where(self.is_real, array, 0), self.lengths)


def padding(option, span):
    match option:
        case "same":
            return span // 2, span - span // 2
        case "causal":
            return span, 0
        case _:
            return int(option), int(option)


def slid(x, array, span, pad, stride):
    """The result of a window that slid along x."""
    if x.lengths is None:
        return Value(array)
    lengths = np.maximum((x.lengths + sum(pad) - span - 1) // stride + 1, 0)
    return Value(array, lengths).holding(array)


def among_largest(sizes, count):
    return (sizes[..., None, :] > sizes[..., None]).sum(-1) < count


def with_gradient_times(factor, x):
    return lax.stop_gradient(x) + factor * (x - lax.stop_gradient(x))


class Run:
    """One pass through the items. It takes the weights in the order in which the model has them."""

    def __init__(self, oracle, weights, ways_back, training=True, passed_on=1.0):
        self.oracle, self.weights, self.ways_back = oracle, weights, ways_back
        self.training, self.passed_on = training, passed_on
        self.unused, self.owned = list(oracle.names), {}
        self.statistics = {}  # of the batch, by the name of the running mean that follows each

    def result(self, index, values):
        item = self.oracle.items[index]
        inputs = [values[i] for i in item.inputs]
        self.index, self.uses = index, Counter()
        self.own = self.owned[index] = self.owned.get(item.tied_to, {})
        if item.word in ACTIVATIONS:
            return inputs[0].holding(ACTIVATIONS[item.word](inputs[0].array))
        if item.word in JOINS:
            return inputs[0].holding(JOINS[item.word](inputs[0].array, inputs[1].array))
        return getattr(self, "recurrent" if item.word in GATES else item.word)(item, inputs[0])

    def name(self, kind):
        """That of the running item's next tensor of this kind, such as "forget.bias"."""
        self.uses[kind] += 1
        key = kind, self.uses[kind]
        if key not in self.own:
            pattern = rf"layer\d+\.{re.escape(kind)}\d*"
            self.own[key] = next(name for name in self.unused if re.fullmatch(pattern, name))
            self.unused.remove(self.own[key])
        return self.own[key]

    def tensor(self, kind):
        return self.weights[self.name(kind)]

    def linear(self, kind, product=jnp.matmul):
        """x W, whose gradient goes back to x through the rule's own matrix."""
        name = self.name(kind)

        def apply(x):
            fixed = lax.stop_gradient(x)
            return product(fixed, self.weights[name]) + product(x - fixed, self.ways_back[name])

        return apply

    def finished(self, item, product, fan_in):
        scale = item.options.get("scale", 1)
        product *= fan_in**-0.5 if scale == "fan-in" else float(scale)
        return product + self.tensor("bias") if item.whole("bias", 1) else product

    def dense(self, item, x):
        array = x.array.reshape(len(x.array), -1) if x.array.ndim == 4 else x.array
        return x.holding(self.finished(item, self.linear("weight")(array), array.shape[-1]))

    def embedding(self, item, x):
        return x.holding(x.array @ self.tensor("weight"))

    def conv(self, item, x):
        axes = x.array.ndim - 2
        channels, *window = map(int, item.arguments)
        window = (window * 2)[:axes]
        stride, dilation = item.whole("stride", 1), item.whole("dilation", 1)
        spans = [(taps - 1) * dilation for taps in window]
        pads = [padding(item.options.get("pad", 0), span) for span in spans]
        layout = ("NHWC", "HWIO", "NHWC") if axes == 2 else ("NWC", "WIO", "NWC")

        def convolve(array, weight):
            kernel = weight.reshape(*window, -1, channels)
            return lax.conv_general_dilated(
                array, kernel, [stride] * axes, pads, None, [dilation] * axes, layout
            )

        array = self.finished(item, self.linear("weight", convolve)(x.array), None)
        return slid(x, array, spans[0], pads[0], stride)

    def recurrent(self, item, x):
        """PyTorch's equations."""
        gates = GATES[item.word]
        drives = [self.linear(f"{g}weight")(x.array) + self.tensor(f"{g}bias") for g in gates]
        recurrences = [self.linear(f"{gate}recurrent") for gate in gates]
        inner_bias = self.tensor("new.bias") if item.word == "gru" else None

        def step(before, driven):
            h, c = before
            remembered = [recurrence(h) for recurrence in recurrences]
            sums = [a + b for a, b in zip(driven, remembered, strict=True)]
            if item.word == "rnn":
                h = jnp.tanh(sums[0])
            elif item.word == "gru":
                reset, update = map(jax.nn.sigmoid, sums[:2])
                new = jnp.tanh(driven[2] + reset * (remembered[2] + inner_bias))
                h = (1 - update) * new + update * h
            else:
                i, f, o = (jax.nn.sigmoid(sums[gate]) for gate in (0, 1, 3))
                c = with_gradient_times(self.passed_on, f * c + i * jnp.tanh(sums[2]))
                h = o * jnp.tanh(c)
            h = with_gradient_times(self.passed_on, h)
            return (h, c), h

        zeros = jnp.zeros((len(x.array), int(item.arguments[0])))
        _, states = lax.scan(step, (zeros, zeros), [drive.swapaxes(0, 1) for drive in drives])
        return x.holding(states.swapaxes(0, 1))

    def maxpool(self, item, x):
        if item.arguments == ["all"]:
            return self.maximum(x)
        return self.pooled(item, x, -jnp.inf, lax.max)

    def maximum(self, x):
        """By index: the gradient of `max` tests equality, which fails if XLA rounds in two ways."""
        shape = len(x.array), -1, x.array.shape[-1]
        winners = jnp.where(x.is_real, x.array, -jnp.inf).reshape(shape).argmax(1, keepdims=True)
        return Value(jnp.take_along_axis(x.array.reshape(shape), winners, 1)[:, 0])

    def avgpool(self, item, x):
        axes = tuple(range(1, x.array.ndim - 1))
        if item.arguments == ["all"]:
            return Value(x.array.sum(axes) / np.maximum(x.is_real.sum(axes), 1))
        sums = self.pooled(item, x, 0.0, lax.add)
        return sums.holding(sums.array / int(item.arguments[0]) ** len(axes))

    def pooled(self, item, x, start, combine):
        axes, size = x.array.ndim - 2, int(item.arguments[0])
        stride, pad = item.whole("stride", size), padding(item.options.get("pad", 0), size - 1)
        window, strides = (1, *[size] * axes, 1), (1, *[stride] * axes, 1)
        pads = ((0, 0), *[pad] * axes, (0, 0))
        array = lax.reduce_window(x.array, start, combine, window, strides, pads)
        return slid(x, array, size - 1, pad, stride)

    def last(self, item, x):
        ends = -1 if x.lengths is None else x.lengths - 1
        return Value(x.array[np.arange(len(x.array)), ends])

    def summary(self, item, x):
        """What is added where the data has one target for a whole sequence."""
        if x.array.ndim != 3 or self.oracle.has_step_targets:
            return x
        return self.last(item, x) if self.oracle.is_recurrent else self.maximum(x)

    def layernorm(self, item, x):
        return self.normalised(x, x.array.mean(-1, keepdims=True), x.array.var(-1, keepdims=True))

    def batchnorm(self, item, x):
        names, axes = map(self.name, ("running_mean", "running_variance")), range(x.array.ndim - 1)
        if not self.training:
            return self.normalised(x, *(self.weights[name] for name in names))
        count = max(x.is_real.sum(), 1)
        mean = x.array.sum(axes) / count
        variance = (x.holding(x.array - mean).array ** 2).sum(axes) / count
        self.statistics |= dict(zip(names, (mean, variance), strict=True))
        return self.normalised(x, mean, variance)

    def normalised(self, x, mean, variance):
        normal = (x.array - mean) / jnp.sqrt(variance + 1e-5)
        return x.holding(normal * self.tensor("gain") + self.tensor("shift"))

    def dropout(self, item, x):
        if not self.training:
            return x
        share = float(item.arguments[0]) if item.arguments else 0.5
        return x.holding(x.array * self.oracle.kept.reshape(x.array.shape) / (1 - share))

    def gain(self, item, x):
        return x.holding(x.array * self.tensor("gain"))

    def shrink(self, item, x):
        beyond = x.array if item.whole("positive", 0) else jnp.abs(x.array)
        excess = jax.nn.relu(beyond - jnp.exp(THRESHOLD_GROWTH * self.tensor("threshold")))
        selected = among_largest(excess, item.whole("select", 0)) & (excess > 0)
        return x.holding(jnp.where(selected, x.array, jnp.sign(x.array) * excess))

    def largest(self, item, x):
        return x.holding(x.array * among_largest(jnp.abs(x.array), int(item.arguments[0])))

    def sparse(self, item, x):
        return x

    def pruned(self, item, x):
        """The same as a dense layer without a bias, while no weight is zero."""
        return x.holding(self.linear("weight")(x.array))

    def flatten(self, item, x):
        return Value(x.array.reshape(len(x.array), -1))

    def reshape(self, item, x):
        return Value(x.array.reshape(len(x.array), *map(int, item.arguments)))

    def columns(self, item, x):
        return x.holding(x.array[..., int(item.arguments[0]) - 1 : int(item.arguments[-1])])


# ---- The rules ----


class Oracle:
    """A net, its weights and one batch, under the squared loss. `kept` is a dropout's mask."""

    def __init__(self, spec, weights, inputs, targets, lengths=None, kept=None):
        self.items = parse(spec, targets.shape[-1])
        self.sites = hidden_sites(self.items)
        self.names = list(weights)
        self.weights = {name: np.array(values, np.float64) for name, values in weights.items()}
        self.input, self.targets = Value(np.asarray(inputs, np.float64), lengths), targets
        self.kept = kept
        self.has_step_targets = targets.ndim == 3
        self.is_recurrent = any(item.word in GATES for item in self.items)
        self._compiled = jax.jit(self._everything, compiler_options=QUICK_COMPILE)
        shapes = jax.eval_shape(lambda w: self._pass(Run(self, w, w))[1], self.weights)
        self._zeros = [np.zeros(shape.shape) for shape in shapes]

    @property
    def depth(self):
        """The most layers on a path from the input to the output."""
        depths = [0]
        for index, item in enumerate(self.items[1:], 1):
            depths.append(max(depths[i] for i in item.inputs) + (index in self.sites))
        return depths[-1] + 1

    def prediction(self):
        return self._look(self._zeros).prediction

    def statistics(self):
        return self._look(self._zeros).statistics

    def backprop(self, feedback=None, passed_on=1.0):
        """Mean descent directions. Each layer and each state passes on that share of its error."""
        return self._changes(self._look(self._zeros, False, feedback, passed_on))

    def pc(self, steps, state_rate):
        return self._changes(self._look(self._descend(True, steps, state_rate), True))

    def epc(self, steps, state_rate):
        offsets = self._descend(False, steps, state_rate)
        return self._changes(self._look(self._look(offsets).values, True))

    def _descend(self, free, steps, rate):
        unknowns = self._look(self._zeros).values if free else self._zeros
        for _ in range(steps):
            slopes = self._look(unknowns, free).by_unknowns
            unknowns = [u - rate * slope for u, slope in zip(unknowns, slopes, strict=True)]
        return unknowns

    def _changes(self, look):
        count = self.input.is_real.sum() if self.has_step_targets else len(self.targets)
        return {
            name: -look.by_weights[name] / count for name in self.names if "running" not in name
        }

    def _look(self, unknowns, free=False, feedback=None, passed_on=1.0):
        ways_back = self.weights | {n: np.float64(b.T) for n, b in (feedback or {}).items()}
        found = self._compiled(self.weights, unknowns, ways_back, free, passed_on)
        return jax.tree.map(np.asarray, found)

    def _everything(self, weights, unknowns, ways_back, free, passed_on):
        def energy(weights, unknowns):
            run = Run(self, weights, ways_back, passed_on=passed_on)
            output, values, gaps = self._pass(run, unknowns, free)
            gaps.append(output.holding(self.targets - output.array).array)
            return sum((gap**2).sum() for gap in gaps) / 2, (values, run.statistics)

        slopes, found = jax.grad(energy, (0, 1), has_aux=True)(weights, unknowns)
        prediction = self._pass(Run(self, weights, weights, training=False))[0].array
        return Look(*slopes, *found, prediction)

    def _pass(self, run, unknowns=None, free=False):
        """The output, and each hidden layer's value and its gap from its prediction."""
        values, gaps = [self.input.holding(self.input.array)], []
        for index in range(1, len(self.items)):
            value = run.result(index, values)
            if unknowns and index in self.sites:
                unknown, predicted = unknowns[self.sites.index(index)], value.array
                if self.items[index].word not in GATES:
                    predicted = with_gradient_times(run.passed_on, predicted)
                value = value.holding(jnp.where(free, unknown, predicted + unknown))
                gaps.append(value.array - predicted)
            values.append(value)
        assert not run.unused, f"the model has more tensors than its text asks for: {run.unused}"
        output = values[-1] if values[-1].array.ndim < 4 else run.flatten(None, values[-1])
        return output, [values[site].array for site in self.sites], gaps


class Look(NamedTuple):
    by_weights: dict  # the energy's gradients
    by_unknowns: list
    values: list
    statistics: dict
    prediction: np.ndarray  # outside training
