"""The estimators as scikit-learn sees them."""

import numpy as np
import pytest
from plastica import Classifier, Regressor
from sklearn.datasets import load_diabetes, load_iris
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from sklearn.utils.estimator_checks import parametrize_with_checks

SMALL = {"hidden": (16,), "epochs": 60, "learning_rate": 0.02}

EXPECTED_FAILURES = {
    "check_sample_weight_equivalence_on_dense_data": (
        "It wants weighted and repeated rows to agree to 1e-7, and the sums are in float32. "
        "test_weights_are_like_repeated_rows holds them to 1e-4."
    ),
}


@parametrize_with_checks(
    [Classifier(**SMALL), Regressor(**SMALL)],
    expected_failed_checks=lambda _: EXPECTED_FAILURES,
    xfail_strict=False,  # the rounding may happen to agree
)
def test_check_estimator(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("kind", "method"), [(Classifier, "predict_proba"), (Regressor, "predict")]
)
def test_weights_are_like_repeated_rows(kind, method):
    random = np.random.default_rng(0)
    X, y, weights = random.random((15, 30)), np.arange(15) % 3, random.integers(5, size=15)
    weighted = kind(**SMALL, batch_size=100).fit(X, y, weights)
    repeated = kind(**SMALL, batch_size=100).fit(X.repeat(weights, axis=0), y.repeat(weights))
    np.testing.assert_allclose(
        getattr(weighted, method)(X), getattr(repeated, method)(X), atol=1e-4
    )


def test_in_a_pipeline():
    pipeline = make_pipeline(PolynomialFeatures(2), Classifier(**SMALL))
    assert cross_val_score(pipeline, *load_iris(return_X_y=True), cv=3).mean() > 0.9


@pytest.mark.parametrize("as_frame", [False, True])
def test_a_parallel_search_after_the_parent_has_trained(as_frame):
    X, y = load_diabetes(return_X_y=True, as_frame=as_frame)
    parent = Regressor(epochs=5, batch_size=256, n_jobs=2).fit(X, y)
    grid = {"learning_rate": [1e-9, 1e-3], "rule": ["backprop", "fa"]}
    search = GridSearchCV(parent, grid, n_jobs=2, cv=2, error_score="raise").fit(X, y)
    assert search.best_params_["learning_rate"] == 1e-3
    assert np.isfinite(search.predict(X)).all()
