"""The one ranking rule: which runs compete, on which rows, in what order. Reads no artifacts."""

import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from sommelier.comparison.run_settings import rules_off, settings_of, task_of, task_settings
from sommelier.comparison.wording import number, printable, settings_text
from sommelier.errors import SommelierError
from sommelier.tasks import Classes, Metric, Task
from sommelier.tracking import schema
from sommelier.tracking.schema import PART_NAMES, TEST, VALIDATION
from sommelier.tracking.stored_run import StoredRun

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
    UNSCORED = "no score"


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

    @property
    def name(self) -> str:
        """The name that the user gave the run, or "" if it was generated from the config."""
        made = rf"({re.escape(self.features)})? ?({re.escape(self.model)})?( \(.*\))?( \S+=.*)?"
        return "" if re.fullmatch(made, self.run.name) else self.run.name

    @cached_property
    def started(self) -> float:
        return max(run.started for run in self.runs)

    def method(self, settings: dict[str, str]) -> str:
        """A label: the user's name or `tfidf, svm`, then the given settings that have a value."""
        parts = dict.fromkeys(
            part for part in (self.features, self.model) if part not in ("", "none")
        )
        shown = settings_text({k: v for k, v in settings.items() if v != "null"}, short=True)
        return printable((self.name or ", ".join(parts)) + (f" ({shown})" if shown else ""))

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
    unranked: dict[Contender, Verdict]

    @property
    def contenders(self) -> list[Contender]:
        return [*self.ranked, *self.unranked]

    @property
    def score_name(self) -> str:
        return self.part + self.metric.name

    def score(self, contender: Contender) -> float:
        return contender.mean(self.score_name) or 0.0

    def number(self, value: float, sign: str = "") -> str:
        """A score or a difference, with as many decimals as suit the best score."""
        return number(value, self.score(self.ranked[0]), sign)

    def span(self, interval: tuple[float, float] | None, sign: str = "") -> str:
        return " to ".join(self.number(end, sign) for end in interval or ())

    def best_run(self) -> StoredRun:
        if not self.ranked:
            raise SommelierError("No run has finished yet. Start one with: sommelier model=nb")
        return self.ranked[0].run


def rank(
    runs: Sequence[StoredRun],
    across_splits: bool = False,
    metric: str | None = None,
    prefer_test: bool = False,
) -> Ranking:
    """Rank the configs of one task: that of the latest run, preferring runs with every rule on."""
    bare = _contenders((run for run in runs if is_finished(run) and not is_scored(run)), False)
    unscored = dict.fromkeys(bare, Verdict.UNSCORED)
    if not (scored := list(filter(is_scored, runs))):
        return Ranking(Classes, Classes.ranking, TEST, [], unscored)
    tasks = ranked_tasks(scored, scored if across_splits else [])
    everyone = sorted(_contenders(scored, across_splits), key=lambda each: -each.started)
    own = [each for each in everyone if any(task_of(run) in tasks for run in each.runs)]
    kind = own[0].run.kind
    by = _metric_named(metric, own) if metric else kind.ranking
    validated, tested = ([each for each in own if each.scores(p + by.name)] for p in PART_NAMES)
    count = len({*tested, *validated})
    # Validation scores rank if enough configs have them: one must not win by being alone.
    by_validation = len(validated) >= min(count, max(2, count / 2))
    part = VALIDATION if by_validation and not (prefer_test and len(tested) == count) else TEST

    rows = {each: frozenset(each.splits(part)) for each in (validated if part else tested)}
    shared = Counter(rows.values())
    chosen = max(shared, key=lambda splits: (len(splits), shared[splits]))
    ranked = [each for each in rows if rows[each] == chosen]
    ranked.sort(key=lambda each: (-by.merit(each.mean(part + by.name) or 0), not each.has(TEST)))

    def reason(each: Contender) -> Verdict:
        if each in rows:
            return Verdict.OTHER_VALIDATION if part else Verdict.OTHER_SPLITS
        if each.has(part):
            return Verdict.NO_METRIC
        return Verdict.NO_VALIDATION if part else Verdict.NO_TEST

    unranked = {each: reason(each) for each in own if each not in ranked}
    unranked |= {each: Verdict.OTHER_TASK for each in everyone if each not in own}
    return Ranking(kind, by, part, ranked, unranked | unscored)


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


def differing_settings(contenders: Sequence[Contender]) -> dict[Contender, dict[str, str]]:
    """For each contender, the settings on which those with the same option disagree.

    A setting that a run's format did not have is no disagreement; older formats are named.
    """
    formats = {each: int(each.run.tags.get(schema.FORMAT_TAG, 0)) for each in contenders}
    known: dict[int, set[str]] = defaultdict(set)
    for each, version in formats.items():
        known[version] |= each.settings.keys() - {"features", "model"}
    values = defaultdict(set)
    for each, version in formats.items():
        for name in known[version]:
            values[name, _option(name, each)].add(each.settings.get(name))
    return {
        each: {k: v for k, v in each.settings.items() if len(values[k, _option(k, each)]) > 1}
        | ({"format": str(version)} if version < max(known) else {})
        for each, version in formats.items()
    }


def is_finished(run: StoredRun) -> bool:
    return run.status == "FINISHED" and schema.TASK_TAG in run.tags


def is_scored(run: StoredRun) -> bool:
    return is_finished(run) and any(p + run.kind.ranking.name in run.metrics for p in PART_NAMES)


def _metric_named(name: str, contenders: Sequence[Contender]) -> Metric:
    logged = {
        metric.name: metric
        for metric in contenders[0].run.kind.metrics
        if any(each.scores(part + metric.name) for each in contenders for part in PART_NAMES)
    }
    if found := logged.get(name.lower()) or logged.get(f"{name.lower()}_macro"):
        return found
    names = ", ".join(logged)
    raise SommelierError(f'These runs cannot be ranked by "{name}". Their metrics are: {names}.')


def _option(name: str, contender: Contender) -> object:
    """The selected option that a setting belongs to: `svm` for the model.C of an SVM."""
    group, *rest = name.split(".")
    if group == "features" and rest:
        return rest[0] in contender.features.split("+")
    return contender.settings.get(group) if rest else None
