"""Sequences and text in Python: lengths, padding, carried state, stepping and generating."""

import pickle

import numpy as np
import plastica
import pytest
from plastica import Classifier, Network, Regressor, TextModel

CLOSE = {"rtol": 1e-4, "atol": 1e-5}
CAUSAL = "conv 6 3 pad=causal, tanh, conv 6 2 pad=causal dilation=3, tanh"
VERSE = "the cat sat on the mat; ☃ naïve bees see 🐝\n"


def ragged(lengths, channels=2, seed=0):
    random = np.random.default_rng(seed)
    return [random.normal(size=(length, channels)) for length in lengths]


def lstm_in_float64(weights, x):
    """The outputs at each step of "lstm N, dense M"."""
    w = {name: np.array(tensor, float) for name, tensor in weights.items()}
    h = c = np.zeros(len(w["layer2.weight"]))
    outputs = []
    for step in x:
        i, f, g, o = (
            step @ w[f"layer1.{gate}.weight"]
            + h @ w[f"layer1.{gate}.recurrent"]
            + w[f"layer1.{gate}.bias"][0]
            for gate in ("input", "forget", "cell", "output")
        )
        c = c / (1 + np.exp(-f)) + np.tanh(g) / (1 + np.exp(-i))
        h = np.tanh(c) / (1 + np.exp(-o))
        outputs.append(h @ w["layer2.weight"] + w["layer2.bias"][0])
    return np.array(outputs)


@pytest.fixture(scope="module")
def poet():
    settings = {"net": "embedding 8, lstm 24", "unroll": 16, "batch_size": 8}
    return TextModel(**settings, epochs=25, learning_rate=0.02).fit(VERSE * 40)


# ---- Lengths and padding ----


def test_a_sequence_longer_than_any_in_training_is_not_cut():
    network = Network((5, 2), 3, net="lstm 4", each_step=True)
    rows = ragged([3, 70, 1])
    for row, outputs in zip(rows, network.predict(rows), strict=True):
        np.testing.assert_allclose(outputs, lstm_in_float64(network.tensors, row), **CLOSE)


@pytest.mark.parametrize(
    "net",
    [
        "gru 5",
        "conv 4 3, relu",
        "conv 4 3 pad=same, relu, maxpool 2, conv 4 2 stride=2, avgpool all",
        "conv 4 3 pad=same, batchnorm, dropout, rnn 4, layernorm",
    ],
)
def test_a_prediction_depends_on_neither_the_other_rows_nor_the_padding(net):
    rows = ragged(np.random.default_rng(1).integers(1, 20, 40))
    model = Regressor(net=net, epochs=2).fit(rows, [row.sum() for row in rows])
    together = model.predict(rows)
    alone = [model.predict([row])[0] for row in rows]
    np.testing.assert_allclose(together, alone, **CLOSE)
    block = np.full((40, 33, 2), np.nan)
    for place, row in zip(block, rows, strict=True):
        place[: len(row)] = row
    np.testing.assert_allclose(model.predict(block), together, **CLOSE)


def test_losses_and_changes_are_means_over_the_real_steps():
    network = Network((4, 2), 3, net="lstm 4", each_step=True, optimizer="sgd")
    rows, targets = ragged([2, 9]), ragged([2, 9], 3, seed=1)
    short, long = (network.changes([x], [y]) for x, y in zip(rows, targets, strict=True))
    for name, change in network.changes(rows, targets).items():
        np.testing.assert_allclose(change, (2 * short[name] + 9 * long[name]) / 11, **CLOSE)
    errors = np.concatenate(targets) - np.concatenate(network.predict(rows))
    assert network.step(rows, targets) == pytest.approx((errors**2).sum() / 2 / 11, 1e-5)


def test_a_longer_feed_keeps_the_optimizer_and_its_views():
    grown, sized = (Network((steps, 2), 1, net="gru 3", learning_rate=0.05) for steps in (3, 40))
    mean = grown.tensors["layer2.weight.mean"]
    for lengths in [3, 3], [2, 7], [40, 40], [1, 5]:
        for network in grown, sized:
            network.step(ragged(lengths), [[1.0], [-1.0]])
    for name in "layer1.update.weight", "layer2.weight":
        np.testing.assert_allclose(grown.tensors[name], sized.tensors[name], **CLOSE)
    np.testing.assert_allclose(mean, sized.tensors["layer2.weight.mean"], **CLOSE)


def test_a_dense_net_sees_the_order_of_the_steps():
    X = np.stack(ragged([6] * 200))
    model = Regressor(hidden=()).fit(X, y := X[:, 1, 0] - X[:, 4, 0])
    assert model.score(X, y) > 0.999


@pytest.mark.parametrize(
    ("X", "hidden", "first"),
    [
        (ragged([3, 3]), (256, 256), "flatten, dense 256, relu, dense 256"),
        (ragged([3, 3]), None, "lstm 64"),
        (ragged([3, 4]), (256, 256), "lstm 64"),
        (["ab", "ba"], (256, 256), "embedding 32, lstm 128"),
    ],
)
def test_hidden_gives_way_only_where_dense_layers_cannot_read_a_row(X, hidden, first):
    model = Classifier(hidden=hidden, epochs=1).fit(X, [0, 1])
    assert model._model.describe()["net"].startswith(first)


def test_a_stream_of_sequences_gets_a_net_for_any_length():
    model = Classifier().partial_fit(ragged([3, 3]), [0, 1])
    assert model._model.describe()["net"].startswith("lstm")


def test_a_net_for_one_length_refuses_another():
    X = np.stack(ragged([6] * 8))
    model = Regressor(net="flatten, dense 4, relu", epochs=1).fit(X, np.arange(8.0))
    with pytest.raises(ValueError, match="made for 6 steps, and cannot take sequences of 5"):
        model.predict(X[:, :5])
    with pytest.raises(ValueError, match=r"sequences of 1 channel, but the model takes .* 2"):
        model.predict(X[..., :1])


def test_sequences_may_have_their_channels_first():
    rows, y = ragged([3, 7, 2, 7]), np.arange(4.0)
    last = Regressor(net="gru 3", epochs=2).fit(rows, y).predict(rows)
    planes = [row.T for row in rows]
    first = Regressor(net="gru 3", epochs=2, layout="sequences-channels-first").fit(planes, y)
    np.testing.assert_array_equal(first.predict(planes), last)
    np.testing.assert_allclose(first.predict(np.stack(planes[1::2])), last[1::2], **CLOSE)


# ---- A target at each step ----


def test_a_label_at_each_step_is_learned_and_comes_back_by_sequence(tmp_path):
    random = np.random.default_rng(0)
    rows = [random.integers(10, 13, length) for length in random.integers(1, 12, 100)]
    labels = [np.where(np.append(0, row[:-1]) == 10, "after", "else") for row in rows]
    model = Classifier(net="embedding 4, gru 8", layout="symbols", epochs=60).fit(rows, labels)
    model.save(tmp_path / "model")
    loaded = plastica.load(tmp_path / "model")
    assert [*map(list, loaded.predict(rows))] == [*map(list, labels)]
    assert loaded.score(rows, labels) == 1
    assert loaded.predict_proba(np.full((2, 30), 11)).shape == (2, 30, 2)
    with pytest.raises(ValueError, match=f"row 1 has {len(rows[0])} steps, but 20 targets"):
        model.fit(rows, [["else"] * 20, *labels[1:]])


def test_the_labels_in_the_padding_are_no_class():
    X, y = np.array([[1, 2, 1], [2, -1, -1]]), np.array([[0, 5, 0], [5, -1, -1]])
    assert list(Classifier(layout="symbols", epochs=1).fit(X, y).classes_) == [0, 5]


def test_a_gap_among_the_targets_is_refused():
    y = np.ones((3, 4, 1))
    y[1, 2] = np.nan
    with pytest.raises(ValueError, match=r"row 2, position 3.* a target at every step"):
        Regressor().fit(np.zeros((3, 4, 2)), y)


@pytest.mark.parametrize("lengths", [[12] * 5, [12, 3, 7, 11, 9]])
def test_windows_carry_the_state_of_their_own_sequence(lengths):
    rows, targets = ragged(lengths), ragged(lengths, 1, seed=1)
    still = {"optimizer": "sgd", "learning_rate": 1e-20, "batch_size": 2, "init": "normal:1"}
    network = Network((12, 2), 1, net="lstm 4", each_step=True, unroll=4, **still)
    outputs = [lstm_in_float64(network.tensors, row) for row in rows]
    whole = ((np.concatenate(targets) - np.concatenate(outputs)) ** 2).mean() / 2
    for epoch in network.fit(rows, targets, epochs=2):
        assert epoch["loss"] == pytest.approx(whole, 1e-5)


def test_no_error_goes_back_from_one_window_to_the_one_before():
    x, y = np.zeros((1, 8, 2)), np.zeros((1, 8, 1))
    x[0, 0, 0], x[0, 4, 1] = 1, 1  # each input is seen in one window alone
    moves = {}
    for unroll, last in (4, 0), (4, 9), (8, 0), (8, 9):
        y[0, -1] = last
        network = Network((8, 2), 1, net="rnn 3", each_step=True, unroll=unroll, optimizer="sgd")
        network.fit(x, y)
        moves[unroll, last] = network.tensors["layer1.weight"].copy()
    assert (moves[4, 0][0] == moves[4, 9][0]).all()
    assert (moves[4, 0][1] != moves[4, 9][1]).all()
    assert (moves[8, 0][0] != moves[8, 9][0]).any()


# ---- Stepping ----


@pytest.mark.parametrize(
    "net", ["lstm 5, gru 4", CAUSAL, f"{CAUSAL}, a: gru 6, {CAUSAL}, add a", "dense 3, tanh"]
)
def test_stepping_equals_running_the_whole_sequence(net):
    X = 100 + 5 * np.stack(ragged([6] * 4))
    model = Regressor(net=net, epochs=3).fit(X, X.cumsum(axis=1))
    stepper = model.stepper()
    for row in ragged([25, 4], seed=2):
        row[2, 1] = np.nan
        stepped = [stepper.step(100 + step) for step in row]
        np.testing.assert_allclose(stepped, model.predict([100 + row])[0], **CLOSE)
        with pytest.raises(ValueError, match="infinite"):
            stepper.step([0, np.inf])
        stepper.reset()


def test_stepping_gives_the_label_of_the_text_so_far():
    model = Classifier(net="embedding 4, gru 6", epochs=3).fit(["ab", "bbé", "éa"], [10, 9, 2])
    stepper = model.stepper()
    stepped = [stepper.step(character) for character in "béab"]
    np.testing.assert_allclose(stepped, model.predict_proba(["b", "bé", "béa", "béab"]), **CLOSE)


def test_a_net_that_looks_ahead_cannot_step_or_learn_a_text():
    with pytest.raises(ValueError, match="looks at later ones"):
        Network((9, 2), 1, net="conv 3 3 pad=same", each_step=True).stepper()
    with pytest.raises(ValueError, match="looks at later characters"):
        TextModel(net="embedding 4, conv 4 3 pad=same").fit(VERSE)
    with pytest.raises(ValueError, match="only a model of sequences"):
        Network(2, 1).stepper()


# ---- Short texts ----


def test_short_texts_are_read_by_character_and_an_unseen_one_is_reported(tmp_path):
    names = [stem + ending for stem in ("mar", "iv", "kø", "", "🐝z") for ending in ("ov", "vo")]
    model = Classifier(epochs=60).fit(names, [name[-2:] for name in names])
    model.save(tmp_path / "model")
    for copy in model, plastica.load(tmp_path / "model"), pickle.loads(pickle.dumps(model)):
        assert list(copy.predict(np.array(["rimov", "økavo"]))) == ["ov", "vo"]
    with pytest.warns(UserWarning, match="never saw 2 of these symbols"):
        blanks = model.predict_proba(["☃ov", "Wov", "ov", ""])
    assert (blanks[0] == blanks[1]).all()
    assert (blanks[0] != blanks[2]).any()
    with pytest.raises(ValueError, match="row 2 of the texts is None"):
        model.predict(["ov", None])
    with pytest.raises(ValueError, match="put one text in a list"):
        model.predict("ov")


# ---- One long text ----


def test_a_text_is_learned_and_goes_on_from_a_prompt(poet, tmp_path):
    poet.save(tmp_path / "model")
    loaded = plastica.load(tmp_path / "model")
    assert loaded.characters_ == sorted(set(VERSE))
    assert loaded.unroll == 16
    assert loaded.generate(VERSE[:9], 2 * len(VERSE) - 9, temperature=0) == (2 * VERSE)[9:]


@pytest.mark.parametrize("length", [2, 51, 173])
@pytest.mark.parametrize("net", ["lstm 5", f"{CAUSAL}, rnn 4, conv 3 2 pad=causal dilation=70"])
def test_a_texts_loss_is_that_of_stepping_through_it(net, length):
    poet = TextModel(net=net, epochs=1, init="normal:0.5").fit(VERSE)
    text = "".join(np.random.default_rng(0).choice(poet.characters_, length))
    stepper = poet.stepper()
    chances = np.array([stepper.step(character) for character in text])
    np.testing.assert_allclose(poet.predict_proba(text), chances, **CLOSE)
    met = chances[np.arange(length - 1), [*map(poet.characters_.index, text[1:])]]
    assert poet.evaluate(text)["loss"] == pytest.approx(-np.log(met).mean(), 1e-4)


def test_a_long_text_is_predicted_in_order(poet):
    text = VERSE * 1600
    likeliest = np.array(poet.characters_)[poet.predict_proba(text).argmax(axis=1)]
    assert (likeliest[:-1] == [*text[1:]]).mean() > 0.998


def test_unknown_characters_are_not_scored(poet):
    with pytest.warns(UserWarning, match="never saw"):
        assert poet.evaluate("the caQQ") == poet.evaluate("the ca")
    with pytest.raises(ValueError, match="knows none of the characters"):
        poet.evaluate("QQQ")


def test_validation_is_the_end_of_the_text():
    model = TextModel(net="embedding 4", epochs=30, learning_rate=0.1, validation_fraction=0.25)
    last = model.fit("abc" * 300 + "acb" * 100).history_[-1]
    assert last["loss"] < 0.1
    assert last["validation_accuracy"] == 0


@pytest.mark.parametrize("temperature", [0.5, 1, 2])
def test_characters_are_drawn_with_their_tempered_chances(temperature):
    model = TextModel(net="", epochs=1).fit("abc")
    model.weights_["layer1.weight"][:] = 0
    model.weights_["layer1.bias"][:] = np.log([0.6, 0.3, 0.1])
    text = model.generate(length=20000, temperature=temperature, random_state=1)
    wanted = np.array([0.6, 0.3, 0.1]) ** (1 / temperature)
    shares = [text.count(character) / 20000 for character in "abc"]
    np.testing.assert_allclose(shares, wanted / wanted.sum(), atol=0.015)
    assert (
        text[:50]
        == model.generate("", 50, temperature, 1)
        != model.generate("", 50, temperature, 2)
    )


def test_a_text_can_be_fed_in_parts():
    model = TextModel(net="embedding 8, gru 16", learning_rate=0.03, batch_size=4, unroll=10)
    for part in [VERSE * 10, VERSE[:7]] * 6:
        model.partial_fit(part)
    assert model.evaluate(VERSE * 3)["accuracy"] > 0.9
    with pytest.raises(ValueError, match="characters that the model has no place for"):
        model.partial_fit("the QUICK cat")
