"""An experiment's configs in ranked order, each tested against the best or a baseline."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from sommelier.comparison import cells, notes
from sommelier.comparison.across_data import across_data_sets
from sommelier.comparison.ranking import PART_NAMES, Ranking, is_scored, rank, ranked_tasks
from sommelier.comparison.run_settings import task_of
from sommelier.comparison.standings import Row, standings
from sommelier.comparison.table import Column, Table
from sommelier.comparison.wording import counted
from sommelier.errors import SommelierError
from sommelier.tracking import schema
from sommelier.tracking.store import Store
from sommelier.tracking.stored_run import StoredRun


@dataclass(frozen=True)
class Leaderboard(Table):
    experiment: str
    ranking: Ranking
    top: int
    """How many rows are tested, and shown on the screen."""
    rows: list[Row]
    other_experiments: Sequence[str] = ()

    def records(self) -> list[dict[str, object]]:
        return cells.records(self.ranking, self.rows)

    def paper_columns(self) -> list[Column]:
        return cells.paper_columns(self.ranking, self.rows)


def load(
    store: Store,
    experiment: str | None = None,
    *,
    top: int = 20,
    across_splits: bool = False,
    metric: str | None = None,
    baseline: str | None = None,
    across_data: bool = False,
) -> Table:
    """The leaderboard of one experiment, by default the latest; or every data set side by side."""
    if across_data:
        if baseline:
            raise SommelierError("Leave out --baseline or --across-data: they do not go together.")
        runs = store.runs(experiment) if experiment else store.finished_runs()
        return across_data_sets(runs, across_splits, metric)

    experiment = experiment or store.latest_experiment()
    runs = store.runs(experiment)
    if across_splits and (scored := list(filter(is_scored, runs))):
        elsewhere = [run for run in store.finished_runs() if run.experiment != runs[0].experiment]
        tasks = ranked_tasks(scored, list(filter(is_scored, elsewhere)))
        runs += [run for run in elsewhere if is_scored(run) and task_of(run) in tasks]
    board = build(runs, top=top, across_splits=across_splits, metric=metric, baseline=baseline)
    included = {experiment} | {run.experiment for run in runs}
    others = [name for name in store.experiments() if name not in included]
    return replace(board, experiment=experiment, other_experiments=others)


def build(
    runs: Sequence[StoredRun],
    *,
    top: int = 20,
    across_splits: bool = False,
    metric: str | None = None,
    baseline: str | None = None,
) -> Leaderboard:
    """Rank the runs, and test the first `top` rows against the best, or against a baseline."""
    if top < 1:
        raise SommelierError(f"top is {top}, but it counts the rows to test. Make it 1 or more.")
    ranking = rank(runs, across_splits, metric)
    left_out = list(notes.left_out(runs, ranking))
    if not ranking.ranked:
        experiment = runs[0].experiment if runs else ""
        return Leaderboard("No run has finished.", [], left_out, experiment, ranking, top, [])
    rows, pairing = standings(ranking, top, baseline)
    true = next(iter(pairing.rows.values()))["true"] if pairing else pd.Series(dtype=str)
    warnings = list(notes.warnings(ranking, true))
    remarks = [*notes.on_method(ranking, rows, bool(baseline)), *left_out]
    experiment = ranking.best_run().experiment
    return Leaderboard(
        _summary(ranking, len(true)), warnings, remarks, experiment, ranking, top, rows
    )


def _summary(ranking: Ranking, scored_rows: int) -> str:
    noun, best = f"{PART_NAMES[ranking.part]} row", ranking.ranked[0]
    rows = counted(scored_rows, noun) if scored_rows else f"{noun}s"
    if (splits := len(best.splits(ranking.part))) > 1:
        rows += f" in each of {splits} splits"
    lower = "" if ranking.metric.higher_is_better else " (lower is better)"
    return f"{best.run.tags.get(schema.DATA_TAG, 'Runs')}: {ranking.metric.title}{lower} on {rows}"
