"""Differences between contenders, estimated from their predictions on the same rows."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NoReturn

import pandas as pd
from pyarrow import parquet

from sommelier.comparison.ranking import Contender, Ranking, Split
from sommelier.evaluation.scorecard import Scored
from sommelier.evaluation.significance import Estimate, estimate, mean_of
from sommelier.tasks.outcomes import SCORE_PREFIX
from sommelier.tracking import schema
from sommelier.tracking.stored_run import StoredRun


class UnreadablePredictions(Exception):
    """A run's stored predictions are missing or damaged."""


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


class Pairing:
    """Paired differences from one contender, the reference."""

    def __init__(self, reference: Contender, ranking: Ranking) -> None:
        self.ranking, self.runs = ranking, reference.splits(ranking.part)
        self.rows = {
            split: read_predictions(runs[0], ranking.part) for split, runs in self.runs.items()
        }
        self._estimates = {
            split: self._estimate(split, self._read(split, runs), self.rows[split])
            for split, runs in self.runs.items()
        }

    def shares_rows(self, contender: Contender) -> bool:
        splits = contender.splits(self.ranking.part).keys()
        return bool(contender.scores(self.ranking.score_name) and splits & self.runs.keys())

    def difference(self, contender: Contender) -> Estimate:
        """The mean, over the splits that both have, of the difference between seed means."""
        differences = []
        for split, runs in contender.splits(self.ranking.part).items():
            if split in self.runs:
                frames, grouped = self._read(split, runs), self.rows[split]
                reference = self._estimates[split]
                if "group" in frames[0] and "group" not in grouped:  # both sides need the groups
                    grouped = frames[0]
                    reference = self._estimate(split, self._read(split, self.runs[split]), grouped)
                differences.append(self._estimate(split, frames, grouped) - reference)
        return mean_of(differences)

    def _read(self, split: Split, runs: Sequence[StoredRun]) -> list[pd.DataFrame]:
        scores = self.ranking.metric not in self.ranking.kind.headline
        frames = [read_predictions(run, self.ranking.part, scores=scores) for run in runs]
        return [aligned(frame, self.rows[split]) for frame in frames]

    def _estimate(self, split: Split, seeds: list[pd.DataFrame], grouped: pd.DataFrame) -> Estimate:
        units = {"id": self.rows[split]["id"], **grouped.filter(["group"])}
        frames = [frame.drop(columns="group", errors="ignore").assign(**units) for frame in seeds]
        try:
            return mean_of([estimate(frame, self.ranking.metric) for frame in frames])
        except KeyError as error:
            raise UnreadablePredictions from error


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


def aligned(frame: pd.DataFrame, like: pd.DataFrame) -> pd.DataFrame:
    """One run's predictions in the order of another's, on the same scored rows.

    Where two formats give the rows different ids, their order is the same: it was part of the task.
    """
    if len(frame) != len(like):
        raise UnreadablePredictions
    places = pd.Index(frame["id"]).get_indexer(like["id"])
    return frame if places.min() < 0 else frame.iloc[places].reset_index(drop=True)


def _no_file(name: str) -> NoReturn:
    raise FileNotFoundError(name)
