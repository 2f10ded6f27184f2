"""How MLflow loads a Sommelier model. Each saved model carries a copy of this file."""

import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

SOURCE = "sommelier.zip"


class Served:
    def __init__(self, model: Any) -> None:
        self.model = model

    def get_raw_model(self) -> Any:
        return self.model

    def predict(self, data: Any, params: dict[str, Any] | None = None) -> Any:
        """One answer for each row or, if `params` ask for more, a table."""
        from mlflow.exceptions import MlflowException

        from sommelier.errors import SommelierError

        class Refusal(MlflowException, SommelierError):
            """MLflow's server passes on the message of its own kind of error only."""

        try:
            return self._answers(data, {k: v for k, v in (params or {}).items() if v})
        except SommelierError as error:
            raise Refusal.invalid_parameter_value(str(error)) from None

    def _answers(self, data: Any, asked: dict[str, Any]) -> Any:
        if asked.pop("confidence", False) or asked.keys() - {"precision"}:
            table = self.model.answers(data, **asked)
            return table.astype(object).where(table.notna(), None)
        answers = self.model.predict(data, **asked)
        missing = answers != answers  # NaN, which JSON cannot hold
        return np.where(missing, None, answers) if missing.any() else answers


def _load_pyfunc(data_path: str) -> Served:
    folder = Path(data_path).parent
    installed = find_spec("sommelier")
    if installed is None or installed.origin is None:  # a mere folder of that name has no origin
        sys.path.append(str(folder / "code" / SOURCE))
    from sommelier import load_model

    model = load_model(folder)
    model.layout.pop("label_type", None)  # the signature says that labels are strings
    return Served(model)
