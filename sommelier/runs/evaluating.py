"""Scoring a saved model on a new labelled file."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from sommelier.config.building import target_of
from sommelier.data.folding import unify_spellings
from sommelier.data.rows import Rows
from sommelier.errors import SommelierError, first_few
from sommelier.evaluation.scorecard import Scored, score_rows
from sommelier.learners.base import Inputs
from sommelier.prediction.model import Model
from sommelier.runs.scoring import predictions_frame


@dataclass(frozen=True)
class Evaluated:
    scored: Scored
    left_out: dict[str, int]
    """Rows, by the name of their count among the metrics."""
    unseen: dict[str, int]
    """Scored rows, by the labels that the model has never seen."""

    @property
    def metrics(self) -> dict[str, float]:
        counts = {"n_test": len(self.scored.predictions), "n_unseen": sum(self.unseen.values())}
        return self.scored.metrics | counts | self.left_out


def check_evaluable(model: Model) -> None:
    if model.seen is None:
        raise SommelierError(
            "This model does not know its training texts, so their twins cannot be kept out of "
            "the score. Repeat its run with `sommelier experiments=config.yaml`, and use that."
        )


def evaluate(model: Model, rows: Rows, label: list[str] | None = None) -> Evaluated:
    """`label` names the target's column, if it is not the run's."""
    assert model.seen is not None
    target = target_of(**model.run["target"])
    if label and hasattr(target, "column"):
        target = target.model_copy(update={"column": label[0]})
    labels = target.labels_as(rows, model.task)
    masked = model.mask.transform(rows.texts.tolist())
    has_input = (rows.texts != "").to_numpy() | bool(model.columns)
    usable = labels.known & has_input
    twins = usable & (rows.texts != "").to_numpy() & np.logical_or(*model.seen.find(masked))
    left_out = {
        "n_unlabelled": int((~labels.known).sum()),
        "n_empty": int((labels.known & ~has_input).sum()),
        "n_twins": int(twins.sum()),
    }
    if not len(kept := np.flatnonzero(usable & ~twins)):
        raise SommelierError(
            f"{rows.source.name} has no row to score: {left_out['n_twins']:,} are twins of the "
            f"model's training rows, {left_out['n_unlabelled']:,} have no label and "
            f"{left_out['n_empty']:,} no text. Give a file of new, labelled rows."
        )

    frame = rows.origins[["row"]].assign(text=rows.texts, true=labels.true)
    if labels.values is not None:
        frame["value"] = labels.values
    if (group := model.run.get("group_column")) is not None and rows.has(group):
        names = unify_spellings(rows.column(group, "data.group"))
        frame["group"] = names.where(names != "", " " + frame["row"].astype(str))
    frame, known = frame.iloc[kept], model.task.classes
    counts = frame["true"].explode().value_counts() if known else pd.Series()
    unseen = {label: int(count) for label, count in counts.items() if label not in known}
    if unseen and len(unseen) == len(counts):
        raise SommelierError(
            f"No label of {rows.source.name}, such as {first_few(list(unseen), 3)}, is among the "
            f"model's: {first_few(known)}. Name the labels alike, or their column with --label."
        )
    task = model.task
    if known:
        order = [name for name in labels.order or () if name in {*known, *unseen}]
        task = replace(task, classes=list(dict.fromkeys([*order, *known, *unseen])))  # type: ignore[type-var]
    columns = model.columns_from(rows).iloc[kept] if model.columns else None
    made = model.score(Inputs([masked[row] for row in kept], columns))
    calibrated = model.calibration.apply(made.scores) if model.calibration else None
    return Evaluated(score_rows(task, predictions_frame(frame, made, calibrated)), left_out, unseen)
