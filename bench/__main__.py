"""Times a training step beside the peers', the command's memory and start, and Python's cost.

The exit status is 1 if the sides did different work; a missed target is only reported.
"""

import argparse
import importlib
import json
import pkgutil
import sys
from dataclasses import asdict
from pathlib import Path

from bench import datasets, footprint, library, machine, own_rule, python_layer, report, suites
from bench.contest import Contest, Outcome
from bench.footprint import Cost
from bench.peers.peer import Peers
from bench.peers.worker import RECIPES
from bench.workloads import INPUTS, ROWS, RULES, SIZES, Case, all_cases

COST_ROWS = ("command", "python")
SUITES = tuple(module.name for module in pkgutil.iter_modules(suites.__path__))
ROW_NAMES = (*(row.name for row in ROWS), *COST_ROWS, *SUITES)
ROUNDS, QUICK_ROUNDS = 5, 3


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./run bench",
        description=__doc__,
        epilog="Example: ./run bench mlp wide --rule fa --inputs real --size first --alone",
    )
    add = parser.add_argument
    add("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(ROW_NAMES)} (default: all)")
    add("--rule", action="append", choices=RULES, help="only this rule; may be repeated")
    add("--inputs", choices=INPUTS, help="only these inputs")
    add("--size", choices=SIZES, help="only this size")
    add("--peer", action="append", choices=RECIPES, help="only this peer; may be repeated")
    add("--alone", action="store_true", help="time Plastica alone")
    add("--quick", action="store_true", help="fewer rounds, and no search for a peer's best form")
    add("--mnist", type=Path, metavar="FOLDER", help="the IDX files for the rows on images")
    add("--json", type=Path, metavar="FILE", help="also write every sample and chosen form here")
    options = parser.parse_args()

    if unknown := {row.partition(":")[0] for row in options.rows} - set(ROW_NAMES):
        parser.error(f"no row is called {min(unknown)}; there are {', '.join(ROW_NAMES)}")
    options.cases = [case for case in all_cases() if is_selected(case, options)]
    narrowed = options.rows or options.rule or options.inputs or options.size
    options.costs = [name for name in COST_ROWS if name in options.rows or not narrowed]
    options.suites = [
        row for row in (options.rows if narrowed else SUITES) if row.partition(":")[0] in SUITES
    ]
    options.rounds = QUICK_ROUNDS if options.quick else ROUNDS
    if not options.cases and not options.costs and not options.suites:
        parser.error("no case fits that selection")
    options.peer = [] if options.alone else list(dict.fromkeys(options.peer or RECIPES))
    return options


def is_selected(case: Case, options: argparse.Namespace) -> bool:
    return (
        case.step.row.name in (options.rows or ROW_NAMES)
        and case.step.rule in (options.rule or RULES)
        and options.inputs in (None, case.inputs)
        and options.size in (None, case.step.size)
    )


def find_images(chosen: Path | None) -> Path:
    if chosen or datasets.MNIST.is_dir():
        return chosen or datasets.MNIST
    print("MNIST was not found (see --mnist): using Fashion-MNIST, which has fewer zeros to skip.")
    return datasets.FASHION_MNIST


def time_cases(options: argparse.Namespace, images: Path) -> list[Outcome]:
    outcomes = []
    with Peers(options.peer, images, every_form=not options.quick) as peers:
        contest = Contest(peers, images, options.rounds)
        print(
            "Microseconds a step: the median, and half the range. Ratios are to the fastest peer."
        )
        print(report.heading(options.peer), flush=True)
        for case in options.cases:
            outcomes.append(contest.run(case))
            print(report.outcome_line(outcomes[-1]), flush=True)
    print(f"The peak on two threads is {2e-9 * contest.peak_rate:.0f} GFLOPS.")
    return outcomes


def measure_costs(row: str, images: Path, rounds: int) -> list[Cost]:
    if row == "command":
        costs = [footprint.training_memory(images), footprint.prediction_time()]
    else:
        costs = [*python_layer.costs(images, rounds), *own_rule.costs(images)]
    print("\n".join(map(report.cost_line, costs)))
    return costs


def run_suite(row: str, images: Path, options: argparse.Namespace) -> list[suites.Record]:
    name, _, part = row.partition(":")
    request = suites.Request(images, options.quick, options.alone, part)
    return list(importlib.import_module(f"bench.suites.{name}").run(request))


def main() -> int:
    options = parse_options()
    machine.level_the_field()
    images, instruction_set = find_images(options.mnist), library.instruction_set()
    print(f"Plastica on {instruction_set}; images from {images}.")
    outcomes = time_cases(options, images) if options.cases else []
    costs = {row: measure_costs(row, images, options.rounds) for row in options.costs}
    records = {row: run_suite(row, images, options) for row in options.suites}
    if options.json:
        record = {
            "instruction_set": instruction_set,
            "images": str(images),
            "peak_multiply_adds": max((o.peak_rate for o in outcomes), default=None),
            "cases": [report.outcome_record(outcome) for outcome in outcomes],
            **{row: [asdict(cost) for cost in found] for row, found in costs.items()},
            **records,
        }
        options.json.write_text(json.dumps(record, indent=2) + "\n")
    suite_records = [record for found in records.values() for record in found]
    differs = any(str(r.get("verdict")).startswith("NOT THE SAME") for r in suite_records)
    return 1 if differs or any(outcome.disagreeing for outcome in outcomes) else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (OSError, ValueError, library.LibraryError) as error:
        sys.exit(f"bench: {error}")
