"""`plastica/compare.h`."""

from typing import Any

PROTOTYPES: dict[str, tuple[Any, ...]] = {}
