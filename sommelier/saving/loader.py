"""How MLflow loads a Sommelier model. Each saved model carries a copy of this file."""

import atexit
import pickle
import shutil
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

PICKLE = "classifier.pkl"
SOURCE = "sommelier.zip"


class TextModel:
    def __init__(self, classifier: Any) -> None:
        self.classifier = classifier

    def get_raw_model(self) -> Any:
        return self.classifier

    def predict(self, data: Any, params: Any = None) -> np.ndarray:
        """One label for each text in a string, list, array, Series or table."""
        texts = self._texts(data)
        return np.asarray(self.classifier.predict(texts) if texts else [], dtype=object)

    def _texts(self, data: Any) -> list[str]:
        if isinstance(data, dict):
            data = {name: np.atleast_1d(column) for name, column in data.items()}
        elif isinstance(data, str | np.ndarray):
            data = np.atleast_1d(data).tolist()
        table = pd.DataFrame(data, dtype=object).rename(columns=str)
        if len(table.columns) > 1:
            wanted = [str(column) for column in self.classifier.text_columns]
            if not wanted or not set(wanted) <= set(table.columns):
                raise ValueError(
                    f"Got the columns {', '.join(table.columns)}. Give one column of texts, "
                    f"or those that the model was trained on: {', '.join(wanted)}."
                )
            table = table[wanted]
        rows = table.where(table.notna(), "").to_numpy()
        return ["\n".join(filter(None, (str(cell).strip() for cell in row))) for row in rows]


def _load_pyfunc(data_path: str) -> TextModel:
    installed = find_spec("sommelier")
    if installed is None or installed.origin is None:  # a mere folder of that name has no origin
        folder = tempfile.mkdtemp(prefix="sommelier-")
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        shutil.unpack_archive(Path(data_path, SOURCE), folder)
        sys.path.append(folder)
    with Path(data_path, PICKLE).open("rb") as file:
        return TextModel(pickle.load(file))
