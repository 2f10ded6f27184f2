"""A table of methods (rows) by data sets (columns), with each method's mean rank."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import pandas as pd

from sommelier.comparison import cells, run_settings
from sommelier.comparison.ranking import Ranking, differing_settings, is_scored, rank
from sommelier.comparison.run_settings import Method, method_of
from sommelier.comparison.standings import Row, Standings, named, only_match
from sommelier.comparison.table import Column, Note, Table
from sommelier.comparison.wording import counted, printable, settings_text
from sommelier.errors import SommelierError, first_few
from sommelier.tracking import schema
from sommelier.tracking.schema import TEST
from sommelier.tracking.stored_run import StoredRun

_OTHER_COLUMNS = ("features", "model", "settings", "mean_rank")


def across_data_sets(
    runs: Sequence[StoredRun], across_splits: bool, metric: str | None, baseline: str | None = None
) -> Table:
    clean = [run for run in runs if is_scored(run) and not run_settings.rules_off(run)]
    problems = run_settings.by_problem(sorted(clean, key=lambda run: run.started))
    problems.sort(key=lambda own: own[0].started)
    rankings = {}
    for name, problem in zip(_names(problems), problems, strict=True):
        with suppress(SommelierError):  # its task lacks the metric
            rankings[name] = _ranking(problem, across_splits, metric)
    if not (everyone := [each for ranking in rankings.values() for each in ranking.ranked]):
        raise SommelierError(f"No run with every rule on has {metric or 'a score'}. Run one first.")
    chosen = None
    if baseline:
        matches = {method_of(each.run): each for each in named(baseline, everyone)}
        chosen = method_of(only_match(baseline, list(matches.values()), everyone).run)
    rows = {name: _tested(ranking, chosen) for name, ranking in rankings.items()}

    scores = {name: {key: row.score for key, row in own.items()} for name, own in rows.items()}
    merits = pd.DataFrame(scores) * [ranking.metric.merit(1) for ranking in rankings.values()]
    ranks = _complete_block(merits).rank(ascending=False)
    means = ranks.mean(axis=1).sort_values(kind="stable")
    found = {method_of(each.run): each for each in everyone}
    order = list(means.to_dict() | found)
    methods = differing_settings([replace(found[key], settings=dict(sorted(key))) for key in order])
    names = [each.method(own) for each, own in methods.items()]
    records = [
        {"features": each.features, "model": each.model, "settings": settings_text(settings)}
        | {name: own.get(key) for name, own in scores.items()}
        | {"mean_rank": means.to_dict().get(key)}
        | {f"{n}_{k}": v for n in rows for k, v in _details(rows[n].get(key), rankings[n]).items()}
        for key, (each, settings) in zip(order, methods.items(), strict=True)
    ]

    def column(heading: str, texts: dict[Method, str], merit: pd.Series) -> Column:
        best = [order.index(key) for key in merit.index[merit == merit.max()]]
        return Column(printable(heading), [texts.get(key, "–") for key in order], False, best)

    last = column("mean rank", means.map("{:.2f}".format).to_dict(), -means)
    columns = [Column("Method", names, False, last.bold)]
    titles = dict.fromkeys(ranking.metric.title for ranking in rankings.values())
    for name, own in rankings.items():
        detail = ["validation"] * (own.part != TEST) + [own.metric.heading] * (len(titles) > 1)
        heading = f"{name} ({' '.join(detail)})" if detail else name
        columns.append(
            column(heading, {k: _text(r, own) for k, r in rows[name].items()}, merits[name])
        )

    facts = [f"Mean ranks count only {first_few(list(ranks))}."] * (ranks.shape[1] < len(rows))
    against = f"the baseline, {names[order.index(chosen)]}" if chosen else "the best"
    facts.append(f"{cells.marks_key(against)}, corrected within each data set.")
    facts.append("± is the standard deviation over seeds or splits; a range is a 95% interval.")
    if untested := [name for name in rows if chosen and chosen not in rows[name]]:
        facts.append(f"Not tested: {first_few(untested)}, where the baseline did not run.")
    notes = list(map(Note, facts))
    if leaky := sum(map(is_scored, runs)) - len(clean):
        notes.append(Note("", f"Left out: {counted(leaky, 'run')} with a rule off."))
    summary = f"Methods × data sets: {' or '.join(titles)}, and mean ranks"
    return Table(summary, notes, records, [*columns, last])


def _tested(ranking: Ranking, baseline: Method | None) -> dict[Method, Row]:
    """Each method against the best, or against the baseline if that ran on this data set."""
    run_id = next((c.run.run_id for c in ranking.ranked if method_of(c.run) == baseline), None)
    top = 0 if baseline and not run_id else len(ranking.ranked)
    standings = Standings(replace(ranking, unranked={}), top, run_id)
    return {method_of(row.contender.run): row for row in standings.rows}


def _text(row: Row, ranking: Ranking) -> str:
    interval = f" ({ranking.span(row.interval)})" if row.interval else ""
    doubt = cells.spread_text(row, ranking) or interval
    return cells.marked(ranking.number(row.score or 0) + doubt, row)


def _details(row: Row | None, ranking: Ranking) -> dict[str, object]:
    """A cell's further numbers, by what follows the data set's name in their keys."""
    gap, (low, high) = row and row.difference, (row and row.interval) or (None, None)
    found = {"low": low, "high": high, "std": row and row.contender.spread(ranking.score_name)}
    return found | {"difference": gap and gap.value, "p_value": gap and gap.p_value}


def _names(problems: Sequence[Sequence[StoredRun]]) -> list[str]:
    """The data's name, with as much more as it takes to tell the data sets apart."""
    params = pd.DataFrame(
        [own[-1].params | {"number": str(n)} for n, own in enumerate(problems, 1)]
    )
    names = pd.Series([runs[-1].tags.get(schema.DATA_TAG, "data") for runs in problems], dtype=str)
    names = names.mask(names.isin(_OTHER_COLUMNS), names + " (data)")
    details = params.filter(["data.label", "target", "data.path", "filter", "number"]).fillna("")
    for _, detail in details.items():
        names = names.mask(detail.groupby(names).transform("nunique") > 1, names + ", " + detail)
    return names.tolist()


def _ranking(runs: Sequence[StoredRun], across_splits: bool, metric: str | None) -> Ranking:
    """One data set's column, from the split that most methods ran on, or else the latest.

    Nothing is chosen here, so test scores rank unless some are sealed.
    """
    tasks: dict[str, dict[tuple, StoredRun]] = defaultdict(dict)
    for run in sorted(runs, key=lambda run: run.started):
        repeat = method_of(run), run.params.get("seed"), run.params.get("split.seed")
        tasks["" if across_splits else run_settings.task_of(run)][repeat] = run
    found = [
        rank(list(own.values()), across_splits, metric, prefer_test=True) for own in tasks.values()
    ]
    return max(found, key=lambda own: (len(own.ranked), max(each.started for each in own.ranked)))


def _complete_block(merits: pd.DataFrame) -> pd.DataFrame:
    """The largest block of methods and data sets that has no score missing."""
    blocks = (merits.dropna(subset=[a, b]).dropna(axis=1) for a in merits for b in merits)
    return max(blocks, key=lambda block: ((len(block) - 1) * (block.shape[1] - 1), len(block)))
