"""Convolutional and recurrent nets beside JAX and PyTorch. docs/graphs.md lists the parts."""

from bench.suites import Record, Request
from bench.suites.graphs import speed


def run(request: Request) -> list[Record]:
    records = speed.run(request)
    if not records:
        raise ValueError(f"the suite graphs has no part that starts with {request.only!r}")
    return records
