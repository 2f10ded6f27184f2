"""The leak audit: what could flatter a score, counted from the rows that a run really uses."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from sommelier.data.dataset import Check
from sommelier.data.splits import Fold
from sommelier.text.mask import mentions


def audit(rows: pd.DataFrame, folds: Sequence[Fold], fit_on_train: bool) -> list[Check]:
    """Texts that are equal share a `twin` id; those equal but for their digits, a `template`."""
    first = folds[0]
    used = rows.iloc[np.concatenate([first.train, first.validation, first.test])]
    tested = sum(len(fold.test) for fold in folds)
    labelled = rows[rows["true"] != ""]
    labels_per_text = labelled.groupby("twin")["true"].nunique()

    def shared_with_training(column: str) -> int:
        values = rows[column]
        return sum(int(values.iloc[f.test].isin(values.iloc[f.train]).sum()) for f in folds)

    def stating(texts: pd.DataFrame, column: str) -> pd.DataFrame:
        return texts[mentions(texts[column].tolist(), texts["true"].tolist())]

    stated = stating(used, "text")
    checks = [
        Check(
            "test_rows_with_twin",
            "Test rows with a twin in training",
            shared_with_training("twin"),
            tested,
        ),
        Check(
            "test_rows_with_number_twin",
            "Other test rows that differ from a training row only in their digits",
            shared_with_training("template") - shared_with_training("twin"),
            tested,
        ),
        Check(
            "repeated_texts",
            "Rows read that repeat an earlier text",
            int(rows["twin"].duplicated().sum()),
            len(rows),
        ),
        Check(
            "twins_with_different_labels",
            "Distinct texts read that occur with different labels",
            int((labels_per_text > 1).sum()),
            len(labels_per_text),
        ),
        Check("texts_with_label", "Texts that contain their label", len(stated), len(used)),
        Check(
            "texts_stating_label",
            "Texts that still contain it for the model",
            len(stating(stated, "masked")),
            len(used),
        ),
        Check(
            "test_rows_fitted",
            "Test rows that the features were fitted on",
            0 if fit_on_train else tested,
            tested,
        ),
    ]
    if "group" in rows:
        description = "Test rows whose group is in training"
        checks.append(
            Check("test_rows_with_group", description, shared_with_training("group"), tested)
        )
    return checks
