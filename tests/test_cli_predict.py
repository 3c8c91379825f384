"""plastica predict and plastica eval."""

import csv
import re
import resource
import stat

import numpy as np
import pytest

INPUTS = ["weight", "colour", "noise"]


def last_column(path):
    return [row[-1] for row in csv.reader(path.read_text().splitlines())][1:]


@pytest.fixture
def memorise(plastica, table, tmp_path):
    """Trains a model to tell the labels apart. Returns it and its data."""

    def train(labels, heading="label"):
        rows = [[f"key{index}", label] for index, label in enumerate(labels)]
        data, model = table([["key", heading], *rows * 10]), tmp_path / "model"
        plastica("train", data, "--task", "classes", "--validation", 0, "-o", model)
        return model, data

    return train


def test_classes_come_with_their_probabilities(plastica, fruit_model, fruit):
    header, rows = plastica.predictions(fruit_model, fruit)
    assert header == ["kind", "p(lime)", "p(melon)", "p(plum)"]
    probabilities = np.array([row[1:] for row in rows], float)
    assert probabilities.sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert [f"p({row[0]})" for row in rows] == [header[1 + i] for i in probabilities.argmax(axis=1)]


@pytest.mark.parametrize(
    "labels",
    [["007", "7"], ["9007199254740992", "9007199254740993"], ["CAT", "Cat"], ["+1", "2.0"]],
)
def test_labels_come_back_as_they_were_spelled(plastica, memorise, labels):
    model, data = memorise(labels)
    assert [row[0] for row in plastica.predictions(model, data)[1]] == labels * 10


def test_eval_agrees_with_predict_on_classes(plastica, fruit_model, fruit):
    header, rows = plastica.predictions(fruit_model, fruit)
    pairs = list(zip(rows, last_column(fruit), strict=True))
    score = plastica.json("eval", fruit_model, fruit)
    assert score["rows"] == 200
    assert score["accuracy"] == pytest.approx(np.mean([row[0] == kind for row, kind in pairs]))
    chances = [float(row[header.index(f"p({kind})")]) for row, kind in pairs]
    assert score["loss"] == pytest.approx(-np.log(chances).mean(), abs=1e-5)


def test_eval_agrees_with_predict_on_regression(plastica, houses, tmp_path):
    model = tmp_path / "model"
    plastica("train", houses, "--epochs", 5, "-o", model)
    header, rows = plastica.predictions(model, houses)
    assert header == ["price"]
    prices = np.array(last_column(houses), float)
    squared = np.mean((np.array(rows, float)[:, 0] - prices) ** 2)
    score = plastica.json("eval", model, houses)
    assert score["rmse"] == pytest.approx(np.sqrt(squared), 1e-4)
    assert score["r2"] == pytest.approx(1 - squared / prices.var(), abs=1e-4)
    assert re.match(
        r"rmse \S+, r2 \S+, loss \S+ on 200 rows", plastica("eval", model, houses).stdout
    )


def test_columns_are_found_by_name_and_the_target_may_be_absent(plastica, fruit_model, table):
    data = table(
        [["noise", "extra", "colour", "weight"], [0, 1, "green", 900], ["", 2, "purple", 60]]
    )
    assert [row[0] for row in plastica.predictions(fruit_model, data)[1]] == ["melon", "plum"]
    assert "kind" in plastica.error("eval", fruit_model, data)


def test_remarks(plastica, fruit_model, table):
    data = table([[*INPUTS, "kind"], [900, "blue", 0, "melon"], [60, "green", 0, ""]])
    predicted = plastica("predict", fruit_model, data)
    assert len(predicted.stdout.splitlines()) == 3
    assert "1 cell with a category that training never saw" in predicted.stderr
    assert "left out 1 row without a target" in plastica("eval", fruit_model, data).stderr
    score = plastica.json("eval", fruit_model, data)
    assert (score["rows"], score["unseen_categories"], score["rows_without_target"]) == (1, 1, 1)


def test_labels_stay_text(plastica, memorise):
    labels = ["a,b", 'say "hi"', "two\nlines", "naïve", "7", "-1.5", "%s%n"]
    rows = plastica.predictions(*memorise(labels))[1]
    assert [row[0] for row in rows[: len(labels)]] == labels


def test_formulas_are_defused(plastica, memorise):
    labels = ["=1+1", "+SUM(A1,B1)", "-2+3", "@cell"]
    header, rows = plastica.predictions(*memorise(labels, heading="=head"))
    assert header[0] == "'=head"
    assert [row[0] for row in rows[: len(labels)]] == [f"'{label}" for label in labels]


def test_a_terminal_gets_no_control_characters(plastica, memorise):
    model, data = memorise(["red\x1b[31m", "bell\a\x9b2J"], heading="title\x1b]0;")
    for call in ["predict", model, data], ["inspect", model], ["inspect", model, "--json"]:
        shown = plastica.on_terminal(*call)
        assert "red" in shown
        assert not re.search(r"[\x1b\a\x9b]", shown)
    assert not re.search(r"[\x1b\a\x9b]", plastica("train", data, "--epochs", 1).stderr)


def test_an_output_file_keeps_its_mode_and_its_links(plastica, fruit_model, fruit, tmp_path):
    file, link = tmp_path / "file.csv", tmp_path / "link.csv"
    file.touch(mode=0o600)
    link.symlink_to(file)
    assert plastica("predict", fruit_model, fruit, "-o", link).stdout == ""
    assert file.read_text() == plastica("predict", fruit_model, fruit).stdout
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert sorted(tmp_path.iterdir()) == [file, link]


def test_the_output_may_be_a_pipe(plastica, fruit_model, fruit):
    assert len(plastica.predictions(fruit_model, fruit, "-o", "/dev/fd/1")[1]) == 200


def test_a_failed_write_leaves_the_old_file(plastica, fruit_model, fruit, tmp_path):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    file = tmp_path / "old.csv"
    file.write_text("old")
    message = plastica.error("predict", fruit_model, fruit, "-o", file, preexec_fn=limit_files)
    assert f"cannot write {file}: File too large" in message
    assert file.read_text() == "old"
    assert list(tmp_path.iterdir()) == [file]


def test_an_output_that_is_an_input(plastica, fruit_model, fruit):
    for output in fruit_model, fruit:
        message = plastica.error("predict", fruit_model, fruit, "-o", output, status=2)
        assert "is also an input" in message


@pytest.mark.parametrize("command", ["eval", "predict"])
def test_data_that_does_not_fit(plastica, fruit_model, table, command):
    lacking = table([["weight", "noise", "kind"], [60, 0, "lime"]], "lacking.csv")
    assert re.search("lacking.csv.*colour", plastica.error(command, fruit_model, lacking))
    wordy = table([[*INPUTS, "kind"], ["heavy", "green", 0, "lime"]], "wordy.csv")
    assert re.search("wordy.csv.*weight", plastica.error(command, fruit_model, wordy))
    assert "absent.csv" in plastica.error(command, fruit_model, "absent.csv")
    assert "absent.safetensors" in plastica.error(command, "absent.safetensors", wordy)


def test_an_array_of_another_width(plastica, idx_folder, tmp_path):
    plastica("train", idx_folder, "--epochs", 1, "-o", "model", cwd=tmp_path)
    np.save(tmp_path / "wide.npy", np.zeros((2, 13)))
    message = plastica.error("predict", "model", "wide.npy", cwd=tmp_path)
    assert "wide.npy" in message
    assert "rows of 13 columns, but the model takes pictures of 3 by 4" in message


def test_pictures_may_come_flattened_or_as_a_table(plastica, idx_folder, table, tmp_path):
    plastica("train", idx_folder, "--epochs", 1, "-o", model := tmp_path / "model")
    pixels = np.random.default_rng(0).integers(0, 256, (5, 12))
    np.save(tmp_path / "whole.npy", pixels.reshape(5, 3, 4))
    np.save(tmp_path / "flat.npy", pixels)
    whole = plastica.predictions(model, tmp_path / "whole.npy")
    assert plastica.predictions(model, tmp_path / "flat.npy") == whole
    assert plastica.predictions(model, table(pixels.tolist())) == whole
