"""Learned encoders: their errors beside published ones, and their speed beside JAX and PyTorch.

The parts are `toy`, `untrained`, `gradients`, `rules`, `recovery`, `patches`, `inference`,
`training` and `latency`. `inference-toy` and its like pick one workload.
"""

from bench.suites import Record, Request
from bench.suites.encoders import accuracy, patches, speed


def run(request: Request) -> list[Record]:
    return [*accuracy.run(request), *patches.run(request), *speed.run(request)]
