"""The solvers against float64, scikit-learn and SPAMS, on easy problems and hard ones."""

import lasso
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from plastica import SparseCoder
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import ElasticNet, orthogonal_mp

SOLVERS = ("exact", "ista", "fista", "cod")
VARIANTS = {
    "plain": {},
    "positive": {"positive": True},
    "elastic": {"l2": 0.3},
    "positive-elastic": {"positive": True, "l2": 0.3},
}
TOLERANCE = 1e-4


def solved(D, X, alpha, solver="exact", tol=TOLERANCE, missing=False, **options):
    """The encoding, once float64 has confirmed that every code is within the tolerance."""
    coder = SparseCoder(D, alpha, solver, tol=tol, missing=missing, n_jobs=1, **options)
    encoding = coder.encode(X)
    assert set(encoding.outcomes) == {"solved"}
    assert lasso.gaps(D, X, encoding.codes, alpha, **options).max() <= tol
    assert encoding.gaps.max() <= tol
    expected = lasso.objectives(D, X, encoding.codes, alpha, options.get("l2", 0))
    np.testing.assert_allclose(encoding.objectives, expected, 1e-4)
    assert not options.get("positive") or encoding.codes.min() >= 0
    return encoding


def with_holes(X, share=0.3):
    return np.where(np.random.default_rng(1).random(X.shape) < share, np.float32(np.nan), X)


# ---- Peers ----


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("solver", SOLVERS)
def test_codes_are_scikit_learns(solver, variant):
    D, X = lasso.problem(20, 40)
    options, alpha = VARIANTS[variant], 0.15
    both = alpha + options.get("l2", 0)
    peer = ElasticNet(
        both / 20,
        l1_ratio=alpha / both,
        positive=options.get("positive", False),
        fit_intercept=False,
        tol=1e-12,
        max_iter=100_000,
    ).fit(D.T.astype(float), X.T.astype(float))
    codes = solved(D, X, alpha, solver, tol=1e-6, **options).codes
    np.testing.assert_allclose(codes, peer.coef_, atol=2e-5 if solver == "exact" else 1e-3)


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize(("length", "atoms", "alpha"), [(20, 40, 0.1), (100, 400, 0.08)])
def test_codes_are_spamss(length, atoms, alpha, variant):
    spams = pytest.importorskip("spams")
    D, X = lasso.problem(length, atoms)
    options = VARIANTS[variant]
    l2, positive = options.get("l2", 0.0), options.get("positive", False)
    arrays = (np.asfortranarray(array.T, np.float64) for array in (X, D))
    theirs = spams.lasso(*arrays, lambda1=alpha, lambda2=l2, pos=positive, numThreads=1).T.toarray()
    ours = solved(D, X, alpha, **options)
    assert (ours.objectives <= lasso.objectives(D, X, theirs, alpha, l2) + 1e-6).all()
    finished = lasso.gaps(D, X, theirs, alpha, **options) < 1e-8  # it stops at `length` non-zeros
    assert finished.mean() > 0.9
    np.testing.assert_allclose(ours.codes[finished], theirs[finished], atol=5e-5)


@pytest.mark.parametrize(("length", "atoms", "count"), [(20, 40, 5), (64, 256, 20), (9, 9, 9)])
def test_omp_is_scikit_learns(length, atoms, count):
    D, X = lasso.problem(length, atoms)
    arrays = D.T.astype(float), X.T.astype(float)
    for ours, theirs in [
        ({"n_nonzero": count}, {"n_nonzero_coefs": count}),
        ({"max_residual": 0.2}, {"tol": 0.2}),
    ]:
        encoding = SparseCoder(D, solver="omp", **ours).encode(X)
        np.testing.assert_allclose(encoding.codes, orthogonal_mp(*arrays, **theirs).T, 1e-3, 1e-4)
        np.testing.assert_allclose(
            encoding.objectives, lasso.objectives(D, X, encoding.codes, 0), atol=1e-5
        )
        assert set(encoding.outcomes) == {"solved"}


# ---- Optimality ----


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(
    length=st.integers(1, 40),
    atoms=st.integers(1, 70),
    alpha=st.floats(0.01, 1.2),
    variant=st.sampled_from(list(VARIANTS)),
    coherence=st.sampled_from([0, 1, 5]),
    missing=st.booleans(),
    seed=st.integers(0, 2**32),
)
def test_exact_codes_meet_the_optimality_conditions(
    length, atoms, alpha, variant, coherence, missing, seed
):
    D, X = lasso.problem(length, atoms, 20, seed)
    D = lasso.unit_rows(D + coherence * 1.1 / length**0.5)
    X = with_holes(X) if missing else X
    options = VARIANTS[variant]
    Z = solved(D, X, alpha, missing=missing, **options).codes.astype(float)
    C = np.nan_to_num(X - Z @ D) @ D.T.astype(float) - options.get("l2", 0) * Z
    slack = 1e-3 * alpha + 1e-5
    assert (C if options.get("positive") else abs(C)).max() <= alpha + slack
    np.testing.assert_allclose(C[Z != 0], alpha * np.sign(Z[Z != 0]), atol=slack)


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("solver", SOLVERS)
def test_missing_entries_are_left_out(solver, variant):
    D, X = lasso.problem(20, 40)
    X = with_holes(X)
    X[0], X[1] = np.nan, D[3]
    Z = solved(D, X, 0.1, solver, missing=True, **VARIANTS[variant]).codes
    seen = ~np.isnan(X[2])
    alone = SparseCoder(D[:, seen], 0.1, **VARIANTS[variant]).transform(X[2:3, seen])
    np.testing.assert_allclose(Z[2:3], alone, atol=5e-3)
    assert not Z[0].any()


def test_omp_fills_in_missing_entries():
    D, X = lasso.planted(64, 80, 2, 50, noise=0)
    coder = SparseCoder(D, solver="omp", n_nonzero=4, missing=True)
    np.testing.assert_allclose(
        coder.inverse_transform(coder.transform(with_holes(X))), X, atol=1e-5
    )


@pytest.mark.parametrize("solver", SOLVERS)
def test_ridge_has_its_closed_form(solver):
    D, X = lasso.problem(12, 30)
    expected = np.linalg.solve(D @ D.T + 0.5 * np.eye(30), D @ X.T).T
    np.testing.assert_allclose(solved(D, X, 0, solver, 1e-8, l2=0.5).codes, expected, atol=2e-4)


# ---- Exactly K steps ----


def shrink(x, threshold):
    return np.sign(x) * np.maximum(abs(x) - threshold, 0)


def proximal_steps(D, x, alpha, steps, momentum):
    L = np.linalg.norm(D, 2) ** 2
    z = y = np.zeros(len(D))
    t = 1
    for _ in range(steps):
        new = shrink(y + D @ (x - y @ D) / L, alpha / L)
        t = 1 if not momentum or (y - new) @ (new - z) > 0 else t
        before, t = t, (1 + np.sqrt(1 + 4 * t * t)) / 2
        z, y = new, new + (before - 1) / t * (new - z)
    return z


def descent_steps(D, x, alpha, steps):
    G, b, z = D @ D.T, D @ x, np.zeros(len(D))
    for _ in range(steps):
        changes = shrink(b, alpha) / G.diagonal() - z
        j = abs(changes).argmax()
        z[j] += changes[j]
        b -= changes[j] * np.where(np.arange(len(D)) == j, 0, G[j])
    return z


@pytest.mark.parametrize("steps", [1, 5, 40])
@pytest.mark.parametrize("atoms", [30, 90])
@pytest.mark.parametrize("solver", SOLVERS[1:])
def test_a_fixed_number_of_steps_is_the_textbooks(solver, atoms, steps):
    D, X = lasso.problem(20, atoms, 8)
    D = D * np.linspace(0.5, 2, atoms, dtype=np.float32)[:, None]
    arguments = ((D.astype(float), x, 0.1, steps) for x in X.astype(float))
    expected = [
        descent_steps(*each) if solver == "cod" else proximal_steps(*each, solver == "fista")
        for each in arguments
    ]
    coder = SparseCoder(D, 0.1, solver, tol=None, max_steps=steps)
    encoding = coder.encode(X)
    np.testing.assert_allclose(encoding.codes, expected, atol=1e-5)
    np.testing.assert_array_equal(coder.transform(X), encoding.codes)
    np.testing.assert_allclose(encoding.gaps, lasso.gaps(D, X, expected, 0.1), atol=1e-4)
    assert set(encoding.steps) == {steps}
    later = atoms * steps if solver == "cod" else min(atoms, 40) * atoms * (steps - 1)
    assert set(encoding.multiplications) == {20 * atoms + later}


# ---- Hard cases ----


def duplicated(D):
    return np.vstack([D, D[::2], -D[::3]])


def nearly_duplicated(D):
    return np.vstack([D, D + np.float32(1e-4) * D[::-1]])


def with_zero_atoms(D):
    return D * (np.arange(len(D)) % 3 > 0)[:, None]


def unnormalised(D):
    return D * np.logspace(-2, 1.5, len(D), dtype=np.float32)[:, None]


def of_low_rank(D):
    return D[:, :3] @ D[:3]


def of_whole_numbers(D):
    return np.round(3 * D)


HARD = (duplicated, nearly_duplicated, with_zero_atoms, unnormalised, of_low_rank, of_whole_numbers)


@pytest.mark.parametrize("positive", [False, True])
@pytest.mark.parametrize("alpha", [0.15, 0.02])
@pytest.mark.parametrize("spoil", HARD)
def test_exact_solves_on_hard_dictionaries(spoil, alpha, positive):
    D, X = lasso.problem(24, 50, 500)
    D = spoil(D)
    X[:50] = np.round(4 * X[:50])
    X[50:60], X[60:70] = 0, lasso.unit_rows(D[1:30:3] + 1e-9)
    codes, *_, outcomes = SparseCoder(D, alpha, positive=positive, n_jobs=1).encode(X)
    met = lasso.gaps(D, X, codes, alpha, positive=positive) <= TOLERANCE
    assert set(outcomes) == {"solved"}
    exact = lasso.unrounded(D, X[~met], codes[~met], alpha)
    assert (lasso.gaps(D, X[~met], exact, alpha, positive=positive) < 1e-8).all()
    np.testing.assert_allclose(codes[~met], exact, 1e-6)
    assert not codes[50:60].any()
    assert not codes[:, ~D.any(axis=1)].any()


@pytest.mark.parametrize("spoil", [duplicated, with_zero_atoms, np.zeros_like])
@pytest.mark.parametrize("solver", SOLVERS)
def test_every_solver_takes_degenerate_atoms_and_zero_signals(solver, spoil):
    D, X = lasso.problem(20, 30, 20)
    X[3] = 0
    assert not solved(spoil(D), X, 0.15, solver).codes[3].any()


@pytest.mark.parametrize("spoil", HARD)
def test_omp_reaches_the_projection_on_hard_dictionaries(spoil):
    D, X = lasso.problem(24, 15, 50)
    D = spoil(D)
    encoding = SparseCoder(D, solver="omp", max_residual=1e-3).encode(X)
    best = X @ np.linalg.pinv(D.astype(float), 1e-6)
    assert (
        lasso.objectives(D, X, encoding.codes, 0) <= lasso.objectives(D, X, best, 0) + 1e-4
    ).all()
    assert set(encoding.outcomes) == {"stalled"}


@pytest.mark.parametrize("decades", [1, 3, 9.5, 12])
def test_omp_does_not_depend_on_the_atoms_norms(decades):
    D, X = lasso.problem(20, 40)
    norms = np.logspace(-decades, decades, 40, dtype=np.float32)
    codes = [
        SparseCoder(d, solver="omp", n_nonzero=6).transform(X) for d in (D, D * norms[:, None])
    ]
    np.testing.assert_allclose(codes[1] * norms, codes[0], atol=1e-5)


def test_positive_omp_ends_in_non_negative_least_squares():
    from scipy.optimize import nnls

    D, X = lasso.problem(30, 20)
    codes = SparseCoder(D, solver="omp", n_nonzero=20, positive=True).transform(X)
    np.testing.assert_allclose(codes, [nnls(D.T, x)[0] for x in X], atol=1e-4)


@pytest.mark.parametrize(
    ("signal", "atom"), [(1e-30, 1), (1e30, 1), (1, 1e-30), (1, 1e30), (1e30, 1e30), (1e-36, 1e-36)]
)
@pytest.mark.parametrize("solver", [*SOLVERS, "omp"])
def test_tiny_and_huge_scales_give_the_same_codes(solver, signal, atom):
    D, X = lasso.problem(20, 40, 20)
    options = {"max_residual": 0.3 * signal**2} if solver == "omp" else {}
    coder = SparseCoder(D * np.float32(atom), 0.1 * signal * atom, solver, **options)
    encoding = coder.encode(X * np.float32(signal))
    plain = SparseCoder(D, 0.1, solver, max_residual=0.3 if options else None).encode(X)
    assert set(encoding.outcomes) == {"solved"}
    np.testing.assert_allclose(encoding.codes * np.float64(atom / signal), plain.codes, atol=2e-3)
    np.testing.assert_allclose(encoding.objectives / signal**2, plain.objectives, 1e-3)


def test_codes_beyond_float32_are_not_passed_off_as_solved():
    D, X = lasso.problem(20, 40, 5)
    with pytest.raises(ValueError, match="code of signal 1 is too large for float32"):
        SparseCoder(D * 1e-30, 0.1).transform(X * 1e30)
    encoding = SparseCoder(D * 1e30, 0.1).encode(X * 1e-30)
    assert set(encoding.outcomes) == {"stalled"}
    assert encoding.gaps.min() > 0.01


@pytest.mark.parametrize(
    ("length", "atoms", "alpha", "l2", "least"),
    [
        (100, 100, 0.01, 0, 70),
        (100, 400, 0.002, 0, 95),
        (300, 330, 0.002, 0, 260),
        (20, 300, 1e-3, 1, 280),
    ],
)
def test_dense_codes(length, atoms, alpha, l2, least):
    D, X = lasso.problem(length, atoms, 10)
    assert np.count_nonzero(solved(D, X, alpha, l2=l2).codes, axis=1).mean() > least


@pytest.mark.parametrize("missing", [False, True])
@pytest.mark.parametrize("options", [{}, {"positive": True}, {"l2": 1e-7}])
@pytest.mark.parametrize(("white", "alpha"), [(255, 0.1), (65535, 0.1), (1, 1e-7)])
def test_exact_solves_where_alpha_is_tiny_beside_the_signals(white, alpha, options, missing):
    D, _ = lasso.problem(16, 48)
    X = np.random.default_rng(0).uniform(0, white, (40, 16)).astype(np.float32)
    X = with_holes(X) if missing else X
    coder, l2 = SparseCoder(D, alpha, missing=missing, **options), options.get("l2", 0)
    encoding = coder.encode(X)
    assert set(encoding.outcomes) == {"solved"}
    assert coder.duality_gaps(X, encoding.codes).max() <= TOLERANCE
    exact = lasso.unrounded(D, X, encoding.codes, alpha, l2)
    least = lasso.objectives(D, X, exact, alpha, l2) * (
        1 - lasso.gaps(D, X, exact, alpha, **options)
    )
    assert (lasso.objectives(D, X, encoding.codes, alpha, l2) * (1 - TOLERANCE) <= least).all()


def test_a_rounded_code_on_the_wrong_atoms_keeps_its_gap():
    D, X = lasso.problem(16, 48, 40)
    best, wrong = (
        SparseCoder(d, 1e-5).transform(X) for d in (D, D * (np.arange(48) < 20)[:, None])
    )
    least, reached = (lasso.objectives(D, X, codes, 1e-5) for codes in (best, wrong))
    assert (SparseCoder(D, 1e-5).duality_gaps(X, wrong) >= 1 - least / reached).all()
    assert (reached > 1.01 * least).all()


@pytest.mark.parametrize("solver", SOLVERS[1:])
@pytest.mark.parametrize(("alpha", "tol"), [(1e-5, 1e-4), (0.1, 1e-9), (0.1, 2e-7)])
def test_what_rounding_keeps_from_the_tolerance_is_reported(solver, alpha, tol):
    D, X = lasso.problem(10, 8, 20)
    encoding = SparseCoder(D, alpha, solver, tol=tol).encode(X)
    gaps = lasso.gaps(D, X, encoding.codes, alpha)
    np.testing.assert_array_equal(encoding.outcomes == "solved", gaps <= tol)
    np.testing.assert_allclose(encoding.gaps, gaps, atol=tol / 2)


@pytest.mark.parametrize("missing", [False, True])
@pytest.mark.parametrize("solver", SOLVERS)
def test_capped_steps_leave_a_true_gap(solver, missing):
    D, X = lasso.problem(20, 40)
    X = with_holes(X) if missing else X
    X[0] = 0
    encoding = SparseCoder(D, 0.05, solver, max_steps=3, missing=missing).encode(X)
    assert list(encoding.outcomes) == ["solved"] + ["capped"] * 59
    assert list(encoding.steps) == [0] + [3] * 59
    np.testing.assert_allclose(encoding.gaps, lasso.gaps(D, X, encoding.codes, 0.05), atol=1e-4)


@pytest.mark.parametrize("variant", VARIANTS)
def test_the_gap_of_codes_from_anywhere(variant):
    D, X = lasso.problem(20, 40)
    coder = SparseCoder(D, 0.1, **VARIANTS[variant])
    codes = coder.transform(X) * np.float32(0.95)
    expected = lasso.gaps(D, X, codes, 0.1, **VARIANTS[variant])
    np.testing.assert_allclose(coder.duality_gaps(X, codes), expected, 1e-8)
    assert np.isinf(coder.duality_gaps(X, -codes)).all() == coder.positive


@pytest.mark.parametrize("sparse", [False, True])
def test_the_gap_of_codes_that_end_in_their_means_and_scales(sparse):
    D, X = lasso.problem(20, 40)
    coder = SparseCoder(D, center=True, normalize=True, max_steps=3, sparse_output=sparse)
    encoding = coder.encode(X + 5)
    with pytest.warns(ConvergenceWarning):
        wide = coder.transform(X + 5)
    for codes in encoding, encoding.codes, wide:
        np.testing.assert_allclose(coder.duality_gaps(X + 5, codes), encoding.gaps, atol=1e-4)


@pytest.mark.parametrize("solver", [*SOLVERS, "omp"])
def test_a_code_depends_on_neither_threads_nor_neighbours(solver):
    D, X = lasso.problem(30, 77, 500)
    options = {"n_nonzero": 18} if solver == "omp" else {"max_steps": 50}
    alone, team = (
        SparseCoder(D, 0.08, solver, n_jobs=jobs, sparse_output=jobs > 1, **options)
        for jobs in (1, 3)
    )
    codes = alone.encode(X).codes
    compressed = team.encode(X).codes
    assert compressed.has_canonical_format
    assert compressed.data.all()
    np.testing.assert_array_equal(compressed.toarray(), codes)
    np.testing.assert_array_equal(alone.encode(X[7:200:3]).codes, codes[7:200:3])
