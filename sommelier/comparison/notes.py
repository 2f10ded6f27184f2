"""The sentences that go with a leaderboard."""

from collections import Counter
from collections.abc import Sequence

import pandas as pd

from sommelier.comparison.board import Row, Verdict
from sommelier.comparison.entries import TEST, VALIDATION, is_scored
from sommelier.comparison.ranking import Ranking
from sommelier.errors import first_few
from sommelier.evaluation.outcomes import RARE_BELOW
from sommelier.tracking import schema
from sommelier.tracking.stored_run import StoredRun

MANY_RUNS = 4

WHY_UNPAIRED = {
    Verdict.OTHER_TASK: "scored on different test rows, labels or rules than the latest run. "
    "Only runs on the same rows can be paired; if split.seed differs, try --across-splits.",
    Verdict.OTHER_SPLITS: "scored on none of the best run's splits.",
    Verdict.OTHER_VALIDATION: "scored on different validation rows. Use one split.validation.",
    Verdict.NO_VALIDATION: "without validation rows. Set split.validation to rank them.",
    Verdict.NO_TEST: "with sealed test rows. Set split.score_test=true to rank them.",
}


def counted(count: int, noun: str) -> str:
    ending = "" if count == 1 else "es" if noun.endswith("s") else "s"
    return f"{count:,} {noun}{ending}"


def warnings(ranking: Ranking, rows: Sequence[Row], labels: pd.Series) -> list[str]:
    found = []
    if rules := rows[0].rules_off:
        found.append(f"Rules off: {rules.replace(',', ', ')}. Leaks may inflate these scores.")
    sizes = labels.value_counts().sort_index().sort_values(kind="stable")
    if len(rare := sizes[sizes < RARE_BELOW]):
        named = first_few([f"{label} ({size})" for label, size in rare.items()])
        part = "test" if ranking.part == TEST else "validation"
        found.append(
            f"Too few {part} rows to trust: {named}. "
            "Macro scores give a rare class as much weight as any other."
        )
    if ranking.part == TEST and len(ranking.ranked) >= MANY_RUNS:
        found.append(
            f"The winner's test score is optimistic: it is the highest of {len(ranking.ranked)} "
            "on the same rows. To choose on other rows, use split=holdout split.validation=0.1."
        )
    return found


def on_method(ranking: Ranking, rows: Sequence[Row]) -> list[str]:
    found = []
    best = ranking.ranked[0]
    if ranking.part == VALIDATION and best.has(TEST):
        found.append("Validation scores do the ranking, so the test score is the one to report.")
    if (baseline := best.mean(f"{ranking.part}majority_f1_macro")) is not None:
        found.append(f"Always guessing the largest class scores a macro F1 of {baseline:.3f}.")
    tested = sum(row.difference is not None for row in rows)
    untested = sum(row.verdict == Verdict.NOT_TESTED for row in rows)
    unreadable = sum(row.verdict == Verdict.UNREADABLE for row in rows)
    contenders = 1 + tested + untested + unreadable
    if tested and contenders > 2:
        found.append(
            "Differences in macro F1 are paired row by row. Their 95% intervals and p-values are "
            f"corrected for all {contenders * (contenders - 1) // 2:,} pairs in the table."
        )
    if any(len(row.entry.runs) > 1 for row in rows):
        found.append("A row with several seeds or splits shows their means, and is tested on them.")
    if any(row.difference and row.rank is None for row in rows):
        found.append("Rows without a rank lack some splits, and are tested on those they share.")
    if untested:
        found.append(f"Not tested: {counted(untested, 'lower row')}. Raise --top to test more.")
    if unreadable:
        found.append(
            f"Not tested: {counted(unreadable, 'row')}, because stored predictions are missing "
            "or damaged. Repeat the runs with rerun=true."
        )
    for verdict, reason in WHY_UNPAIRED.items():
        if count := sum(row.verdict == verdict for row in rows):
            found.append(f"Not ranked or paired: {counted(count, 'row')} {reason}")
    return found


def left_out(runs: Sequence[StoredRun], ranking: Ranking) -> list[str]:
    found = []
    unfinished = Counter(run.status.lower() for run in runs if run.status != "FINISHED")
    if unfinished:
        kinds = ", ".join(f"{count} {status}" for status, count in sorted(unfinished.items()))
        found.append(f"Not ranked: {counted(unfinished.total(), 'unfinished run')} ({kinds}).")
    scored = sum(map(is_scored, runs))
    if foreign := len(runs) - scored - unfinished.total():
        found.append(f"Not ranked: {counted(foreign, 'run')} without Sommelier's scores.")
    if replaced := scored - sum(len(entry.runs) for entry in ranking.entries):
        found.append(f"Left out: {counted(replaced, 'earlier run')} of a config that ran again.")
    contents = {entry.run.tags.get(schema.DATA_HASH_TAG) for entry in ranking.ranked}
    if len(contents) > 1:
        found.append("The data changed between runs (see data.content); the scored rows did not.")
    return found
