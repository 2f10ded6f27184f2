"""An experiment's configs in ranked order, each tested against the best or a baseline."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from sommelier.comparison import cells, notes
from sommelier.comparison.across_data import across_data_sets
from sommelier.comparison.pairing import UnreadablePredictions, read_predictions
from sommelier.comparison.ranking import Contender, Ranking, Verdict, is_scored, rank, ranked_tasks
from sommelier.comparison.run_settings import table_settings, task_of
from sommelier.comparison.slices import sliced
from sommelier.comparison.standings import Standings, named
from sommelier.comparison.table import Table
from sommelier.comparison.wording import counted
from sommelier.errors import SommelierError
from sommelier.tracking import schema
from sommelier.tracking.schema import PART_NAMES
from sommelier.tracking.store import Store
from sommelier.tracking.stored_run import StoredRun

SEARCHED_EXPERIMENTS = 10
LEAST_SHARED = 0.1  # of the rows, with their labels; unrelated tables share a few texts too


@dataclass(frozen=True)
class Leaderboard(Table):
    ranking: Ranking
    standings: Standings
    top: int
    """How many rows are tested, and shown on the screen."""


def load(
    store: Store,
    experiment: str | None,
    top: int,
    across_splits: bool,
    metric: str | None,
    baseline: str | None,
    across_data: bool,
    by: str | None,
) -> Table:
    """The leaderboard of one experiment, by default the latest; or every data set side by side."""
    if across_data:
        if by:
            raise SommelierError("Slices are of one data set. Leave out --by or --across-data.")
        runs = store.runs(experiment) if experiment else store.finished_runs()
        return across_data_sets(runs, across_splits, metric, baseline)
    runs = store.runs(experiment or store.latest_experiment())
    if across_splits and (scored := list(filter(is_scored, runs))):
        others = [run for run in store.finished_runs() if is_scored(run) and run not in runs]
        tasks = ranked_tasks(scored, others)
        runs += [run for run in others if task_of(run) in tasks]
    return build(runs, top, across_splits, metric, baseline, by, None if across_splits else store)


def build(
    runs: Sequence[StoredRun],
    top: int = 20,
    across_splits: bool = False,
    metric: str | None = None,
    baseline: str | None = None,
    by: str | None = None,
    store: Store | None = None,
) -> Table:
    """Rank the runs, and test the first `top` rows against the best, or against a baseline.

    With a `store`, runs of other experiments that held out some of the same rows are tested too.
    """
    if top < 1:
        raise SommelierError(f"top is {top}, but it counts the rows to test. Make it 1 or more.")
    ranking = rank(runs, across_splits, metric)
    if store and ranking.ranked:
        ranking = _with_earlier_runs(ranking, store, baseline)
    standings = Standings(ranking, top, baseline)
    advice = list(notes.on_runs(runs, ranking, standings))
    if not standings.rows:
        return Table("No run has finished.", advice, [], [])
    records = cells.records(ranking, standings)
    if not ranking.ranked:
        columns = cells.columns(ranking, standings.rows)
        return Table("No run has a score.", advice, records, list(columns.values()))
    return Leaderboard(
        _summary(ranking, len(standings.labels)),
        [*notes.on_scores(ranking, standings), *advice],
        records,
        cells.paper_columns(ranking, standings.rows),
        ranking,
        standings,
        top,
        slices=sliced(standings, by, records) if by else None,
    )


def _summary(ranking: Ranking, scored_rows: int) -> str:
    noun, best = f"{PART_NAMES[ranking.part]} row", ranking.ranked[0]
    rows = counted(scored_rows, noun) if scored_rows else f"{noun}s"
    if (splits := len(best.splits(ranking.part))) > 1:
        rows += f" in each of {splits} splits"
    lower = "" if ranking.metric.higher_is_better else " (lower is better)"
    return f"{best.run.tags.get(schema.DATA_TAG, 'Runs')}: {ranking.metric.title}{lower} on {rows}"


def _with_earlier_runs(ranking: Ranking, store: Store, baseline: str | None) -> Ranking:
    """Add the best config on each earlier version of the table, and a baseline from anywhere."""
    others = [name for name in store.experiments() if name != ranking.best_run().experiment]
    bests = (_earlier_best(store.runs(name), ranking) for name in others[:SEARCHED_EXPERIMENTS])
    found = list(filter(None, bests))
    if baseline and not named(baseline, ranking.contenders + found):
        found = named(baseline, rank(store.finished_runs()).contenders) + found
    return replace(ranking, unranked=dict.fromkeys(found, Verdict.OTHER_TASK) | ranking.unranked)


def _earlier_best(runs: Sequence[StoredRun], ranking: Ranking) -> Contender | None:
    best, latest = ranking.best_run(), max(each.started for each in ranking.ranked)
    earlier = [run for run in runs if is_scored(run) and run.started < latest]
    alike = [run for run in earlier if table_settings(run) == table_settings(best)]
    for rival in rank([run for run in alike if task_of(run) != task_of(best)]).ranked[:1]:
        with suppress(UnreadablePredictions):
            frames = (read_predictions(run, ranking.part) for run in (rival.run, best))
            old, new = (
                {*zip(f["id"], f["true"].map(str).str.lower(), strict=True)} for f in frames
            )
            if len(old & new) >= LEAST_SHARED * min(len(old), len(new)):
                return rival
    return None
