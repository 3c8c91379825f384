"""`plastica/signals.h`."""

from typing import Any

PROTOTYPES: dict[str, tuple[Any, ...]] = {}
