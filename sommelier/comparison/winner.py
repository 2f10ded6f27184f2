"""The run that `predict` takes by default, and the caveats to print with it."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sommelier.comparison.notes import counted, number
from sommelier.comparison.ranking import TEST, VALIDATION, Contender, is_scored, rank
from sommelier.comparison.run_data import data_change
from sommelier.comparison.run_settings import CONTENT, OFF, by_problem, rules_off, task_of
from sommelier.tracking import schema
from sommelier.tracking.stored_run import StoredRun

if TYPE_CHECKING:
    from sommelier.tracking.store import Store


@dataclass(frozen=True)
class Winner:
    run: StoredRun
    reason: str
    """Completes the sentence "Using RUN, ..."."""
    doubts: list[str]


def find_winner(store: "Store", experiment: str | None = None) -> Winner:
    """The best run of an experiment; with none named, of the data and target last worked on."""
    runs, doubts = (store.runs(experiment), []) if experiment else _latest_real_runs(store)
    ranking = rank(runs)
    first = ranking.best_run()
    related = _same_problem(store, first)
    best = ranking.ranked[0]
    reason = f'the best run of the experiment "{first.experiment}"'
    if not experiment and (better := _replacement(best, related)):
        best, why = better
        reason = f'the best run on this data and target, in the experiment "{best.run.experiment}"'
        doubts.append(f"Passed over {_cite(first)}, the latest experiment's best: {why}.")
    elif unranked := len(ranking.contenders) - len(ranking.ranked):
        doubts.append(
            f"Not ranked with it: {counted(unranked, 'config')} scored on other rows. "
            "`sommelier compare` shows them."
        )
    if rules := rules_off(best.run):
        doubts.append(f"It ran with rules off ({rules}), so its scores may be inflated.")
    return Winner(best.run, reason, doubts + _doubts(store, best, related))


def _latest_real_runs(store: "Store") -> tuple[list[StoredRun], list[str]]:
    """The latest experiment's runs. The demo counts only where there is nothing else."""
    demo: list[StoredRun] = []
    for name in dict.fromkeys([store.latest_experiment(), *store.experiments()]):
        runs = list(filter(is_scored, store.runs(name)))
        if real := [run for run in runs if run.params.get("data") != "demo"]:
            return real, ["Later runs on the demo data were passed over."] if demo else []
        demo = demo or runs
    return demo, []


def _same_problem(store: "Store", run: StoredRun) -> list[StoredRun]:
    """The runs on this run's data and target, in any experiment."""
    runs = {run.run_id: run}
    for tag in (schema.DATA_TAG, schema.DATA_HASH_TAG):
        if tag in run.tags:
            runs |= {each.run_id: each for each in store.finished_runs({tag: run.tags[tag]})}
    problems = by_problem(list(filter(is_scored, runs.values())))
    return next(own for own in problems if any(each.run_id == run.run_id for each in own))


def _replacement(best: Contender, related: Sequence[StoredRun]) -> tuple[Contender, str] | None:
    """A run to take instead, and why. Runs that lost to another on validation rows stay beaten."""
    by_task = defaultdict(list)
    for run in related:
        by_task[task_of(run)].append(run)
    rankings = [rank(runs) for runs in by_task.values()]
    rivals = [each for ranking in rankings for each in ranking.ranked[:1] + ranking.same_task]
    rivals = [each for each in rivals if best.run not in each.runs and _beats_guessing(each)]
    clean = [each for each in rivals if not rules_off(each.run)]
    if _beats_guessing(best):
        # A higher score on other data, or on an easier test, is no proof against a run that works.
        rivals = clean = [each for each in clean if _conditions(each) == _conditions(best)]
    if rules_off(best.run) and clean:
        return max(clean, key=_worst_case), f"it ran with rules off ({rules_off(best.run)})"
    if not (better := [each for each in clean or rivals if _clearly_better(each, best)]):
        return None
    current = [each for each in better if each.settings.get(CONTENT) == best.settings.get(CONTENT)]
    chosen = max(current or better, key=_worst_case)
    title, score = best.run.kind.ranking.title, _score(best)
    return chosen, f"its {title} is {number(score, score)}, against {number(_score(chosen), score)}"


def _doubts(store: "Store", best: Contender, related: Sequence[StoredRun]) -> list[str]:
    found = []
    newest = max(related, key=lambda run: run.started)
    content = newest.tags.get(schema.DATA_HASH_TAG)
    if content != best.run.tags.get(schema.DATA_HASH_TAG):
        current = [run for run in related if run.tags.get(schema.DATA_HASH_TAG) == content]
        latest = _cite(rank(current).best_run())
        found.append(f"The data changed after this run. The best on the latest data is {latest}.")
    elif changed := data_change(best.run, store):
        found.append(changed)
    leader, *beaten = rank(related, across_splits=True).ranked
    if len(leader.splits(TEST)) > 1 and any(best.run in each.runs for each in beaten):
        found.append(f"Averaged over several splits, the best is {_cite(leader.run)}.")
    return found


def _conditions(contender: Contender) -> dict[str, str]:
    """What makes a score easier or harder to reach, whichever rows are drawn."""
    settings = contender.settings
    names = [CONTENT, "data.group", *(name for name in settings if name.startswith("target.mask_"))]
    names += ["split"] if settings.get("split") == "time" else []
    return {name: settings[name] for name in names if settings.get(name, "null") not in OFF}


def _score(contender: Contender, end: str = "", prefix: str = "") -> float:
    """The ranking metric, or an end of its interval: on the test rows, unless they are sealed."""
    part = TEST if contender.has(TEST) else VALIDATION
    score = contender.mean(part + prefix + contender.run.kind.ranking.name + end)
    return math.nan if score is None else score


def _interval(contender: Contender) -> list[float]:
    """The interval's worse end, the score and the better end, turned so that more is better."""
    merit = contender.run.kind.ranking.merit
    return sorted(merit(_score(contender, end)) for end in ("_low", "", "_high"))


def _worst_case(contender: Contender) -> float:
    return _interval(contender)[0]


def _clearly_better(one: Contender, other: Contender) -> bool:
    """By more than the noise of both scores, which need not come from the same rows."""
    (low, score, _), (_, others, high) = _interval(one), _interval(other)
    return score - others > math.hypot(score - low, high - others)


def _beats_guessing(contender: Contender) -> bool:
    kind = contender.run.kind
    guess = kind.ranking.merit(_score(contender, prefix=kind.baseline_prefix))
    return not _worst_case(contender) <= guess  # true if no guess was logged


def _cite(run: StoredRun) -> str:
    return f"{run.name} (--run {run.run_id[:8]})"
