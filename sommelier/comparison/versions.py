"""Finding the runs of other experiments that a leaderboard's runs can be paired with."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from sommelier.comparison.pairing import UnreadablePredictions, read_predictions
from sommelier.comparison.ranking import Contender, Ranking, Verdict, is_scored, rank
from sommelier.comparison.run_settings import table_settings, task_of
from sommelier.comparison.standings import named
from sommelier.tracking.store import Store
from sommelier.tracking.stored_run import StoredRun

SEARCHED_EXPERIMENTS = 10
LEAST_SHARED = 0.1  # of the rows, with their labels; unrelated tables share a few texts too


def with_earlier_runs(ranking: Ranking, store: Store, baseline: str | None) -> Ranking:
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
            old, new = (set(zip(f["id"], f["true"].map(str), strict=True)) for f in frames)
            if len(old & new) >= LEAST_SHARED * min(len(old), len(new)):
                return rival
    return None
