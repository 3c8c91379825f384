"""Every op, under the rules, against the float64 interpreter of graph_oracle.py."""

import functools
import itertools
import math
from dataclasses import dataclass

import numpy as np
import pytest
from graph_oracle import GATES, Oracle
from plastica import Network
from random_nets import RandomNet

OUTPUTS = 3


@dataclass(frozen=True)
class Case:
    shape: tuple[int, ...]
    spec: str
    rows: int = 5
    ragged: bool = False
    symbols: bool = False
    each_step: bool = False

    def batch(self, rows, seed=0):
        """Padded inputs and targets, and the sequences' lengths if they differ."""
        random, (*positions, channels) = np.random.default_rng(seed), self.shape
        x = random.normal(size=(rows, *self.shape)).astype(np.float32)
        if self.symbols:
            x = np.eye(channels, dtype=np.float32)[x.argmax(-1)]
        y = random.normal(size=(rows, *positions * self.each_step, OUTPUTS)).astype(np.float32)
        steps = self.shape[0]
        return x, y, steps - (3 * np.arange(rows) + seed) % steps if self.ragged else None

    def as_given(self, x, y, lengths):
        x = x.argmax(-1) if self.symbols else x
        if not self.ragged:
            return x, y
        return cut(x, lengths), cut(y, lengths) if self.each_step else y

    def network(self, rule="backprop", threads=1, **rule_options):
        """Its weights keep each layer's values near 1, and no gain or bias is at its start."""
        net = Network(
            self.shape if len(self.shape) > 1 else self.shape[0],
            OUTPUTS,
            net=self.spec,
            symbols=self.symbols,
            each_step=self.each_step,
            rule=rule,
            rule_options=rule_options,
            n_jobs=threads,
        )
        random = np.random.default_rng(1)
        for tensor in weights_of(net).values():
            if len(tensor) == 1:
                tensor += random.uniform(-0.3, 0.3, tensor.shape)
            elif not self.spec.startswith("mupc"):
                tensor[...] = random.normal(0, len(tensor) ** -0.5, tensor.shape)
        return net

    def changes(self, net):
        """A larger batch goes first, so that this one is ragged and finds stale rows."""
        net.changes(*self.as_given(*self.batch(self.rows + 4, seed=1)))
        return net.changes(*self.as_given(*self.batch(self.rows)))

    @functools.cached_property
    def oracle(self):
        return Oracle(self.spec, weights_of(self.network()), *self.batch(self.rows))


def cut(padded, lengths):
    return [row[:length] for row, length in zip(padded, lengths, strict=True)]


def weights_of(net):
    return net._model.tensors()


def assert_near(found, wanted, tolerance=2e-5):
    """Relative to the largest change in each layer: that of a bias before a batchnorm is zero."""
    for name, change in wanted.items():
        layer = name.partition(".")[0] + "."
        size = max(np.linalg.norm(other) for n, other in wanted.items() if n.startswith(layer))
        assert np.linalg.norm(found[name] - change) <= tolerance * size, name


def random_case(seed, shape, widths=(3, 4, 5, 7), **options):
    spec = RandomNet(seed, shape, widths, keeps_steps=options.get("each_step", False))
    return Case(shape, str(spec), **options)


CNN = "conv 16 5, relu, maxpool 2, conv 33 3, relu, maxpool 2, dense 50, relu"

CASES = {
    "cnn": Case((16, 16, 1), CNN, rows=37),
    "rnn": Case((9, 13), "rnn 100", rows=37, symbols=True, ragged=True),
    "gru": Case((6, 19), "gru 77", rows=37),
    # So many steps that the planner multiplies the embedding into the next weights.
    "lookups": Case((12, 66), "embedding 60, gru 20", rows=37, symbols=True, each_step=True),
    "lstm": Case((7, 21), "embedding 17, lstm 70", rows=37, symbols=True, each_step=True),
    "activations": Case(
        (7,),
        "dense 9, relu, dense 5 bias=0, leaky-relu, dense 6 scale=0.6, gelu, dense 4, tanh, "
        "custom(x*x*x;3*x*x), output, sigmoid",
    ),
    "several inputs": Case(
        (9,),
        "columns 1 4, dense 5, a: tanh, from input, columns 5 9, dense 5, b: sigmoid, multiply a, "
        "dense 5, subtract b, layernorm, concat a, batchnorm, dense 3",
    ),
    "encoder parts": Case(
        (7,),
        "dense 9, shrink 0.05 select=2, sparse 0.5, pruned 8, gain 2, shrink 0.05 positive=1, "
        "dense 9, tanh, largest 4, output",
    ),
    "mupc": Case((6,), "mupc 8 5 activation=tanh"),
    "picture windows": Case(
        (13, 11, 3),
        "conv 5 3 2 stride=2 pad=1, tanh, maxpool 3 stride=1 pad=1, conv 4 2 dilation=2 pad=same "
        "bias=0 scale=0.5, avgpool 3 stride=2 pad=1, conv 17 2 pad=same stride=2, maxpool all",
    ),
    "residual block": Case(
        (6, 5, 2),
        "stem: conv 4 3 pad=same, relu, conv 4 3 pad=same, batchnorm, add stem, relu, layernorm, "
        "conv 3 1, avgpool all, end",
    ),
    "reshaping": Case(
        (24,), "dense 24, reshape 3 4 2, conv 3 2, tanh, reshape 6 3, conv 2 3, flatten, output"
    ),
    "sequence windows": Case(
        (14, 3),
        "conv 4 3 pad=1 stride=2, tanh, avgpool 2 stride=1, conv 5 2 dilation=2, relu, maxpool 2",
    ),
    "padded windows": Case(
        (12, 3),
        "conv 4 3 pad=same, batchnorm, relu, maxpool 2, conv 5 2 dilation=2 pad=causal, a: tanh, "
        "avgpool all, mean: tanh, from a, conv 3 2, maxpool all, concat mean",
        rows=7,
        ragged=True,
    ),
    "padded steps": Case(
        (7, 4),
        "a: gru 4, layernorm, conv 4 3 pad=same, add input, batchnorm, gru 4 tie=a, dense 3",
        ragged=True,
        each_step=True,
    ),
    **{f"random flat {seed}": random_case(seed, (6,)) for seed in range(3)},
    **{f"random pictures {seed}": random_case(seed, (6, 5, 2)) for seed in range(3, 5)},
    "random sequences": random_case(5, (7, 3)),
    "random padded sequences": random_case(6, (7, 3), ragged=True),
    "random padded steps": random_case(7, (7, 3), ragged=True, each_step=True),
    "random wide flat": random_case(8, (77,), (130, 257, 300), rows=37),
    "random wide pictures": random_case(9, (10, 9, 3), (17, 33, 50), rows=19),
}

every_case = pytest.mark.parametrize("case", CASES.values(), ids=CASES)
one_or_two_threads = pytest.mark.parametrize("threads", [1, 2])


@every_case
class TestAgainstFloat64:
    @one_or_two_threads
    def test_the_prediction(self, case, threads):
        x, y, lengths = case.batch(case.rows)
        found = case.network(threads=threads).predict(case.as_given(x, y, lengths)[0])
        wanted = case.oracle.prediction()
        if case.ragged and case.each_step:
            found, wanted = np.concatenate(found), np.concatenate(cut(wanted, lengths))
        np.testing.assert_allclose(found, wanted, atol=2e-5)

    @one_or_two_threads
    def test_backprop(self, case, threads):
        assert_near(case.changes(case.network(threads=threads)), case.oracle.backprop())

    def test_pc_fixed_reaches_backprop_in_the_steps_of_its_law(self, case):
        net = case.network("pc-fixed", steps=steps_to_settle(case), state_rate=0.1)
        assert_near(case.changes(net), case.oracle.backprop(), 1e-4)

    @one_or_two_threads
    def test_pc(self, case, threads):
        options = {"steps": case.oracle.depth + 2, "state_rate": 0.04}
        net = case.network("pc", threads, **options)
        assert_near(case.changes(net), case.oracle.pc(**options), 1e-4)

    def test_epc(self, case):
        options = {"steps": 3, "state_rate": 0.02}
        assert_near(case.changes(case.network("epc", **options)), case.oracle.epc(**options), 1e-4)

    @pytest.mark.parametrize("rule", ["fa", "kolen-pollack"])
    def test_feedback(self, case, rule):
        net = case.network(rule, threads=2)
        feedback = {
            name.removesuffix(".feedback"): matrix.copy()
            for name, matrix in net.tensors.items()
            if name.endswith(".feedback")
        }
        assert_near(case.changes(net), case.oracle.backprop(feedback))
        assert feedback


@pytest.mark.parametrize("name", ["cnn", "rnn", "gru", "lstm", "random wide pictures"])
def test_the_large_cases_do_use_two_threads(name):
    CASES[name].changes(net := CASES[name].network(threads=2))
    assert net.threads == 2


# ---- Padding ----


@pytest.mark.parametrize("rule", ["dfa", "sign", "zil"])  # which the oracle lacks
@pytest.mark.parametrize("each_step", [False, True])
def test_a_padded_batch_teaches_what_its_rows_do_alone(rule, each_step):
    spec = "conv 5 3 pad=same, tanh, gru 4, layernorm"
    case = Case((7, 3), spec, ragged=True, each_step=each_step)
    net, (x, y) = case.network(rule), case.as_given(*case.batch(case.rows))
    alone = [net.changes([row], [target]) for row, target in zip(x, y, strict=True)]
    counts = [len(row) if each_step else 1 for row in x]
    wanted = {name: np.average([own[name] for own in alone], 0, counts) for name in alone[0]}
    assert_near(net.changes(x, y), wanted)


# ---- The law of pc-fixed ----


def share_arrived(steps, rate, layers):
    """P(Binomial(steps, rate) >= layers): how much of an error has come that far down."""
    return 1 - sum(math.comb(steps, k) * rate**k * (1 - rate) ** (steps - k) for k in range(layers))


def steps_to_settle(case):
    """In a recurrent net each state settles alone, and keeps back a part of what reaches it."""
    depth, cells = case.oracle.depth, sum(item.word in GATES for item in case.oracle.items)

    def arrived(steps):
        if cells:
            return share_arrived(steps, 0.1, 1) ** (depth + 2 * cells * case.shape[0])
        return share_arrived(steps, 0.1, depth)

    return next(steps for steps in itertools.count(depth) if arrived(steps) >= 1 - 1e-4)


def test_the_law_asks_for_171_steps_at_a_depth_of_5():
    assert steps_to_settle(CASES["activations"]) == 171


def test_before_it_has_settled_a_cnn_has_the_binomial_share_of_backprop():
    case = CASES["cnn"]
    wanted = {
        name: change * share_arrived(6, 0.3, case.oracle.depth - int(name[len("layer")]))
        for name, change in case.oracle.backprop().items()
    }
    assert_near(case.changes(case.network("pc-fixed", steps=6, state_rate=0.3)), wanted)


@pytest.mark.parametrize("name", ["rnn", "gru", "lstm"])
def test_before_it_has_settled_each_state_passes_on_a_share_of_its_error(name):
    case = CASES[name]
    found = case.changes(case.network("pc-fixed", steps=4, state_rate=0.3))
    assert_near(found, case.oracle.backprop(passed_on=share_arrived(4, 0.3, 1)))


# ---- Dropout ----

DROPOUT = Case((20,), "dense 300, tanh, dropout 0.3, dense 200, tanh", rows=100)


def kept_units(net):
    return net.errors[1] != 0


@pytest.mark.parametrize("rule", ["backprop", "pc"])
def test_dropout_keeps_one_mask_for_the_whole_step(rule):
    options = {"steps": 4, "state_rate": 0.04} if rule == "pc" else {}
    found = DROPOUT.changes(net := DROPOUT.network(rule, **options))
    batch = DROPOUT.batch(DROPOUT.rows)
    oracle = Oracle(DROPOUT.spec, weights_of(net), *batch, kept=kept_units(net))
    assert_near(found, getattr(oracle, rule)(**options), 1e-4)
    np.testing.assert_allclose(net.predict(batch[0]), oracle.prediction(), atol=2e-5)


def masks(threads, steps=8, **training):
    net = Network(20, OUTPUTS, net=DROPOUT.spec, n_jobs=threads, **training)
    x, y, _ = DROPOUT.batch(DROPOUT.rows)
    found = []
    for _ in range(steps):
        net.step(x, y)
        found.append(kept_units(net))
    assert net.threads == threads
    return np.array(found)


def test_dropout_draws_each_unit_of_each_row_at_each_step_by_itself():
    kept = masks(1)
    normal = (kept - 0.7) / math.sqrt(0.7 * 0.3)
    bound = 4.5 / math.sqrt(kept.size)
    assert abs(normal.mean()) < bound
    for axis, lag in itertools.product(range(3), (1, 2, 3, 16)):
        if lag < kept.shape[axis]:
            assert abs(np.mean(normal * np.roll(normal, lag, axis))) < bound, (axis, lag)
    assert abs(np.mean(normal * (masks(1, random_state=1) - 0.7))) < bound


def test_dropout_does_not_depend_on_the_threads():
    assert np.array_equal(masks(1), masks(2))


def test_two_dropouts_draw_apart():
    net = Network(20, OUTPUTS, net="dense 300, dropout, dropout, output")
    DROPOUT.changes(net)
    assert kept_units(net).mean() == pytest.approx(0.25, abs=0.01)


# ---- Batch normalisation ----


@pytest.mark.parametrize("rule", ["backprop", "pc", "ipc", "epc"])
@pytest.mark.parametrize("name", ["residual block", "padded steps", "several inputs"])
def test_running_means_move_once_a_step_towards_the_batch(name, rule):
    case = CASES[name]
    x, y, lengths = case.batch(case.rows)
    positions = lengths.sum() if case.ragged else math.prod(x.shape[:-1])
    options = {} if rule == "backprop" else {"state_rate": 0.01}
    case.changes(net := case.network(rule, **options))  # which must leave them as they are
    net.step(*case.as_given(x, y, lengths))
    for running, measured in case.oracle.statistics().items():
        before = case.oracle.weights[running]
        wanted = before + 0.1 * min(positions / 32, 1) * (measured - before)
        np.testing.assert_allclose(net.tensors[running], wanted, atol=1e-6)
