"""A table of methods (rows) by data sets (columns), with each method's mean rank."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import pandas as pd

from sommelier.comparison import run_settings
from sommelier.comparison.ranking import TEST, Ranking, differing_settings, is_scored, rank
from sommelier.comparison.run_settings import Method, method_of
from sommelier.comparison.table import Column, Note, Table
from sommelier.comparison.wording import counted, printable, settings_text
from sommelier.errors import SommelierError, first_few
from sommelier.tracking import schema
from sommelier.tracking.stored_run import StoredRun

_OTHER_COLUMNS = ("features", "model", "settings", "mean_rank")


def across_data_sets(runs: Sequence[StoredRun], across_splits: bool, metric: str | None) -> Table:
    scored = sorted(filter(is_scored, runs), key=lambda run: run.started)
    if not (clean := [run for run in scored if not run_settings.rules_off(run)]):
        raise SommelierError("No run has finished with every rule on. Run some on each data set.")
    problems = sorted(run_settings.by_problem(clean), key=lambda own: own[0].started)
    data_sets = {}
    for name, runs in zip(_names(problems), problems, strict=True):
        with suppress(SommelierError):  # its task lacks the metric
            data_sets[name] = _ranking(runs, across_splits, metric)
    if not data_sets:
        raise SommelierError(f'No run has a score named "{metric}". Check --metric.')
    scores = {
        name: {method_of(each.run): ranking.score(each) for each in ranking.ranked}
        for name, ranking in data_sets.items()
    }
    merits = pd.DataFrame(scores) * [ranking.metric.merit(1) for ranking in data_sets.values()]
    ranks = _complete_block(merits).rank(ascending=False)
    means = ranks.mean(axis=1).sort_values(kind="stable").to_dict()
    found = {method_of(each.run): each for own in data_sets.values() for each in own.ranked}
    order = list(means | found)
    methods = differing_settings([replace(found[key], settings=dict(sorted(key))) for key in order])

    def column(heading: str, best_first: dict[Method, str]) -> Column:
        cells, best = [best_first.get(key, "–") for key in order], next(iter(best_first.values()))
        return Column(heading, cells, bold=[n for n, cell in enumerate(cells) if cell == best])

    last = column("mean rank", {key: f"{mean:.2f}" for key, mean in means.items()})
    columns = [
        Column("Method", [each.method(own) for each, own in methods.items()], False, last.bold)
    ]
    titles = dict.fromkeys(ranking.metric.title for ranking in data_sets.values())
    for name, ranking in data_sets.items():
        detail = ["validation"] * (ranking.part != TEST) + [ranking.metric.heading] * (
            len(titles) > 1
        )
        heading = printable(f"{name} ({' '.join(detail)})" if detail else name)
        columns.append(column(heading, {k: ranking.number(v) for k, v in scores[name].items()}))
    records = [
        {"features": each.features, "model": each.model, "settings": settings_text(settings)}
        | {name: own.get(key) for name, own in scores.items()}
        | {"mean_rank": means.get(key)}
        for key, (each, settings) in zip(order, methods.items(), strict=True)
    ]
    notes = []
    if len(ranks.columns) < len(data_sets):
        advice = "Run those methods on the other data sets to count them too."
        notes.append(Note(f"Mean ranks count only {first_few(list(ranks.columns))}.", advice))
    if leaky := len(scored) - len(clean):
        notes.append(Note("", f"Left out: {counted(leaky, 'run')} with a rule off."))
    summary = f"Methods × data sets: {' or '.join(titles)}, and mean ranks"
    return Table(summary, notes, records, [*columns, last])


def _names(problems: Sequence[Sequence[StoredRun]]) -> list[str]:
    """The data's name, with as much more as it takes to tell the data sets apart."""
    params = pd.DataFrame(
        [own[-1].params | {"number": str(n)} for n, own in enumerate(problems, 1)]
    )
    names = pd.Series([runs[-1].tags.get(schema.DATA_TAG, "data") for runs in problems])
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
