"""`model=answers`: a column of someone else's answers, scored as a model's would be."""

from dataclasses import dataclass

from sklearn.base import BaseEstimator

from sommelier.errors import SommelierError
from sommelier.learners.base import Fit, Inputs, Learner, Predictor, Targets
from sommelier.support.constraints import setting, with_settings
from sommelier.tasks import Predictions, Task


@with_settings
class Answers(BaseEstimator):
    """The settings of `model=answers`. The run's preparation reads the `column`."""

    column: str | int | None = setting(None, [str, int, None])

    def check(self) -> None:
        if self.column is None:
            raise SommelierError("model=answers needs a column. Set it, as in model.column=vendor.")

    def learner(self, extraction: object) -> Learner:
        return _Untrained()


class _Untrained(Learner):
    learns_from_names = True
    has_model = False

    def fit(self, inputs: Inputs, targets: Targets) -> Fit:
        return Fit(_Given(targets.task))


@dataclass(frozen=True)
class _Given(Predictor):
    task: Task

    def predict(self, inputs: Inputs) -> Predictions:
        assert inputs.columns is not None
        return Predictions.of_answers(self.task, inputs.columns.iloc[:, 0])
