"""A net's text that is wrong, or that asks for more memory than there is."""

import re

import numpy as np
import pytest
from plastica import Network, Regressor

FLAT, SEQUENCE, PICTURE = 12, (9, 4), (6, 5, 2)

# The sample's shape, the net with the guilty item in «», and what the message must also say.
MISTAKES = [
    (FLAT, "dense 8, «rleu», dense 4", ["'rleu'", "relu"]),
    (FLAT, "«dense», relu", ["size is missing"]),
    (FLAT, "«dense 0», relu", ["'0'"]),
    (FLAT, "«dense 2.5», relu", ["'2.5'"]),
    (FLAT, "«dense 99999999999», relu", ["16777216"]),
    (FLAT, "«dense 8 relu», tanh", ["'relu'", "comma"]),
    (FLAT, "«dense 8 stride=2», relu", ["'stride=2'"]),
    (FLAT, "«dense 8 init=hee», relu", ["'hee'"]),
    (FLAT, "dense 8, «», relu", ["empty"]),
    (FLAT, "dense 8, relu, «dense 5»", ["[5]", "3 outputs"]),
    (FLAT, "output, «dense 3»", ["only activations"]),
    (FLAT, "dense 8, «dropout 1»", ["'1'"]),
    (FLAT, "dense 1, «layernorm»", ["[1]"]),
    (FLAT, "«conv 4 3»", ["[12]", "reshape"]),
    (FLAT, "«lstm 8»", ["[12]", "sequence"]),
    (FLAT, "«maxpool all»", ["[12]"]),
    (FLAT, "«embedding 8»", ["[12]", "symbols"]),
    (FLAT, "«reshape 5 3»", ["[12]", "[5, 3]"]),
    (FLAT, "«columns 4 13»", ["[12]"]),
    (FLAT, "«columns 5 4»", ["[12]"]),
    (FLAT, "«mupc 8 1»", ["at least 2"]),
    (FLAT, "«mupc 8 3 activation=conv»", ["'conv'"]),
    (FLAT, "dense 8, «add skip»", ["'skip'"]),
    (FLAT, "dense 8, «add»", ["name"]),
    (FLAT, "dense 8, «a: add a»", ["'a'"]),
    (FLAT, "a: dense 8, «a: relu»", ["'a'"]),
    (FLAT, "dense 8, «add input»", ["[8]", "[12]"]),
    (FLAT, "a: dense 8, dense 7, «multiply a»", ["[7]", "[8]"]),
    (FLAT, "dense 8, «relu», from input, dense 3", ["nothing uses"]),
    (FLAT, "a: dense 8, «dense 8 tie=a», relu", ["12 by 8", "8 by 8"]),
    (FLAT, "a: relu, «dense 8 tie=a», relu", ["'a'"]),
    (FLAT, "a: dense 12, «dense 12 bias=0 tie=a», relu", ["more weights"]),
    (FLAT, "a: batchnorm, dense 12, «batchnorm tie=a», relu", ["running means"]),
    (PICTURE, "relu, «conv 4 7»", ["spans 7", "[6, 5, 2]"]),
    (PICTURE, "«conv 4 3 dilation=3»", ["spans 7", "[6, 5, 2]"]),
    (PICTURE, "conv 4 3, «maxpool 4»", ["spans 4", "[4, 3, 4]"]),
    (PICTURE, "«conv 4»", ["window is missing"]),
    (PICTURE, "«conv 4 3 stride=0»", ["stride", "'0'"]),
    (PICTURE, "«conv 4 3 pad=valid»", ["'valid'", "same"]),
    (PICTURE, "«conv 4 3 pad=causal»", ["[6, 5, 2]", "sequences"]),
    (PICTURE, "«maxpool 2 pad=2»", ["padding"]),
    (PICTURE, "«gru 4»", ["[6, 5, 2]"]),
    (PICTURE, "«last»", ["[6, 5, 2]"]),
    (PICTURE, "conv 2 3, «concat input»", ["[4, 3, 2]", "[6, 5, 2]"]),
    (SEQUENCE, "«conv 4 3 3»", ["'3'"]),
    (SEQUENCE, "a: gru 4, «lstm 4 tie=a»", ["4 by 4", "1 by 4"]),
    (SEQUENCE, "rnn 5, «add input»", ["5]", "4]"]),
]


@pytest.mark.parametrize(("shape", "marked", "phrases"), MISTAKES, ids=[m[1] for m in MISTAKES])
def test_the_message_points_at_the_item_and_gives_the_shapes(shape, marked, phrases):
    before, item, after = re.split("[«»]", marked)
    with pytest.raises(ValueError, match=f"^item {before.count(',') + 1} of the net") as refusal:
        Network(shape, 3, net=before + item + after)
    assert [p for p in (f"'{item}'", *phrases) if p not in str(refusal.value)] == []


def test_a_target_at_each_step_needs_all_the_steps():
    with pytest.raises(ValueError, match="pad=causal"):
        Network(SEQUENCE, 3, net="conv 4 3, relu", each_step=True)


@pytest.mark.parametrize("steps", ["18 2", "3 12"])
def test_a_reshaped_sequence_must_have_the_steps_of_its_targets(steps):
    x, y = np.ones((2, *SEQUENCE)), np.ones((2, 9, 1))
    with pytest.raises(ValueError, match=r"each step, \[9, 1\], but the net ends in \[\d+, 1\]"):
        Regressor(net=f"reshape {steps}, rnn 4", epochs=1).fit(x, y)


@pytest.mark.parametrize(("join", "words"), [(", add input", "do not fit"), ("", "each step")])
def test_a_sequence_of_one_length_cannot_stand_for_those_of_many(join, words):
    x = [np.ones((5, 2)), np.ones((3, 2))]
    with pytest.raises(ValueError, match=words):
        Regressor(net="maxpool all, dense 10, reshape 5 2" + join, epochs=1).fit(x, x)


def test_steps_that_a_reshape_makes_are_not_taken_for_those_of_the_input():
    with pytest.raises(ValueError, match="cannot take single steps"):
        Network(SEQUENCE, 3, net="gru 4, last, reshape 2 2, rnn 2").stepper()


@pytest.mark.parametrize("net", ["relu, " * 3000, "lstm 2, " * 100, "mupc 2 100000, "])
def test_a_net_of_too_many_parts_is_refused(net):
    with pytest.raises(ValueError, match="at most 2048"):
        Network(SEQUENCE, 3, net=net + "relu")


@pytest.mark.parametrize(
    ("net", "rule"),
    [
        ("dense 4000000, relu, dense 4000000, relu", "backprop"),  # 64 TB of weights
        ("reshape 16 16, lstm 3000000", "backprop"),
        ("reshape 16 16 1, conv 500000 1, tanh, conv 1 1", "backprop"),  # few, but 8 TB of values
        ("reshape 16 16 1, conv 500000 1, tanh, conv 1 1", "pc"),
    ],
)
def test_a_net_that_cannot_fit_is_refused_before_it_is_allocated(plastica, tmp_path, net, rule):
    rows, labels = tmp_path / "rows.npy", tmp_path / "labels.npy"
    np.save(rows, np.random.default_rng(0).integers(0, 256, (20480, 256), np.uint8))
    np.save(labels, np.arange(20480) % 3)
    arguments = rows, "--target", labels, "--net", net, "--rule", rule, "--batch", 16384, "--quiet"
    message = plastica.error("train", *arguments)
    assert re.search(r"too large.* [GT]B, and the machine has", message)


def test_batch_normalisation_of_a_single_value_is_refused():
    network = Network(3, 1, net="dense 4, batchnorm, relu")
    with pytest.raises(ValueError, match=r"'batchnorm' \(item 2 of the net\) needs a batch of"):
        network.step([[1, 2, 3]], [[0]])
