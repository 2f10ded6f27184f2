"""Data that cannot give a true score, caught before any training."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd

from sommelier.data.ledger import Ledger
from sommelier.data.rows import Rows
from sommelier.data.splits import Split
from sommelier.data.strata import Fold
from sommelier.data.targets import Labels
from sommelier.errors import SommelierError
from sommelier.leaks.columns import gives_away

MAX_CLASSES = 1000


def check_labels(labels: Labels, rows: Rows, ledger: Ledger) -> None:
    for name, label in product(rows.text_columns, labels.sources(rows)):
        texts = rows.column(name, "data.text")
        if texts.equals(rows.column(label, "data.label")) and (texts != "").any():
            raise SommelierError(
                f'Column "{name}" is both text and label, which gives the answer away. '
                "Set data.text and data.label to different columns."
            )
    if not labels.kind.has_classes:
        return
    sizes = labels.true[ledger.kept].explode().value_counts()
    alone = int((sizes == 1).sum())
    if len(sizes) > 2 and alone > sizes.sum() / 2 and sizes.index[-1] not in labels.named:
        raise SommelierError(
            f'Column "{labels.column}" looks like an id or free text: {alone:,} of its '
            f'{sizes.sum():,} values occur once, such as "{sizes.index[-1][:40]}". '
            "Set data.label to a column of categories, with several rows for each."
        )
    if len(sizes) > MAX_CLASSES:
        raise SommelierError(
            f'Column "{labels.column}" has {len(sizes):,} labels, and the limit is '
            f"{MAX_CLASSES:,}. Choose another column, or keep the common ones, as "
            "filter.min_rows does for classes."
        )


def check_remaining(labels: Labels, rows: Rows, ledger: Ledger) -> None:
    for part, path in rows.source.files.items():
        if part != "data" and not (ledger.kept & rows.of(part)).any():
            raise SommelierError(f"{path.name} has no rows to score. Check data.{part}_path.")
    left = labels.true[ledger.kept & rows.splittable].unique()
    if len({*left, *labels.named}) < 2:
        one, several = labels.kind.nouns
        found = f'only the {one} "{left[0]}"' if len(left) else "no rows"
        steps = [f"{step}: {count:,}" for step, _, count in ledger.counts().to_numpy()[1:]]
        raise SommelierError(
            f"Of the {len(ledger.kept):,} rows of {rows.source.name}, {found} remained, and at "
            f'least two {several} are needed in "{labels.column}". Add rows, choose another column '
            f"or loosen the filter. Dropped: {'; '.join(steps) or 'none'}."
        )


def check_folds(folds: Sequence[Fold], labels: Labels, split: Split) -> None:
    for fold in folds:
        if not len(fold.test) or len({*labels.true.iloc[fold.train].unique(), *labels.named}) < 2:
            raise SommelierError(
                f"The split leaves {len(fold.train):,} training and {len(fold.test):,} test rows. "
                f"It needs a test row and two {labels.kind.nouns[1]} in training. "
                "Add rows that are not copies of each other, raise "
                "split.train_rows or, with data.group, use a column with more groups."
            )
        trained, tested = (
            labels.task(fold.train, with_named=True).classes,
            labels.task(fold.test).classes,
        )
        if trained and tested and set(trained).isdisjoint(tested):
            raise SommelierError(
                f'No class of the test rows, such as "{tested[0]}", occurs in the training rows, '
                f'which have "{trained[0]}". Name the labels alike in both files, and do not '
                "make the label the data.group."
            )
        if not split.scores_test and not len(fold.validation):
            raise SommelierError(
                "split.score_test=false leaves nothing to score, as there are no validation rows. "
                "Add split.validation=0.2."
            )


def check_columns(columns: pd.DataFrame, labels: Labels, rows: Rows, train: np.ndarray) -> None:
    """Refuse a column of the features from which alone the training labels nearly follow."""
    for name, cells in columns.items():
        y = labels.task(train).encode(labels.true.iloc[train])
        if name in map(str, labels.sources(rows)) or gives_away(cells.iloc[train], y):
            raise SommelierError(
                f'Column "{name}" by itself nearly gives the label away. Take it out of '
                "features.columns.names or, if new rows will have it before their label is known, "
                "add rules.check_columns=false."
            )
