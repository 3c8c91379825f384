"""A peer as the benchmark sees it: a process for each thread count, of which the faster serves."""

import multiprocessing
import os
import signal
from collections.abc import Sequence
from itertools import cycle
from pathlib import Path
from typing import Any, Self, cast

from bench.peers.worker import PCX_RECIPES, RECIPES, Recipe, Trial, serve
from bench.side import Weights
from bench.workloads import Case, Step


class Process:
    """Stopped between requests, so that its idle threads cannot spin while others are timed."""

    def __init__(self, peer: str, processors: list[int], images: Path, recipe: Recipe) -> None:
        self.peer, self.threads = peer, len(processors)
        context = multiprocessing.get_context("spawn")
        self.connection, far_end = context.Pipe()
        arguments = (far_end, recipe, processors, images)
        self.process = context.Process(target=serve, args=arguments)
        self.process.start()
        far_end.close()

    def send(self, method: str, *arguments: object) -> None:
        self._signal(signal.SIGCONT)
        self.connection.send((method, arguments))

    def receive(self) -> Any:
        try:
            answer = self.connection.recv()
        except (EOFError, ConnectionError):
            raise ChildProcessError(f"the process of the peer {self.peer} failed") from None
        self._signal(signal.SIGSTOP)
        return answer

    def ask(self, method: str, *arguments: object) -> Any:
        self.send(method, *arguments)
        return self.receive()

    def end(self) -> None:
        self.process.kill()
        self.process.join()

    def _signal(self, number: int) -> None:
        os.kill(cast(int, self.process.pid), number)


class Peer:
    """A side, in the form that won its trial."""

    def __init__(self, process: Process) -> None:
        self.process = process
        self.trial: Trial = process.ask("keep_fastest")
        self.form = f"{self.trial.form}; threads: {process.threads}"

    def step_seconds(self, steps: int) -> float:
        return cast(float, self.process.ask("step_seconds", steps))

    def trained(self, steps: int) -> Weights:
        return cast(Weights, self.process.ask("trained", steps))


class Peers:
    """All the peers' processes, which end with the `with` block."""

    def __init__(self, names: Sequence[str], images: Path, every_form: bool) -> None:
        allowed, recipes = sorted(os.sched_getaffinity(0)), RECIPES | PCX_RECIPES
        self.threaded = [Process(name, allowed, images, recipes[name]) for name in names]
        self.single = [
            Process(name, [processor], images, recipes[name])
            for name, processor in zip(names, cycle(allowed))
        ]
        self.every_form = every_form
        self.step: Step | None = None
        self.chosen: list[Peer] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process in self.threaded + self.single:
            process.end()

    def ready_for(self, case: Case, start: Weights) -> dict[str, Peer]:
        """The peers' work does not depend on the data, so a trial's result holds for its step."""
        if case.step == self.step:
            _use([peer.process for peer in self.chosen], case, start)
        else:
            self.step, self.chosen = case.step, self._choose(case, start)
        return {peer.process.peer: peer for peer in self.chosen}

    def _choose(self, case: Case, start: Weights) -> list[Peer]:
        """Finds each peer's best form on two threads, then tries that form on one."""
        for process in self.threaded:
            process.ask("take_up", case.step, None if self.every_form else 0)
        on_two = _try_out(self.threaded, case, start)
        for process, peer in zip(self.single, on_two, strict=True):
            process.ask("take_up", case.step, peer.trial.place)
        pairs = zip(on_two, _try_out(self.single, case, start), strict=True)
        return [min(pair, key=lambda peer: peer.trial.seconds) for pair in pairs]


def _use(processes: Sequence[Process], case: Case, start: Weights) -> None:
    """Loading and compiling are not timed, so the processes do them side by side."""
    for process in processes:
        process.send("use", case, start)
    for process in processes:
        process.receive()


def _try_out(processes: Sequence[Process], case: Case, start: Weights) -> list[Peer]:
    _use(processes, case, start)
    return [Peer(process) for process in processes]
