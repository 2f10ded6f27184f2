"""Sommelier from Python. Nothing here prints, or changes the caller's MLflow, logging or Hydra."""

from collections.abc import Sequence
from typing import Any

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


def run(overrides: Sequence[str] = (), data: Any = None, test_data: Any = None) -> StoredRun:
    """One run, as in `run(["features=lda", "model=svm"])`.

    `data` and `test_data` are tables that stand for `data.path` and `data.test_path`.
    """
    job = one_job(overrides, data, test_data)
    with user_code.importable():
        config = build(job)
        store = open_store(config.general.tracking.uri)
        return pipeline.run(config, store, pipeline.Observer())


def sweep(overrides: Sequence[str], data: Any = None, test_data: Any = None) -> list[StoredRun]:
    """Every job of a sweep. Failures are raised together, once the other jobs have ended."""
    jobs = _jobs(overrides, data, test_data)
    checked = Sweep(jobs)
    outcomes = list(checked.outcomes(attempt(job, checked.store.uri) for job in checked.pending))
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


def listed(overrides: Sequence[str]) -> list[str]:
    if isinstance(overrides, str):
        raise SommelierError('Give the settings as a list, such as ["features=lda", "model=svm"].')
    return list(overrides)


def one_job(overrides: Sequence[str], data: Any = None, test_data: Any = None) -> Job:
    job, *others = _jobs(overrides, data, test_data)
    if others:
        raise SommelierError(f"These settings make {len(others) + 1} jobs. Use sommelier.sweep().")
    return job


def _jobs(overrides: Sequence[str], data: Any, test_data: Any) -> list[Job]:
    settings = listed(overrides)
    keys = {setting.partition("=")[0] for setting in settings}
    for name, key, table in (
        ("data", "data.path", data),
        ("test_data", "data.test_path", test_data),
    ):
        if table is not None:
            if key in keys:
                raise SommelierError(f"Give either {name}= or {key}, not both.")
            option = [] if "data" in keys else ["data=file"]
            settings = [*option, *settings, f"{key}={frame_file(table)}"]
    return plan(settings, Catalogue(), multirun=True)
