"""Each rule beside JAX (`step`), PCX's recipes beside PCX (`pcx`), and cold starts (`cold`).

A part can be narrowed, as in `rules:step-dfa`, `rules:pcx-ipc-second` or `rules:cold-pc`.
`rules:accuracy` trains the nets whose scores the manual gives. It runs only when it is named.
"""

from bench.suites import Record, Request
from bench.suites.rules import accuracy, cold, steps

PARTS = {"step": steps.beside_jax, "pcx": steps.beside_pcx, "cold": cold.run}


def run(request: Request) -> list[Record]:
    if request.only == "accuracy":
        return accuracy.run(request)
    if not (
        parts := [
            part for name, part in PARTS.items() if request.only.partition("-")[0] in ("", name)
        ]
    ):
        raise ValueError(f"the parts of rules are {', '.join(PARTS)} and accuracy")
    return [record for part in parts for record in part(request)]
