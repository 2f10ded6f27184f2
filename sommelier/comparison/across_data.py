"""A table of methods (rows) by data sets (columns), with each method's mean rank."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from sommelier.comparison.notes import Note, counted, settings_text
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
from sommelier.errors import SommelierError, first_few
from sommelier.tasks import Metric
from sommelier.tracking import schema
from sommelier.tracking.stored_run import StoredRun

Method = frozenset[tuple[str, str]]
"""The settings that do not describe the data."""
_OTHER_COLUMNS = ("features", "model", "settings", "mean_rank")


@dataclass(frozen=True, eq=False)
class DataScores:
    """One column of the table: each method's runs on one data set."""

    name: str
    metric: Metric
    part: str
    contenders: dict[Method, Contender]

    def score(self, method: Method) -> float | None:
        found = self.contenders.get(method)
        return found.mean(self.part + self.metric.name) if found else None

    def merit(self, method: Method) -> float:
        return self.metric.merit(self.score(method) or 0.0)


@dataclass(frozen=True)
class MethodRow:
    method: Method
    features: str
    model: str
    settings: dict[str, str]
    mean_rank: float | None


@dataclass(frozen=True)
class AcrossData:
    data_sets: list[DataScores]
    rows: list[MethodRow]
    warnings: list[Note]
    notes: list[Note]

    @classmethod
    def of(cls, runs: Sequence[StoredRun], across_splits: bool, metric: str | None) -> "AcrossData":
        scored = sorted(filter(is_scored, runs), key=lambda run: run.started)
        clean = [run for run in scored if not rules_off(run)]
        problems = sorted(by_problem(clean), key=lambda own: min(run.started for run in own))
        data_sets, notes, refusal = [], [], None
        for name, own in zip(_names(problems), problems, strict=True):
            try:
                data_sets.append(_data_set(name, own, across_splits, metric))
            except SommelierError as error:
                refusal = error
                notes.append(Note("", f"Left out: {name}, which has no {metric}."))
        if not data_sets:
            raise refusal or SommelierError(
                "No run has finished with every rule on. Run the same methods on each data set."
            )
        if leaky := len(scored) - len(clean):
            notes.append(Note("", f"Left out: {counted(leaky, 'run')} with a rule off."))

        ranks = _ranks(data_sets)
        if len(ranks.columns) < len(data_sets):
            advice = "Run those methods on the other data sets to count them too."
            notes.append(Note(f"Mean ranks count only {first_few(list(ranks.columns))}.", advice))
        means = ranks.mean(axis=1).to_dict()
        methods = {method: each for data in data_sets for method, each in data.contenders.items()}
        if len(means) < len(methods):
            notes.append(Note("Methods with a score missing have no mean rank."))
        bare = [replace(each, settings=dict(sorted(method))) for method, each in methods.items()]
        rows = [
            MethodRow(
                method, each.settings["features"], each.settings["model"], own, means.get(method)
            )
            for method, each, own in zip(methods, bare, differing_settings(bare), strict=True)
        ]
        rows.sort(key=lambda row: row.mean_rank or len(methods) + 1)
        return cls(data_sets, rows, [], notes)

    def records(self) -> list[dict[str, object]]:
        """One for each method, best first, with its score under each data set's name."""
        return [
            {
                "features": row.features,
                "model": row.model,
                "settings": settings_text(row.settings),
                **{data.name: data.score(row.method) for data in self.data_sets},
                "mean_rank": row.mean_rank,
            }
            for row in self.rows
        ]

    def frame(self) -> pd.DataFrame:
        frame = pd.DataFrame(self.records())
        frame.attrs["notes"] = [str(note) for note in self.notes]
        return frame


def _names(problems: Sequence[Sequence[StoredRun]]) -> list[str]:
    """The data's name, with as much more as it takes to tell the data sets apart."""
    latest = [runs[-1] for runs in problems]
    names = [run.tags.get(schema.DATA_TAG, "data") for run in latest]
    names = [f"{name} (data)" if name in _OTHER_COLUMNS else name for name in names]
    for setting in ("data.label", "target", "data.path", "filter", None):
        details = [
            run.params.get(setting, "") if setting else str(n) for n, run in enumerate(latest, 1)
        ]
        kinds = defaultdict(set)
        for name, detail in zip(names, details, strict=True):
            kinds[name].add(detail)
        pairs = zip(names, details, strict=True)
        names = [f"{name}, {detail}" if len(kinds[name]) > 1 else name for name, detail in pairs]
    return names


def _data_set(
    name: str, runs: Sequence[StoredRun], across_splits: bool, metric: str | None
) -> DataScores:
    """One data set's column, from the split that most methods ran on, or else the latest."""
    tasks = defaultdict(list)
    for run in runs:
        tasks["" if across_splits else task_of(run)].append(run)
    found = [_scores(name, rank(own, across_splits, metric)) for own in tasks.values()]
    return max(
        found,
        key=lambda data: (len(data.contenders), max(c.started for c in data.contenders.values())),
    )


def _scores(name: str, ranking: Ranking) -> DataScores:
    """Nothing is being chosen here, so test scores are shown unless some are sealed."""
    part, contenders = ranking.part, ranking.ranked
    if all(each.scores(ranking.metric.name) for each in contenders):
        splits = contenders[0].splits(TEST).keys()
        more = [each for each in ranking.same_task if each.splits(TEST).keys() == splits]
        part = TEST
        contenders = [each for each in contenders + more if each.scores(ranking.metric.name)]
    latest_last = sorted(contenders, key=lambda each: each.started)
    return DataScores(name, ranking.metric, part, {_method(each): each for each in latest_last})


def _method(contender: Contender) -> Method:
    settings = contender.settings
    own = {(name, settings[name]) for name in settings if name.partition(".")[0] not in TASK_GROUPS}
    return frozenset(own | {(name, settings.get(name, "null")) for name in TRAINING_SIZES})


def _ranks(data_sets: Sequence[DataScores]) -> pd.DataFrame:
    """Ranks within the largest block of methods and data sets that has no score missing."""

    def having(methods: set[Method]) -> list[DataScores]:
        return [data for data in data_sets if methods <= data.contenders.keys()]

    def size(methods: set[Method]) -> tuple[int, int]:
        return (len(methods) - 1) * (len(having(methods)) - 1), len(methods)

    shared = (a.contenders.keys() & b.contenders.keys() for a in data_sets for b in data_sets)
    methods = list(max(shared, key=size))
    merits = {data.name: list(map(data.merit, methods)) for data in having(set(methods))}
    return pd.DataFrame(merits, index=methods).rank(ascending=False)
