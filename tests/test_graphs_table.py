"""Every op under every rule: the loss falls, or the net is refused for a reason of mathematics."""

import re

import op_table
import pytest
from conftest import ROOT
from plastica.rule_table import rules


def test_every_op_has_an_example():
    listed = re.findall(r"\bX\((\w+)\)", (ROOT / "src/graph/op.c").read_text())
    assert {op.replace("_", "-") for op in listed} | {"custom"} == set(op_table.OPS)
    for op, example in op_table.OPS.items():
        assert re.search(rf"(^| ){op}\b", example.items)


@pytest.mark.parametrize("rule", rules())
def test_each_cell_trains_or_is_refused_with_a_reason(rule):
    outcomes = {name: op_table.outcome(name, rule) for name in op_table.EXAMPLES}
    assert not {name: o for name, o in outcomes.items() if not o.trains and not o.reason}


@pytest.mark.parametrize("rule", ["fa", "dfa", "sign", "kolen-pollack", "pc", "pc-fixed", "epc"])
def test_convolutions_and_recurrent_layers_train(rule):
    assert all(op_table.outcome(op, rule).trains for op in ("conv", "rnn", "gru", "lstm"))


def test_the_table_in_the_docs_is_current():
    page = (ROOT / "docs/graphs.md").read_text()
    assert op_table.table() in page, "PYTHONPATH=python python tests/op_table.py prints it anew"
