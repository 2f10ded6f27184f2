"""An experiment's configs in ranked order, each tested against the best or a baseline."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import pandas as pd

from sommelier.comparison import notes
from sommelier.comparison.across_data import AcrossData
from sommelier.comparison.notes import Note
from sommelier.comparison.pairing import Pairing, UnreadablePredictions
from sommelier.comparison.ranking import (
    PART_NAMES,
    TEST,
    VALIDATION,
    Contender,
    Ranking,
    Verdict,
    differing_settings,
    is_scored,
    rank,
    ranked_tasks,
)
from sommelier.comparison.run_settings import rules_off, task_of
from sommelier.errors import SommelierError, first_few
from sommelier.evaluation.significance import Difference, judge
from sommelier.tracking import schema
from sommelier.tracking.stored_run import StoredRun

if TYPE_CHECKING:
    from sommelier.tracking.store import Store


@dataclass(frozen=True, eq=False)
class Row:
    """One config in the table. Its rank is None if it cannot be ranked with the best."""

    rank: int | None
    contender: Contender
    settings: dict[str, str]
    """Only those that differ within the table."""
    verdict: Verdict
    difference: Difference | None = None
    """This row's score less the reference's."""

    @property
    def run(self) -> StoredRun:
        return self.contender.run

    @property
    def features(self) -> str:
        return self.contender.settings.get("features", "")

    @property
    def model(self) -> str:
        return self.contender.settings.get("model", "")

    @property
    def seconds(self) -> float | None:
        """What the config costs with a cold cache. Format 1 logged only the time that it took."""
        cost = self.contender.mean("seconds_cost")
        return self.contender.mean("seconds_total") if cost is None else cost

    @property
    def settings_text(self) -> str:
        return notes.settings_text(self.settings)


@dataclass(frozen=True)
class Leaderboard:
    experiment: str
    ranking: Ranking
    top: int
    """How many rows are tested, and shown on the screen."""
    rows: list[Row]
    scored_rows: int | None
    warnings: list[Note]
    """What changes the meaning of the numbers."""
    notes: list[Note]
    other_experiments: list[str] = field(default_factory=list)

    @property
    def part(self) -> str:
        return self.ranking.part

    @property
    def reference(self) -> Row | None:
        """The row that the others are tested against."""
        return next((r for r in self.rows if r.verdict in (Verdict.BEST, Verdict.BASELINE)), None)

    def records(self) -> list[dict[str, object]]:
        """The rows as plain values, best first, with None for what is not known."""
        kind, contenders = self.ranking.kind, self.ranking.contenders
        parts = (TEST, VALIDATION) if any(each.has(VALIDATION) for each in contenders) else (TEST,)
        scores = [metric.name for metric in kind.headline]
        scores += [f"{kind.ranking.name}_low", f"{kind.ranking.name}_high"]
        scores += [
            metric.name
            for metric in kind.metrics[len(kind.headline) :]
            if any(part + metric.name in each.run.metrics for each in contenders for part in parts)
        ]
        return [self._record(row, parts, scores) for row in self.rows]

    def frame(self) -> pd.DataFrame:
        """One row per config, best first. The warnings and notes are in `attrs["notes"]`."""
        frame = pd.DataFrame(self.records())
        if self.rows:
            empty = frame.columns[frame.isna().all()]
            frame = frame.astype(dict.fromkeys(empty, float) | {"rank": "Int64"})
        frame.attrs["notes"] = [str(note) for note in self.warnings + self.notes]
        return frame

    def _record(self, row: Row, parts: Sequence[str], scores: Sequence[str]) -> dict[str, object]:
        contender, difference, reference = row.contender, row.difference, self.reference
        record: dict[str, object] = {
            "rank": row.rank,
            "run_id": row.run.run_id,
            "data": row.run.tags.get(schema.DATA_TAG, ""),
            "name": row.run.name,
            "features": row.features,
            "model": row.model,
            "settings": row.settings_text,
        }
        for part in parts:
            record |= {part + score: contender.mean(part + score) for score in scores}
            for metric in (self.ranking.kind.ranking, self.ranking.metric):
                record[f"{part}{metric.name}_std"] = contender.spread(part + metric.name)
        record |= {
            "difference": difference and difference.value,
            "difference_low": difference and difference.low,
            "difference_high": difference and difference.high,
            "p_value": difference and difference.p_value,
            "p_uncorrected": difference and difference.p_uncorrected,
            "verdict": row.verdict.value,
            "tested_against": difference and reference and reference.run.run_id,
            "ranked_by": self.ranking.metric.name,
            "ranked_on": PART_NAMES[self.part],
            "seconds": row.seconds,
            "n_runs": len(contender.runs),
            "run_ids": [run.run_id for run in contender.runs],
            "rules_off": rules_off(row.run),
            "experiment": row.run.experiment,
        }
        return {
            key: None if isinstance(value, float) and not math.isfinite(value) else value
            for key, value in record.items()
        }


def load(
    store: "Store",
    experiment: str | None = None,
    *,
    top: int = 20,
    across_splits: bool = False,
    metric: str | None = None,
    baseline: str | None = None,
    across_data: bool = False,
) -> Leaderboard | AcrossData:
    """The leaderboard of one experiment, by default the latest; or every data set side by side."""
    if across_data:
        if baseline:
            raise SommelierError(
                "A baseline is one run on one data set, so it cannot be used across data sets. "
                "Leave out --baseline or --across-data."
            )
        runs = store.runs(experiment) if experiment else store.finished_runs()
        return AcrossData.of(runs, across_splits, metric)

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
    if not ranking.ranked:
        experiment = runs[0].experiment if runs else ""
        return Leaderboard(experiment, ranking, top, [], None, [], notes.left_out(runs, ranking))

    pairing, unreadable = None, []
    for reference in [_baseline(baseline, ranking)] if baseline else ranking.ranked:
        try:
            pairing = Pairing(reference, ranking)
            break
        except UnreadablePredictions:
            unreadable.append(reference)
    if baseline and not pairing:
        raise SommelierError(
            f'The stored predictions of "{baseline}" are missing or damaged. '
            "Repeat it with rerun=true, or choose another baseline."
        )
    rows = _rows(ranking, pairing, unreadable, top, has_baseline=bool(baseline))
    true = next(iter(pairing.rows.values()))["true"] if pairing else pd.Series(dtype=str)
    return Leaderboard(
        experiment=ranking.best_run().experiment,
        ranking=ranking,
        top=top,
        rows=rows,
        scored_rows=len(true) or None,
        warnings=notes.warnings(ranking, true),
        notes=notes.on_method(ranking, rows, bool(baseline)) + notes.left_out(runs, ranking),
    )


def _baseline(wanted: str, ranking: Ranking) -> Contender:
    """The contender with this run name, model or features, or with a run whose id starts so."""
    everyone = ranking.contenders
    matches = (
        [each for each in everyone if any(run.name == wanted for run in each.runs)]
        or [e for e in everyone if wanted in (e.settings.get("model"), e.settings.get("features"))]
        or [e for e in everyone if any(run.run_id.startswith(wanted.lower()) for run in e.runs)]
    )
    ranked = [each for each in matches if each in ranking.ranked]
    if len(ranked) == 1:
        return ranked[0]
    if ranked:
        problem = f'{len(ranked)} rows match "{wanted}"'
    elif matches:
        problem = f'"{wanted}" is not ranked ({ranking.why_unranked(matches[0])})'
    else:
        problem = f'No row of this leaderboard is "{wanted}"'
    choices = first_few([f"{e.run.run_id[:8]} ({e.run.name})" for e in ranked or ranking.ranked])
    raise SommelierError(f"{problem}. Give the baseline as one of: {choices}.")


def _rows(
    ranking: Ranking,
    pairing: Pairing | None,
    unreadable: Sequence[Contender],
    top: int,
    has_baseline: bool,
) -> list[Row]:
    splits = ranking.ranked[0].splits(ranking.part).keys()
    paired = [
        each
        for each in ranking.ranked + ranking.same_task
        if each.scores(ranking.score_name) and not splits.isdisjoint(each.splits(ranking.part))
    ]

    def verdict(each: Contender) -> tuple[Verdict, Difference | None]:
        if each not in paired:
            return ranking.why_unranked(each), None
        if pairing and each is pairing.reference:
            return Verdict.BASELINE if has_baseline or unreadable else Verdict.BEST, None
        if pairing and each not in unreadable:
            if each not in paired[:top]:
                return Verdict.NOT_TESTED, None
            with suppress(UnreadablePredictions):
                found = judge(pairing.difference(each), len(paired), chosen_beforehand=has_baseline)
                side = Verdict.WORSE if ranking.metric.merit(found.value) < 0 else Verdict.BETTER
                return side if found.significant else Verdict.TIED, found
        return Verdict.UNREADABLE, None

    everyone = zip(ranking.contenders, differing_settings(ranking.contenders), strict=True)
    return [
        Row(place if place <= len(ranking.ranked) else None, each, settings, *verdict(each))
        for place, (each, settings) in enumerate(everyone, start=1)
    ]
