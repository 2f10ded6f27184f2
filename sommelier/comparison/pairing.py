"""Contenders' predictions, placed on the same rows, and the differences between them."""

import json
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import product
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from pyarrow import parquet

from sommelier.comparison.ranking import Contender, Ranking, Split, Verdict
from sommelier.comparison.run_settings import classes_renamed, have_one_target
from sommelier.data.folding import spelt_as
from sommelier.evaluation.interval import interval
from sommelier.evaluation.scorecard import Scored
from sommelier.evaluation.significance import ALIKE_SPLITS, Estimate, estimate, mean_of
from sommelier.tasks import Metric
from sommelier.tasks.outcomes import SCORE_PREFIX, labels_in, renamed
from sommelier.tracking import schema
from sommelier.tracking.stored_run import StoredRun


class UnreadablePredictions(Exception):
    """A run's stored predictions are missing or damaged, or lack what the metric needs."""


@dataclass(frozen=True, repr=False, kw_only=True)
class UnstoredRun(StoredRun):
    """Predictions in memory, which are compared as a stored run's are."""

    frame: pd.DataFrame = field(compare=False)

    @classmethod
    def of(cls, name: str, scored: Scored, data: str) -> "UnstoredRun":
        frame = scored.predictions.reset_index(drop=True)
        frame = frame.assign(id=frame.get("id", frame["row"]))
        frame.attrs["classes"] = scored.task.classes
        tags = {schema.KIND_TAG: scored.task.name, schema.TASK_TAG: "", schema.DATA_TAG: data}
        params, metrics = {"model": name}, scored.metrics
        return cls("", name, data, "FINISHED", 0, params, metrics, tags, _no_file, frame=frame)


@dataclass(frozen=True, eq=False)
class Sample:
    """One contender's predictions: for each split, a frame for each seed, indexed by row id."""

    frames: dict[Split, list[pd.DataFrame]]
    metric: Metric
    _estimates: dict[tuple[Split, bytes], Estimate] = field(default_factory=dict)

    @property
    def ids(self) -> pd.Index:
        each = [seeds[0].index for seeds in self.frames.values()]
        return pd.Index(np.concatenate(each) if each else []).unique()

    def within(self, ids: pd.Index) -> "Sample":
        kept = {s: [f[f.index.isin(ids)] for f in seeds] for s, seeds in self.frames.items()}
        return Sample({split: seeds for split, seeds in kept.items() if len(seeds[0])}, self.metric)

    def score(self) -> float:
        splits = [self._estimate(split, seeds[0]).value for split, seeds in self.frames.items()]
        return float(np.mean(splits))

    def interval(self) -> tuple[float, float]:
        """The mean of the seeds' intervals, in which each split counts once."""
        self.score()  # refuses predictions that lack what the metric needs
        ends = [[interval(frame, self.metric) for frame in seeds] for seeds in self.frames.values()]
        low, high = np.mean([np.mean(seeds, axis=0) for seeds in ends], axis=0).tolist()
        return low, high

    def __sub__(self, other: "Sample") -> Estimate:
        """The mean over the splits that both have, on the rows that both have."""
        differences = []
        for split in filter(other.frames.__contains__, self.frames):
            own, theirs = self.frames[split][0], other.frames[split][0]
            rows = theirs if "group" in theirs else own
            rows = rows[rows.index.isin(own.index.intersection(theirs.index))]
            differences.append(self._estimate(split, rows) - other._estimate(split, rows))
        return mean_of(differences, ALIKE_SPLITS)

    def _estimate(self, split: Split, rows: pd.DataFrame) -> Estimate:
        """The mean over the seeds, on these rows and with their groups. Each is made once."""
        units = rows.filter(["id", "group"])
        key = split, pd.util.hash_pandas_object(units, index=False).to_numpy().tobytes()
        if key not in self._estimates:
            frames = [frame.loc[rows.index].assign(**units) for frame in self.frames[split]]
            try:
                self._estimates[key] = mean_of([estimate(frame, self.metric) for frame in frames])
            except KeyError as error:
                raise UnreadablePredictions from error
        return self._estimates[key]


class Pairing:
    """The rows and labels of one ranked contender, on which every other is placed."""

    def __init__(self, ranking: Ranking, source: Contender) -> None:
        self.ranking, self.source = ranking, source
        splits = source.splits(ranking.part)
        self.rows = {split: self._read(runs[0]) for split, runs in splits.items()}

    def shares_rows(self, contender: Contender) -> bool:
        """Whether it has this score on one of the splits, or held out some of the rows too."""
        if not contender.scores(self.ranking.score_name):
            return False
        if not self.is_other_task(contender):
            return bool(self.rows.keys() & contender.splits(self.ranking.part))
        if not contender.across_splits and have_one_target(contender.run, self.source.run):
            with suppress(UnreadablePredictions):
                return bool(self.sample(contender).frames)
        return False

    def is_other_task(self, contender: Contender) -> bool:
        return self.ranking.unranked.get(contender) == Verdict.OTHER_TASK

    def sample(self, contender: Contender, *, texts: bool = False) -> Sample:
        """A contender's predictions on these rows. With other test rows, it may have none."""
        if self.is_other_task(contender):
            split, rows = next(iter(self.rows.items()))
            frames = [self._shared(run, rows, texts) for run in contender.runs]
            return Sample({split: frames} if len(frames[0]) else {}, self.ranking.metric)
        placed = {
            split: [_placed(self._read(run, texts), self.rows[split]) for run in runs]
            for split, runs in contender.splits(self.ranking.part).items()
            if split in self.rows
        }
        return Sample(placed, self.ranking.metric)

    def _read(self, run: StoredRun, texts: bool = False) -> pd.DataFrame:
        scores = self.ranking.metric not in self.ranking.kind.headline
        return read_predictions(run, self.ranking.part, texts=texts, scores=scores)

    def _shared(self, run: StoredRun, rows: pd.DataFrame, texts: bool) -> pd.DataFrame:
        """A run's predictions for the rows that it shares, with its classes renamed to match."""
        frame = self._read(run, texts)
        frame = frame[frame["id"].isin(rows["id"])]
        shared = rows[rows["id"].isin(frame["id"])]
        if self.ranking.kind.has_classes:
            before = frame.set_index("id")["true"].reindex(shared["id"])
            today = read_json(self.source.run, schema.CLASSES).get("classes", ())
            classes = {name: name for name in [*labels_in(rows["true"]), *today]}
            names = _relabelled(before, shared["true"], classes) | classes_renamed(
                run, self.source.run
            )
            rename, spelt = spelt_as(names), spelt_as(classes)
            frame = renamed(frame, lambda name: spelt(rename(name)))
        return _placed(frame, shared)


def read_predictions(
    run: StoredRun, part: str, *, texts: bool = False, scores: bool = False
) -> pd.DataFrame:
    """A run's predictions in the data's order. `scores` adds each class's score column."""
    if isinstance(run, UnstoredRun):
        return run.frame
    try:
        with parquet.ParquetFile(run.artifact(part + schema.PREDICTIONS)) as file:
            names = [n for n in file.schema_arrow.names if scores or not n.startswith(SCORE_PREFIX)]
            wanted = [name for name in names if name != "text" or texts or "id" not in names]
            frame = file.read(wanted, use_threads=False).to_pandas()
    except (OSError, ValueError) as error:
        raise UnreadablePredictions from error
    frame = frame.sort_values("row", kind="stable", ignore_index=True)
    if "id" not in frame:  # format 1 stored none
        copies = frame[["text"]].assign(copy=frame.groupby("text", dropna=False).cumcount())
        frame["id"] = pd.util.hash_pandas_object(copies, index=False)
    if scores:
        frame.attrs["classes"] = read_json(run, schema.CLASSES).get("classes")
    return frame


def read_json(run: StoredRun, name: str) -> dict[str, Any]:
    """The content of a JSON artifact; empty if it is missing or damaged."""
    try:
        return json.loads(run.artifact(name).read_bytes())
    except (OSError, ValueError):
        return {}


def _placed(frame: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """Predictions in the order of the same scored rows, with their ids, labels and groups.

    Where two formats give the rows different ids, their order is the same: it was part of the task.
    """
    if len(frame) != len(rows):
        raise UnreadablePredictions
    if (places := pd.Index(frame["id"]).get_indexer(rows["id"])).min(initial=0) >= 0:
        frame = frame.iloc[places]
    frame = frame.set_axis(rows.index).assign(**rows.filter(["id", "true", "value", "group"]))
    frame.attrs = rows.attrs
    return frame.set_axis(rows["id"].to_numpy())


def _relabelled(before: pd.Series, now: pd.Series, classes: Collection[str]) -> dict[str, str]:
    """The classes that are gone, each with the label that nearly all of its rows have now."""
    sizes, moves = Counter[str](), Counter[tuple[str, str]]()
    for old, new in zip(before, now, strict=True):
        old, new = ({labels} if isinstance(labels, str) else set(labels) for labels in (old, new))
        sizes.update(old)
        moves.update(product(old.difference(classes), new - old))
    return {old: new for (old, new), count in moves.items() if count >= 0.8 * sizes[old]}


def _no_file(name: str) -> NoReturn:
    raise FileNotFoundError(name)
