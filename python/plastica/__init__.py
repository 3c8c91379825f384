"""Neural networks trained by any learning rule."""

from plastica._library import DivergedError
from plastica._trainer import Progress

__all__ = ["DivergedError", "Progress"]
