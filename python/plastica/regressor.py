"""The scikit-learn estimator for numeric targets."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin
from sklearn.utils import check_array

from plastica._c.data import Task
from plastica._data import is_pandas
from plastica._estimator import Estimator
from plastica._model import Model
from plastica._predictor import Doubles


def _checked_numbers(y: Any) -> Any:
    if np.asarray(y).ndim == 0:
        raise ValueError(f"y should be a 1d array or a 2d one, not {y!r}")
    return check_array(y, ensure_2d=False, dtype=(np.float64, np.float32), input_name="y")


class Regressor(RegressorMixin, Estimator):  # type: ignore[misc]
    """A neural network that predicts one number or several, trained by any learning rule.

    The parameters are described in docs/python.md. None asks for the library's default.
    """

    _task = Task.REGRESSION

    def partial_fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """One pass over these rows at a constant rate. The first rows seen decide the scaling."""
        if not self.__sklearn_is_fitted__():
            self._learn_targets(X, y)
        return self._feed(X, y, sample_weight)

    def predict(self, X: Any) -> Doubles:
        """[rows] for one target, and [rows, targets] for several."""
        outputs = self._outputs(X)
        return outputs[:, 0] if self.n_outputs_ == 1 else outputs

    def _learn_targets(self, X: Any, y: Any) -> None:
        self.n_outputs_ = _checked_numbers(y)[0].size

    def _targets(self, y: Any) -> Any:
        numbers = _checked_numbers(y)
        if (outputs := numbers[0].size) != self.n_outputs_:
            raise ValueError(f"y has {outputs} columns, but the model predicts {self.n_outputs_}")
        return y.astype(float) if is_pandas(y) else numbers

    def _restore(self, model: Model, inputs: Mapping[str, Any]) -> None:
        super()._restore(model, inputs)
        self.n_outputs_ = len(model.output_names)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
