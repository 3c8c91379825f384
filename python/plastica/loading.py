"""Model files as estimators."""

from plastica._c.data import Task
from plastica._model import FilePath, Model
from plastica.classifier import Classifier
from plastica.regressor import Regressor


def load(path: FilePath) -> Classifier | Regressor:
    """The model in a file, whether Python, C or the command wrote it, ready to predict."""
    model = Model.load(path)
    kind = Classifier if model.task == Task.CLASSES else Regressor
    return kind._from_model(model)
