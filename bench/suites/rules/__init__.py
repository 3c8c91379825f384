"""Each rule beside JAX (`step`), PCX's recipes beside PCX (`pcx`), and cold starts (`cold`).

`rules:accuracy` trains the nets whose scores the manual gives. It runs only when it is named.
"""

from bench.suites import Record, Request
from bench.suites.rules import accuracy, cold, steps

PARTS = {"step": steps.beside_jax, "pcx": steps.beside_pcx, "cold": cold.run}


def run(request: Request) -> list[Record]:
    if request.only == "accuracy":
        return accuracy.run(request)
    if not (parts := [part for name, part in PARTS.items() if request.wants(name)]):
        raise ValueError(f"the parts of rules are {', '.join(PARTS)} and accuracy")
    return [record for part in parts for record in part(request)]
