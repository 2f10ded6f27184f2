"""Differences between entries, from the predictions that their runs stored."""

from collections.abc import Sequence

import pandas as pd
from pyarrow import parquet

from sommelier.comparison.entries import Entry
from sommelier.evaluation.significance import Estimate, class_score, mean_of
from sommelier.tracking import schema
from sommelier.tracking.stored_run import StoredRun

SCORED_COLUMNS = ("row", "true", "predicted", "group")


class UnreadablePredictions(Exception):
    pass


def read_predictions(
    run: StoredRun, part: str, columns: Sequence[str] = SCORED_COLUMNS
) -> pd.DataFrame:
    try:
        with parquet.ParquetFile(run.artifact(part + schema.PREDICTIONS)) as file:
            stored = [name for name in columns if name in file.schema_arrow.names]
            return file.read(stored, use_threads=False).to_pandas()
    except (OSError, ValueError) as error:
        raise UnreadablePredictions from error


class Pairing:
    """Sets entries against the best one, reading each run's predictions once."""

    def __init__(self, best: Entry, part: str) -> None:
        self.part = part
        self.best = best.splits(part)
        self._estimates: dict[str, Estimate] = {}

    def shares_rows(self, entry: Entry) -> bool:
        return entry.has(self.part) and not self.best.keys().isdisjoint(entry.splits(self.part))

    def difference(self, entry: Entry) -> Estimate:
        """The mean, over the splits that both have, of the difference between seed means."""
        return mean_of(
            [
                self._over_seeds(runs) - self._over_seeds(self.best[split])
                for split, runs in entry.splits(self.part).items()
                if split in self.best
            ]
        )

    def _over_seeds(self, runs: Sequence[StoredRun]) -> Estimate:
        key = runs[0].run_id
        if key not in self._estimates:
            seeds = [class_score(read_predictions(run, self.part)) for run in runs]
            self._estimates[key] = mean_of(seeds)
        return self._estimates[key]
