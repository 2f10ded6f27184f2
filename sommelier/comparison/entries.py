"""From stored runs to a leaderboard's entries: one per configuration, over its seeds."""

import statistics
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from sommelier.tracking import schema
from sommelier.tracking.stored_run import StoredRun

TEST, VALIDATION = "", schema.VALIDATION_PREFIX
NOT_SETTINGS = {"seed", "name", "note", "rerun", "tracking", "tuned"}
TASK_GROUPS = {"data", "filter", "target", "split", "rules"}
WITHIN_A_TASK = {
    "data.path",
    "split.seed",
    "split.train_rows",
    "split.validation",
    "split.score_test",
}


class Split(NamedTuple):
    """Which rows a run was scored on. Only runs with equal splits are paired."""

    task: str
    validation: str
    seed: str


@dataclass(frozen=True, eq=False)
class Entry:
    settings: dict[str, str]
    runs: list[StoredRun]
    """By seed. The first stands for the entry, so that it is never the luckiest."""
    across_splits: bool

    @property
    def run(self) -> StoredRun:
        return self.runs[0]

    @property
    def task(self) -> str:
        return self.run.tags[schema.TASK_TAG]

    @cached_property
    def started(self) -> float:
        return max(run.started for run in self.runs)

    def has(self, part: str) -> bool:
        return self.mean(f"{part}f1_macro") is not None

    def mean(self, metric: str) -> float | None:
        """Each split counts once, however many seeds it has."""
        if any(metric not in run.metrics for run in self.runs):
            return None
        return statistics.fmean(
            statistics.fmean(run.metrics[metric] for run in runs)
            for runs in self.splits(TEST).values()
        )

    def spread(self, metric: str) -> float | None:
        if len(self.runs) < 2 or self.mean(metric) is None:
            return None
        return statistics.stdev(run.metrics[metric] for run in self.runs)

    def splits(self, part: str) -> dict[Split, list[StoredRun]]:
        found = defaultdict(list)
        for run in self.runs:
            validation = run.tags.get(schema.VALIDATION_TAG, "") if part == VALIDATION else ""
            seed = run.params.get("split.seed", "") if self.across_splits else ""
            found[Split(run.tags[schema.TASK_TAG], validation, seed)].append(run)
        return dict(found)


def other_part(part: str) -> str:
    return VALIDATION if part == TEST else TEST


def is_scored(run: StoredRun) -> bool:
    has_score = "f1_macro" in run.metrics or f"{VALIDATION}f1_macro" in run.metrics
    return run.status == "FINISHED" and schema.TASK_TAG in run.tags and has_score


def family(run: StoredRun) -> frozenset[tuple[str, str]]:
    """What stays the same when a task's rows are split anew."""
    return frozenset(
        (name, value)
        for name, value in _settings(run).items()
        if name.partition(".")[0] in TASK_GROUPS and name not in WITHIN_A_TASK
    )


def entries_of(runs: Iterable[StoredRun], across_splits: bool) -> list[Entry]:
    """Of runs with the same settings, seeds and rows, the latest replaces the others."""
    latest: dict[tuple, dict[tuple, StoredRun]] = defaultdict(dict)
    for run in sorted(runs, key=lambda run: (run.started, run.run_id)):
        settings = _settings(run)
        rows = [run.tags.get(tag) for tag in (schema.TASK_TAG, schema.VALIDATION_TAG)]
        if across_splits:
            settings.pop("split.seed", None)
            rows = [run.tags.get(schema.RULES_OFF_TAG)]
        seeds = tuple(_in_order(run.params.get(name, "")) for name in ("split.seed", "seed"))
        latest[(frozenset(settings.items()), *rows)][seeds] = run
    return [
        Entry(dict(sorted(key[0])), [by_seed[seeds] for seeds in sorted(by_seed)], across_splits)
        for key, by_seed in latest.items()
    ]


def differing_settings(entries: Sequence[Entry]) -> list[dict[str, str]]:
    """For each entry, the settings on which entries with the same option disagree."""
    values = defaultdict(set)
    names = {name for entry in entries for name in entry.settings} - {"features", "model"}
    for entry in entries:
        for name in names:
            option = _option(name, entry.settings)
            if option or name in entry.settings:
                values[name, option].add(entry.settings.get(name))
    return [
        {
            name: value
            for name, value in entry.settings.items()
            if len(values[name, _option(name, entry.settings)]) > 1
        }
        for entry in entries
    ]


def _option(name: str, settings: dict[str, str]) -> str | None:
    """The selected option that a setting belongs to: `svm` for the model.C of an SVM."""
    group, _, rest = name.partition(".")
    if not rest:
        return None
    if group != "features":
        return settings.get(group)
    extractor = rest.partition(".")[0]
    return extractor if extractor in settings.get("features", "").split("+") else None


def _settings(run: StoredRun) -> dict[str, str]:
    seed = run.params.get("seed")
    settings = {
        name: "null" if name.endswith(".random_state") and value == seed else value
        for name, value in run.params.items()
        if name.partition(".")[0] not in NOT_SETTINGS
    }
    if schema.DATA_HASH_TAG in run.tags:
        settings["data.content"] = run.tags[schema.DATA_HASH_TAG][:8]
    return settings


def _in_order(seed: str) -> tuple[int, str]:
    return len(seed), seed
