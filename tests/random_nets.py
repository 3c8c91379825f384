"""Seeded random nets, with branches and tied weights."""

import random

ACTIVATIONS = ("relu", "leaky-relu", "sigmoid", "tanh", "gelu")


class RandomNet:
    """`shape` is that of a sample. Every window fits sequences of at least `shortest` steps."""

    def __init__(self, seed, shape, widths=(3, 4, 5, 7), shortest=None, keeps_steps=False):
        self.random, self.widths = random.Random(seed), widths
        self.axes, self.channels = len(shape) - 1, shape[-1]
        self.room = shortest or min(shape[:-1], default=0)  # the smallest side
        self.items, self.names = [], 0
        self.layer()
        blocks = [self.branch, self.tied, *self.random.choices(self.plain_blocks(), k=2)]
        if self.axes and not keeps_steps:
            blocks.append(self.shrink)
        self.random.shuffle(blocks)
        for block in blocks:
            block()
        if self.axes and not keeps_steps:
            ends = ["maxpool all", "avgpool all", "tanh", "last" if self.axes == 1 else "flatten"]
            self.items.append(self.random.choice(ends))
        self.items.append("output")

    def __str__(self):
        return ", ".join(self.items)

    def plain_blocks(self):
        return [self.layer, self.layer, self.activation, self.norm, self.columns, self.branch]

    def name(self):
        """Of the last result."""
        if ":" not in self.items[-1]:
            self.names += 1
            self.items[-1] = f"n{self.names}: {self.items[-1]}"
        return self.items[-1].partition(":")[0]

    def weighted(self, channels):
        """An item with weights, which keeps the positions."""
        pick = self.random.choice
        extras = pick(["", "", "", " bias=0", " scale=0.7"])
        window = f"{pick([1, 2, 3])} dilation={pick([1, 1, 2])}"
        dense, cell = f"dense {channels}{extras}", f"{pick(['rnn', 'gru', 'lstm'])} {channels}"
        by_axes = [
            [dense],
            [dense, cell, f"conv {channels} {window} pad={pick(['same', 'causal'])}{extras}"],
            [f"conv {channels} {pick(['', '2 '])}{window} pad=same{extras}"],
        ]
        self.channels = channels
        return pick(by_axes[self.axes])

    def layer(self, channels=None):
        self.items.append(self.weighted(channels or self.random.choice(self.widths)))
        if self.random.random() < 0.6:
            self.activation()

    def activation(self):
        self.items.append(self.random.choice(ACTIVATIONS))

    def norm(self):
        self.items.append(self.random.choice(["batchnorm", "layernorm"][: 1 + (self.channels > 2)]))

    def columns(self):
        if self.channels > 3:
            first = self.random.randint(1, 2)
            self.items.append(f"columns {first} {first + self.channels - 2}")
            self.channels -= 1

    def tied(self):
        text = self.weighted(self.channels)
        self.items.append(text)
        name = self.name()
        self.activation()
        self.items.append(f"{text} tie={name}")

    def branch(self):
        """A skip over a layer or two, or two layers side by side."""
        other, channels = self.name(), self.channels
        join = self.random.choice(["add", "add", "subtract", "multiply", "concat"])
        if self.random.random() < 0.4:
            fork = other
            self.layer()
            other = self.name()
            self.items.append(f"from {fork}")
            channels = self.channels
        if self.random.random() < 0.4:
            self.layer()
        self.layer(None if join == "concat" else channels)
        self.items.append(f"{join} {other}")
        self.channels += channels if join == "concat" else 0

    def shrink(self):
        size, stride = self.random.randint(1, min(self.room, 3)), self.random.randint(1, 3)
        pad = f" pad={self.random.randint(0, size // 2)}" if self.axes == 2 else ""
        word = self.random.choice(["maxpool", "avgpool", f"conv {self.channels}"])
        self.items.append(f"{word} {size} stride={stride}{pad}")
