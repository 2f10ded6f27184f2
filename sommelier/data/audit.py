"""The leak audit: what could flatter a score, counted from the rows that a run really uses."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from sommelier.data.dataset import Check
from sommelier.data.splits import Fold
from sommelier.data.targets import Labels
from sommelier.data.texts import Texts
from sommelier.tasks import LabelSets, Number
from sommelier.text.mask import mentions


def audit(
    texts: Texts, labels: Labels, groups: np.ndarray | None, folds: Sequence[Fold], on_train: bool
) -> list[Check]:
    used = np.concatenate([folds[0].train, folds[0].scored])
    tested = sum(len(fold.test) for fold in folds)
    labels_per_text = pd.Series(labels.codes)[labels.known].groupby(texts.twins[labels.known])
    disputed = labels_per_text.nunique() > 1

    def in_training(keys: np.ndarray) -> np.ndarray:
        return np.concatenate([pd.Index(keys[f.test]).isin(keys[f.train]) for f in folds])

    twin = in_training(texts.twins)
    near = np.concatenate([texts.near.among(fold.test, fold.train) for fold in folds])
    numbered = in_training(texts.number_twins)
    stated = np.unique(_stating(texts.typed, labels, used))
    is_cut = texts.masked.array[stated] != texts.typed.array[stated]
    still_stated = np.append(stated[~is_cut], _stating(texts.masked, labels, stated[is_cut]))
    checks = [
        ("test_rows_with_twin", "Test rows with a twin in training", twin),
        ("test_rows_with_near_twin", "Other test rows with a near-twin in training", near & ~twin),
        (
            "test_rows_with_number_twin",
            "Other test rows that differ from a training row only in their digits",
            numbered & ~twin,
        ),
        (
            "rows_with_near_twin",
            "Rows in a family of near-twins",
            pd.Index(texts.near.families[used]).duplicated(keep=False),
        ),
        (
            "repeated_texts",
            "Rows read that repeat an earlier text",
            pd.Index(texts.twins).duplicated(),
        ),
        (
            "twins_with_different_labels",
            "Distinct texts read that occur with different labels",
            disputed,
        ),
        ("texts_with_label", "Texts that contain their label", np.isin(used, stated)),
        (
            "texts_stating_label",
            "Texts that still contain it for the model",
            np.isin(used, still_stated),
        ),
        (
            "test_rows_fitted",
            "Test rows that the features were fitted on",
            np.full(tested, not on_train),
        ),
    ]
    if groups is not None:
        description = "Test rows whose group is in training"
        checks.append(("test_rows_with_group", description, in_training(groups)))
    return [Check(name, words, int(marks.sum()), len(marks)) for name, words, marks in checks]


def _stating(texts: pd.Series, labels: Labels, rows: np.ndarray) -> np.ndarray:
    """The rows whose text holds their class, their number, or one of their labels."""
    true = labels.true.iloc[rows]
    if labels.kind is LabelSets:
        true = true.explode().dropna()
    if labels.kind is Number:
        true = true[texts.iloc[rows].str.contains(r"\d")]
        pairs = zip(texts[true.index].str.findall(r"\d+(?:\.\d+)?"), true.abs(), strict=True)
        return true.index.to_numpy()[[number in map(float, found) for found, number in pairs]]
    rows = true.index.to_numpy()
    return rows[mentions(texts, true, rows)]
