"""The lasso in float64, written apart from the library, and problems to try it on."""

import numpy as np


def unit_rows(rows):
    return (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(np.float32)


def problem(length, atoms, signals=60, seed=0):
    """A Gaussian dictionary and Gaussian signals, all of norm 1."""
    random = np.random.default_rng(seed)
    return (unit_rows(random.standard_normal((rows, length))) for rows in (atoms, signals))


def planted(length, atoms, active, signals, seed=0, noise=0.01):
    """A Gaussian dictionary, and signals made of a few of its atoms."""
    random = np.random.default_rng(seed)
    D = unit_rows(random.standard_normal((atoms, length)))
    chosen = random.random((signals, atoms)).argsort(axis=1) < active
    Z = chosen * random.standard_normal((signals, atoms))
    return D, (Z @ D + noise * random.standard_normal((signals, length))).astype(np.float32)


def _doubles(*arrays):
    return (np.asarray(array, np.float64) for array in arrays)


def objectives(D, X, Z, alpha, l2=0.0):
    D, X, Z = _doubles(D, X, Z)
    return np.nansum((X - Z @ D) ** 2, axis=1) / 2 + (alpha * abs(Z) + l2 * Z**2 / 2).sum(axis=1)


def unrounded(D, X, Z, alpha, l2=0.0):
    """The codes with the atoms and signs of Z at which the objective has no slope."""
    D, X, Z = _doubles(D, X, Z)
    exact = np.zeros_like(Z)
    for x, z, code in zip(X, Z, exact, strict=True):
        atoms, seen = D[z != 0] * ~np.isnan(x), np.nan_to_num(x)
        gram = atoms @ atoms.T + l2 * np.eye(len(atoms))
        code[z != 0] = np.linalg.solve(gram, atoms @ seen - alpha * np.sign(z[z != 0]))
    return exact


def gaps(D, X, Z, alpha, l2=0.0, positive=False):
    """(P(z) - a lower bound of P) / P(z). The bounds are the dual's values at feasible points."""
    D, X, Z = _doubles(D, X, Z)
    R, seen = np.nan_to_num(X - Z @ D), np.nan_to_num(X)
    pull = np.positive if positive else np.abs
    bounds = np.zeros(len(X))
    if alpha:
        s = alpha / np.maximum(pull(R @ D.T - l2 * Z).max(axis=1), alpha)
        bounds = s * (R * seen).sum(axis=1) - s**2 * ((R**2).sum(axis=1) + l2 * (Z**2).sum(1)) / 2
    if l2:
        conjugate = (np.maximum(pull(R @ D.T) - alpha, 0) ** 2).sum(axis=1) / (2 * l2)
        bounds = np.maximum(bounds, (R * (seen - R / 2)).sum(axis=1) - conjugate)
    P = objectives(D, X, Z, alpha, l2)
    return np.divide(P - bounds, P, out=np.zeros_like(P), where=P > 0)
