"""The package on a GPU, against the processor and NumPy. Skipped where there is none."""

import numpy as np
import pytest
from plastica import Classifier, Network, Regressor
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
