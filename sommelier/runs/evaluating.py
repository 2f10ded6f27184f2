"""Scoring saved models, and columns of answers, on the rows of a file that none trained on."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from sommelier.config.building import target_of
from sommelier.data.answers import read_answers
from sommelier.data.folding import spelt_as, unify_spellings
from sommelier.data.rows import Rows
from sommelier.data.targets import LabelColumn, Labels, Target
from sommelier.errors import SommelierError, first_few
from sommelier.evaluation.scorecard import Scored, score_rows
from sommelier.leaks.near_twins import joined
from sommelier.leaks.seen import SeenTexts
from sommelier.leaks.twins import Texts
from sommelier.prediction.inputs import Inputs
from sommelier.prediction.model import Model
from sommelier.runs.scoring import predictions_frame
from sommelier.support.notation import kind_of
from sommelier.tasks import Task
from sommelier.tasks.outcomes import kept_name, renamed, widen_intervals

LEFT_OUT = {
    "n_twins": "with a twin or near-twin among the training rows",
    "n_corrected": "whose text comes once more, later and with another label",
    "n_unlabelled": "with no label of their own",
    "n_empty": "with no text",
}


@dataclass
class Evaluation:
    """One labelled file, and the contenders to score on it. All are keyed by their names."""

    models: Mapping[str, Model]
    rows: Mapping[str, Rows]
    """The file as each model reads it. With no model, there is one entry under any name."""
    label: str | None = None
    """The target's column, if it is not the runs' own."""
    rename: Mapping[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def score(
        self, names: Sequence[str], columns: Sequence[str], by: str | None
    ) -> dict[str, Scored]:
        """Score the named models, and the answers in these columns. `by` is carried along."""
        labels, file = self.labels, self._file
        masked = self._masked_texts(names)
        left_out = self._left_out(masked)
        counts = {name: int(marks.sum()) for name, marks in left_out.items()}
        if not len(kept := np.flatnonzero(~np.any(list(left_out.values()), axis=0))):
            raise SommelierError(
                f"{file.source.name} has no row to score: {counts['n_twins']:,} are twins of "
                f"rows that were learnt from, labelled or not, {counts['n_unlabelled']:,} have no "
                f"label and {counts['n_empty']:,} no text. Give a file of new, labelled rows."
            )
        self.notes += [f"Left out: {n:,} rows {LEFT_OUT[why]}." for why, n in counts.items() if n]
        frame, task = self._grouped(self._frame(by).iloc[kept]), self._task()
        sizes = frame["true"].explode().value_counts() if labels.kind.has_classes else pd.Series()
        unseen = {name: self._unseen(name, sizes) for name in names}
        answers = {column: self._column(column, frame, task) for column in columns}
        scored = {
            name: score_rows(task, self._predict(name, frame, masked[name])) for name in names
        }
        scored |= {column: score_rows(task, own) for column, own in answers.items()}
        for name, each in scored.items():
            each.metrics.update(counts, n_test=len(kept), n_unseen=unseen.get(name, 0))
        return scored

    @cached_property
    def labels(self) -> Labels:
        """Read as the runs read them. Contenders that read them differently are refused."""
        readings: dict[tuple, tuple[str, Labels]] = {}
        for name, rows in self.rows.items():
            target, model = self._target(name), self.models.get(name)
            kind = type(model.task) if model else None
            if (key := (id(rows), repr(target), kind)) not in readings:
                readings[key] = name, target.labels(rows, kind).renamed(self._renaming(name))
        (first, labels), *others = readings.values()
        for name, own in others:
            if own.kind is not labels.kind or not own.true.equals(labels.true):
                raise SommelierError(
                    f"{first} and {name} have different tasks: they predict the "
                    f'{labels.kind.nouns[1]} of "{labels.column}" and the {own.kind.nouns[1]} of '
                    f'"{own.column}", which differ. Evaluate them one at a time, or match renamed '
                    "classes with --rename OLD=NEW."
                )
        return labels

    @property
    def _file(self) -> Rows:
        return next(iter(self.rows.values()))

    @cached_property
    def _twins(self) -> np.ndarray:
        """A code for each row, shared by twins. An empty text has none."""
        texts = self._file.texts
        return np.where(texts != "", Texts(texts).twins, np.arange(len(texts)))

    def _target(self, name: str) -> Target:
        target = (
            target_of(**self.models[name].run["target"])
            if self.models
            else LabelColumn(separator=None)
        )
        is_moved = self.label and hasattr(target, "column")
        return target.model_copy(update={"column": self.label}) if is_moved else target

    def _renaming(self, name: str | None = None) -> Callable[[str], str]:
        """A function from a model's class names to today's, by the runs' renames and `rename`."""
        new = {k: v for each in self.models for k, v in self._target(each).rename.items()}
        done = self._target(name).rename if name else {}
        by_runs = spelt_as({old: own for old, own in new.items() if old not in done})
        by_user = spelt_as({new.get(k, k): v for k, v in self.rename.items() if new.get(k) != v})
        classes = [label for model in self.models.values() for label in model.task.classes]
        spelt = spelt_as({label: label for label in [*classes, *self.rename.values()]})
        return lambda label: spelt(by_user(by_runs(label)))

    def _task(self) -> Task:
        labels = self.labels
        task = labels.task(np.flatnonzero(labels.known))
        known = [c for n, m in self.models.items() for c in map(self._renaming(n), m.task.classes)]
        classes = dict.fromkeys([*known, *task.classes])
        order = [name for name in labels.order or () if name in classes]
        return replace(task, classes=list(dict.fromkeys([*order, *classes])))  # type: ignore[type-var]

    def _masked_texts(self, names: Sequence[str]) -> dict[str, list[str]]:
        """Each model's masked texts. Models that read and mask them alike share one list."""
        made: dict[tuple, list[str]] = {}
        keys = {n: (id(self.rows[n]), str(self.models[n].mask.get_params())) for n in names}
        for name, key in keys.items():
            if key not in made:
                made[key] = self.models[name].mask.transform(self.rows[name].texts.tolist())
        return {name: made[key] for name, key in keys.items()}

    def _left_out(self, masked: dict[str, list[str]]) -> dict[str, np.ndarray]:
        known = self.labels.known
        empty, twins = np.zeros((2, len(known)), bool)
        for texts in {id(texts): texts for texts in masked.values()}.values():
            names = [name for name in masked if masked[name] is texts]
            blank = (self.rows[names[0]].texts == "").to_numpy()
            empty |= blank & any(not self.models[name].columns for name in names)
            seen = SeenTexts.union(filter(None, (self.models[name].seen for name in names)))
            twins |= ~blank & np.logical_or(*seen.find(texts))
        copies = pd.Series(self.labels.codes)[known].groupby(self._twins[known])
        is_pair, later = copies.transform("size") == 2, copies.transform("last")
        corrected = np.zeros(len(known), bool)
        corrected[known] = is_pair & (later != self.labels.codes[known])
        return {
            "n_twins": known & ~empty & twins,
            "n_corrected": corrected & ~twins,
            "n_unlabelled": ~known,
            "n_empty": known & empty,
        }

    def _grouped(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Twins err together, so they count as one group in intervals and tests."""
        units = pd.factorize(self._twins[frame.index])[0]
        if "group" in frame:
            units = joined(pd.factorize(frame["group"])[0], units)
            return frame.assign(group=frame["group"].groupby(units).transform("first"))
        return frame.assign(group=units.astype(str)) if widen_intervals(units) else frame

    def _frame(self, by: str | None) -> pd.DataFrame:
        file, labels = self._file, self.labels
        frame = file.origins[["row"]].assign(text=file.texts, true=labels.true)
        if labels.values is not None:
            frame["value"] = labels.values
        groups = (model.run.get("group_column") for model in self.models.values())
        if (group := next((g for g in groups if g is not None and file.has(g)), None)) is not None:
            names = unify_spellings(file.column(group, "data.group"))
            frame["group"] = names.where(names != "", " " + frame["row"].astype(str))
        if by and (by != "length" or file.has(by)):
            is_date = kind_of(cells := file.column(by, "--by")).endswith("date")
            frame[kept_name(by)] = file.typed(by, "--by") if is_date else cells
        return frame

    def _unseen(self, name: str, sizes: pd.Series) -> int:
        """The number of labels in the file that a model has never seen."""
        classes = self.models[name].task.classes
        unseen = sizes[~sizes.index.isin(list(map(self._renaming(name), classes)))]
        if len(unseen) == len(sizes) > 0:
            raise SommelierError(
                f"No label of {self._file.source.name}, such as {first_few(list(sizes.index), 3)}, "
                f"is among those of {name}: {first_few(classes)}. Match them with --rename "
                "OLD=NEW, or name their column with --label."
            )
        if listed := first_few([f"{label} ({count:,})" for label, count in unseen.items()]):
            self.notes.append(f"Labels that {name} has never seen, and so always misses: {listed}.")
        return int(unseen.sum())

    def _column(self, column: str, frame: pd.DataFrame, task: Task) -> pd.DataFrame:
        cells = self._file.column(column, "--answers", whole_lists=True).iloc[frame.index]
        target, options = self._target(next(iter(self.rows))), self._file.tables["data"].options
        return predictions_frame(
            frame, read_answers(cells, task, target, self._renaming(), options)
        )

    def _predict(self, name: str, frame: pd.DataFrame, masked: list[str]) -> pd.DataFrame:
        model, kept, rename = self.models[name], frame.index, self._renaming(name)
        columns = model.columns_from(self.rows[name]).iloc[kept] if model.columns else None
        made = model.score(Inputs([masked[row] for row in kept.tolist()], columns))
        frame = predictions_frame(frame, made, model.calibrate(made) if model.calibration else None)
        is_renamed = any(rename(label) != label for label in model.task.classes)
        return renamed(frame, rename) if is_renamed else frame
