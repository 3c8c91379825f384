"""Settling in any direction, beside the same steps in compiled JAX (`speed`).

`generative:accuracy` trains the nets whose scores the manual gives. It runs only when it is named,
and can be narrowed, as in `generative:accuracy-mnist-labelled`.
"""

from bench.suites import Record, Request
from bench.suites.generative import accuracy, speed


def run(request: Request) -> list[Record]:
    return accuracy.run(request) if request.only.startswith("accuracy") else speed.run(request)
