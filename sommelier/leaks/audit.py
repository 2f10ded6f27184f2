"""The leak audit: what could flatter a score, counted from the rows that a run really uses."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sommelier.leaks.twins import Texts
from sommelier.text.mask import mentions

_MOST_SEARCHED = 10_000
_DESCRIPTIONS = {
    "test_rows_with_twin": "Test rows with a twin in training",
    "test_rows_with_near_twin": "Other test rows with a near-twin in training",
    "test_rows_with_number_twin": "Other test rows that differ from a training row only in digits",
    "rows_with_near_twin": "Rows in a family of near-twins",
    "rows_parted": "Rows in a chain of near-twins that was too large to keep whole",
    "repeated_texts": "Rows read that repeat an earlier text",
    "twins_with_different_labels": "Distinct texts read that occur with different labels",
    "texts_with_label": f"Texts that contain their label, of up to {_MOST_SEARCHED:,}",
    "texts_stating_label": "Texts that still contain it for the model",
    "test_rows_fitted": "Test rows that the features were fitted on",
    "test_rows_with_group": "Test rows whose group is in training",
}
_WARNINGS = {  # each is shown above this share of the rows
    "test_rows_with_twin": (0, "test rows have a twin in training."),
    "test_rows_with_near_twin": (0, "test rows have a near-twin in training."),
    "rows_parted": (
        0.01,
        "rows share too much text, such as a form or a footer, to stay on one side together. Only "
        "the closest do. To remove such text, use target.mask_patterns.",
    ),
    "test_rows_with_number_twin": (
        0.01,
        "test rows differ from a training row only in their digits. If those are ids, mask them "
        "with 'target.mask_patterns=[\"\\d+\"]'.",
    ),
    "texts_stating_label": (
        0.2,
        "texts contain their own label. If that gives it away, mask it with target.mask_terms, "
        "target.mask_patterns or, for a column of classes, target.mask_labels=true.",
    ),
}


@dataclass(frozen=True)
class Check:
    name: str
    description: str
    count: int
    of: int

    @property
    def warning(self) -> str | None:
        least, words = _WARNINGS.get(self.name, (1, ""))
        if self.count <= least * self.of:
            return None
        return f"Leak audit: {self.count:,} ({self.count / self.of:.0%}) of the {words}"


def audit(
    texts: Texts,
    true: pd.Series,
    codes: np.ndarray,
    groups: np.ndarray | None,
    folds: Sequence[tuple[np.ndarray, np.ndarray]],
    used: np.ndarray,
    fit_on_train: bool,
) -> list[Check]:
    """`codes` number the labels in `true`, with -1 for none. A fold is (training, test) rows."""

    def in_training(keys: np.ndarray) -> np.ndarray:
        return np.concatenate([pd.Index(keys[test]).isin(keys[train]) for train, test in folds])

    twin = in_training(texts.twins)
    some = used[:: 1 + len(used) // _MOST_SEARCHED]
    stated = np.unique(_stating(texts.typed, true.iloc[some]))
    labels_of_text = pd.Series(codes[codes >= 0]).groupby(texts.twins[codes >= 0], sort=False)
    marks = {
        "test_rows_with_twin": twin,
        "test_rows_with_near_twin": in_training(texts.families) & ~twin,
        "test_rows_with_number_twin": in_training(texts.number_twins) & ~twin,
        "rows_with_near_twin": pd.Index(texts.families[used]).duplicated(keep=False),
        "rows_parted": np.isin(used, texts.parted),
        "repeated_texts": pd.Index(texts.twins).duplicated(),
        "twins_with_different_labels": labels_of_text.min() != labels_of_text.max(),
        "texts_with_label": np.isin(some, stated),
        "texts_stating_label": np.isin(some, _stating(texts.masked, true.iloc[stated])),
        "test_rows_fitted": np.full(len(twin), not fit_on_train),
    }
    if groups is not None:
        marks["test_rows_with_group"] = in_training(groups)
    return [Check(name, _DESCRIPTIONS[name], int(m.sum()), len(m)) for name, m in marks.items()]


def _stating(texts: pd.Series, true: pd.Series) -> np.ndarray:
    """The rows of `true` whose text holds their class, their number, or one of their labels."""
    if true.dtype.kind == "f":
        true = true[texts[true.index].str.contains(r"\d")]
        pairs = zip(texts[true.index].str.findall(r"\d+(?:\.\d+)?"), true.abs(), strict=True)
        return true.index.to_numpy()[[number in map(float, found) for found, number in pairs]]
    true = true.explode().dropna()
    rows = true.index.to_numpy()
    return rows[mentions(texts, true, rows)]
