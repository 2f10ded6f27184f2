"""The sentences that go with a leaderboard."""

from collections import Counter
from collections.abc import Iterator, Sequence

import pandas as pd

from sommelier.comparison.ranking import PART_NAMES, TEST, Ranking, Verdict, is_scored, ranked_tasks
from sommelier.comparison.run_settings import CONTENT, rules_off
from sommelier.comparison.standings import Row
from sommelier.comparison.table import Note
from sommelier.comparison.wording import counted
from sommelier.errors import first_few
from sommelier.tasks.outcomes import RARE_BELOW
from sommelier.tracking.stored_run import StoredRun

MANY_RUNS = 4
UNTESTED = {
    Verdict.NOT_TESTED: ("Not tested: {} lower down.", "Raise --top for more."),
    Verdict.UNREADABLE: (
        "Not tested: {} whose stored predictions are missing or damaged.",
        "Repeat those runs with rerun=true.",
    ),
    Verdict.OTHER_TASK: ("Not ranked: {} scored on different test rows, labels or rules.", ""),
    Verdict.OTHER_SPLITS: ("Not ranked: {} scored on none of the ranked splits.", ""),
    Verdict.OTHER_VALIDATION: (
        "Not ranked: {} scored on different validation rows.",
        "Use one split.validation.",
    ),
    Verdict.NO_VALIDATION: ("Not ranked: {} without validation rows.", "Set split.validation."),
    Verdict.NO_TEST: ("Not ranked: {} with sealed test rows.", "Set split.score_test=true."),
    Verdict.NO_METRIC: ("Not ranked: {} without this score.", ""),
}


def warnings(ranking: Ranking, true: pd.Series) -> Iterator[Note]:
    """What changes the meaning of the numbers. `true` has the scored rows' labels."""
    best = ranking.best_run()
    if rules := rules_off(best).replace(",", ", "):
        yield Note(f"Rules off: {rules}. Leaks may inflate these scores.")
    if ranking.kind.has_classes:
        sizes = true.explode().value_counts().sort_index().sort_values(kind="stable")
        if rare := [f"{label} ({size})" for label, size in sizes[sizes < RARE_BELOW].items()]:
            yield Note(
                f"Too few {PART_NAMES[ranking.part]} rows to trust: {first_few(rare)}. "
                "Macro scores give a rare class as much weight as any other."
            )
    if ranking.part == TEST and (count := len(ranking.ranked)) >= MANY_RUNS:
        fact = f"The winner's test score is optimistic: it is the best of {count} on the same rows."
        if "split.validation" in best.params:
            yield Note(fact, "To choose on other rows, add split.validation=0.1.")
        else:
            yield Note(fact, "For a fair figure, run `sommelier evaluate` on rows no run has seen.")


def on_method(ranking: Ranking, rows: Sequence[Row], chosen_baseline: bool) -> Iterator[Note]:
    """How the rows were ranked and tested, and why some were not."""
    best, kind, metric = ranking.ranked[0], ranking.kind, ranking.metric
    verdicts = Counter(row.verdict for row in rows)
    if ranking.part != TEST and best.has(TEST):
        yield Note("Validation scores do the ranking.", "The test score is the one to report.")
    if (guess := best.mean(ranking.part + kind.baseline_prefix + metric.name)) is not None:
        yield Note(f"{kind.baseline_title} gives {metric.title} {ranking.number(guess)}.")

    if tested := sum(row.difference is not None for row in rows):
        yield Note(f"Differences in {metric.title} are paired row by row.")
        if (others := tested + verdicts[Verdict.NOT_TESTED] + verdicts[Verdict.UNREADABLE]) > 1:
            pairs = f"{others * (others + 1) // 2:,} pairs in the table"
            pairs = f"{others:,} comparisons with the baseline" if chosen_baseline else pairs
            yield Note(f"Their 95% intervals and p-values are corrected for all {pairs}.")

    scores = [(row.contender, row.contender.scores(ranking.score_name)) for row in rows]
    if any(sum(map(len, splits)) > 1 for _, splits in scores):
        yield Note("A row with several seeds or splits shows their means, and is tested on them.")
    if fixed := sum(len(each.runs) > len(s) == sum(map(len, s)) > 0 for each, s in scores):
        fact = f"In {counted(fixed, 'row')} every seed gave the same score, so seeds count once."
        resplit = best.run.params.get("data.test_path", "null") == "null" and not best.across_splits
        resplit &= best.run.params.get("split") not in ("time", "file_order")
        yield Note(fact, "To see a spread, sweep split.seed." if resplit else "")

    if any(row.difference and row.rank is None for row in rows):
        yield Note("", "Rows without a rank lack some splits, and are tested on those they share.")
    for verdict, (fact, advice) in UNTESTED.items():
        if verdicts[verdict]:
            yield Note(fact.format(counted(verdicts[verdict], "config")), advice)
    if verdicts[Verdict.BASELINE] and not chosen_baseline:
        yield Note("The best config whose predictions are intact is the baseline.")
    own, rest = ([each.run for each in side] for side in (ranking.ranked, ranking.other_tasks))
    if not best.across_splits and len(ranked_tasks(own, rest)) > 1:
        yield Note("", "--across-splits averages over split.seed.")


def left_out(runs: Sequence[StoredRun], ranking: Ranking) -> Iterator[Note]:
    """Notes on the runs that have no row. A paper's caption leaves them out."""
    unfinished = Counter(run.status.lower() for run in runs if run.status != "FINISHED")
    if unfinished:
        kinds = ", ".join(f"{count} {status}" for status, count in sorted(unfinished.items()))
        yield Note("", f"Not ranked: {counted(unfinished.total(), 'unfinished run')} ({kinds}).")
    scored = sum(map(is_scored, runs))
    if foreign := len(runs) - scored - unfinished.total():
        yield Note("", f"Not ranked: {counted(foreign, 'run')} without a training run's scores.")
    if replaced := scored - sum(len(each.runs) for each in ranking.contenders):
        yield Note("", f"Left out: {counted(replaced, 'earlier run')} of a config that ran again.")
    if len({each.settings.get(CONTENT) for each in ranking.ranked}) > 1:
        yield Note("", f"The data changed between runs (see {CONTENT}); the scored rows did not.")
