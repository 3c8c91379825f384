"""The rules in examples/."""

import importlib
import inspect
import os
import re
import subprocess
import sys
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from plastica import Classifier, Network

from bench.own_rule import example_rules

ROOT = Path(__file__).resolve().parent.parent
EXAMPLES = ROOT / "examples"
X, LABELS = np.random.default_rng(0).normal(size=(50, 12)), np.arange(50) % 3


@pytest.fixture
def example(monkeypatch):
    """Imports a file of examples/ by its name."""
    monkeypatch.syspath_prepend(EXAMPLES)
    return importlib.import_module


def accuracy_printed_by(script, *arguments):
    command = [sys.executable, EXAMPLES / f"{script}.py", *arguments]
    paths = {"PYTHONPATH": str(Path(inspect.getfile(Network)).parents[1])}
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | paths)
    assert done.returncode == 0, done.stderr
    return float(done.stdout.removeprefix("accuracy"))


@pytest.mark.parametrize("language", ["Python", "C"])
def test_feedback_alignment_equals_the_built_in(language):
    own, built_in = (
        Classifier(hidden=(20, 9), rule=rule, epochs=5, batch_size=8).fit(X, LABELS)
        for rule in (example_rules()[language], "fa")
    )
    assert own.history_ == built_in.history_
    for name, weights in built_in.weights_.items():
        np.testing.assert_array_equal(own.weights_[name], weights)


def test_feedback_alignment_runs_as_a_script():
    assert accuracy_printed_by("feedback_alignment") > 0.9


@pytest.mark.parametrize(("suffix", "language"), [(".py", "python"), (".c", "c")])
def test_the_manual_shows_feedback_alignment_as_it_is(suffix, language):
    source = (EXAMPLES / "feedback_alignment").with_suffix(suffix).read_text()
    manual = (ROOT / "docs" / "rules.md").read_text()
    shown = re.search(rf"```{language}\n(.*?)```", manual, re.DOTALL)[1]
    assert source.count("\n") < 30
    assert " ".join(source.split()).endswith(" ".join(shown.split()))


def test_forward_forward_descends_each_layers_own_loss(example):
    """With two classes there is only one wrong label to draw."""
    rule, labels = example("forward_forward").ForwardForward(), np.eye(2, 12)
    net = Network(12, 2, (8, 6), classify=True, rule=rule)
    changes = net.changes(X, LABELS % 2)

    def layer_output(below, weight):
        return jax.nn.relu(below / jnp.sqrt((below**2).mean(1, keepdims=True) + 1e-8) @ weight)

    def loss(weight, *inputs):
        good, bad = (10 * (layer_output(x, weight) ** 2).mean(1) - 10 for x in inputs)
        return (jax.nn.softplus(-good) + jax.nn.softplus(bad)).mean()

    inputs = X + labels[LABELS % 2], X + labels[1 - LABELS % 2]
    for layer in 1, 2:
        weight = net.weights[layer]
        descent = -jax.grad(loss)(weight, *inputs) * weight.shape[1] / 20
        np.testing.assert_allclose(changes[f"layer{layer}.weight"], descent, atol=1e-4)
        inputs = [layer_output(x, weight) for x in inputs]


def test_target_propagation_sends_targets_through_the_inverses(example):
    rule = example("target_propagation").TargetPropagation()
    net = Network(12, 3, (8, 6), activation="tanh", classify=True, rule=rule)
    net.fit(X, LABELS, epochs=20)
    net.changes(X, LABELS)
    h, tensors = net.activities, net.tensors

    def inverse(layer, above):
        return np.tanh(above @ tensors[f"inverse{layer}.weight"] + tensors[f"inverse{layer}.bias"])

    target = h[3] + 0.1 * (np.eye(3)[LABELS] - net.predict(X))
    for layer in 2, 1:
        target = h[layer] + inverse(layer + 1, target) - inverse(layer + 1, h[layer + 1])
        error = (target - h[layer]) * (1 - h[layer] ** 2)
        np.testing.assert_allclose(net.errors[layer], error, atol=1e-6)


@pytest.mark.parametrize("script", ["forward_forward", "target_propagation"])
def test_a_rule_learns_mnist_and_its_model_needs_no_python(script, shared_data, plastica, tmp_path):
    digits, model = shared_data / "mnist", tmp_path / "model.safetensors"
    accuracy = accuracy_printed_by(script, digits, "-o", model)
    assert accuracy > 0.95
    assert plastica.json("eval", model, digits)["accuracy"] == pytest.approx(accuracy, abs=2e-4)
