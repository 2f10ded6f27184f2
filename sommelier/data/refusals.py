"""Data that cannot give a true score, caught before any training."""

from collections.abc import Sequence

from sommelier.data.ledger import Ledger
from sommelier.data.rows import Rows
from sommelier.data.splits import Fold, Split
from sommelier.data.targets import Labels
from sommelier.errors import SommelierError

MAX_CLASSES = 1000


def check_labels(labels: Labels, rows: Rows, ledger: Ledger) -> None:
    for name in rows.source.text_columns:
        if rows.column(name, "data.text").equals(rows.column(labels.column, "data.label")):
            raise SommelierError(
                f'Column "{name}" is both text and label, which gives the answer away. '
                "Set data.text and data.label to different columns."
            )
    sizes = labels.names[ledger.kept].value_counts()
    alone = int((sizes == 1).sum())
    if len(sizes) > 2 and alone > sizes.sum() / 2:
        raise SommelierError(
            f'Column "{labels.column}" looks like an id or free text: {alone:,} of its '
            f'{sizes.sum():,} values occur once, such as "{sizes.index[-1][:40]}". '
            "Set data.label to a column of categories, with several rows for each."
        )
    if len(sizes) - alone > MAX_CLASSES:
        raise SommelierError(
            f'Column "{labels.column}" has {len(sizes):,} classes, and the limit is '
            f"{MAX_CLASSES:,}. Choose another column, or keep the common ones with filter.min_rows."
        )


def check_remaining(labels: Labels, rows: Rows, ledger: Ledger) -> None:
    for part, path in rows.source.files.items():
        if part != "data" and not (ledger.kept & rows.of(part)).any():
            raise SommelierError(f"{path.name} has no rows to score. Check data.{part}_path.")
    left = labels.names[ledger.kept & rows.splittable].unique()
    if len(left) >= 2:
        return
    found = f'only the class "{left[0]}"' if len(left) else "no rows"
    steps = "; ".join(f"{len(step.dropped):,} for {step.reason}" for step in ledger.steps)
    if not steps:
        raise SommelierError(
            f'{rows.source.name} has {found} in "{labels.column}". '
            "Classification needs at least two classes: add rows, or choose another column."
        )
    raise SommelierError(
        f"Of the {len(ledger.kept):,} rows of {rows.source.name}, {found} remained, and at least "
        f"two classes are needed. Dropped: {steps}. Loosen the filter, or add rows."
    )


def check_folds(folds: Sequence[Fold], labels: Labels, split: Split) -> None:
    for fold in folds:
        if not len(fold.test) or labels.names.iloc[fold.train].nunique() < 2:
            raise SommelierError(
                f"The split leaves {len(fold.train):,} training and {len(fold.test):,} test rows. "
                "It needs a test row and two classes in training. Add rows, raise "
                "split.train_rows or, with data.group, use a column with more groups."
            )
        trained, tested = (labels.names.iloc[rows].unique() for rows in (fold.train, fold.test))
        if set(trained).isdisjoint(tested):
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
