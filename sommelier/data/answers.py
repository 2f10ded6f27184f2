"""A column of someone else's answers, as predictions."""

from collections.abc import Callable

import pandas as pd

from sommelier.data.rows import Rows
from sommelier.data.sources import Column
from sommelier.data.targets import Target, spelt_as
from sommelier.errors import SommelierError
from sommelier.support.notation import Notation, are_numbers
from sommelier.support.values import cell_text, unpacked
from sommelier.tasks import Predictions, Task


def read_answers(
    cells: pd.Series,
    task: Task,
    separator: str | None = None,
    rename: Callable[[str], str] = str,
    notation: Notation | None = None,
) -> Predictions:
    """A cell that is blank, or is none of the task's classes or no number, gives no answer."""
    if not task.has_classes:
        numbers = (notation or Notation()).read(cells.where(are_numbers(cells), ""), "number")
        return Predictions.of_answers(task, numbers)
    spelt = spelt_as({name: name for name in task.classes})

    def answer(cell: str) -> object:
        if task.exclusive:
            return spelt(rename(cell))
        if not isinstance(items := unpacked(cell), list):
            items = cell.split(separator) if separator else [cell]
        names = filter(None, (cell_text(item).strip() for item in items))
        return tuple(spelt(rename(name)) for name in names) if cell else None

    codes, distinct = pd.factorize(cells.str.strip())
    return Predictions.of_answers(task, pd.Series(map(answer, distinct), dtype=object)).take(codes)


def answers_in(rows: Rows, column: Column, target: Target, task: Task) -> pd.Series:
    """Each row's answer, read as the labels are. Beside a test file, only scored files need any."""
    if "test" in rows.tables:
        rows.add_if_absent(column)
    cells = rows.column(column, "model.column", whole_lists=True)
    separator, options = getattr(target, "separator", None), rows.tables["data"].options
    made = read_answers(cells, task, separator, spelt_as(target.rename), options)
    if not made.answered.any():
        raise SommelierError(
            f'No cell of "{column}" is a {task.nouns[0]} of this target. Correct model.column, or '
            "turn its answers into your labels with target.rename."
        )
    return pd.Series(made.predicted)
