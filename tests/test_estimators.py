"""Classifier and Regressor: their data, their options and their files."""

import json
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from plastica import Classifier, DivergedError, Regressor, load
from sklearn.exceptions import NotFittedError

SMALL = {"hidden": (16,), "epochs": 40, "learning_rate": 0.02}

X = np.random.default_rng(0).standard_normal((240, 4))
Y = X[:, :3].argmax(axis=1)
VALUES = 100 + X @ [[3, 0], [-2, 1], [0, 5], [1, 0]]


def classifier(**parameters):
    return Classifier(**SMALL | parameters)


def regressor(**parameters):
    return Regressor(**SMALL | parameters)


def split_off(path, target):
    table = pd.read_csv(path)
    return table.drop(columns=target), table[target]


# ---- Data ----


@pytest.mark.parametrize("rule", ["backprop", "fa", "pc"])
def test_each_rule_learns(rule):
    assert classifier(rule=rule).fit(X, Y).score(X, Y) > 0.9
    assert regressor(rule=rule).fit(X, VALUES).score(X, VALUES) > 0.9


def test_targets_keep_their_shape():
    assert regressor().fit(X, VALUES).predict(X).shape == (240, 2)
    assert regressor().fit(X, VALUES[:, 0]).predict(X[:1]).shape == (1,)


@pytest.mark.parametrize("as_inputs", [np.asarray, lambda x: pd.DataFrame(x, columns=[*"abcd"])])
@pytest.mark.parametrize(
    "labels",
    [
        np.array([30, -1, 4], np.int8),
        np.array([2**62 + 1, 2**62, 0]),
        np.array([3.0, 1e15, -2.0]),
        np.array([True, False, True]),
        np.array(["10", "9", "100"]),
        np.array(["007", "7", "x"]),
        np.array(["apple", "Zebra", "émeu"], object),
        np.array(["yes", "Yes", "no"]),
    ],
    ids=str,
)
def test_classes_are_the_users_own_in_scikit_learns_order(labels, as_inputs):
    inputs, y = as_inputs(X), labels[Y]
    fitted = classifier().fit(inputs, y)
    np.testing.assert_array_equal(fitted.classes_, np.unique(y), strict=True)
    assert fitted.predict(inputs).dtype == y.dtype
    assert np.mean(fitted.classes_[fitted.predict_proba(inputs).argmax(axis=1)] == y) > 0.9


def test_arrays_of_any_form_give_the_same_model():
    whole = np.round(X * 10)
    expected = classifier().fit(whole, Y).predict_proba(whole)
    forms = whole.astype(">i2"), np.asfortranarray(whole), whole.tolist()
    for form in forms:
        np.testing.assert_allclose(
            classifier().fit(form, Y).predict_proba(form), expected, atol=1e-4
        )
    flattened = classifier(layout="columns").fit(square := whole.reshape(-1, 2, 2), Y)
    np.testing.assert_allclose(flattened.predict_proba(square), expected, atol=1e-4)


def test_masked_cells_are_missing():
    masked = np.ma.masked_greater(X, 1.5)
    fitted = classifier().fit(masked, Y)
    expected = fitted.predict_proba(masked.filled(np.nan))
    np.testing.assert_array_equal(fitted.predict_proba(masked), expected)


@pytest.mark.parametrize("labels", [[0, 1], ["no", "yes"]])
def test_float32_is_not_copied(labels):
    inputs = np.random.default_rng(0).random((4000, 500), np.float32)
    fitted = classifier(epochs=1).fit(X, Y)  # imports what fit needs
    tracemalloc.start()
    fitted.fit(inputs, labels * 2000).predict(inputs)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < inputs.nbytes / 8


def test_a_table_is_matched_by_name(fruit):
    inputs, kinds = split_off(fruit, "kind")
    fitted = classifier().fit(inputs, kinds)
    assert fitted.score(inputs, kinds) == 1
    assert list(fitted.feature_names_in_) == ["weight", "colour", "noise"]
    retyped = inputs.astype({"colour": "category", "noise": "Float64"})
    other = retyped[["noise", "colour", "weight"]].assign(extra="ignored")
    np.testing.assert_array_equal(fitted.predict_proba(other), fitted.predict_proba(inputs))
    with pytest.raises(ValueError, match='no column "colour"'):
        fitted.predict(inputs.drop(columns="colour"))


def test_a_missing_category_is_like_an_unseen_one(fruit):
    fitted = classifier().fit(*split_off(fruit, "kind"))
    rows = pd.DataFrame({"weight": 900, "colour": [None, "blue", "green"], "noise": np.nan})
    missing, unseen, seen = fitted.predict_proba(rows).tolist()
    assert missing == unseen != seen


def test_a_table_may_have_several_targets_and_a_column_called_target():
    inputs = pd.DataFrame(X, columns=["target", "target1", "c", "d"])
    assert regressor().fit(inputs, VALUES).score(inputs, VALUES) > 0.95


# ---- Weights ----


def test_sample_weights_decide_between_rows_that_disagree():
    inputs, y = np.vstack([X, X]), np.repeat([0, 1], 240)
    weights = np.where(y == 1, 3.0, 1.0)
    shares = classifier().fit(inputs, y, weights).predict_proba(X)
    assert shares[:, 1].mean() == pytest.approx(0.75, abs=0.03)
    assert regressor().fit(inputs, y, weights).predict(X).mean() == pytest.approx(0.75, abs=0.03)


def test_a_class_without_weight_stays_a_class():
    fitted = classifier().fit(X, Y, sample_weight=Y != 1)
    assert fitted.predict_proba(X).shape == (240, 3)
    assert set(fitted.predict(X)) == {0, 2}


@pytest.mark.parametrize(("weight", "share"), [(None, 0.25), ("balanced", 0.5), ({"9": 9}, 0.75)])
def test_class_weights(weight, share):
    inputs, y = np.vstack([X] * 4), np.repeat(["10", "10", "10", "9"], 240)
    shares = classifier(class_weight=weight).fit(inputs, y).predict_proba(X)
    assert shares[:, 1].mean() == pytest.approx(share, abs=0.03)


# ---- Options ----


@pytest.mark.parametrize(
    "change",
    [
        {"activation": "tanh"},
        {"net": "dense 16, gelu"},
        {"hidden": None},
        {"hidden": ()},
        {"init": "he"},
        {"loss": "binary-cross-entropy"},
        {"optimizer": "rmsprop"},
        {"schedule": "constant"},
        {"momentum": 0.5},
        {"weight_decay": 0.1},
        {"clip": 0.01},
        {"warmup": 0.5},
        {"batch_size": 7},
        {"shuffle": False},
        {"scale": False},
        {"random_state": 1},
        {"random_state": np.random.default_rng(0)},
        {"rule_options": {"state_rate": 0.01}},
        {"frozen": [1]},
    ],
    ids=lambda change: str(change).partition(" at 0x")[0],
)
def test_each_option_reaches_the_library(change):
    base = {"rule": "pc", "optimizer": "sgd", "epochs": 2}
    before, again, after = (
        classifier(**base | options).fit(X, Y).predict_proba(X) for options in ({}, {}, change)
    )
    assert np.array_equal(before, again)
    assert not np.array_equal(before, after)


def test_a_loss_without_probabilities_gives_scores():
    fitted = classifier(loss="squared").fit(X, Y == 0)
    assert not hasattr(fitted, "predict_proba")
    np.testing.assert_array_equal(fitted.decision_function(X) > 0, fitted.predict(X))


def test_the_history_has_each_epoch():
    history = pd.DataFrame(classifier(validation_fraction=0.25).fit(X, Y).history_)
    assert list(history) == ["epoch", "loss", "validation_loss", "validation_accuracy"]
    assert list(history.epoch) == list(range(1, 41))
    assert history.loss.iloc[-1] < history.loss.iloc[0] / 2
    assert regressor(validation_fraction=0.25).fit(X, VALUES).history_[-1]["validation_r2"] > 0.9


def test_early_stopping_waits_for_its_patience():
    noise = np.random.default_rng(1).integers(3, size=240)
    history = classifier(epochs=500, early_stopping=True, patience=4).fit(X, noise).history_
    best = min(history, key=lambda epoch: epoch["validation_loss"])
    assert len(history) == best["epoch"] + 4 < 500


def test_a_callback_may_predict_and_stop():
    scores = []

    def watch(progress):
        scores.append(fitted.score(X, Y))
        return progress.epoch < 3

    fitted = classifier(callbacks=[watch])
    fitted.fit(X, Y)
    assert len(scores) == len(fitted.history_) == 3
    assert scores[0] < scores[-1] == fitted.score(X, Y)


def test_a_callbacks_exception_is_fits():
    with pytest.raises(ZeroDivisionError):
        classifier(callbacks=[lambda _: 1 / 0]).fit(X, Y)


def test_only_verbose_shows_a_bar(capfd):
    classifier().fit(X, Y)
    assert capfd.readouterr() == ("", "")
    classifier(verbose=True).fit(X, Y)
    shown = capfd.readouterr()
    assert not shown.out
    assert "epoch 40/40: 100%" in shown.err


# ---- partial_fit ----


def test_partial_fit_learns_classes_that_arrive_late():
    streamed = classifier()
    streamed.partial_fit(X[Y == 0], Y[Y == 0], classes=[0, 1, 2])
    for _ in range(30):
        streamed.partial_fit(X, Y)
    assert streamed.score(X, Y) > 0.9
    assert len(streamed.history_) == 31
    with pytest.raises(ValueError, match="label 3"):
        streamed.partial_fit(X, Y + 1)


def test_partial_fit_keeps_the_optimisers_state():
    whole, parts = (regressor(shuffle=False, batch_size=40, scale=False) for _ in range(2))
    whole.partial_fit(X, VALUES)
    parts.partial_fit(X[:120], VALUES[:120]).partial_fit(X[120:], VALUES[120:])
    np.testing.assert_allclose(parts.predict(X), whole.predict(X), atol=1e-5)


def test_partial_fit_follows_set_params():
    streamed = classifier().partial_fit(X, Y)
    first = streamed.weights_["layer1.weight"].copy()
    streamed.set_params(learning_rate=1e-9).partial_fit(X, Y)
    streamed.set_params(learning_rate=0.1, frozen=[1]).partial_fit(X, Y)
    np.testing.assert_allclose(streamed.weights_["layer1.weight"], first, atol=1e-6)


@pytest.mark.parametrize("route", ["fit", "load", "pickle"])
def test_partial_fit_goes_on_from_a_trained_model(route, tmp_path):
    fitted = classifier(epochs=1, rule="fa").fit(X, Y)
    if route == "load":
        fitted.save(tmp_path / "model")
        fitted = load(tmp_path / "model")
    if route == "pickle":
        fitted = pickle.loads(pickle.dumps(fitted.partial_fit(X, Y)))
    before = fitted.predict_proba(X)[np.arange(240), Y].mean()
    fitted.partial_fit(X, Y)
    assert fitted.predict_proba(X)[np.arange(240), Y].mean() > before


# ---- Files ----


def test_load_restores_the_estimator(tmp_path):
    recipe = {"rule": "pc", "activation": "tanh", "batch_size": 20, "random_state": 5, "clip": 2}
    fitted = regressor(**recipe, rule_options={"steps": 3}, shuffle=False).fit(X, VALUES)
    fitted.save(tmp_path / "model")
    loaded = load(tmp_path / "model")
    assert isinstance(loaded, Regressor)
    assert loaded.get_params().items() >= (SMALL | recipe).items()
    np.testing.assert_array_equal(loaded.predict(X), fitted.predict(X))
    np.testing.assert_array_equal(loaded.fit(X, VALUES).predict(X), fitted.predict(X))


@pytest.mark.parametrize("labels", [[10, 9, -1], ["b", "a", "C"], ["01", "02", "10"]], ids=str)
def test_load_restores_the_labels(labels, tmp_path):
    fitted = classifier().fit(X, np.array(labels)[Y])
    fitted.save(tmp_path / "model")
    np.testing.assert_array_equal(
        load(tmp_path / "model").predict(X), fitted.predict(X), strict=True
    )


def test_the_command_predicts_the_same_with_pythons_model(plastica, fruit, tmp_path):
    inputs, kinds = split_off(fruit, "kind")
    fitted = classifier(epochs=2).fit(inputs, kinds)
    fitted.save(tmp_path / "model")
    _, rows = plastica.predictions(tmp_path / "model", fruit)
    assert [row[0] for row in rows] == list(fitted.predict(inputs))
    shares = np.array([row[1:] for row in rows], float)
    np.testing.assert_allclose(shares, fitted.predict_proba(inputs), atol=1e-5)
    assert plastica.json("eval", tmp_path / "model", fruit)["accuracy"] == fitted.score(
        inputs, kinds
    )


def test_python_predicts_the_same_with_the_commands_model(plastica, houses, tmp_path):
    plastica("train", houses, "--hidden", 8, "-o", tmp_path / "model")
    _, rows = plastica.predictions(tmp_path / "model", houses)
    predicted = load(tmp_path / "model").predict(pd.read_csv(houses))
    np.testing.assert_allclose(predicted, np.array(rows, float)[:, 0], rtol=1e-6)


def test_python_and_the_command_train_the_same_model(plastica, fruit, tmp_path):
    options = "--hidden", 16, "--epochs", 40, "--rate", 0.02, "--seed", 3, "--validation", 0
    plastica("train", fruit, *options, "-o", tmp_path / "model")
    inputs, kinds = split_off(fruit, "kind")
    expected = classifier(random_state=3).fit(inputs, kinds).predict_proba(inputs)
    np.testing.assert_array_equal(load(tmp_path / "model").predict_proba(inputs), expected)


def test_unreadable_files_are_named(tmp_path):
    with pytest.raises(OSError, match="absent"):
        load(tmp_path / "absent")
    (tmp_path / "other").write_text(json.dumps({"not": "a model"}))
    with pytest.raises(ValueError, match="other"):
        load(tmp_path / "other")
    with pytest.raises(OSError, match="nowhere"):
        classifier().fit(X, Y).save(tmp_path / "nowhere" / "model")


# ---- Errors ----


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"rule": "backdrop"}, "backdrop"),
        ({"rule": "pc", "rule_options": {"stops": 3}}, "stops"),
        ({"rule": "pc", "rule_options": {"steps": -1}}, "steps"),
        ({"rule_options": "steps=3"}, "rule_options"),
        ({"optimizer": "adamant"}, "adamant"),
        ({"activation": "rule"}, "rule"),
        ({"activation": "tanh", "net": "dense 4, relu"}, "activation"),
        ({"hidden": (8, 0)}, "hidden"),
        ({"epochs": 0}, "epochs"),
        ({"epochs": 2.5}, "epochs"),
        ({"batch_size": -1}, "batch_size"),
        ({"learning_rate": 0}, "learning_rate"),
        ({"learning_rate": float("nan")}, "learning_rate"),
        ({"weight_decay": -1}, "weight_decay"),
        ({"validation_fraction": 1}, "validation_fraction"),
        ({"shuffle": "no"}, "shuffle"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"random_state": -1}, "random_state"),
        ({"frozen": [9]}, "9"),
        ({"device": "abacus"}, "abacus"),
        ({"callbacks": print}, "callbacks"),
        ({"class_weight": "even"}, "class_weight"),
        ({"class_weight": {7: 1}}, "class_weight names 7"),
    ],
    ids=str,
)
def test_a_wrong_parameter_is_named(parameters, cause):
    wrong = classifier(**parameters)
    with pytest.raises(ValueError, match=cause):
        wrong.fit(X, Y)
    with pytest.raises(NotFittedError):
        wrong.predict(X)


@pytest.mark.parametrize("make", [classifier, regressor])
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((X, Y[1:]), "240 rows of inputs but 239"),
        ((pd.DataFrame(X, columns=[*"abcd"]), Y[1:]), "240 rows of inputs but 239"),
        ((X[:, 0], Y), "Expected 2D array"),
        ((X, np.where(Y == 1, np.nan, Y)), "NaN"),
        ((np.where(X > 2, np.inf, X), Y), "inf"),
        ((X, Y, np.ones(3)), "weights"),
        ((X, Y, -np.ones(240)), "weight"),
    ],
)
def test_wrong_data_is_named(make, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        make().fit(*arguments)


@pytest.mark.parametrize(
    ("label", "cause"), [(None, "none missing"), ("NA", "'NA' cannot be a class")]
)
def test_a_missing_label_is_named(label, cause):
    with pytest.raises(ValueError, match=cause):
        classifier().fit(X, np.array(["EU", "AS", label], object)[Y])


def test_a_refused_first_partial_fit_leaves_no_model():
    wrong = classifier(rule="backdrop")
    with pytest.raises(ValueError, match="backdrop"):
        wrong.partial_fit(X, Y)
    with pytest.raises(NotFittedError):
        wrong.predict(X)


def test_divergence_leaves_no_model():
    diverging = regressor(optimizer="sgd", learning_rate=1e6)
    with pytest.raises(DivergedError, match="try a rate below"):
        diverging.fit(X, VALUES)
    with pytest.raises(NotFittedError):
        diverging.predict(X)


def test_the_perceptron_takes_its_own_net_by_default():
    inputs, labels = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 0, 1]
    assert Classifier(rule="perceptron").fit(inputs, labels).score(inputs, labels) == 1
