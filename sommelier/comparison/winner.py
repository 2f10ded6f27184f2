"""The run that `predict` takes by default, and what speaks against it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from sommelier.comparison.entries import TEST
from sommelier.comparison.leaderboard import runs_of
from sommelier.comparison.notes import counted
from sommelier.comparison.ranking import rank
from sommelier.tracking import schema
from sommelier.tracking.stored_run import StoredRun

if TYPE_CHECKING:
    from sommelier.tracking.store import Store


@dataclass(frozen=True)
class Winner:
    run: StoredRun
    doubts: list[str]


def find_winner(store: "Store", experiment: str) -> Winner:
    everywhere = runs_of(store, experiment, across_splits=True)
    ranking = rank([run for run in everywhere if run.experiment == experiment])
    best = ranking.best_run()
    doubts = []
    if unranked := len(ranking.entries) - len(ranking.ranked):
        doubts.append(
            f"Not considered: {counted(unranked, 'config')} scored on other rows. "
            "`sommelier compare` shows them."
        )
    latest = _content(max(ranking.ranked, key=lambda entry: entry.started).run)
    if _content(best) != latest:
        current = next(entry.run for entry in ranking.ranked if _content(entry.run) == latest)
        doubts.append(
            f"The data changed after this run. The best on the latest data is {_cite(current)}."
        )
    overall, *beaten = rank(everywhere, across_splits=True).ranked
    if len(overall.splits(TEST)) > 1 and any(best in entry.runs for entry in beaten):
        doubts.append(f"Averaged over several splits, the best is {_cite(overall.run)}.")
    return Winner(best, doubts)


def _content(run: StoredRun) -> str | None:
    return run.tags.get(schema.DATA_HASH_TAG)


def _cite(run: StoredRun) -> str:
    return f"{run.name}: add --run {run.run_id[:8]}"
