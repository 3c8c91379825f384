"""`Network`, against backpropagation and feedback alignment in NumPy's float64."""

import copy
import gc
import pickle
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import plastica
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from plastica import Network

X, Y = (np.random.default_rng(width).normal(3, 2, (9, width)) for width in (5, 3))
LABELS = np.arange(9) % 3
LAYERS = (1, 2, 3)
RATE = 0.05


def network(**options):
    defaults = {"activation": "tanh", "optimizer": "sgd", "learning_rate": RATE}
    return Network(5, 3, (6, 4), **defaults | options)


def snapshot(views):
    return {key: view.copy() for key, view in views.items()}


def assert_close(actual, expected):
    assert actual.keys() == expected.keys()
    for key, values in expected.items():
        assert actual[key].shape == values.shape
        assert_allclose(actual[key], values, rtol=1e-4, atol=1e-5, err_msg=str(key))


def assert_same(actual, expected):
    for key, values in expected.items():
        assert_array_equal(actual[key], values, err_msg=str(key))


def by_hand(net, x=X, y=Y):
    """What a step of `net` should find. Labels go with cross-entropy."""
    h = {0: x}
    for layer in LAYERS:
        value = h[layer - 1] @ net.weights[layer].astype(float) + net.biases[layer]
        h[layer] = np.tanh(value) if layer < 3 else value
    if y.ndim == 1:
        y, output = np.eye(3)[y], np.exp(h[3]) / np.exp(h[3]).sum(1, keepdims=True)
        loss = -(y * np.log(output)).sum(1).mean()
    else:
        output, loss = h[3], ((y - h[3]) ** 2).sum(1).mean() / 2
    errors, changes = {3: y - output}, {}
    for layer in 3, 2:
        back = net.feedback.get(layer, net.weights[layer].T)
        errors[layer - 1] = errors[layer] @ back * (1 - h[layer - 1] ** 2)
    for layer in LAYERS:
        changes[f"layer{layer}.weight"] = h[layer - 1].T @ errors[layer] / len(x)
        changes[f"layer{layer}.bias"] = errors[layer].mean(0, keepdims=True)
    stepped = {name: net.tensors[name] + net.learning_rate * changes[name] for name in changes}
    return SimpleNamespace(
        h=h, output=output, loss=loss, errors=errors, changes=changes, stepped=stepped
    )


def assert_steps_as_by_hand(net, x=X, y=Y):
    expected = by_hand(net, x, y)
    assert_allclose(net.predict(x), expected.output, rtol=1e-4, atol=1e-5)
    assert net.step(x, y) == pytest.approx(expected.loss, rel=1e-5)
    assert_close({name: net.tensors[name] for name in expected.stepped}, expected.stepped)
    return expected


@pytest.mark.parametrize("watch", [True, False])
@pytest.mark.parametrize("classify", [False, True])
@pytest.mark.parametrize("rule", ["backprop", "fa"])
def test_steps_on_batches_of_any_size(rule, classify, watch):
    net = network(rule=rule, classify=classify, watch=watch)
    for rows in 9, 1, 300, 4:
        chosen = np.arange(rows) % 9
        assert_steps_as_by_hand(net, X[chosen], (LABELS if classify else Y)[chosen])


@pytest.mark.parametrize("rule", ["backprop", "fa"])
def test_activities_and_errors_are_those_of_the_last_step(rule):
    net = network(rule=rule)
    for rows in 9, 2:
        expected = assert_steps_as_by_hand(net, X[:rows], Y[:rows])
        assert_close(net.activities, {layer: expected.h[layer] for layer in LAYERS})
        assert_close(net.errors, expected.errors)


def test_there_are_no_activities_before_the_first_step():
    assert network().activities[1].shape == (0, 6)


def test_a_vector_is_one_row():
    net, twin = network(), network()
    assert net.step(list(X[0]), Y[0]) == twin.step(X[:1], Y[:1])
    assert_array_equal(net.predict(X[1]), twin.predict(X[1:2])[0])
    assert network(classify=True).step(X[0], 2) > 0


def test_the_output_of_a_label_has_its_number():
    net = Network(12, 12, classify=True, learning_rate=0.1)
    net.fit(np.eye(12), np.arange(12), epochs=50)
    assert_array_equal(net.predict(np.eye(12)).argmax(1), np.arange(12))


def test_two_classes_have_two_outputs():
    net = Network(5, 2, classify=True)
    assert net.weights[1].shape == (5, 2)
    assert_allclose(net.predict(X).sum(1), 1, rtol=1e-6)


def test_writing_to_views_takes_effect():
    net = network(rule="fa")
    net.step(X, Y)
    net.predict(X[0])
    net.weights[2] *= -2
    net.biases[1] = 0.5
    net.feedback[3][0, :] = 1
    assert_array_equal(net.tensors["layer1.bias"], np.full((1, 6), 0.5))
    assert_allclose(net.predict(X[0]), by_hand(net).output[0], rtol=1e-4)
    assert_steps_as_by_hand(net)


def test_views_follow_the_training():
    net = network()
    net.step(X, Y)
    weight, error = net.weights[1], net.errors[1]
    expected = assert_steps_as_by_hand(net)
    assert_close(
        {1: weight, 2: error}, {1: expected.stepped["layer1.weight"], 2: expected.errors[1]}
    )


def test_views_outlive_their_network_and_its_plans():
    net = network(rule="fa", optimizer="adamw")
    net.step(X, Y)
    views = dict(net.tensors)
    net.step(np.tile(X, (999, 1)), np.tile(Y, (999, 1)))
    net.frozen = [1]
    expected = snapshot(views)
    del net
    gc.collect()
    for seed in range(20):  # these would take over any memory that was freed
        network(rule="fa", optimizer="adamw", random_state=seed).step(X + 1, Y)
    assert_same(views, expected)


@pytest.mark.parametrize("rule", ["backprop", "fa"])
def test_changes_are_the_descent_direction(rule):
    net = network(rule=rule, optimizer="adamw")
    changes, expected = net.changes(X, Y), by_hand(net)
    assert_close(net.errors, expected.errors)
    net.changes(X + 1, Y)
    assert_close(changes, expected.changes)


@pytest.mark.parametrize("optimizer", ["sgd", "adamw", "rmsprop"])
@pytest.mark.parametrize("rule", ["fa", "pc"])
def test_a_trial_leaves_no_trace(rule, optimizer):
    tried, plain = (network(rule=rule, optimizer=optimizer, batch_size=4) for _ in range(2))
    for _ in range(3):
        before = snapshot(tried.weights)
        tried.changes(X[:4] * 2, Y[:4])
        assert_same(tried.weights, before)
        assert tried.fit(X, Y) == plain.fit(X, Y)
    assert_same(tried.tensors, plain.tensors)


def test_frozen_layers_stay_but_pass_errors_on():
    net = network(frozen=[2], rule="fa")
    before, expected = snapshot(net.tensors), by_hand(net).stepped
    net.step(X, Y)
    expected |= {name: before[name] for name in ("layer2.weight", "layer2.bias")}
    assert_close({name: net.tensors[name] for name in expected}, expected)


def test_frozen_layers_do_not_decay_and_can_thaw():
    net = network(rule="fa", optimizer="adamw", weight_decay=0.5, frozen=[1, 3])
    net.feedback[3] = 0.25
    for frozen in (1, 3), (2,), ():
        net.frozen = frozen
        before = snapshot(net.weights)
        net.step(X, Y)
        assert tuple(k for k in LAYERS if (net.weights[k] == before[k]).all()) == net.frozen
    assert (net.feedback[3] == 0.25).all()


def test_the_learning_rate_can_be_set():
    net = network()
    net.learning_rate = 0.003
    assert net.learning_rate == 0.003
    assert_steps_as_by_hand(net)
    with pytest.raises(ValueError, match="learning_rate"):
        net.learning_rate = 0


def test_fit_is_a_series_of_steps():
    fitted, stepped = (network(optimizer="adamw", batch_size=4, shuffle=False) for _ in range(2))
    history = fitted.fit(X, Y, epochs=2)
    for epoch in 1, 2:
        losses = [stepped.step(X[i : i + 4], Y[i : i + 4]) for i in (0, 4, 8)]
        loss = pytest.approx(np.average(losses, weights=[4, 4, 1]))
        assert history[epoch - 1] == {"epoch": epoch, "loss": loss}
    assert_close(fitted.weights, stepped.weights)


def test_each_epoch_has_its_own_order():
    net, last_rows = network(batch_size=1), set()
    for _ in range(20):
        net.fit(X, Y)
        last_target = net.activities[3] + net.errors[3]
        last_rows.add(abs(Y - last_target).sum(1).argmin())
    assert len(last_rows) > 4


def test_callbacks_may_use_the_network_and_stop_it():
    net, seen = network(batch_size=4), []

    def halve_the_rate(progress):
        seen.append((progress.epoch, progress.step, progress.steps, len(net.changes(X, Y))))
        net.learning_rate /= 2

    history = net.fit(X, Y, 10, [halve_the_rate, lambda progress: progress.epoch < 3])
    assert seen == [(1, 3, 30, 6), (2, 6, 30, 6), (3, 9, 30, 6)]
    assert (len(history), net.learning_rate) == (3, RATE / 8)


def test_a_step_that_diverges_is_undone():
    net = Network(5, 3, optimizer="sgd")
    before = snapshot(net.weights)
    with pytest.raises(plastica.DivergedError):
        net.step(X * 1e30, Y)
    assert_same(net.weights, before)


@pytest.mark.parametrize("twin_of", [copy.deepcopy, lambda net: pickle.loads(pickle.dumps(net))])
def test_a_copy_goes_on_alike_and_apart(twin_of):
    net = network(rule="fa", frozen=[2])
    net.feedback[2] *= 3
    net.learning_rate = 0.01
    net.step(X, Y)
    twin = twin_of(net)
    assert not np.shares_memory(twin.weights[1], net.weights[1])
    assert twin.step(X, Y) == net.step(X, Y)
    assert_same(twin.tensors, net.tensors)


def test_a_saved_network_predicts_and_trains_on(tmp_path):
    net = network(classify=True)
    net.step(X, LABELS)
    net.save(tmp_path / "model")
    assert_array_equal(plastica.load(tmp_path / "model").predict_proba(X), net.predict(X))
    loaded = Network.load(tmp_path / "model", rule="fa", optimizer="sgd")
    assert_array_equal(loaded.predict(X), net.predict(X))
    assert_steps_as_by_hand(loaded, X, LABELS)


def test_threads_take_turns_at_steps():
    shared, alone = network(), network()
    with ThreadPoolExecutor(4) as pool:
        losses = list(pool.map(lambda _: shared.step(X, Y), range(100)))
    assert sorted(losses) == sorted(alone.step(X, Y) for _ in range(100))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Network(0, 1), "inputs"),
        (lambda: Network(2, 1.5), "outputs"),
        (lambda: Network(2, 1, (3, 0)), "hidden"),
        (lambda: Network(2, 1, 3, net="dense 3, relu"), "not both"),
        (lambda: network(rate=0.1), "no option 'rate'"),
        (lambda: network(rule="backdrop"), "backdrop"),
        (lambda: network(frozen=[4]), "4"),
        (lambda: network(loss="cross-entropy"), "classes"),
        (lambda: network().step(X[:, :4], Y), "4"),
        (lambda: network().step(X, Y[:, :2]), "2"),
        (lambda: network().step(X, Y[:8]), "8"),
        (lambda: network().step(X, Y * np.nan), "target"),
        (lambda: network(classify=True).step(X, LABELS + 1), "3"),
        (lambda: network().predict(X[0, :4]), "4"),
        (lambda: network().fit(X, Y, epochs=0), "epochs"),
        (lambda: network(watch=False).errors, "watch=False"),
        (lambda: network(watch=False).changes(X, Y), "watch=False"),
    ],
)
def test_a_wrong_call_names_its_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()
