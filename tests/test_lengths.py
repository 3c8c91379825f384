"""Sequences of very different lengths, which go in bands."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from plastica import Classifier, Network, Regressor
from plastica._data import Data
from plastica._model import Model
from plastica._trainer import Trainer
from test_sequences import CLOSE, lstm_in_float64, ragged

LENGTHS = np.random.default_rng(0).permutation([*range(1, 11)] * 6 + [20, 25, 30, 70, 90, 300])
ROWS = ragged(LENGTHS)
SUMS = np.array([row[-3:].sum() for row in ROWS])
STEPS = [row[:, 0] + row[:, 1] for row in ROWS]
PLAIN_SGD = {"optimizer": "sgd", "momentum": 0, "weight_decay": 0}


def assert_same(model, other):
    for name, weight in model.weights_.items():
        np.testing.assert_array_equal(weight, other.weights_[name], name)


# ---- Predicting ----


def test_each_steps_answer_comes_back_in_its_place():
    network = Network((5, 2), 3, net="lstm 4", each_step=True)
    for row, outputs in zip(ROWS, network.predict(ROWS), strict=True):
        np.testing.assert_allclose(outputs, lstm_in_float64(network.tensors, row), **CLOSE)


@pytest.mark.parametrize("net", ["gru 5", "conv 4 3, relu, maxpool 2", "conv 3 4 dilation=7, tanh"])
def test_a_prediction_is_the_same_whatever_other_lengths_are_present(net):
    model = Regressor(net=net, epochs=1).fit(ROWS, SUMS)
    alone = [model.predict([row])[0] for row in ROWS]
    np.testing.assert_allclose(model.predict(ROWS), alone, **CLOSE)


def test_texts_keep_their_answers_and_all_unseen_characters_are_counted():
    texts = [("abc"[i % 3] + "ab" * length)[:length] for i, length in enumerate(LENGTHS)]
    model = Classifier(net="embedding 4, gru 4", epochs=1).fit(texts, [t[0] for t in texts])
    alone = [model.predict_proba([text])[0] for text in texts]
    np.testing.assert_allclose(model.predict_proba(texts), alone, **CLOSE)
    with pytest.warns(UserWarning, match=r"\b41\b"):
        model.predict([*texts, "x", "y" * 40])


def test_a_score_is_over_all_bands():
    model = Regressor(net="gru 3", epochs=1).fit(ROWS, STEPS)
    wanted, given = np.concatenate(STEPS), np.concatenate(model.predict(ROWS))
    assert model.score(ROWS, STEPS) == pytest.approx(
        1 - np.mean((wanted - given) ** 2) / wanted.var(), abs=1e-5
    )


# ---- Reading ----


@pytest.mark.parametrize("layout", ["sequences", "symbols"])
def test_a_list_trains_as_its_padded_array_does(layout):
    rows = ROWS if layout == "sequences" else [np.floor(abs(row[:, 0]) * 2) for row in ROWS]
    labels = [(steps > 0).astype(int) for steps in STEPS]
    block = np.full((len(rows), 300, *rows[0].shape[1:]), np.nan)
    padded_labels = np.zeros(block.shape[:2], int)
    for i, row in enumerate(rows):
        block[i, : len(row)], padded_labels[i, : len(row)] = row, labels[i]
    settings = {"net": "rnn 3", "layout": layout, "epochs": 1, "validation_fraction": 0.2}
    assert_same(
        Classifier(**settings).fit(rows, labels), Classifier(**settings).fit(block, padded_labels)
    )


def test_a_bad_step_is_found_by_its_row():
    rows = ragged([3, 0, 200, 4, 2])
    rows[3][1, 1] = np.inf
    with pytest.raises(ValueError, match="row 4, position 2, channel 2"):
        Regressor(net="rnn 2").fit(rows, np.arange(5.0))


# ---- Training ----


def slow_epoch(targets, batch_size, **settings):
    """The weights' change in an epoch, over a rate so low that the steps merely add up."""
    rate, net = 1e-4, "rnn 3"
    settings |= {"net": net, "epochs": 1, "schedule": "constant", "warmup": 0, **PLAIN_SGD}
    weights = settings.pop("sample_weight", None)
    moved, still = (
        Regressor(**settings, batch_size=batch_size, learning_rate=own, scale=False).fit(
            ROWS, targets, weights
        )
        for own in (rate, 1e-30)
    )
    return still, np.concatenate(
        [(moved.weights_[name] - first).ravel() / rate for name, first in still.weights_.items()]
    )


def changes_of_rows(model, targets, each_step):
    """For each row alone, what a step of rate 1 would add to the weights."""
    network = Network((5, 2), 1, net="rnn 3", each_step=each_step, learning_rate=1, **PLAIN_SGD)
    for name, weight in model.weights_.items():
        network.tensors[name][:] = weight
    for row, target in zip(ROWS, targets, strict=True):
        changes = network.changes([row], np.reshape(target, (1, -1, 1) if each_step else (1, 1)))
        yield np.concatenate([changes[name].ravel() for name in model.weights_])


@pytest.mark.parametrize("weights", [None, np.sqrt(LENGTHS)])
def test_a_row_counts_as_one_of_a_batch_however_rare_its_length(weights):
    model, change = slow_epoch(SUMS, 8, sample_weight=weights)
    mean = np.average([*changes_of_rows(model, SUMS, False)], axis=0, weights=weights)
    np.testing.assert_allclose(change, mean * len(ROWS) / 8, atol=0.02)


def test_each_steps_target_counts_the_same():
    model, change = slow_epoch(STEPS, 33)
    mean = np.average([*changes_of_rows(model, STEPS, True)], axis=0, weights=LENGTHS)
    np.testing.assert_allclose(change, mean * len(ROWS) / 33, atol=0.01)


def test_the_bands_take_turns_in_a_seeded_order():
    """At a rate of 1 the bias becomes the target of the last batch, which tells its length."""
    rows = [np.zeros((length, 1)) for length in [2] * 8 + [40] * 2 + [400]]
    lengths = [float(len(row)) for row in rows]
    settings = {"net": "avgpool all", "batch_size": 1, "learning_rate": 1, "scale": False}
    settings |= {"schedule": "constant", "warmup": 0, **PLAIN_SGD}

    def last_lengths(order=slice(None), **others):
        model, seen = Regressor(**settings, **others), []
        for _ in range(40):
            model.partial_fit(rows[order], lengths[order])
            seen.append(round(model.predict(rows[:1])[0]))
        return seen

    seen = last_lengths(random_state=1)
    assert seen.count(2) > seen.count(40) > 0 < seen.count(400)
    assert seen == last_lengths(random_state=1) != last_lengths(random_state=2)
    assert set(last_lengths(shuffle=False)) == {400}
    assert set(last_lengths(slice(None, None, -1), shuffle=False)) == {2}


def test_windows_carry_their_state_within_a_band():
    model = Regressor(net="lstm 3", unroll=8, epochs=1, batch_size=4, learning_rate=1e-30)
    model.set_params(scale=False).fit(ROWS, STEPS)
    errors = np.concatenate(model.predict(ROWS)) - np.concatenate(STEPS)
    assert model.history_[0]["loss"] == pytest.approx(np.mean(errors**2) / 2, rel=1e-5)


@pytest.mark.parametrize(
    ("targets", "options"),
    [(SUMS, {"rule": "kolen-pollack"}), (STEPS, {"unroll": 8}), (STEPS, {"rule": "pc-fixed"})],
)
def test_a_run_resumes_bit_for_bit_within_an_epoch(targets, options):
    data = Data(ROWS, targets)
    options = {"epochs": 2, "batch": 8, "resume": True, **options}
    whole, model = (Model(data, net="gru 3, dropout") for _ in range(2))
    Trainer(whole, data, **options).run()
    stops = []
    while not stops or stops[-1].step < stops[-1].steps:
        trainer = Trainer(model, data, probes=True, probe_every=3, **options)
        trainer.run(lambda progress: stops.append(progress) or False)  # within 3 steps
        trainer.checkpoint()
        model = pickle.loads(pickle.dumps(model))
    assert len(stops) > 4
    np.testing.assert_equal(model.tensors(), whole.tensors())


def test_two_threads_hand_the_weights_from_band_to_band():
    settings = {"net": "rnn 4, dense 512, tanh, dense 512, tanh", "epochs": 1, **PLAIN_SGD}
    one, two = (Regressor(**settings, n_jobs=threads).fit(ROWS, SUMS) for threads in (1, 2))
    np.testing.assert_allclose(one.predict(ROWS), two.predict(ROWS), atol=1e-3)


def test_a_stream_goes_on_from_a_pickle():
    model = Regressor(net="gru 3").partial_fit(ROWS, SUMS)
    copy = pickle.loads(pickle.dumps(model))
    short = np.flatnonzero(LENGTHS < 10)
    for own in (model, copy):
        own.partial_fit(ROWS, SUMS).partial_fit([ROWS[i] for i in short], SUMS[short])
        own.partial_fit(ROWS, SUMS)
    assert_same(model, copy)


def test_a_probe_takes_any_lengths_and_does_not_depend_on_their_padding():
    rows = ragged([2, 7, 5])
    targets = [row[:, 0] for row in rows]
    short, long = (Network((n, 2), 1, net="gru 3", rule="pc", each_step=True) for n in (3, 40))
    energies = [net.probe(rows, targets).series("energy") for net in (short, long)]
    np.testing.assert_allclose(*energies, rtol=1e-4)


ONE_LONG_ROW = """
import numpy as np, plastica
lengths = [10] * 20_000 + [20_000]
numbers = [np.ones((length, 1), np.float32) * (i % 2) for i, length in enumerate(lengths)]
texts = ["ab"[i % 2] * length for i, length in enumerate(lengths)]
for X, y in (numbers, [row[:, 0] for row in numbers]), (texts, np.arange(20_001.0) % 2):
    model = plastica.Regressor(net="rnn 2", epochs=1, n_jobs=1).fit(X, y).partial_fit(X, y)
    model.score(X, y)
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])  # ru_maxrss is inherited
"""


def test_one_long_row_costs_only_its_own_memory():
    """Padded to the longest, the inputs alone would take 1.6 GB."""
    kilobytes = subprocess.check_output([sys.executable, "-c", ONE_LONG_ROW], text=True)
    assert int(kilobytes) < 800_000
