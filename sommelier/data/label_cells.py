"""What the cells of a label column hold: lists of labels, amounts or codes, and typing errors."""

import re
from itertools import compress

import numpy as np
import pandas as pd

from sommelier.data.folding import unify_spellings
from sommelier.data.rows import Rows
from sommelier.errors import SommelierError
from sommelier.support.notation import kind_of, refuse
from sommelier.support.values import cell_text, unpacked

_YES, _NO = {"1", "1.0", "true", "yes"}, {"0", "0.0", "false", "no"}
_CODE_NAME = (
    r"(?i:(?<![a-z])(id|code|class|category|cluster|topic|type|zip|postcode)(?![a-z]))|I[dD]$"
)


def marked_labels(rows: Rows) -> pd.Series | None:
    """Each row's list of labels, if 0 and 1 mark them: in several columns, or in a list."""
    if len(columns := rows.source.label_columns) > 1:
        marks = pd.concat([rows.column(name, "data.label") for name in columns], axis="columns")
        marks = marks.apply(lambda cells: cells.str.strip().str.lower())
        problem = "is not 0 or 1. Give data.label one column of labels, or several of 0 and 1."
        for _, cells in marks.items():
            refuse(cells, rows.source.name, ~cells.isin([*_YES, *_NO, ""]), problem)
        lists = [list(compress(marks, row)) for row in marks.isin(_YES).to_numpy()]
        return pd.Series(lists, dtype=object).where((marks != "").any(axis=1), None)
    return positions_marked(rows.column(columns[0], "data.label"))


def positions_marked(cells: pd.Series) -> pd.Series | None:
    """The positions of the ones, if the filled cells are equally long lists of 0 and 1."""
    lists_of, widths = {}, set()
    for cell in filter(None, cells.unique()):
        items = unpacked(cell)
        if not isinstance(items, list) or any(item not in (0, 1) for item in items):
            return None
        lists_of[cell] = [str(place) for place, item in enumerate(items) if item]
        widths.add(len(items))
    return _mapped(cells, lists_of) if len(widths) == 1 and min(widths) > 1 else None


def listed_labels(cells: pd.Series, separator: str | None) -> pd.Series:
    """Each row's list of labels, from a list, an object, or text that `separator` parts."""
    lists_of = {}
    for cell in filter(str.strip, cells.unique()):
        if isinstance(items := cell_labels(cell, separator), dict):
            raise SommelierError(
                f'"{cells.name}" holds objects, such as {cell[:60]}. Set data.label to the path '
                f"of the label in them, such as {cells.name}.{next(iter(items))}."
            )
        lists_of[cell] = items
    return _mapped(cells, lists_of)


def cell_labels(cell: str, separator: str | None) -> list[str] | dict:
    """The labels in a cell, or the object in it if that is in no known form."""
    items = unpacked(cell)
    if isinstance(items, dict) and all(isinstance(v, int | float) for v in items.values()):
        items = [name for name, score in items.items() if score == 1]  # spaCy's cats
    elif isinstance(items, dict) and len(items) == 1:  # Label Studio's choices
        (items,) = items.values()
    if isinstance(items, dict):
        return items
    if not isinstance(items, list):
        items = cell_text(items).split(separator) if separator else [items]
    return list(filter(None, (cell_text(item).strip() for item in items)))


def has_a_row_per_label(rows: Rows, names: pd.Series) -> bool:
    """Whether many texts recur, each time with a new label, side by side or sorted by label.

    A repeated message would mostly keep its label, and a correction would come later.
    """
    pairs = pd.DataFrame({"text": pd.factorize(rows.texts)[0], "label": names})
    pairs = pairs[(names != "") & (rows.texts != "") & rows.splittable]
    later, changes = pairs["text"].duplicated(), pairs != pairs.shift()
    if later.sum() < max(10, len(pairs) / 20) or pairs.duplicated().sum() > later.sum() / 50:
        return False
    return changes["text"][later].mean() < 0.1 or changes["label"].sum() == pairs["label"].nunique()


def check_finished(rows: Rows, is_empty: np.ndarray) -> None:
    """Refuse empty lists that may await annotation: at the file's end, or in doccano's export."""
    is_empty = is_empty[rows.splittable]
    last = np.argmin(is_empty[::-1])
    chance = ((is_empty.sum() - last + 1) / (len(is_empty) - last + 1)) ** last
    if chance < 1e-4 or (is_empty.any() and "Comments" in rows.tables["data"].cells):
        raise SommelierError(
            f'{is_empty.sum():,} rows have an empty list in "{rows.source.category}". If they are '
            "not annotated yet, add target.keep_empty=false; if no label applies to them, =true."
        )


def as_sets(rows: Rows, lists: pd.Series, by_text: bool) -> pd.Series:
    """Lists of labels as sorted tuples, each label in its commonest spelling.

    With `by_text`, the first row of each text in a file gets the labels of all its rows.
    """
    typed = lists.explode().dropna().astype(str)
    if by_text:
        texts = rows.origins.groupby(["file", rows.texts]).ngroup()
        lists = texts.map(typed.groupby(texts).agg(list)).astype(object).fillna(lists)
        lists = lists.mask(texts.duplicated() & (rows.texts != ""))
    spelling = dict(zip(typed.tolist(), unify_spellings(typed).tolist(), strict=True))
    sets = (tuple(sorted({spelling[x] for x in r})) if isinstance(r, list) else None for r in lists)
    return pd.Series(sets, dtype=object)


def check_not_joined(names: pd.Series) -> None:
    """Refuse classes that look like lists of other classes."""
    classes = set(names.unique()) - {""}
    for mark in ",;|#":
        joined = sorted(name for name in classes if mark in name)
        parts = {name: set(re.split(f" *[{mark}] *", name)) for name in joined}
        lists = [name for name in joined if parts[name] <= classes]
        if len(lists) > len(joined) / 2:
            raise SommelierError(
                f'{len(joined):,} classes, such as "{lists[0]}", look like lists. Add '
                f"\"target.separator='{mark}'\" for sets of labels, or target.as_classes=true."
            )


def are_amounts(rows: Rows, names: pd.Series) -> bool:
    """Whether the labels are a number to predict. Refuses numbers that may be codes as well."""
    column, distinct = rows.source.category, names[names != ""].nunique()
    if distinct <= 6 or re.search(_CODE_NAME, str(column)) or kind_of(names) != "number":
        return False
    try:
        values, counts = np.unique(rows.numbers(column, "data.label").dropna(), return_counts=True)
    except SommelierError as error:
        if distinct <= 25:
            return False
        raise SommelierError(
            f'"{column}" looks like a number to predict. {error} If it holds codes, add '
            "target.as_classes=true; if lists of labels, such as 4,27, \"target.separator=','\"."
        ) from None
    if (values % 1).any():  # 0 to 10 in halves is still a rating
        return len(values) > 21 or (np.median(counts) == 1 and bool((values % 0.5).any()))
    (low, high), steps = values[[0, -1]], np.diff(values)
    if len(values) <= 25 or (abs(low) <= 1 and steps.max() == 1 and not 90 <= high <= 100):
        return False  # ratings, or class ids
    if steps.mean() > 1.25 * steps.min():  # scattered
        if counts.min() > 2:
            return False  # codes, which all recur
        if high >= 30 * abs(low) and np.mean(counts <= 2) > 0.1:
            return True  # prices or counts, with a thin tail
    raise SommelierError(
        f'"{column}" has {len(values):,} different whole numbers, from {low:.0f} to {high:.0f}. '
        "Add target=number if they are amounts, or target.as_classes=true if they are codes."
    )


def stray_numbers(numbers: pd.Series) -> pd.Series:
    """Mark typing errors: in the outer 1% of the values, those past a gap that no long tail has."""
    stray = pd.Series(False, numbers.index)
    for signed in (numbers, -numbers) if numbers.count() >= 20 else ():
        values = np.sort(signed.dropna())
        outer = max(len(values) // 100, 1)
        inner, beyond = values[-outer - 1 : -1], values[-outer:]
        span, tail = inner - values[outer], inner - np.quantile(values, 0.9, method="lower")
        is_far = (span > 0) & (beyond - inner > np.maximum(2 * span, 10 * tail))
        stray |= signed >= beyond[is_far].min(initial=np.inf)
    return stray


def rejected_rows(rows: Rows) -> np.ndarray:
    """Mark the rows whose label the annotator did not accept, in an export of Prodigy."""
    if rows.has("answer") and str(rows.source.category).lower() != "answer":
        answers = rows.column("answer", "data.label")
        if answers.isin(["accept", "reject", "ignore", ""]).all():
            return answers.isin(["reject", "ignore"]).to_numpy()
    return np.zeros(len(rows.texts), dtype=bool)


def _mapped(cells: pd.Series, lists_of: dict[str, list[str]]) -> pd.Series:
    return pd.Series(map(lists_of.get, cells.tolist()), dtype=object)
