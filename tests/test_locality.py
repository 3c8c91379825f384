"""What each rule claims not to need, it must not use."""

import numpy as np
import pytest
from plastica import Network, rules
from scipy.linalg import null_space

RANDOM = np.random.default_rng(0)
X = RANDOM.standard_normal((3, 5), np.float32)
Y = RANDOM.standard_normal((3, 4), np.float32)
DEEP_RULES = [rule for rule in rules().values() if "net" not in rule.defaults]


@pytest.mark.parametrize("rule", DEEP_RULES, ids=lambda rule: rule.name)
def test_the_way_back_reads_the_weights_only_if_the_rule_keeps_weight_transport(rule):
    """W is changed where the batch's activities cannot see it: only a backward pass could."""
    net = Network(5, 4, (12, 10), activation="tanh", rule=rule.name)
    before = net.changes(X, Y)
    answers = net.predict(X)
    activity = X
    for layer in 2, 3:
        activity = np.tanh(activity @ net.weights[layer - 1])
        unseen = null_space(activity)
        net.weights[layer] += unseen @ RANDOM.normal(size=(unseen.shape[1], len(net.biases[layer])))
    np.testing.assert_allclose(net.predict(X), answers, atol=1e-5)
    after = net.changes(X, Y)
    for name in "layer1.weight", "layer2.weight":
        moved = np.linalg.norm(after[name] - before[name]) / np.linalg.norm(before[name])
        assert moved < 1e-5 if "weight transport" in rule.drops else moved > 0.1


@pytest.mark.parametrize("rule", ["fa", "dfa", "kolen-pollack", "backprop"])
@pytest.mark.parametrize(
    ("net", "weight", "bias"),
    [
        ("dense 4, tanh, layernorm, dense 4", "layer2.weight", "layer2.shift"),
        ("dense 6, reshape 3 2, rnn 4", "layer2.recurrent", "layer2.bias"),
    ],
)
def test_nor_does_it_read_a_weight_within_a_layer(rule, net, weight, bias):
    """With all activities at zero, the forward pass cannot see that weight."""
    net = Network(5, 4, net=net, rule=rule)
    before = net.changes(0 * X, Y)[bias]
    net.tensors[weight] *= -2
    assert before.any()
    assert np.array_equal(net.changes(0 * X, Y)[bias], before) == (rule != "backprop")


def layers_that_learn(rule, steps):
    net = Network(5, 4, (6,) * 15, init="he", activation="tanh", rule=rule, rule_options=steps)
    changes = net.changes(X, Y)
    return [layer for layer in net.weights if changes[f"layer{layer}.weight"].any()]


@pytest.mark.parametrize("steps", [1, 2, 3, 5, 8, 14, 15])
@pytest.mark.parametrize("rule", ["pc", "pc-fixed"])
def test_one_step_moves_the_target_by_one_edge(rule, steps):
    learning = layers_that_learn(rule, {"steps": steps, "state_rate": 0.5})
    assert learning == list(range(16 - steps, 17))


def test_under_epc_one_step_reaches_every_layer():
    assert layers_that_learn("epc", {"steps": 1}) == list(range(1, 17))


def test_a_state_under_pc_feels_only_its_neighbours_weights():
    """After two steps the error is two edges down, and knows nothing of weights further below."""
    settings = {"steps": 2, "state_rate": 0.5}
    net = Network(5, 4, (12, 12, 12, 12), activation="tanh", rule="pc", rule_options=settings)
    net.changes(X, Y)
    before = {layer: error.copy() for layer, error in net.errors.items()}
    for layer in 3, 4:  # each changed where the forward pass cannot see it
        below = X
        for earlier in range(1, layer):
            below = np.tanh(below @ net.weights[earlier])
        unseen = null_space(below)
        net.weights[layer] += unseen @ RANDOM.normal(size=(unseen.shape[1], 12))
        net.changes(X, Y)
        assert np.allclose(net.errors[3], before[3], rtol=1e-3, atol=1e-7) == (layer == 3)
