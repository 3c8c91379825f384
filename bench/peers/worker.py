"""A peer's process: it holds the forms of one step, and does what the benchmark asks."""

import os
import pkgutil
import signal
import sys
import sysconfig
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple

from bench import datasets
from bench.peers.form import Form
from bench.side import Weights, steps_lasting
from bench.workloads import Case, Step

TRIAL_SECONDS = 0.015
TRIAL_RUNS = 3


@dataclass(frozen=True)
class Recipe:
    forms: str  # the function that lists a step's forms, by name so that only a worker imports it
    environment: dict[str, str] = field(default_factory=dict)
    venv: Path | None = None  # whose packages come before the benchmark's own


# XLA compiles a loop that touches fewer bytes than this into one kernel.
_FUSE_SMALL_LOOPS = "--xla_backend_extra_options=xla_cpu_small_while_loop_byte_threshold=65536"

RECIPES = {
    "jax": Recipe("bench.peers.jax_forms:stock_forms"),
    "jax-tuned": Recipe("bench.peers.jax_forms:tuned_forms", {"XLA_FLAGS": _FUSE_SMALL_LOOPS}),
    "torch": Recipe("bench.peers.torch_forms:forms"),
}

# PCX needs an older JAX, whose first runtime for processors can be chosen, and may be the faster.
_PCX_VENV = Path(f"{sys.prefix}-pcx")
PCX_RECIPES = {
    "pcx": Recipe("bench.peers.pcx_forms:forms", venv=_PCX_VENV),
    "pcx-tuned": Recipe(
        "bench.peers.pcx_forms:forms", {"XLA_FLAGS": "--xla_cpu_use_thunk_runtime=false"}, _PCX_VENV
    ),
}


class Trial(NamedTuple):
    seconds: float  # of a step
    place: int
    form: str


class Worker:
    def __init__(self, recipe: Recipe, images: Path) -> None:
        self.list_forms = pkgutil.resolve_name(recipe.forms)
        self.images = images
        self.forms: list[Form] = []

    def take_up(self, step: Step, place: int | None) -> int:
        """Takes the form at that place in the step's list, or all of them; tells how many."""
        forms = self.list_forms(step)
        self.forms = forms if place is None else [forms[place]]
        return len(self.forms)

    def use(self, case: Case, start: Weights) -> None:
        """Also runs each form once, which compiles it."""
        for form in self.forms:
            form.use(datasets.load(case, self.images), start)
            form.step_seconds(1)

    def keep_fastest(self) -> Trial:
        lengths = [steps_lasting(form, TRIAL_SECONDS) for form in self.forms]
        fastest = min(
            Trial(form.step_seconds(lengths[place]), place, form.form)
            for _ in range(TRIAL_RUNS)
            for place, form in enumerate(self.forms)
        )
        self.forms = [self.forms[fastest.place]]
        return fastest

    def step_seconds(self, steps: int) -> float:
        return self.forms[0].step_seconds(steps)

    def trained(self, steps: int) -> Weights:
        return self.forms[0].trained(steps)


def serve(connection: Connection, recipe: Recipe, processors: list[int], images: Path) -> None:
    """Answers each (method, arguments) until the other end closes."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the benchmark ends its workers itself
    os.sched_setaffinity(0, processors)  # the peers size their thread pools by this
    os.environ.update(recipe.environment)
    if recipe.venv:
        sys.path.insert(0, sysconfig.get_path("purelib", "venv", {"base": str(recipe.venv)}))
    worker = Worker(recipe, images)
    while True:
        try:
            method, arguments = connection.recv()
        except EOFError:
            return
        connection.send(getattr(worker, method)(*arguments))
