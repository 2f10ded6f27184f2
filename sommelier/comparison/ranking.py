"""Which entries can be ranked together, on which rows, and in what order. Reads no artifacts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from sommelier.comparison.entries import (
    TEST,
    VALIDATION,
    Entry,
    entries_of,
    family,
    is_scored,
    other_part,
)
from sommelier.errors import SommelierError
from sommelier.tracking import schema
from sommelier.tracking.stored_run import StoredRun


@dataclass(frozen=True)
class Ranking:
    part: str
    """TEST or VALIDATION: the rows whose scores do the ranking."""
    ranked: list[Entry]
    same_task: list[Entry]
    """Entries that lack a score on just those rows."""
    other_tasks: list[Entry]

    @property
    def entries(self) -> list[Entry]:
        return self.ranked + self.same_task + self.other_tasks

    def best_run(self) -> StoredRun:
        if not self.ranked:
            raise SommelierError(
                "No run has finished yet. Start one with: sommelier model=linear_svm"
            )
        return self.ranked[0].run


def rank(runs: Sequence[StoredRun], across_splits: bool = False) -> Ranking:
    """The latest run's task is the one ranked."""
    scored = list(filter(is_scored, runs))
    if not scored:
        return Ranking(TEST, [], [], [])
    tasks = ranked_tasks(scored, scored if across_splits else [])
    entries = entries_of(scored, across_splits)
    own = [e for e in entries if any(split.task in tasks for split in e.splits(TEST))]
    part = _ranking_part(own)

    def rows(entry: Entry) -> frozenset | None:
        return frozenset(entry.splits(part)) if entry.has(part) else None

    newest_first = sorted(own, key=lambda entry: -entry.started)
    shared = Counter(filter(None, map(rows, newest_first)))
    chosen = max(shared, key=lambda splits: (len(splits), shared[splits]))
    others = _best_first([entry for entry in entries if entry not in own], part)
    return Ranking(
        part,
        _best_first([entry for entry in own if rows(entry) == chosen], part),
        _best_first([entry for entry in own if rows(entry) != chosen], part),
        sorted(others, key=lambda entry: entry.task),
    )


def ranked_tasks(scored: Sequence[StoredRun], candidates: Sequence[StoredRun]) -> set[str]:
    """The latest run's task, and the tasks among the candidates that are other splits of it."""
    task = max(scored, key=lambda run: (run.started, run.run_id)).tags[schema.TASK_TAG]
    families = {family(run) for run in scored if run.tags[schema.TASK_TAG] == task}
    return {task} | {run.tags[schema.TASK_TAG] for run in candidates if family(run) in families}


def _ranking_part(entries: Sequence[Entry]) -> str:
    # One stray run with validation rows must not win by being the only one ranked.
    validated = sum(entry.has(VALIDATION) for entry in entries)
    enough = validated == len(entries) or validated >= max(2, len(entries) / 2)
    return VALIDATION if enough else TEST


def _best_first(entries: Sequence[Entry], part: str) -> list[Entry]:
    def order(entry: Entry) -> tuple:
        own_part = part if entry.has(part) else other_part(part)
        score = entry.mean(f"{own_part}f1_macro") or 0.0
        return own_part != part, -score, not entry.has(TEST), -entry.started

    return sorted(entries, key=order)
