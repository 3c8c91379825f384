"""The scikit-learn estimator for classes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.metaestimators import available_if

from plastica._c.data import Task
from plastica._classes import Classes, checked_labels
from plastica._data import Data, Labels, is_table
from plastica._estimator import Estimator
from plastica._model import Model
from plastica._predictor import Doubles


def _gives_probabilities(classifier: "Classifier") -> bool:
    return classifier.loss in (None, "cross-entropy", "binary-cross-entropy")


@dataclass(eq=False, repr=False, kw_only=True)
class Classifier(ClassifierMixin, Estimator):  # type: ignore[misc]
    """A neural network that tells classes apart, trained by any learning rule.

    The parameters are described in docs/python.md. None asks for the library's default.
    """

    class_weight: Mapping[Any, float] | Literal["balanced"] | None = None

    _task = Task.CLASSES

    @property
    def classes_(self) -> NDArray[Any]:
        self._fitted_model()
        return self._classes.values

    def partial_fit(
        self,
        X: Any,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """One pass over these rows at a constant rate.

        The first rows seen decide the scaling, and the classes too unless `classes` lists them.
        """
        if not self.__sklearn_is_fitted__():
            self._learn_targets(X, y if classes is None else classes)
            self._listed: list[str] | None = self._classes.texts
        elif classes is not None and not np.array_equal(np.unique(classes), self.classes_):
            raise ValueError(f"classes={classes!r} differs from the model's, {self.classes_!r}")
        return self._feed(X, y, sample_weight)

    def predict(self, X: Any) -> NDArray[Any]:
        best = self._scores(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    @available_if(_gives_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Doubles:
        """[rows, classes], in the order of `classes_`."""
        return self._scores(X)

    @available_if(lambda self: not _gives_probabilities(self))  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Doubles:
        """The scores under a loss without probabilities; of two classes, the second's lead."""
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def _scores(self, X: Any) -> Doubles:
        return self._outputs(X)[:, self._places]

    def _learn_targets(self, X: Any, y: Any) -> None:
        self._classes = Classes.of(checked_labels(y), in_table=is_table(X))
        self._listed = None

    def _targets(self, y: Any) -> Labels:
        indices = self._classes.indices_of(checked_labels(y))
        return Labels(getattr(y, "name", None), indices, self._classes.texts)

    def _new_model(self, data: Data, seed: int, **options: Any) -> Model:
        model = super()._new_model(data, seed, classes=self._listed, **options)
        if len(model.output_names) < len(self._classes.texts):  # as when a class has no weight
            model = super()._new_model(data, seed, classes=self._classes.texts, **options)
        self._places = self._classes.places_among(model.output_names)
        return model

    def _restore(self, model: Model, inputs: Mapping[str, Any]) -> None:
        super()._restore(model, inputs)
        self._classes = Classes.named(model.output_names)
        self._places = self._classes.places_among(model.output_names)

    def _train_options(self) -> dict[str, Any]:
        return super()._train_options() | self._weighting()

    def _weighting(self) -> dict[str, Any]:
        if self.class_weight is None:
            return {}
        if isinstance(self.class_weight, Mapping):
            weights = np.empty(len(self._places))
            weights[self._places] = self._classes.weights(self.class_weight)
            return {"class_weights": weights.tolist()}
        if isinstance(self.class_weight, str) and self.class_weight == "balanced":
            return {"balanced": True}
        raise ValueError(f'class_weight must be a dict or "balanced", not {self.class_weight!r}')
