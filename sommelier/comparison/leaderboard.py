"""Which run is best, by how much, and is that more than noise?"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

import pandas as pd

from sommelier.comparison import notes
from sommelier.comparison.board import Leaderboard, Row, Verdict
from sommelier.comparison.entries import TEST, Entry, differing_settings, is_scored
from sommelier.comparison.pairing import Pairing, UnreadablePredictions, read_predictions
from sommelier.comparison.ranking import Ranking, rank, ranked_tasks
from sommelier.errors import SommelierError
from sommelier.evaluation.significance import judge
from sommelier.tracking import schema
from sommelier.tracking.stored_run import StoredRun

if TYPE_CHECKING:
    from sommelier.tracking.store import Store


def load(
    store: "Store", experiment: str | None = None, *, top: int = 20, across_splits: bool = False
) -> Leaderboard:
    """The leaderboard of one experiment in a store, by default the latest."""
    experiment = experiment or store.latest_experiment()
    runs = runs_of(store, experiment, across_splits)
    board = build(runs, top=top, across_splits=across_splits)
    included = {experiment} | {run.experiment for run in runs}
    others = [name for name in store.experiments() if name not in included]
    return replace(board, experiment=experiment, other_experiments=others)


def runs_of(store: "Store", experiment: str, across_splits: bool) -> list[StoredRun]:
    """An experiment's runs and, if asked, those on other splits of its task."""
    runs = store.runs(experiment)
    scored = list(filter(is_scored, runs))
    if across_splits and scored:
        others = [name for name in store.experiments() if name != experiment]
        elsewhere = [run for name in others for run in store.runs(name)]
        tasks = ranked_tasks(scored, list(filter(is_scored, elsewhere)))
        runs += [run for run in elsewhere if run.tags.get(schema.TASK_TAG) in tasks]
    return runs


def build(runs: Sequence[StoredRun], *, top: int = 20, across_splits: bool = False) -> Leaderboard:
    """Rank the runs, and test the first `top` rows against the best."""
    if top < 1:
        raise SommelierError(f"top is {top}, but it counts the rows to test. Make it 1 or more.")
    ranking = rank(runs, across_splits)
    if not ranking.ranked:
        experiment = runs[0].experiment if runs else ""
        return Leaderboard(experiment, "", TEST, None, top, [], [], notes.left_out(runs, ranking))
    best = ranking.best_run()
    rows = _rows(ranking, top)
    labels = pd.Series(dtype=str)
    with suppress(UnreadablePredictions):
        labels = read_predictions(best, ranking.part, ["true"])["true"]
    return Leaderboard(
        experiment=best.experiment,
        data=best.tags.get(schema.DATA_TAG, ""),
        part=ranking.part,
        scored_rows=len(labels) or None,
        top=top,
        rows=rows,
        warnings=notes.warnings(ranking, rows, labels),
        notes=notes.on_method(ranking, rows) + notes.left_out(runs, ranking),
    )


def _rows(ranking: Ranking, top: int) -> list[Row]:
    entries = ranking.entries
    pairing = Pairing(entries[0], ranking.part)
    paired = [entry for entry in ranking.ranked + ranking.same_task if pairing.shares_rows(entry)]

    def row(place: int, entry: Entry, settings: dict[str, str]) -> Row:
        number = place + 1 if place < len(ranking.ranked) else None
        if place == 0:
            return Row(number, entry, settings, Verdict.BEST)
        if entry not in paired:
            return Row(number, entry, settings, _why_unpaired(entry, ranking))
        if entry not in paired[:top]:
            return Row(number, entry, settings, Verdict.NOT_TESTED)
        try:
            difference = judge(pairing.difference(entry), contenders=len(paired))
        except UnreadablePredictions:
            return Row(number, entry, settings, Verdict.UNREADABLE)
        direction = Verdict.WORSE if difference.value < 0 else Verdict.BETTER
        verdict = direction if difference.significant else Verdict.TIED
        return Row(number, entry, settings, verdict, difference)

    return list(map(row, range(len(entries)), entries, differing_settings(entries)))


def _why_unpaired(entry: Entry, ranking: Ranking) -> Verdict:
    if entry in ranking.other_tasks:
        return Verdict.OTHER_TASK
    if not entry.has(ranking.part):
        return Verdict.NO_TEST if ranking.part == TEST else Verdict.NO_VALIDATION
    return Verdict.OTHER_SPLITS if ranking.part == TEST else Verdict.OTHER_VALIDATION
