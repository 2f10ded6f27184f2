"""A column of someone else's answers, as predictions."""

from collections.abc import Callable

import pandas as pd

from sommelier.data.folding import spelt_as
from sommelier.data.label_cells import cell_labels, positions_marked
from sommelier.data.rows import Rows
from sommelier.data.sources import Column
from sommelier.data.targets import Bands, Target
from sommelier.errors import SommelierError
from sommelier.support.notation import Notation, are_numbers
from sommelier.tasks import Predictions, Task


def read_answers(
    cells: pd.Series, task: Task, target: Target, rename: Callable[[str], str], notation: Notation
) -> Predictions:
    """Read as labels are. A cell that is blank, or no class or number of the task, is no answer."""

    def numbers() -> pd.Series:
        return notation.read(cells.where(are_numbers(cells), ""), "number")

    if not task.has_classes:
        answers = numbers()
    else:
        if isinstance(target, Bands):
            is_number = are_numbers(cells) & ~cells.isin(target.bands)
            cells = cells.mask(is_number, target.cut(numbers()))
        codes, distinct = pd.factorize(cells.str.strip())
        separator = getattr(target, "separator", None)
        answers = _labels(pd.Series(distinct), task, separator, rename).take(codes)
    if not (made := Predictions.of_answers(task, answers)).answered.any():
        raise SommelierError(
            f'No cell of "{cells.name}" is a {task.nouns[0]} of this target. Name another column, '
            "or turn its answers into your labels with target.rename (to evaluate, --rename)."
        )
    return made


def _labels(
    cells: pd.Series, task: Task, separator: str | None, rename: Callable[[str], str]
) -> pd.Series:
    """Each cell's class or tuple of labels, or None. A class may itself be spelt like a list."""
    spelt, is_class = spelt_as({name: name for name in task.classes}), cells.isin(task.classes)
    marked = positions_marked(cells.where(cells.str.startswith("[") & ~is_class, ""))

    def answer(place: int, cell: str) -> object:
        items = cell_labels(cell, separator) if marked is None else marked[place]
        if not cell or not isinstance(items := [cell] if is_class[place] else items, list):
            return None
        names = tuple(spelt(rename(name)) for name in items)
        return names if not task.exclusive else names[0] if len(names) == 1 else None

    return pd.Series(map(answer, cells.index, cells), dtype=object)


def answers_in(rows: Rows, column: Column, target: Target, task: Task) -> pd.Series:
    """Each row's answer. Beside a test file, only scored files need any."""
    if "test" in rows.tables:
        rows.add_if_absent(column)
    cells, options = rows.column(column, "model.column", True), rows.tables["data"].options
    return pd.Series(read_answers(cells, task, target, spelt_as(target.rename), options).predicted)
