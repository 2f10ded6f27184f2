"""The sentences that go with a leaderboard, and how its counts and numbers are written."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from sommelier.comparison.ranking import (
    PART_NAMES,
    TEST,
    VALIDATION,
    Ranking,
    Verdict,
    is_scored,
    ranked_tasks,
)
from sommelier.comparison.run_settings import CONTENT, rules_off
from sommelier.errors import first_few
from sommelier.tasks.outcomes import RARE_BELOW
from sommelier.tracking.stored_run import StoredRun

if TYPE_CHECKING:
    from sommelier.comparison.leaderboard import Row

MANY_RUNS = 4
WHY_UNRANKED = {
    Verdict.OTHER_TASK: ("scored on different test rows, labels or rules", ""),
    Verdict.OTHER_SPLITS: ("scored on none of the ranked splits", ""),
    Verdict.OTHER_VALIDATION: ("scored on different validation rows", "Use one split.validation."),
    Verdict.NO_VALIDATION: ("without validation rows", "Set split.validation to rank them."),
    Verdict.NO_TEST: ("with sealed test rows", "Set split.score_test=true to rank them."),
    Verdict.NO_METRIC: ("without this score", ""),
}


@dataclass(frozen=True)
class Note:
    """A remark under a table."""

    fact: str
    """The part that also goes into a paper's caption."""
    advice: str = ""
    """The part that is only for someone at the command line."""

    def __str__(self) -> str:
        return f"{self.fact} {self.advice}".strip()


def counted(count: int, noun: str) -> str:
    ending = "" if count == 1 else "es" if noun.endswith("s") else "s"
    return f"{count:,} {noun}{ending}"


def settings_text(settings: dict[str, str]) -> str:
    return " ".join(f"{name}={value}" for name, value in settings.items())


def warnings(ranking: Ranking, true: pd.Series) -> list[Note]:
    """What changes the meaning of the numbers. `true` has the scored rows' labels."""
    found = []
    best = ranking.best_run()
    if rules := rules_off(best).replace(",", ", "):
        found.append(Note(f"Rules off: {rules}. Leaks may inflate these scores."))
    if not pd.api.types.is_float_dtype(true):
        sizes = true.explode().value_counts().sort_index().sort_values(kind="stable")
        if len(rare := sizes[sizes < RARE_BELOW]):
            named = first_few([f"{label} ({size})" for label, size in rare.items()])
            fact = f"Too few {PART_NAMES[ranking.part]} rows to trust: {named}."
            found.append(
                Note(f"{fact} Macro scores give a rare class as much weight as any other.")
            )
    if ranking.part == TEST and (count := len(ranking.ranked)) >= MANY_RUNS:
        fact = f"The winner's test score is optimistic: it is the best of {count} on the same rows."
        advice = "To choose on other rows, add split.validation=0.1."
        if "split.validation" not in best.params:  # a split that cannot set rows aside
            advice = "For a fair figure, run `sommelier evaluate` on rows that no run has seen."
        found.append(Note(fact, advice))
    return found


def on_method(ranking: Ranking, rows: "Sequence[Row]", chosen_baseline: bool) -> list[Note]:
    """How the rows were ranked and tested, and why some were not."""
    found = []
    best, kind, metric = ranking.ranked[0], ranking.kind, ranking.metric
    verdicts = Counter(row.verdict for row in rows)
    if ranking.part == VALIDATION and best.has(TEST):
        advice = "The test score is the one to report."
        found.append(Note("Validation scores do the ranking.", advice))
    if (guess := best.mean(ranking.part + kind.baseline_prefix + metric.name)) is not None:
        shown = number(guess, ranking.best_score)
        found.append(Note(f"{kind.baseline_title} gives {metric.title} {shown}."))

    tested = sum(row.difference is not None for row in rows)
    others = tested + verdicts[Verdict.NOT_TESTED] + verdicts[Verdict.UNREADABLE]
    if tested:
        fact = f"Differences in {metric.title} are paired row by row."
        pairs = f"{others * (others + 1) // 2:,} pairs in the table"
        if chosen_baseline:
            pairs = f"{others:,} comparisons with the baseline"
        if others > 1:
            fact += f" Their 95% intervals and p-values are corrected for all {pairs}."
        found.append(Note(fact))

    scores = [(row.contender, row.contender.scores(ranking.score_name)) for row in rows]
    if any(sum(map(len, splits)) > 1 for _, splits in scores):
        fact = "A row with several seeds or splits shows their means, and is tested on them."
        found.append(Note(fact))
    if fixed := sum(len(each.runs) > len(s) == sum(map(len, s)) > 0 for each, s in scores):
        fact = f"In {counted(fixed, 'row')} every seed gave the same score, so seeds count once."
        resplit = best.run.params.get("data.test_path", "null") == "null"
        resplit &= best.run.params.get("split") not in ("time", "file_order")
        advice = "To see a spread, sweep split.seed." if resplit and not best.across_splits else ""
        found.append(Note(fact, advice))

    if any(row.difference and row.rank is None for row in rows):
        fact = "Rows without a rank lack some splits, and are tested on those they share."
        found.append(Note("", fact))
    if count := verdicts[Verdict.NOT_TESTED]:
        found.append(Note(f"Not tested: {counted(count, 'lower row')}.", "Raise --top for more."))
    if count := verdicts[Verdict.UNREADABLE]:
        fact = (
            f"Not tested: {counted(count, 'row')} whose stored predictions are missing or damaged."
        )
        if verdicts[Verdict.BASELINE] and not chosen_baseline:
            fact += " The best of the others is the baseline."
        found.append(Note(fact, "Repeat those runs with rerun=true."))
    for verdict, (reason, advice) in WHY_UNRANKED.items():
        if count := verdicts[verdict]:
            if verdict == Verdict.OTHER_TASK and _has_other_splits(ranking):
                advice = "--across-splits averages over split.seed."
            found.append(Note(f"Not ranked: {counted(count, 'config')} {reason}.", advice))
    return found


def left_out(runs: Sequence[StoredRun], ranking: Ranking) -> list[Note]:
    """Notes on the runs that have no row. A paper's caption leaves them out."""
    found = []
    unfinished = Counter(run.status.lower() for run in runs if run.status != "FINISHED")
    if unfinished:
        kinds = ", ".join(f"{count} {status}" for status, count in sorted(unfinished.items()))
        found.append(f"Not ranked: {counted(unfinished.total(), 'unfinished run')} ({kinds}).")
    scored = sum(map(is_scored, runs))
    if foreign := len(runs) - scored - unfinished.total():
        found.append(f"Not ranked: {counted(foreign, 'run')} without a training run's scores.")
    if replaced := scored - sum(len(each.runs) for each in ranking.contenders):
        found.append(f"Left out: {counted(replaced, 'earlier run')} of a config that ran again.")
    if len({each.settings.get(CONTENT) for each in ranking.ranked}) > 1:
        found.append(f"The data changed between runs (see {CONTENT}); the scored rows did not.")
    return [Note("", line) for line in found]


def number(value: float, beside: float = 1.0, sign: str = "") -> str:
    """With three decimals, or with fewer or more if it stands `beside` a score far from 1."""
    size = abs(beside)
    decimals = 0 if size >= 1000 else 1 if size >= 100 else 2 if size >= 10 else 3
    while 0 < size < 10 ** (1 - decimals) and decimals < 12:
        decimals += 1
    return f"{value:{sign if value else ''},.{decimals}f}"


def _has_other_splits(ranking: Ranking) -> bool:
    own, others = ([each.run for each in side] for side in (ranking.ranked, ranking.other_tasks))
    return not ranking.ranked[0].across_splits and len(ranked_tasks(own, others)) > 1
