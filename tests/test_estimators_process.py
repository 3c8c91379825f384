"""The estimators among threads, signals and forks, and under calls that make no sense."""

import contextlib
import multiprocessing
import os
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from plastica import Classifier, DivergedError, Regressor
from plastica._c.train import ProgressCallback
from plastica._data import Data
from plastica._library import call, lib
from plastica._model import Model
from plastica._trainer import Trainer

X = np.random.default_rng(0).standard_normal((1024, 100), np.float32)
Y = X[:, :3].argmax(axis=1)
WIDE = {"hidden": (512,), "batch_size": 256, "epochs": 2, "n_jobs": 2}  # enough for two threads


def test_threads_predict_from_one_model():
    fitted = Classifier(**WIDE).fit(X, Y)
    parts = [X[start : start + 1 + start % 3 * 100] for start in range(120)]
    expected = [fitted.predict_proba(part) for part in parts]
    with ThreadPoolExecutor(4) as pool:
        for found, wanted in zip(pool.map(fitted.predict_proba, parts), expected, strict=True):
            np.testing.assert_array_equal(found, wanted)


def test_training_releases_the_gil():
    """With switching turned off and no callback, another thread can run only inside a C call."""
    data = Data(X, Y)
    trainer = Trainer(Model(data), data, epochs=50, threads=1)
    weights = trainer.model.tensors()["layer1.weight"]
    first, training, seen = weights.copy(), threading.Event(), []

    def look():
        training.wait()
        seen.append(training.is_set())

    interval, looker = sys.getswitchinterval(), threading.Thread(target=look)
    sys.setswitchinterval(1000)
    try:
        looker.start()
        training.set()
        call(lib.trainer_run, trainer, ProgressCallback(), None)
        training.clear()
    finally:
        sys.setswitchinterval(interval)
    looker.join()
    assert seen == [True]
    assert not np.array_equal(weights, first)


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
def test_ctrl_c_stops_fit_and_leaves_the_estimator_usable():
    def press_ctrl_c_soon(progress):
        if progress.epoch == 5:
            threading.Timer(0.01, os.kill, (os.getpid(), signal.SIGINT)).start()

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    endless = Classifier(hidden=(64,), epochs=100_000, callbacks=[press_ctrl_c_soon])
    with pytest.raises(KeyboardInterrupt):
        endless.fit(X, Y)
    assert signal.signal(signal.SIGINT, handler) is signal.default_int_handler
    assert len(endless.history_) < 100_000
    assert endless.score(X, Y) > 0.5
    assert endless.set_params(callbacks=None).partial_fit(X, Y).score(X, Y) > 0.5
    assert len(endless.set_params(epochs=2).fit(X, Y).history_) == 2


inherited = {}  # by forked children, with the threads of its predictor and trainer gone


def use_in_child(_):
    predicted = inherited["estimator"].predict_proba(X)
    inherited["estimator"].partial_fit(X, Y)
    return predicted, Classifier(**WIDE).fit(X, Y)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_pool_after_the_parent_has_trained():
    fresh = Classifier(**WIDE).fit(X, Y).predict_proba(X)
    parent = inherited["estimator"] = Classifier(**WIDE).partial_fit(X, Y)
    expected = parent.predict_proba(X)
    with multiprocessing.get_context("fork").Pool(2, maxtasksperchild=1) as pool:
        results = pool.map_async(use_in_child, range(2)).get(timeout=300)
    for predicted, trained in results:
        np.testing.assert_array_equal(predicted, expected)
        np.testing.assert_array_equal(trained.predict_proba(X), fresh)


# ---- Wrong calls ----

WORDS = ["", "pc", "fa", "sgd", "squared", "zero", "balanced", "dense 3", "output, relu", "NA"]
ATOMS = (
    st.none()
    | st.booleans()
    | st.sampled_from([-1, 0, 1, 2, 7, 2**31, 2**64, -(2**63)])
    | st.floats()
    | st.sampled_from([*WORDS, "a\0b", "\ud800", "custom(x; ", "normal:1e38", "%s%n"])
)
ANYTHING = ATOMS | st.lists(ATOMS, max_size=3) | st.dictionaries(st.just("steps"), ATOMS)
ARRAYS = arrays.arrays(
    arrays.scalar_dtypes() | arrays.unicode_string_dtypes(max_len=2),
    st.sampled_from([(), (0,), (6,), (6, 0), (0, 2), (6, 1), (6, 2), (1, 2), (6, 2, 1)]),
)
CELLS = st.lists(ATOMS, min_size=6, max_size=6) | arrays.arrays(float, 6)
TABLES = st.dictionaries(st.sampled_from([*WORDS, 0]), CELLS, max_size=3).map(
    lambda columns: pd.DataFrame(columns, dtype=object).infer_objects()
)
ODD = ANYTHING | ARRAYS | TABLES
GOOD = X[:6, :2], [0, 1, 2, 0, 1, 2], None
ARGUMENTS = st.builds(lambda at, odd: (*GOOD[:at], odd, *GOOD[at + 1 :]), st.integers(0, 3), ODD)
PARAMETERS = st.dictionaries(st.sampled_from([*Regressor().get_params()]), ANYTHING, max_size=2)
REFUSALS = ValueError, TypeError, OverflowError, MemoryError, DivergedError, AttributeError


@pytest.mark.filterwarnings("ignore")
@settings(
    derandomize=True, max_examples=400, deadline=None, suppress_health_check=list(HealthCheck)
)
@given(st.sampled_from([Classifier, Regressor]), PARAMETERS, ARGUMENTS, ARGUMENTS)
def test_wrong_calls_raise_and_leave_the_estimator_usable(kind, parameters, first, second):
    sound = kind(hidden=(3,), epochs=2).get_params()
    estimator = kind(**sound).set_params(**parameters)
    for inputs, targets, weights, *_ in first, second:
        with contextlib.suppress(*REFUSALS):
            estimator.partial_fit(inputs, targets, sample_weight=weights)
        with contextlib.suppress(*REFUSALS):
            estimator.predict(inputs)
        with contextlib.suppress(*REFUSALS):
            estimator.fit(inputs, targets, weights)
    assert estimator.set_params(**sound).fit(*GOOD).predict(GOOD[0]).shape == (6,)
