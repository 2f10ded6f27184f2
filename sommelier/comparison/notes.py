"""The sentences that go with a leaderboard."""

from collections import Counter
from collections.abc import Iterator, Sequence

from sommelier.comparison.ranking import Ranking, Verdict, is_finished, ranked_tasks
from sommelier.comparison.run_settings import CONTENT, rules_off
from sommelier.comparison.standings import Standings
from sommelier.comparison.table import Note
from sommelier.comparison.wording import amount, counted
from sommelier.errors import first_few
from sommelier.tasks.outcomes import RARE_BELOW
from sommelier.tracking.schema import PART_NAMES, TEST
from sommelier.tracking.stored_run import StoredRun

MANY_RUNS = 4
CURES = {
    Verdict.NOT_TESTED: "Raise --top to test more rows.",
    Verdict.UNREADABLE: "Repeat the runs that have no predictions with rerun=true.",
    Verdict.OTHER_TASK: "Runs on different test rows, labels or rules are not ranked.",
    Verdict.OTHER_VALIDATION: "To rank every run, give all the same split.validation.",
    Verdict.NO_VALIDATION: "To rank every run, give all the same split.validation.",
    Verdict.NO_TEST: "To rank the runs with sealed test rows, set split.score_test=true.",
    Verdict.UNSCORED: "To score a run that has no labelled rows, give it data.test_path.",
}


def on_scores(ranking: Ranking, standings: Standings) -> Iterator[Note]:
    """What changes the meaning of the numbers, then how they were ranked and tested."""
    best, kind, metric = ranking.ranked[0], ranking.kind, ranking.metric
    if rules := rules_off(best.run).replace(",", ", "):
        yield Note(f"Rules off: {rules}. Leaks may inflate these scores.", is_warning=True)
    sizes = standings.labels.explode().value_counts().sort_index().sort_values(kind="stable")
    if kind.has_classes and (rare := [f"{k} ({n})" for k, n in sizes.items() if n < RARE_BELOW]):
        fact = f"Too few {PART_NAMES[ranking.part]} rows to trust: {first_few(rare)}."
        yield Note(fact, "Macro scores give a rare class as much weight as any other.", True)
    if ranking.part == TEST and (count := len(ranking.ranked)) >= MANY_RUNS:
        fact = f"The winner's test score is optimistic: it is the best of {count} on the same rows."
        cure = "add split.validation=0.1" if "split.validation" in best.settings else ""
        yield Note(fact, f"For a fair figure, {cure or 'evaluate it on new rows'}.", True)
    for row in standings.rows:
        if row.rank and (blank := row.contender.mean(ranking.part + "n_unanswered")):
            name = row.contender.method(row.settings)
            yield Note(f"{name}: {blank:,.0f} blank or unknown answers count as misses.")
    if cost := on_cost(standings):
        yield Note("", cost)
    if ranking.part != TEST and best.has(TEST):
        yield Note("Validation scores do the ranking.", "The test score is the one to report.")
    if (guess := best.mean(ranking.part + kind.baseline_prefix + metric.name)) is not None:
        yield Note(f"{kind.baseline_title} gives {metric.title} {ranking.number(guess)}.")
    if any(row.difference for row in standings.rows):
        corrected = f", and corrected for {standings.pairs:,} comparisons" * (standings.pairs > 1)
        yield Note(f"Differences in {metric.title} are paired row by row{corrected}.")
    yield from _on_overlap(ranking, standings)
    repeated = [each for each in ranking.ranked if len(each.runs) > 1]
    if fixed := sum(each.spread(ranking.score_name) is None for each in repeated):
        fact = f"In {counted(fixed, 'row')} every seed gave the same score."
        yield Note(fact, "To see a spread on a random split, sweep split.seed.")
    if fixed < len(repeated):
        yield Note("Scores are means over seeds or splits, ± their standard deviation.")


def on_cost(standings: Standings) -> str:
    """Names the quickest to predict, of the best and the rows that cannot be told from it."""
    level = [r for r in standings.rows if r.rank and r.verdict in (Verdict.BEST, Verdict.TIED)]
    costs = {row: ms for row in level if (ms := row.contender.mean("ms_per_text")) is not None}
    best = standings.rows[0]
    if best.verdict != Verdict.BEST or best not in costs or not standings.pairs:
        return ""
    cheapest = min(costs, key=costs.__getitem__)
    name, own = cheapest.contender.method(cheapest.settings), amount(costs[cheapest])
    lead = "The cheapest run that cannot be told from the best is"
    if cheapest is best:
        return f"{lead} the best itself, at {own} ms a text."
    return f"{lead} {name}, at {own} ms a text against {amount(costs[best])}."


def _on_overlap(ranking: Ranking, standings: Standings) -> Iterator[Note]:
    """How many rows each run with other test rows was paired on."""
    reference = standings.reference
    for other in standings.rows:
        counts = [row.paired_rows for row in standings.rows if other in (row, reference)]
        if ranking.unranked.get(other.contender) == Verdict.OTHER_TASK and any(counts):
            run, count = other.contender.run, next(filter(None, counts))
            fact = (
                f"{run.name} ({run.run_id[:8]}) was scored on other rows. It is paired on the "
                f"{count:,} rows that both held out, by the ranked runs' labels."
            )
            yield Note(fact) if other is reference else Note("", fact)


def on_runs(runs: Sequence[StoredRun], ranking: Ranking, standings: Standings) -> Iterator[Note]:
    """Advice on the runs that are not ranked or not tested. A paper's caption leaves it out."""
    cures = dict.fromkeys(CURES[row.verdict] for row in standings.rows if row.verdict in CURES)
    yield from (Note("", cure) for cure in cures)
    own, rest = ([each.run for each in side] for side in (ranking.ranked, ranking.unranked))
    if own and not ranking.ranked[0].across_splits and len(ranked_tasks(own, rest)) > 1:
        yield Note("", "--across-splits averages over split.seed.")
    if unfinished := Counter(run.status.lower() for run in runs if run.status != "FINISHED"):
        kinds = ", ".join(f"{count} {status}" for status, count in sorted(unfinished.items()))
        yield Note("", f"Not ranked: {counted(unfinished.total(), 'unfinished run')} ({kinds}).")
    listed = {run.run_id for each in ranking.contenders for run in each.runs}
    if replaced := sum(is_finished(run) and run.run_id not in listed for run in runs):
        yield Note("", f"Left out: {counted(replaced, 'earlier run')} of a config that ran again.")
    if len({each.settings.get(CONTENT) for each in ranking.ranked}) > 1:
        yield Note("", f"The data changed between runs (see {CONTENT}); the scored rows did not.")
