"""The one ranking rule: which runs compete, on which rows, in what order. Reads no artifacts."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from sommelier.comparison.run_settings import rules_off, settings_of, task_of, task_settings
from sommelier.comparison.wording import number
from sommelier.errors import SommelierError
from sommelier.tasks import Classes, Metric, Task
from sommelier.tracking import schema
from sommelier.tracking.stored_run import StoredRun

TEST, VALIDATION = "", schema.VALIDATION_PREFIX
PART_NAMES = {TEST: "test", VALIDATION: "validation"}
Split = tuple[str, str, str]
"""The test rows, validation rows and split.seed. Runs are paired within one split."""


class Verdict(StrEnum):
    BEST = "best"
    BASELINE = "baseline"
    TIED = "cannot tell apart"
    WORSE = "worse"
    BETTER = "better"
    NOT_TESTED = "not tested"
    UNREADABLE = "no predictions"
    OTHER_TASK = "other test rows"
    OTHER_SPLITS = "other splits"
    OTHER_VALIDATION = "other validation rows"
    NO_VALIDATION = "no validation score"
    NO_TEST = "no test score"
    NO_METRIC = "no such score"


@dataclass(frozen=True, eq=False)
class Contender:
    """One config in a comparison: its runs with every seed and, if asked, every split."""

    settings: dict[str, str]
    runs: list[StoredRun]
    """Ordered by seed. The first represents the config, so that luck has no say in which does."""
    across_splits: bool

    @property
    def run(self) -> StoredRun:
        return self.runs[0]

    @property
    def features(self) -> str:
        return self.settings.get("features", "")

    @property
    def model(self) -> str:
        return self.settings.get("model", "")

    @cached_property
    def started(self) -> float:
        return max(run.started for run in self.runs)

    def has(self, part: str) -> bool:
        """Whether it was scored on these rows: TEST or VALIDATION."""
        return self.mean(part + self.run.kind.ranking.name) is not None

    def mean(self, metric: str) -> float | None:
        """The mean score, in which each split counts once, however many seeds it has."""
        scores = self.scores(metric)
        return statistics.fmean(map(statistics.fmean, scores)) if scores else None

    def spread(self, metric: str) -> float | None:
        """The standard deviation of the scores, if there are several."""
        scores = [score for split in self.scores(metric) for score in split]
        return statistics.stdev(scores) if len(scores) > 1 else None

    def scores(self, metric: str) -> list[list[float]]:
        """For each split, its seeds' scores; only one where the seed made no difference."""
        if any(metric not in run.metrics for run in self.runs):
            return []
        splits = ([run.metrics[metric] for run in runs] for runs in self.splits(TEST).values())
        return [seeds if len(set(seeds)) > 1 else seeds[:1] for seeds in splits]

    def splits(self, part: str) -> dict[Split, list[StoredRun]]:
        found = defaultdict(list)
        for run in self.runs:
            validation = run.tags.get(schema.VALIDATION_TAG, "") if part == VALIDATION else ""
            seed = run.params.get("split.seed", "") if self.across_splits else ""
            found[task_of(run), validation, seed].append(run)
        return dict(found)


@dataclass(frozen=True)
class Ranking:
    """The contenders that are ranked, best first, and those that cannot be ranked with them."""

    kind: type[Task]
    metric: Metric
    part: str
    """TEST or VALIDATION: the rows whose scores do the ranking."""
    ranked: list[Contender]
    same_task: list[Contender]
    """Unranked: configs of the ranked task that have no such score on the same rows."""
    other_tasks: list[Contender]
    """Unranked: configs with other test rows, labels or rules."""

    @property
    def contenders(self) -> list[Contender]:
        return self.ranked + self.same_task + self.other_tasks

    @property
    def score_name(self) -> str:
        return self.part + self.metric.name

    def number(self, value: float, sign: str = "") -> str:
        """A score or a difference, with as many decimals as suit the best score."""
        return number(value, self.ranked[0].mean(self.score_name) or 0.0, sign)

    def best_run(self) -> StoredRun:
        if not self.ranked:
            raise SommelierError(
                "No run has finished yet. Start one with: sommelier model=linear_svm"
            )
        return self.ranked[0].run

    def why_unranked(self, contender: Contender) -> Verdict:
        if contender in self.other_tasks:
            return Verdict.OTHER_TASK
        if not contender.has(self.part):
            return Verdict.NO_TEST if self.part == TEST else Verdict.NO_VALIDATION
        if contender.mean(self.score_name) is None:
            return Verdict.NO_METRIC
        return Verdict.OTHER_SPLITS if self.part == TEST else Verdict.OTHER_VALIDATION


def rank(
    runs: Sequence[StoredRun], across_splits: bool = False, metric: str | None = None
) -> Ranking:
    """Rank the configs of one task: that of the latest run, preferring runs with every rule on."""
    scored = list(filter(is_scored, runs))
    if not scored:
        return Ranking(Classes, Classes.ranking, TEST, [], [], [])
    tasks = ranked_tasks(scored, scored if across_splits else [])
    everyone = _contenders(scored, across_splits)
    own = [each for each in everyone if any(task_of(run) in tasks for run in each.runs)]
    others = [each for each in everyone if each not in own]
    kind = own[0].run.kind
    by = _metric_named(metric, own) if metric else kind.ranking
    part = _ranking_part(own, by)

    def rows(contender: Contender) -> frozenset | None:
        return frozenset(contender.splits(part)) if contender.scores(part + by.name) else None

    shared = Counter(filter(None, map(rows, sorted(own, key=lambda each: -each.started))))
    chosen = max(shared, key=lambda splits: (len(splits), shared[splits]))
    own, others = _best_first(own, part, by), _best_first(others, part, by)
    others.sort(key=lambda each: (bool(rules_off(each.run)), task_of(each.run)))
    ranked = [each for each in own if rows(each) == chosen]
    return Ranking(kind, by, part, ranked, [each for each in own if each not in ranked], others)


def ranked_tasks(scored: Sequence[StoredRun], candidates: Sequence[StoredRun]) -> set[str]:
    """The task to rank, and the tasks among the candidates that are other splits of it."""
    task = task_of(max(scored, key=lambda run: (not rules_off(run), run.started, run.run_id)))
    wanted = {task_settings(run) for run in scored if task_of(run) == task}
    return {task} | {task_of(run) for run in candidates if task_settings(run) in wanted}


def _contenders(runs: Iterable[StoredRun], across_splits: bool) -> list[Contender]:
    """Group runs by config. Of those with the same settings, seeds and rows, the latest counts."""
    latest: dict[tuple, dict[tuple, StoredRun]] = defaultdict(dict)
    for run in sorted(runs, key=lambda run: (run.started, run.run_id)):
        settings = settings_of(run)
        rows = [task_of(run), run.tags.get(schema.VALIDATION_TAG)]
        if across_splits:
            settings.pop("split.seed", None)
            rows = [rules_off(run)]
        seeds = (run.params.get(name, "") for name in ("split.seed", "seed"))
        latest[(frozenset(settings.items()), *rows)][tuple((len(s), s) for s in seeds)] = run
    return [
        Contender(dict(sorted(key[0])), [runs[seeds] for seeds in sorted(runs)], across_splits)
        for key, runs in latest.items()
    ]


def differing_settings(contenders: Sequence[Contender]) -> list[dict[str, str]]:
    """For each contender, the settings on which those with the same option disagree.

    A setting that a run's format did not have is no disagreement; older formats are named.
    """
    formats = [int(each.run.tags.get(schema.FORMAT_TAG, 0)) for each in contenders]
    known: dict[int, set[str]] = defaultdict(set)
    values = defaultdict(set)
    for each, version in zip(contenders, formats, strict=True):
        known[version] |= each.settings.keys() - {"features", "model"}
    for each, version in zip(contenders, formats, strict=True):
        for name in known[version]:
            option = _option(name, each.settings)
            if option or name in each.settings:
                values[name, option].add(each.settings.get(name))
    return [
        {k: v for k, v in each.settings.items() if len(values[k, _option(k, each.settings)]) > 1}
        | ({"format": str(version)} if version < max(known) else {})
        for each, version in zip(contenders, formats, strict=True)
    ]


def is_scored(run: StoredRun) -> bool:
    if run.status != "FINISHED" or schema.TASK_TAG not in run.tags:
        return False
    return any(part + run.kind.ranking.name in run.metrics for part in PART_NAMES)


def other_part(part: str) -> str:
    return VALIDATION if part == TEST else TEST


def _metric_named(name: str, contenders: Sequence[Contender]) -> Metric:
    logged = [
        metric
        for metric in contenders[0].run.kind.metrics
        if any(each.scores(part + metric.name) for each in contenders for part in PART_NAMES)
    ]
    for metric in logged:
        if name.lower() in (metric.name, metric.heading.lower(), metric.name.split("_macro")[0]):
            return metric
    names = ", ".join(metric.name for metric in logged)
    raise SommelierError(f'These runs cannot be ranked by "{name}". Their metrics are: {names}.')


def _ranking_part(contenders: Sequence[Contender], metric: Metric) -> str:
    """VALIDATION if enough configs have such scores, else TEST: one must not win by being alone."""
    validated, tested = (
        {each for each in contenders if each.scores(part + metric.name)}
        for part in (VALIDATION, TEST)
    )
    count = len(validated | tested)
    return VALIDATION if len(validated) >= min(count, max(2, count / 2)) else TEST


def _best_first(contenders: Sequence[Contender], part: str, metric: Metric) -> list[Contender]:
    def order(each: Contender) -> tuple:
        own_part = part if each.has(part) else other_part(part)
        by = metric if each.scores(own_part + metric.name) else each.run.kind.ranking
        merit = by.merit(each.mean(own_part + by.name) or 0.0)
        return own_part != part, by != metric, -merit, not each.has(TEST), -each.started

    return sorted(contenders, key=order)


def _option(name: str, settings: dict[str, str]) -> str | None:
    """The selected option that a setting belongs to: `svm` for the model.C of an SVM."""
    group, _, rest = name.partition(".")
    if not rest:
        return None
    if group != "features":
        return settings.get(group)
    extractor = rest.partition(".")[0]
    return extractor if extractor in settings.get("features", "").split("+") else None
