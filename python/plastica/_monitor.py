"""What an estimator does with the reports of a training run."""

from collections.abc import Iterable
from typing import Any, Self

from plastica._trainer import Callback, Progress, goes_on

History = list[dict[str, float]]


class Monitor:
    """Adds each epoch to `history`, moves the progress bar, and passes epochs on to callbacks."""

    def __init__(self, history: History, callbacks: Iterable[Callback] | None, bar: bool) -> None:
        if not isinstance(callbacks, list | tuple | None) or not all(
            map(callable, callbacks or ())
        ):
            raise ValueError(f"callbacks must be a list of functions, not {callbacks!r}")
        self.history = history
        self._callbacks = list(callbacks or ())
        self._wants_bar = bar
        self._bar: Any = None

    def __enter__(self) -> Self:
        if self._wants_bar:
            from tqdm.auto import tqdm  # slow to import

            self._bar = tqdm(unit="step")
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def __call__(self, progress: Progress) -> bool:
        figures = {"loss": progress.loss}
        figures |= {f"validation_{name}": x for name, x in (progress.validation or {}).items()}
        if self._bar is not None:
            self._bar.total = progress.steps
            self._bar.set_description(f"epoch {progress.epoch}/{progress.epochs}", refresh=False)
            self._bar.set_postfix(figures, refresh=False)
            self._bar.update(progress.step - self._bar.n)
        if not progress.epoch_ended:
            return True
        self.history.append({"epoch": len(self.history) + 1, **figures})
        verdicts = [callback(progress) for callback in self._callbacks]
        return all(map(goes_on, verdicts))
