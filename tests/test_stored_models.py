"""Models that earlier releases wrote, a folder for each format version. Never write them anew."""

import csv

import numpy as np
import pytest
from conftest import ROOT
from safetensors.numpy import load_file

MODELS = sorted((ROOT / "tests/models").glob("*/*.safetensors"))


def agree(new, old):
    try:
        return float(new) == pytest.approx(float(old), rel=1e-4, abs=1e-6)
    except ValueError:
        return new == old


def test_the_current_format_has_stored_models(plastica, fruit_model):
    version = plastica.json("inspect", fruit_model)["format_version"]
    assert str(version) in {model.parent.name for model in MODELS}


@pytest.mark.parametrize("model", MODELS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_stored_model_predicts_as_it_did(plastica, model):
    data = model.with_name("rows.npy" if model.stem == "array" else "rows.csv")
    header, *rows = csv.reader(model.with_suffix(".predicted.csv").read_text().splitlines())
    new_header, new_rows = plastica.predictions(model, data)
    assert new_header == header
    for new, old in zip(new_rows, rows, strict=True):
        assert all(agree(*cells) for cells in zip(new, old, strict=True)), (new, old)


def test_a_stored_checkpoint_ends_as_it_did(plastica, tmp_path):
    folder, ended = ROOT / "tests/models/2", tmp_path / "ended"
    stopped = folder / "stopped.safetensors"
    plastica("train", folder / "rows.csv", "--resume", stopped, "-o", ended)
    for name, weights in load_file(folder / "classes.safetensors").items():
        np.testing.assert_allclose(load_file(ended)[name], weights, atol=1e-4)
