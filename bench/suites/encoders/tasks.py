"""The made-up problems of the literature, and the measure of error."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import plastica
from numpy.typing import NDArray

Floats = NDArray[np.float32]

TOY_ALPHA = 0.1
TOY_THRESHOLD = 0.0199  # alpha / L of the reference's dictionary
TOY_RECIPE: dict[str, Any] = {  # Adam at a constant rate, for 4,000 steps on 256 signals
    "learning_rate": 1e-3,
    "schedule": "constant",
    "clip": 0,
    "mixtures": 0,
    "validation_fraction": 0.001,
}


def error(codes: NDArray[Any], truth: NDArray[Any]) -> float:
    """Σ‖z - z*‖² / Σ‖z*‖²"""
    wanted = truth.astype(np.float64)
    return float(((codes - wanted) ** 2).sum() / (wanted**2).sum())


def unit_atoms(rng: np.random.Generator, atoms: int, length: int) -> Floats:
    rows = rng.standard_normal((atoms, length))
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True), np.float32)


@dataclass(frozen=True)
class Toy:
    """20 x 40, with 3 active atoms; and with 8, which training never sees."""

    dictionary: Floats
    training: Floats
    tests: dict[int, Floats]

    @classmethod
    def draw(cls, seed: int) -> "Toy":
        rng = np.random.default_rng(seed)
        atoms = unit_atoms(rng, 40, 20)
        while abs(TOY_ALPHA / np.linalg.norm(atoms, 2) ** 2 - TOY_THRESHOLD) > 5e-5:
            atoms = unit_atoms(rng, 40, 20)

        def signals(count: int, active: int) -> Floats:
            used = rng.random((count, 40)).argsort(axis=1) < active
            noise = 0.01 * rng.standard_normal((count, 20))
            return np.asarray((used * rng.standard_normal((count, 40))) @ atoms + noise, np.float32)

        return cls(atoms, signals(20_000, 3), {active: signals(2000, active) for active in (3, 8)})

    def percent(self, coder: Any, active: int = 3) -> float:
        exact = plastica.SparseCoder(self.dictionary, TOY_ALPHA, tol=1e-5)
        signals = self.tests[active]
        return 100 * error(coder.transform(signals), exact.transform(signals))

    def ista(self, steps: int) -> plastica.SparseCoder:
        return plastica.SparseCoder(self.dictionary, TOY_ALPHA, "ista", tol=None, max_steps=steps)

    def lista(self, **options: Any) -> plastica.LearnedEncoder:
        encoder = plastica.LearnedEncoder(self.dictionary, TOY_ALPHA, n_jobs=1, **options)
        return encoder.fit(self.training)


def recovery_decibels(
    length: int, atoms: int, active: float, training: int, **options: Any
) -> float:
    """The error of an encoder that learns the true codes of signals without noise."""
    rng = np.random.default_rng(0)
    dictionary = unit_atoms(rng, atoms, length)
    shape = training * 3 // 2, atoms
    codes = np.asarray((rng.random(shape) < active) * rng.standard_normal(shape), np.float32)
    signals = codes @ dictionary
    encoder = plastica.LearnedEncoder(dictionary, 0.4, **options)
    encoder.fit(signals[:training], targets=codes[:training])
    return float(10 * np.log10(error(encoder.transform(signals[training:]), codes[training:])))
