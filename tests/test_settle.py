"""Settling between clamped units, against closed forms and float64."""

import itertools

import numpy as np
import pytest
from plastica import Network
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax

WIDTHS = (3, 5, 4, 6)


def randomised(network, seed=0, scale=0.6):
    random = np.random.default_rng(seed)
    for name, tensor in network._model.tensors().items():
        network.tensors[name] = random.normal(0, scale, tensor.shape)
    return network


def linear_net(**options):
    return randomised(Network(3, 6, net="dense 5, dense 4, dense 6", n_jobs=1, **options))


def linear_equilibrium(network, given, variances):
    """The errors are A x - b for all units x, so the free ones solve least squares."""
    edges = np.cumsum([0, *WIDTHS])
    a, b = np.zeros((edges[-1], edges[-1])), np.zeros(edges[-1])
    for layer, variance in enumerate(variances, 1):
        own, below = slice(*edges[layer : layer + 2]), slice(*edges[layer - 1 : layer + 1])
        a[own, own] = np.eye(WIDTHS[layer]) / variance**0.5
        a[own, below] = -network.weights[layer].T / variance**0.5
        b[own] = network.biases[layer] / variance**0.5
    free, x = np.isnan(given), np.nan_to_num(given)
    x[free], _, rank, _ = np.linalg.lstsq(a[:, free], b - a @ x)
    return x, np.sum((a @ x - b) ** 2) / 2, rank == free.sum()


@pytest.mark.parametrize("variances", [(1, 1, 1), (2, 0.5, 4)])
def test_a_linear_net_reaches_its_closed_form_whatever_is_clamped(variances):
    network = linear_net(rule="pc", rule_options={"variance": variances})
    random, unique = np.random.default_rng(1), 0
    for shares in itertools.product((0, 0.5, 1), repeat=4):
        given = [
            np.where(random.random((3, width)) < share, random.normal(size=(3, width)), np.nan)
            for width, share in zip(WIDTHS, shares, strict=True)
        ]
        settled = network.settle(dict(enumerate(given)), steps=3000, tolerance=1e-6)
        for row, found in enumerate(np.hstack(settled.layers)):
            clamps = np.hstack(given)[row]
            x, energy, is_unique = linear_equilibrium(network, clamps.copy(), variances)
            assert settled.energy[row] == pytest.approx(energy, rel=1e-4, abs=1e-5), shares
            held = ~np.isnan(clamps)
            assert np.array_equal(found[held], np.float32(clamps[held]))
            if is_unique and shares[0] == 1:
                unique += 1
                np.testing.assert_allclose(found, x, atol=1e-3, err_msg=str(shares))
    assert unique == 81


def test_an_input_is_found_from_an_output():
    network = linear_net()
    cause = np.random.default_rng(2).normal(size=(20, 3))
    settled = network.settle({-1: network.predict(cause)}, steps=3000, tolerance=1e-7)
    np.testing.assert_allclose(settled.layers[0], cause, atol=2e-3)


def branched_energy(network, x, placement):
    """Layer 3 is a dense layer of layer 2, plus layer 1's activity."""
    w, b = network.weights, network.biases
    before, after = (np.tanh, np.positive)[:: 1 if placement == "before" else -1]
    predictions = [
        after(x[0] @ w[1] + b[1]),
        after(before(x[1]) @ w[2] + b[2]),
        after(before(x[2]) @ w[3] + b[3] + before(x[1])),
    ]
    hidden = sum(np.sum((x[i + 1] - mu) ** 2) / 2 for i, mu in enumerate(predictions))
    return hidden, before(x[3]) @ w[4] + b[4]


@pytest.mark.parametrize("placement", ["before", "after"])
@pytest.mark.parametrize("classify", [False, True])
def test_a_branched_net_settles_where_float64_does(placement, classify):
    net = "dense 4, stem: tanh, dense 5, tanh, dense 4, add stem, tanh"
    options = {"rule": "pc", "rule_options": {"placement": placement}}
    network = randomised(Network(3, 4, net=net, classify=classify, **options), scale=0.5)
    nan = np.nan
    clamped = {0: [0.5, -1, 1], 2: [nan, 0.3, nan, nan, -0.2], 4: [0.7, nan, 0.1, nan]}
    given = np.concatenate([clamped.get(i, [nan] * n) for i, n in enumerate((3, 4, 5, 4))])
    free = np.isnan(given)

    def judge(unknowns):
        x = given.copy()
        x[free] = unknowns
        hidden, out = branched_energy(network, np.split(x, [3, 7, 12]), placement)
        if not classify:
            return hidden + np.sum((out[::2] - [0.7, 0.1]) ** 2) / 2, out[1::2]
        logs = out - logsumexp(out)
        loss = -(0.7 * logs[0] + 0.1 * logs[2] + 0.2 * logsumexp(logs[1::2]))
        return hidden + loss, 0.2 * softmax(out[1::2])

    best = minimize(lambda unknowns: judge(unknowns)[0], np.zeros(free.sum()), tol=1e-9)
    settled = network.settle(clamped, tolerance=1e-5)
    assert settled.distance[0] <= 1e-5
    assert settled.energy[0] == pytest.approx(best.fun, rel=1e-5)
    np.testing.assert_allclose(np.hstack(settled.layers[:4])[0, free], best.x, atol=2e-4)
    np.testing.assert_allclose(settled.layers[4][0, 1::2], judge(best.x)[1], atol=2e-4)


def test_pictures_settle_through_convolutions():
    network = randomised(Network((4, 4, 2), 40, net="conv 3 3 pad=same, conv 4 2"), scale=0.3)
    pictures = np.random.default_rng(3).normal(size=(5, 4, 4, 2)).astype(np.float32)
    halves = pictures.copy()
    halves[:, 2:] = np.nan
    settled = network.settle({0: halves, -1: network.predict(pictures)}, 5000, 1e-7)
    np.testing.assert_allclose(settled.layers[0], pictures.reshape(5, -1), atol=0.01)


@pytest.mark.parametrize("scale", [1e-3, 1, 300])
def test_the_energy_never_rises_whatever_the_weights(scale):
    network = randomised(Network(4, 7, (20, 20)), scale=scale)
    random = np.random.default_rng(4)
    clamped = {0: random.normal(size=(40, 4)), 3: random.normal(size=(40, 7))}
    energies = np.array([network.settle(clamped, steps).energy for steps in (1, 2, 5, 20, 200)])
    assert np.all(energies[1:] <= energies[:-1] * (1 + 1e-4))
    assert np.all(energies[-1] < energies[0] / 100 if scale > 1 else energies[-1] <= energies[0])


@pytest.mark.parametrize("threads", [1, 2])
def test_no_row_depends_on_the_others(threads):
    network = randomised(Network(8, 200, (150,), activation="tanh", n_jobs=threads), scale=0.1)
    random = np.random.default_rng(5)
    x, y = random.normal(size=(900, 8)), random.normal(size=(900, 200))
    y[:, 100:] = np.nan
    together = network.settle({0: x, 2: y}, tolerance=0.01)
    y[::2] *= 1e6
    beside_huge = network.settle({0: x, 2: y}, tolerance=0.01)
    assert np.array_equal(together.layers[2][1::2], beside_huge.layers[2][1::2])
    alone = network.settle({0: x[-1], 2: y[-1]}, tolerance=0.01)
    np.testing.assert_allclose(alone.layers[2][0], together.layers[2][-1], atol=1e-4)


@pytest.mark.parametrize(
    ("network", "clamped", "words"),
    [
        (lambda: Network(2, 1), {2: [0]}, "the layers are 0"),
        (lambda: Network(2, 1), {0: [0]}, "has 2 units"),
        (lambda: Network(2, 1), {0: [0, np.inf]}, "infinite"),
        (lambda: Network(2, 1), {0: [0, 1e30], 1: [0]}, "overflows"),
        (lambda: Network(2, 1), {0: np.ones((2, 2)), 1: np.ones((3, 1))}, "differ in their rows"),
        (lambda: Network(2, 2, classify=True), {1: [2, 0]}, "probabilities"),
        (lambda: Network(2, 1, 3, activation="step", rule="dfa"), {}, "no slope"),
        (lambda: Network((3, 2), 1, net="lstm 4"), {}, "sequences"),
    ],
)
def test_what_cannot_settle_is_refused(network, clamped, words):
    with pytest.raises(ValueError, match=words):
        network().settle(clamped)


def test_the_command_clamps_any_layers(plastica, tmp_path, table):
    network = linear_net()
    network.save(model := tmp_path / "net.safetensors")
    np.save(outputs := tmp_path / "y.npy", y := np.random.default_rng(6).normal(size=(2, 6)))
    inputs = table([["a", "b", "c"], [1, "", 2], ["NaN", 0.5, ""]])
    clamps = "--clamp", f"0={inputs}", "--clamp", f"3={outputs}"
    plastica("settle", model, *clamps, "--layer", 0, "-o", found := tmp_path / "x.npy")
    wanted = network.settle({0: [[1, np.nan, 2], [np.nan, 0.5, np.nan]], 3: y})
    np.testing.assert_allclose(np.load(found), wanted.layers[0], atol=1e-6)
    assert "layer 1 has 5" in plastica.error("settle", model, "--clamp", f"1={inputs}")
    assert "--generative" in plastica.error("settle", model, "--draw", "all", status=2)
