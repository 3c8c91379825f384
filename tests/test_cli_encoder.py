"""`plastica encoder`, and `encode` and `decode` with its file."""

import numpy as np
import pytest
from PIL import Image
from plastica import LearnedEncoder, SparseCoder, load

from bench.suites.encoders.tasks import Toy, error

TOY = Toy.draw(0)


@pytest.fixture(scope="module")
def folder(plastica, tmp_path_factory):
    path = tmp_path_factory.mktemp("encoder")
    arrays = {"atoms": TOY.dictionary, "train": TOY.training, "seen": TOY.tests[3]}
    for name, array in (arrays | {"unseen": TOY.tests[8]}).items():
        np.save(path / f"{name}.npy", array)
    plastica("encoder", "atoms.npy", "train.npy", "--threads", 1, "-o", "lista", cwd=path)
    return path


def test_the_command_trains_what_python_does(plastica, folder):
    done = plastica("encode", "lista", "seen.npy", "-o", "codes.npy", cwd=folder)
    assert not done.stderr
    assert np.array_equal(np.load(folder / "codes.npy"), TOY.lista().transform(TOY.tests[3]))
    plastica("decode", "lista", "codes.npy", "-o", "back.npy", cwd=folder)
    assert error(np.load(folder / "back.npy"), TOY.tests[3]) < 0.03


def test_encode_says_when_signals_are_coded_much_worse(plastica, folder):
    call = "encode", "lista", "unseen.npy", "-o", "codes.npy"
    warning = plastica(*call, "--report", "gaps.csv", cwd=folder).stderr
    assert "in validation" in warning
    assert "missed" not in warning
    found = plastica.json(*call, cwd=folder)
    assert found["much_worse"]
    assert found["error"] == pytest.approx(TOY.percent(load(folder / "lista"), 8) / 100, rel=0.2)


@pytest.mark.parametrize("option", [("--tolerance", "1e-4"), ("--solver", "exact")])
def test_the_exact_solver_can_finish_or_replace_it(plastica, folder, option):
    done = plastica("encode", "lista", "unseen.npy", "-o", "codes.npy", *option, cwd=folder)
    assert not done.stderr
    exact = SparseCoder(TOY.dictionary)
    assert exact.duality_gaps(TOY.tests[8], np.load(folder / "codes.npy")).max() <= 1e-4


def test_given_targets_keep_their_rows(plastica, folder):
    targets = 2 * SparseCoder(TOY.dictionary).transform(TOY.tests[3])
    np.save(folder / "targets.npy", targets)
    call = "encoder", "atoms.npy", "seen.npy", "--targets", "targets.npy", "--steps", 500
    assert plastica.json(*call, "-o", "twice", cwd=folder)["error"] < 0.1
    assert error(LearnedEncoder.load(folder / "twice").transform(TOY.tests[3]), targets) < 0.1


def test_a_picture_goes_through_an_encoder_and_back(plastica, tmp_path):
    y, x = np.mgrid[:48, :48]
    picture = np.uint8(128 + 60 * np.sin(x / 3) + 60 * np.cos(y / 2 + x / 9))
    Image.fromarray(picture).save(tmp_path / "in.png")
    for call in (
        "dictionary in.png --atoms 16 --patch 4 --batches 20 -o atoms",
        "encoder atoms in.png --kind cod --nonzeros 3 --steps 300 -o cod",
        "encode cod in.png -o codes.mtx",
        "decode cod codes.mtx -o out.png",
    ):
        plastica(*call.split(), cwd=tmp_path)
    assert abs(np.asarray(Image.open(tmp_path / "out.png"), float) - picture).mean() < 5


@pytest.mark.parametrize(
    ("call", "status", "words"),
    [
        ("encoder atoms.npy seen.npy", 2, "-o ENCODER is missing"),
        ("encoder atoms.npy seen.npy -o seen.npy", 2, "seen.npy"),
        ("encoder atoms.npy seen.npy -o x --rule hebb", 2, "backprop"),
        ("encoder atoms.npy seen.npy -o x --targets train.npy", 1, "40"),
        ("encode lista seen.npy --alpha 0.2", 2, "trained for"),
        ("encode lista seen.npy --nonzeros 3", 2, "trained for"),
        ("encode lista seen.npy --missing", 2, "missing entries"),
    ],
)
def test_a_wrong_call_names_its_cause(plastica, folder, call, status, words):
    assert words in plastica.error(*call.split(), status=status, cwd=folder)
