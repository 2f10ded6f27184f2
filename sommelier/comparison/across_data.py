"""A table of methods (rows) by data sets (columns), with each method's mean rank."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from sommelier.comparison.ranking import (
    TEST,
    Contender,
    Ranking,
    differing_settings,
    is_scored,
    rank,
)
from sommelier.comparison.run_settings import (
    TASK_GROUPS,
    TRAINING_SIZES,
    by_problem,
    rules_off,
    task_of,
)
from sommelier.comparison.table import Column, Note, Table
from sommelier.comparison.wording import counted, method_name, printable, settings_text
from sommelier.errors import SommelierError, first_few
from sommelier.tracking import schema
from sommelier.tracking.stored_run import StoredRun

Method = frozenset[tuple[str, str]]
"""The settings that do not describe the data."""
_OTHER_COLUMNS = ("features", "model", "settings", "mean_rank")


@dataclass(frozen=True)
class AcrossData(Table):
    data_sets: dict[str, Ranking]
    methods: dict[Method, tuple[str, str, dict[str, str]]]
    """Best first: each one's features, model and the settings that tell it from the others."""
    mean_ranks: dict[Method, float]

    def records(self) -> list[dict[str, object]]:
        scores = {name: _scores(ranking) for name, ranking in self.data_sets.items()}
        return [
            {"features": features, "model": model, "settings": settings_text(settings)}
            | {name: own.get(method) for name, own in scores.items()}
            | {"mean_rank": self.mean_ranks.get(method)}
            for method, (features, model, settings) in self.methods.items()
        ]

    def paper_columns(self) -> list[Column]:
        ranks = self._column("mean rank", {m: f"{r:.2f}" for m, r in self.mean_ranks.items()})
        names = [method_name(*each) for each in self.methods.values()]
        found = [Column("Method", names, False, ranks.bold)]
        mixed = len({ranking.metric for ranking in self.data_sets.values()}) > 1
        for name, ranking in self.data_sets.items():
            detail = ["validation"] * (ranking.part != TEST) + [ranking.metric.heading] * mixed
            heading = printable(f"{name} ({' '.join(detail)})" if detail else name)
            cells = {method: ranking.number(score) for method, score in _scores(ranking).items()}
            found.append(self._column(heading, cells))
        return [*found, ranks]

    def _column(self, heading: str, best_first: dict[Method, str]) -> Column:
        cells = [best_first.get(method, "–") for method in self.methods]
        best = next(iter(best_first.values()))
        return Column(heading, cells, bold=[n for n, cell in enumerate(cells) if cell == best])


def across_data_sets(
    runs: Sequence[StoredRun], across_splits: bool, metric: str | None
) -> AcrossData:
    scored = sorted(filter(is_scored, runs), key=lambda run: run.started)
    clean = [run for run in scored if not rules_off(run)]
    problems = sorted(by_problem(clean), key=lambda own: min(run.started for run in own))
    data_sets, notes = {}, []
    refusal = SommelierError("No run has finished with every rule on. Run some on each data set.")
    for name, own in zip(_names(problems), problems, strict=True):
        try:
            data_sets[name] = _ranking(own, across_splits, metric)
        except SommelierError as error:
            refusal = error
            notes.append(Note("", f"Left out: {name}, which has no {metric}."))
    if not data_sets:
        raise refusal
    if leaky := len(scored) - len(clean):
        notes.append(Note("", f"Left out: {counted(leaky, 'run')} with a rule off."))

    ranks = _ranks(data_sets)
    if len(ranks.columns) < len(data_sets):
        advice = "Run those methods on the other data sets to count them too."
        notes.append(Note(f"Mean ranks count only {first_few(list(ranks.columns))}.", advice))
    means = ranks.mean(axis=1).sort_values(kind="stable").to_dict()
    found = {_method(each): each for ranking in data_sets.values() for each in ranking.ranked}
    if len(means) < len(found):
        notes.append(Note("Methods with a score missing have no mean rank."))
    bare = [replace(found[method], settings=dict(sorted(method))) for method in means | found]
    described = zip(means | found, bare, differing_settings(bare), strict=True)
    methods = {method: (each.features, each.model, own) for method, each, own in described}
    titles = " or ".join(dict.fromkeys(ranking.metric.title for ranking in data_sets.values()))
    summary = f"Methods × data sets: {titles}, and mean ranks"
    return AcrossData(summary, [], notes, data_sets, methods, means)


def _names(problems: Sequence[Sequence[StoredRun]]) -> list[str]:
    """The data's name, with as much more as it takes to tell the data sets apart."""
    params = pd.DataFrame(
        [runs[-1].params | {"number": str(n)} for n, runs in enumerate(problems, 1)]
    )
    names = pd.Series([runs[-1].tags.get(schema.DATA_TAG, "data") for runs in problems], dtype=str)
    names = names.mask(names.isin(_OTHER_COLUMNS), names + " (data)")
    for _, detail in params.filter(
        ["data.label", "target", "data.path", "filter", "number"]
    ).items():
        alike = detail.fillna("").groupby(names).transform("nunique") > 1
        names = names.mask(alike, names + ", " + detail.fillna(""))
    return names.tolist()


def _ranking(runs: Sequence[StoredRun], across_splits: bool, metric: str | None) -> Ranking:
    """One data set's column, from the split that most methods ran on, or else the latest."""
    tasks = defaultdict(list)
    for run in runs:
        tasks["" if across_splits else task_of(run)].append(run)
    found = [_by_method(rank(own, across_splits, metric)) for own in tasks.values()]
    return max(found, key=lambda own: (len(own.ranked), max(each.started for each in own.ranked)))


def _by_method(ranking: Ranking) -> Ranking:
    """Each method's latest config. Nothing is chosen here, so test scores rank unless sealed."""
    name, contenders = ranking.metric.name, ranking.ranked
    if all(each.scores(name) for each in contenders):
        splits, ranking = contenders[0].splits(TEST).keys(), replace(ranking, part=TEST)
        contenders = contenders + ranking.same_task
        contenders = [c for c in contenders if c.scores(name) and c.splits(TEST).keys() == splits]
    latest = {_method(each): each for each in sorted(contenders, key=lambda each: each.started)}
    ranked = sorted(latest.values(), key=lambda each: -_merit(ranking, each))
    return replace(ranking, ranked=ranked, same_task=[], other_tasks=[])


def _method(contender: Contender) -> Method:
    settings = contender.settings
    own = {(name, settings[name]) for name in settings if name.partition(".")[0] not in TASK_GROUPS}
    return frozenset(own | {(name, settings.get(name, "null")) for name in TRAINING_SIZES})


def _scores(ranking: Ranking) -> dict[Method, float]:
    return {_method(each): each.mean(ranking.score_name) or 0.0 for each in ranking.ranked}


def _merit(ranking: Ranking, contender: Contender) -> float:
    return ranking.metric.merit(contender.mean(ranking.score_name) or 0.0)


def _ranks(data_sets: dict[str, Ranking]) -> pd.DataFrame:
    """Ranks within the largest block of methods and data sets that has no score missing."""
    merits = pd.DataFrame(
        {name: {_method(c): _merit(own, c) for c in own.ranked} for name, own in data_sets.items()}
    )
    blocks = (merits.dropna(subset=[a, b]).dropna(axis=1) for a in merits for b in merits)
    largest = max(blocks, key=lambda block: ((len(block) - 1) * (block.shape[1] - 1), len(block)))
    return largest.rank(ascending=False)
