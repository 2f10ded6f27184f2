"""Sommelier from Python. Nothing here prints, or changes the caller's MLflow, logging or Hydra."""

from collections.abc import Sequence

import pandas as pd

from sommelier.comparison import leaderboard
from sommelier.config import user_code
from sommelier.config.building import build
from sommelier.config.catalogue import Catalogue
from sommelier.config.planning import Job, plan
from sommelier.data.sources import frame_file
from sommelier.errors import SommelierError
from sommelier.runs import pipeline
from sommelier.runs.sweep import Sweep, attempt
from sommelier.tracking.store import open_store
from sommelier.tracking.stored_run import StoredRun


def run(overrides: Sequence[str] = (), data: pd.DataFrame | None = None) -> StoredRun:
    """One run, as in `run(["features=lda", "model=svm"])`. `data` stands for `data.path`."""
    job, *others = _jobs(overrides, data)
    if others:
        raise SommelierError(f"These settings make {len(others) + 1} jobs. Use sommelier.sweep().")
    with user_code.importable():
        config = build(job)
        store = open_store(config.general.tracking.uri)
        return pipeline.run(config, store, pipeline.Observer())


def sweep(overrides: Sequence[str], data: pd.DataFrame | None = None) -> list[StoredRun]:
    """Every job of a sweep. Failures are raised together, once the other jobs have ended."""
    jobs = _jobs(overrides, data)
    checked = Sweep(jobs)
    outcomes = checked.done + [attempt(job, checked.store.uri) for job in checked.pending]
    if failures := [f"{each.job.name}: {each.error}" for each in outcomes if each.error]:
        raise SommelierError("\n".join([f"{len(failures)} of {len(jobs)} jobs failed.", *failures]))
    outcomes.sort(key=lambda outcome: jobs.index(outcome.job))
    return [outcome.result for outcome in outcomes if outcome.result]


def compare(
    experiment: str | None = None,
    tracking_uri: str | None = None,
    top: int = 20,
    across_splits: bool = False,
    metric: str | None = None,
    baseline: str | None = None,
    across_data: bool = False,
    by: str | None = None,
) -> pd.DataFrame:
    """An experiment's leaderboard, best first; by default the latest experiment's."""
    store = open_store(tracking_uri, create=False)
    options = top, across_splits, metric, baseline, across_data, by
    return leaderboard.load(store, experiment, *options).frame()


def _jobs(overrides: Sequence[str], data: pd.DataFrame | None) -> list[Job]:
    if isinstance(overrides, str):
        raise SommelierError('Give the settings as a list, such as ["features=lda", "model=svm"].')
    if data is not None:
        keys = {override.partition("=")[0] for override in overrides}
        if "data.path" in keys:
            raise SommelierError("Give either data= or data.path, not both.")
        option = [] if "data" in keys else ["data=file"]
        overrides = [*option, *overrides, f"data.path={frame_file(data)}"]
    return plan(overrides, Catalogue(), multirun=True)
