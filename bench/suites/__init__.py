"""Benchmarks with workloads and peers of their own: each module here has `run(Request)`."""

from dataclasses import dataclass
from pathlib import Path

Record = dict[str, object]


@dataclass(frozen=True)
class Request:
    images: Path
    quick: bool
    alone: bool
    only: str  # what followed the colon in `./run bench SUITE:PART`

    def wants(self, part: str) -> bool:
        return part.startswith(self.only)
