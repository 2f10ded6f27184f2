"""The run that `predict`, `evaluate` and `export` take, and the cautions that go with a run."""

from collections.abc import Sequence
from dataclasses import dataclass

from sommelier.comparison.ranking import is_scored, rank
from sommelier.comparison.run_data import data_change
from sommelier.comparison.run_settings import OFF, by_problem, rules_off, task_of
from sommelier.comparison.wording import counted
from sommelier.errors import SommelierError
from sommelier.tracking import schema
from sommelier.tracking.schema import TEST
from sommelier.tracking.store import Store
from sommelier.tracking.stored_run import StoredRun


@dataclass(frozen=True)
class Winner:
    run: StoredRun
    cautions: list[str]
    best_of: int
    """How many configs were ranked on its test rows, if it came first among them. Otherwise 1."""


def find_winner(store: Store, experiment: str | None = None) -> Winner:
    """The first row of a leaderboard, among the runs that have a saved model.

    The leaderboard is the experiment's. With none named, it is the latest one on the data and
    target last worked on, less runs unfit to serve. If the latest run has no score, it is taken.
    """
    order = [store.experiment(experiment).name] if experiment else store.experiments("FINISHED")
    runs, passed = store.finished_runs(), []
    while True:
        left = [run for name in order for run in runs if run.experiment == name]
        scored = list(filter(is_scored, left))
        if left and not is_scored(left[0]) and not (experiment and scored):
            run, cautions = left[0], list[str]()
        else:
            run, cautions = _first_row(scored) if experiment else _latest_best(scored)
        try:
            run.file("model")
        except SommelierError:
            if len(left) == 1:
                raise
            runs.remove(run)
            passed.append(f"Passed over {_cite(run)}: it has no saved model.")
        else:
            return _with_cautions(run, runs, store, passed + cautions)


def named_winner(store: Store, run_id: str) -> Winner:
    run = store.run(run_id)
    on_its_data = store.finished_runs({schema.DATA_TAG: run.tags.get(schema.DATA_TAG, "")})
    return _with_cautions(run, on_its_data, store, [])


def _first_row(runs: Sequence[StoredRun]) -> tuple[StoredRun, list[str]]:
    """The best run in the experiment of `runs[0]`, with a caution if some were not ranked."""
    ranking = rank([run for run in runs if run.experiment == runs[0].experiment])
    unranked = len(ranking.contenders) - len(ranking.ranked)
    caution = f"Not ranked with it: {counted(unranked, 'config')} scored on other rows."
    return ranking.best_run(), [f"{caution} `sommelier compare` shows them."] if unranked else []


def _latest_best(runs: Sequence[StoredRun]) -> tuple[StoredRun, list[str]]:
    """The latest experiment's best run, and notes on any passed over. `runs` are latest first."""
    real = [run for run in runs if run.params.get("data") != "demo"] or runs
    best, cautions = _first_row(real)
    related = _same_problem(best, real)
    flaws = _unfit_to_serve(related)
    if best.run_id in flaws and (kept := [run for run in related if run.run_id not in flaws]):
        best, cautions = _first_row(kept)[0], [f"Passed over {_cite(best)}: {flaws[best.run_id]}."]
    return best, ["Later runs on the demo data were passed over."] * (real[0] != runs[0]) + cautions


def _unfit_to_serve(runs: Sequence[StoredRun]) -> dict[str, str]:
    """The ids of the runs that nobody would want served, each with the reason."""
    found = {
        run.run_id: f"it ran with rules off ({off})" for run in runs if (off := rules_off(run))
    }
    fair = sorted((run for run in runs if not rules_off(run)), key=lambda run: _interval(run)[0])
    surest = {_conditions(run): run for run in fair}
    for run in fair:
        (worst, best), kind = _interval(run), run.kind
        guess = run.metrics.get(run.part + kind.baseline_prefix + kind.ranking.name)
        if guess is not None and worst <= kind.ranking.merit(guess):
            found[run.run_id] = "it is no better than guessing"
        elif best < _interval(rival := surest[_conditions(run)])[0]:
            found[run.run_id] = f"it is clearly worse than {rival.name}"
    return found


def _interval(run: StoredRun) -> list[float]:
    """The ends of the ranking metric's interval, turned so that more is better."""
    metric = run.kind.ranking
    name = run.part + metric.name
    ends = (run.metrics.get(name + end, run.metrics[name]) for end in ("_low", "_high"))
    return sorted(map(metric.merit, ends))


def _conditions(run: StoredRun) -> tuple[object, ...]:
    """What makes a score easier or harder to reach, whichever rows are drawn."""
    strict = ("data.group", "target.mask_")
    settings = {(k, v) for k, v in run.params.items() if k.startswith(strict) and v not in OFF}
    return _content(run), run.params.get("split") == "time", frozenset(settings)


def _with_cautions(
    run: StoredRun, runs: Sequence[StoredRun], store: Store, cautions: list[str]
) -> Winner:
    """The run, with cautions about its rules, changes to its data, and better runs."""
    if rules := rules_off(run):
        cautions.append(f"It ran with rules off ({rules}), so its scores may be inflated.")
    if not is_scored(run) and run.status == "FINISHED":
        cautions.append("It has no score, since it had no labelled rows to be tested on.")
    related = _same_problem(run, list(filter(is_scored, runs)))
    newest = max(related, key=lambda each: each.started, default=run)
    if _content(newest) != _content(run):
        latest = _cite(rank([r for r in related if _content(r) == _content(newest)]).best_run())
        cautions.append(
            f"The data changed after this run. The best on the latest data is {latest}."
        )
    elif changed := data_change(run, store.address.file):
        cautions.append(changed)
    overall = rank(related, across_splits=True).ranked
    if any(run in each.runs for each in overall[1:]) and len(overall[0].splits(TEST)) > 1:
        cautions.append(f"Averaged over several splits, the best is {_cite(overall[0].run)}.")
    board = rank([each for each in related if task_of(each) == task_of(run)])
    leads = board.part == TEST and any(run in each.runs for each in board.ranked[:1])
    return Winner(run, cautions, len(board.ranked) if leads else 1)


def _same_problem(run: StoredRun, runs: Sequence[StoredRun]) -> list[StoredRun]:
    """Those of the runs that have this run's data and target, in their order."""
    ids = next(({each.run_id for each in own} for own in by_problem(runs) if run in own), set())
    return [each for each in runs if each.run_id in ids]


def _content(run: StoredRun) -> str | None:
    return run.tags.get(schema.DATA_HASH_TAG)


def _cite(run: StoredRun) -> str:
    return f"{run.name} (--run {run.run_id[:8]})"
