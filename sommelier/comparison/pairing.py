"""Differences between contenders, from the predictions that their runs stored."""

import json
from collections.abc import Sequence
from typing import Any

import pandas as pd
from pyarrow import parquet

from sommelier.comparison.ranking import Contender, Ranking, Split
from sommelier.evaluation.means import SCORE_PREFIX
from sommelier.evaluation.significance import Estimate, mean_of
from sommelier.tracking import schema
from sommelier.tracking.stored_run import StoredRun


class UnreadablePredictions(Exception):
    """A run's stored predictions are missing or damaged."""


class Pairing:
    """Paired differences from one contender, the reference, whose estimates are made once."""

    def __init__(self, reference: Contender, ranking: Ranking) -> None:
        self.reference, self.ranking = reference, ranking
        self.runs = reference.splits(ranking.part)
        self.rows = {
            split: read_predictions(runs[0], ranking.part, texts=True)
            for split, runs in self.runs.items()
        }
        # Across splits a row is known by its id or, where format 1 stored none, its text.
        by_id = all("id" in rows for rows in self.rows.values())
        self._ids = {
            split: rows["id"] if by_id else _ids_from_texts(rows["text"])
            for split, rows in self.rows.items()
        }
        self._estimates: dict[tuple[Split, str], Estimate] = {}
        for split in self.runs:
            self._reference_estimate(split, self.runs[split][0], self.rows[split])

    def difference(self, contender: Contender) -> Estimate:
        """The mean, over the splits that both have, of the difference between seed means."""
        differences = []
        for split, runs in contender.splits(self.ranking.part).items():
            if split in self.runs:
                frames = self._read(split, runs)
                # Both sides leave out the same units: the reference's groups, or else these.
                source, grouped = self.runs[split][0], self.rows[split]
                if "group" not in grouped and "group" in frames[0]:
                    source, grouped = runs[0], frames[0]
                own = self._estimate(split, frames, grouped)
                differences.append(own - self._reference_estimate(split, source, grouped))
        return mean_of(differences)

    def _reference_estimate(
        self, split: Split, source: StoredRun, grouped: pd.DataFrame
    ) -> Estimate:
        if (key := (split, source.run_id)) not in self._estimates:
            frames = self._read(split, self.runs[split])
            self._estimates[key] = self._estimate(split, frames, grouped)
        return self._estimates[key]

    def _read(self, split: Split, runs: Sequence[StoredRun]) -> list[pd.DataFrame]:
        more = self.ranking.metric not in self.ranking.kind.headline
        frames = [read_predictions(run, self.ranking.part, scores=more) for run in runs]
        return [aligned(frame, self.rows[split]) for frame in frames]

    def _estimate(
        self, split: Split, frames: Sequence[pd.DataFrame], grouped: pd.DataFrame
    ) -> Estimate:
        units = {"id": self._ids[split], **grouped.filter(["group"])}
        seeds = [frame.drop(columns="group", errors="ignore").assign(**units) for frame in frames]
        try:
            return mean_of([self.ranking.kind.estimate(s, self.ranking.metric.name) for s in seeds])
        except KeyError as error:
            raise UnreadablePredictions from error


def read_predictions(
    run: StoredRun, part: str, *, texts: bool = False, scores: bool = False
) -> pd.DataFrame:
    """A run's predictions in the data's order. `scores` adds each class's score column."""
    try:
        with parquet.ParquetFile(run.artifact(part + schema.PREDICTIONS)) as file:
            wanted = [
                name
                for name in file.schema_arrow.names
                if (texts or name != "text") and (scores or not name.startswith(SCORE_PREFIX))
            ]
            frame = file.read(wanted, use_threads=False).to_pandas()
    except (OSError, ValueError) as error:
        raise UnreadablePredictions from error
    if scores:
        frame.attrs["classes"] = read_json(run, schema.CLASSES).get("classes")
    return frame.sort_values("row", kind="stable", ignore_index=True)


def read_json(run: StoredRun, name: str) -> dict[str, Any]:
    """The content of a JSON artifact; empty if it is missing or damaged."""
    try:
        return json.loads(run.artifact(name).read_bytes())
    except (OSError, ValueError):
        return {}


def aligned(frame: pd.DataFrame, like: pd.DataFrame) -> pd.DataFrame:
    """One run's predictions in the order of another's, on the same scored rows.

    Row numbers move when the file is edited. Without ids, the order holds: it is part of the task.
    """
    if len(frame) != len(like):
        raise UnreadablePredictions
    if "id" not in frame or "id" not in like:
        return frame
    places = like["id"].to_numpy().argsort(kind="stable").argsort()
    return frame.sort_values("id", kind="stable").iloc[places].reset_index(drop=True)


def _ids_from_texts(texts: pd.Series) -> pd.Series:
    copies = texts.groupby(texts, sort=False, dropna=False).cumcount()
    return pd.util.hash_pandas_object(pd.DataFrame({"text": texts, "copy": copies}), index=False)
