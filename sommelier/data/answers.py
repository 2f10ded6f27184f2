"""A column of someone else's answers, as predictions."""

from collections.abc import Callable

import pandas as pd

from sommelier.data.folding import spelt_as
from sommelier.data.label_cells import listed_labels, positions_marked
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

    spelt = spelt_as({name: name for name in task.classes})
    if not task.has_classes:
        answers = numbers()
    else:
        if isinstance(target, Bands):
            cells = cells.where(
                cells.isin(target.bands) | ~are_numbers(cells), target.cut(numbers())
            )
        codes, distinct = pd.factorize(cells.str.strip())
        lists = _lists(
            pd.Series(distinct, name=cells.name), task, getattr(target, "separator", None)
        )
        answers = lists.map(lambda own: tuple(spelt(rename(x)) for x in own), na_action="ignore")
        if task.exclusive:
            answers = answers.map(lambda own: own[0] if len(own) == 1 else "", na_action="ignore")
        answers = answers.take(codes)
    if not (made := Predictions.of_answers(task, answers)).answered.any():
        raise SommelierError(
            f'No cell of "{cells.name}" is a {task.nouns[0]} of this target. Name another column, '
            "or turn its answers into your labels with target.rename (to evaluate, --rename)."
        )
    return made


def _lists(cells: pd.Series, task: Task, separator: str | None) -> pd.Series:
    """The labels in each cell. A class may itself be spelt like a list."""
    is_class = cells.isin(task.classes)
    lists = positions_marked(cells.where(cells.str.startswith("[") & ~is_class, ""))
    if lists is None:
        lists = listed_labels(cells.mask(is_class, ""), separator)
    return lists.mask(is_class, cells.map(lambda name: [name]))


def answers_in(rows: Rows, column: Column, target: Target, task: Task) -> pd.Series:
    """Each row's answer. Beside a test file, only scored files need any."""
    if "test" in rows.tables:
        rows.add_if_absent(column)
    cells, options = rows.column(column, "model.column", True), rows.tables["data"].options
    return pd.Series(read_answers(cells, task, target, spelt_as(target.rename), options).predicted)
