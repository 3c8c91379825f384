"""The package on a GPU, against the processor and NumPy. Skipped where there is none."""

import functools
import re

import numpy as np
import pytest
import test_graphs
from plastica import Classifier, LearnedEncoder, Network, Regressor, SparseCoder, TextModel
from plastica.rule_table import rules
from test_rule import Arrays, RandomProgram, Written, normal

X = normal(150, 9, seed=0)
Y = X[:, :3].argmax(1)
SMOOTH = {"hidden": (40, 20), "activation": "tanh", "optimizer": "sgd"}


@pytest.fixture(scope="module", autouse=True)
def _needs_a_gpu():
    try:
        Network(1, 1, device="cuda").predict([0.0])
    except OSError as error:
        if "cuda is not available" not in str(error):
            raise
        pytest.skip(str(error))


def assert_alike(result_on):
    np.testing.assert_allclose(result_on("cuda"), result_on("cpu"), rtol=1e-3, atol=1e-5)


DEEP_RULES = [name for name, rule in rules().items() if "net" not in rule.defaults]

# Settling that diverged would magnify the rounding. And `ipc` finds an error as a difference of two
# predictions, so their last digits reach the weights.
OWN_SETTINGS = {"ipc": {"rule_options": {"state_rate": 0.1}, "noise": 1e-5}}

# Between them they have every op, and each way to convolve. All read 96 numbers.
NETS = {
    "dense": "columns 1 50, dense 20, layernorm, a: gelu, dense 20, add a, tanh, from input, "
    "columns 40 96, dense 20, sigmoid, multiply a, concat a, dropout 0.2, dense 9, leaky-relu",
    "pictures": "reshape 8 6 2, conv 32 3 pad=same, tanh, conv 33 3 pad=1, batchnorm, tanh, "
    "maxpool 2, conv 6 2 pad=same, tanh, avgpool 2 stride=1, dense 7, tanh",
    "recurrent": "reshape 6 16, lstm 7, gru 5",
    "sequences": "reshape 6 16, conv 9 3 pad=causal dilation=2, tanh, rnn 18, maxpool all",
}


def check_training(net, noise=3e-7, **training):
    """Three steps, of which the last is ragged, must move each tensor as on the processor."""
    x = normal(20, 96, seed=1)
    options = {"optimizer": "sgd", "learning_rate": 0.05, "batch_size": 8, "random_state": 1}
    cpu, gpu, again = (
        Network(96, 3, net=net, classify=True, watch=False, **options | training, device=device)
        for device in ("cpu", "cuda", "cuda")
    )
    first = {name: tensor.copy() for name, tensor in cpu.tensors.items()}
    losses = [network.fit(x, Y[:20])[0]["loss"] for network in (cpu, gpu, again)]
    assert losses[1] == pytest.approx(losses[0], rel=1e-4)
    moved = {name: np.linalg.norm(cpu.tensors[name] - first[name]) for name in first}
    assert max(moved.values()) > 1e-3
    for name, tensor in cpu.tensors.items():
        rounding = noise * (np.linalg.norm(tensor) + max(moved.values()))
        assert np.linalg.norm(gpu.tensors[name] - tensor) <= 1e-4 * moved[name] + rounding, name
        np.testing.assert_array_equal(gpu.tensors[name], again.tensors[name], name)
    np.testing.assert_allclose(gpu.predict(x), cpu.predict(x), atol=1e-5)


@pytest.mark.parametrize("kind", NETS)
@pytest.mark.parametrize("rule", DEEP_RULES)
def test_every_rule_trains_every_kind_of_net(rule, kind):
    try:
        Network(96, 3, net=NETS[kind], classify=True, rule=rule)
    except ValueError as refusal:
        with pytest.raises(ValueError, match=re.escape(str(refusal))):
            Network(96, 3, net=NETS[kind], classify=True, rule=rule, device="cuda")
    else:
        check_training(NETS[kind], rule=rule, **OWN_SETTINGS.get(rule, {}))


@test_graphs.every_case
def test_every_op_predicts_and_learns_as_on_the_processor(case, monkeypatch):
    cpu = case.network()
    monkeypatch.setattr(test_graphs, "Network", functools.partial(Network, device="cuda"))
    gpu = case.network()
    x, _ = case.as_given(*case.batch(case.rows))
    np.testing.assert_allclose(np.vstack(gpu.predict(x)), np.vstack(cpu.predict(x)), atol=2e-5)
    test_graphs.assert_near(case.changes(gpu), case.changes(cpu))


def test_a_text_carries_its_state_from_step_to_step():
    text = "".join(np.random.default_rng(0).choice(["plastic ", "elastic ", "a lattice "], 60))

    def probabilities(device):
        options = {"epochs": 2, "batch_size": 4, "unroll": 7, "optimizer": "sgd", "random_state": 0}
        model = TextModel(net="embedding 5, lstm 9", **options, device=device)
        return model.fit(text).predict_proba(text[:90])

    assert_alike(probabilities)


def test_pictures_are_cropped_and_flipped_alike():
    pictures = np.random.default_rng(0).integers(0, 256, (40, 6, 7, 3), np.uint8)

    def probabilities(device):
        options = {"epochs": 2, "batch_size": 16, "optimizer": "sgd", "random_state": 0}
        model = Classifier(net="conv 4 3, tanh", crop=2, flip=True, **options, device=device)
        return model.fit(pictures, Y[:40]).predict_proba(pictures)

    assert_alike(probabilities)


def test_the_perceptron_trains():
    check_training("", rule="perceptron")


@pytest.mark.parametrize("net", ["dense 20, tanh, dense 9, tanh", NETS["pictures"]], ids=len)
def test_settling_stops_at_a_tolerance(net):
    check_training(net, rule="pc", rule_options={"steps": 200, "tolerance": 0.3})


@pytest.mark.parametrize("rule", ["backprop", "fa", "pc"])
def test_fit_with_weights_a_frozen_layer_and_early_stopping(rule):
    def probabilities(device):
        options = {"rule": rule, "epochs": 5, "frozen": [2], "early_stopping": True}
        model = Classifier(**SMOOTH, **options, device=device)
        return model.fit(X, Y, np.linspace(0, 2, len(X))).predict_proba(X)

    assert_alike(probabilities)


def test_partial_fit_keeps_the_optimisers_state_as_the_batch_changes():
    def predictions(device):
        model = Regressor(**SMOOTH, momentum=0.9, device=device)
        for rows in 100, 1, 7, 150:
            model.partial_fit(X[:rows], X[:rows, :2])
        return model.predict(X)

    assert_alike(predictions)


def test_a_callback_can_change_the_weights():
    def weights(device):
        def halve(progress):
            if progress.epoch_ended:
                model.weights_["layer1.weight"][...] /= 2

        model = Classifier(**SMOOTH, epochs=3, callbacks=[halve], device=device)
        return model.fit(X, Y).weights_["layer1.weight"]

    assert_alike(weights)


def test_a_network_shows_its_activities_errors_and_changes():
    def seen(device):
        net = Network(9, 3, **SMOOTH, classify=True, rule="pc", device=device)
        net.step(X, Y)
        tensors = net.changes(X[:11], Y[:11])["layer1.weight"], net.activities[2], net.errors[1]
        return np.concatenate([tensor.ravel() / abs(tensor).max() for tensor in tensors])

    assert_alike(seen)


@pytest.mark.parametrize("seed", range(18))
def test_random_programs_compute_what_numpy_does(seed):
    width, rows = [(200, 256), (131, 301), (5, 3)][seed % 3]
    rule = Written(lambda s: RandomProgram(s, seed, width).run())
    net, kept = Network(width, 1, rule=rule, batch_size=rows, device="cuda"), {}
    for x in normal(rows, width, seed=seed), normal(rows // 2, width, seed=seed):
        net.step(x, x[:, 0])
        RandomProgram(Arrays(x, kept), seed, width).run()
    for name, expected in kept.items():
        np.testing.assert_allclose(net.tensors[name], expected, 1e-3, 1e-4)


def test_a_rule_that_calls_python_is_refused():
    rule = Written(lambda s: s.tally(s.call(np.sin, s.input)))
    with pytest.raises(ValueError, match="no kernel for a callback"):
        Network(9, 3, rule=rule, device="cuda").step(X, X[:, :3])


# ---- Sparse codes ----

ATOMS = normal(50, 20, seed=2) / 20**0.5
SIGNALS = normal(130, 20, seed=3) * np.geomspace(0.2, 3, 130)[:, None]
HOLED = np.where(normal(130, 20, seed=4) > 1, np.nan, SIGNALS)
PROBLEMS = {
    "plain": (ATOMS, SIGNALS, {}),
    "few atoms": (ATOMS[:17], SIGNALS, {"l2": 0.1, "center": True, "normalize": True}),
    "positive": (ATOMS, SIGNALS, {"positive": True, "sparse_output": True}),
    "ridge": (ATOMS, SIGNALS, {"alpha": 0, "l2": 0.5}),
    "missing": (ATOMS, HOLED, {"missing": True, "l2": 0.01}),
    "far from 1": (ATOMS * 1e6, SIGNALS * 1e-12, {"alpha": 3e-7}),
    "beyond float32": (ATOMS, SIGNALS[:50], {"tol": 3e-7}),
}


def fista(atoms, device, **options):
    return SparseCoder(atoms, **{"alpha": 0.3, "solver": "fista"} | options, device=device)


@pytest.mark.parametrize("name", PROBLEMS)
def test_fista_meets_each_signals_gap(name):
    atoms, signals, options = PROBLEMS[name]
    cpu, gpu = (fista(atoms, device, **options) for device in ("cpu", "cuda"))
    wanted, found = cpu.encode(signals), gpu.encode(signals)
    solved = found.outcomes == "solved"
    assert solved.sum() >= (wanted.outcomes == "solved").sum() > 0
    assert (found.gaps[solved] <= gpu.tol).all()
    np.testing.assert_allclose(found.objectives, wanted.objectives, rtol=1.1e-4)
    np.testing.assert_allclose(found.gaps, cpu.duality_gaps(signals, found.codes), atol=1e-5)
    assert found.steps.mean() < 1.5 * wanted.steps.mean() + 10
    if gpu.tol == 1e-4:  # so the processor had no part in them
        assert (found.steps % 10 == 0).all()


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("tol", [None, 1e-4])
def test_fista_takes_the_processors_steps(tol):
    wanted, found = (
        fista(ATOMS, device, alpha=0.03, tol=tol, max_steps=13).encode(SIGNALS[40:])
        for device in ("cpu", "cuda")
    )
    np.testing.assert_allclose(found.codes, wanted.codes, atol=2e-5)
    np.testing.assert_allclose(found.gaps, wanted.gaps, atol=1e-4)
    assert set(found.steps) == {13}
    assert set(found.outcomes) == {"capped"}


def test_fista_goes_through_many_batches():
    atoms, signals = normal(9, 4, seed=5), normal(110_000, 4, seed=6)
    wanted, found = (
        fista(atoms, device, tol=None, max_steps=2, sparse_output=True).transform(signals)
        for device in ("cpu", "cuda")
    )
    assert abs(found - wanted).max() < 1e-5
    signals[60_000, 1] = np.inf
    with pytest.raises(ValueError, match="signal 60001"):
        fista(atoms, "cuda", tol=None, max_steps=2).transform(signals)


def test_fista_finishes_the_stragglers_of_a_large_batch():
    signals = normal(25_000, 20, seed=7)
    found = fista(ATOMS, "cuda").encode(signals)
    assert set(found.outcomes) == {"solved"}
    assert (found.steps % 10 == 0).mean() > 0.99
    assert found.steps.max() > 1.3 * np.quantile(found.steps, 0.95)
    exact = SparseCoder(ATOMS, 0.3).encode(signals)
    np.testing.assert_allclose(found.objectives, exact.objectives, rtol=1.1e-4)


def test_the_other_solvers_are_refused():
    with pytest.raises(ValueError, match="cuda cannot run the solver exact, only fista"):
        SparseCoder(ATOMS, device="cuda").transform(SIGNALS)


ENCODERS = {
    "dense": {},
    "sparse": {"coupling": "sparse", "positive": True},
    "low-rank": {"coupling": "low-rank", "tied": False, "center": True},
    "residual": {"coupling": "residual", "n_selected": 3, "momentum": True},
    "analytic": {"coupling": "analytic", "sparse_output": True},
    "cod": {"kind": "cod"},
    "tanh": {"kind": "tanh", "layers": None},
}


@pytest.mark.parametrize("name", ENCODERS)
def test_an_encoder_learns_and_codes_as_on_the_processor(name):
    options = {"layers": 3, "steps": 6, "batch_size": 50, "random_state": 1} | ENCODERS[name]
    cpu, gpu = (
        LearnedEncoder(ATOMS, 0.3, **options, optimizer="sgd", device=device).fit(SIGNALS)
        for device in ("cpu", "cuda")
    )
    wanted = cpu.transform(SIGNALS)
    assert abs(wanted).max() > 1
    assert abs(gpu.transform(SIGNALS) - wanted).max() < 1e-4
