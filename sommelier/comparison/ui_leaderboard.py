"""The ranking, written into the store so that MLflow's runs table shows it.

MLflow can only sort by a stored value. Each ranked run gets a sort key, with gaps between the
keys, so that a new run seldom changes those of the others.
"""

import itertools
from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher

from filelock import FileLock

from sommelier.comparison.ranking import TEST, Ranking, differing_settings, rank
from sommelier.errors import SommelierError
from sommelier.tracking import schema, views
from sommelier.tracking.store import Store
from sommelier.tracking.stored_run import StoredRun

NUMBERED = 20  # a new best run changes every number, so only the first rows have one
MOST_SETTINGS = 8
_DIGITS = 15


def publish(store: Store, experiment: str) -> bool:
    """Bring the experiment's order, ranks and saved view up to date. False if the store fails."""
    # The lock does not reach a server's other clients, so there the result is read back.
    passes = 1 if store.address.file else 3
    try:
        with FileLock(store.address.locks / "leaderboard"):
            for _ in range(passes):
                if not _update(store, experiment):
                    break
    except (SommelierError, OSError):  # the next run, or `sommelier ui`, makes it good
        return False
    return True


def _update(store: Store, experiment: str) -> bool:
    """Returns whether a run had to change."""
    runs = store.runs(experiment)
    if not runs:
        return False
    ranking = rank(runs)
    standings = _standings(ranking)
    for run in runs:
        if run.status == "FINISHED" and schema.TASK_TAG in run.tags:
            standings.setdefault(run.run_id, "ran again")
    old = {run.run_id: run.tags.get(schema.ORDER_TAG, "") for run in runs}
    keys = sort_keys(list(standings), old)
    changed = [
        store.tag_run(run, {schema.ORDER_TAG: keys[key], schema.RANK_TAG: standings[key]})
        for run in runs
        if (key := run.run_id) in keys
    ]
    longest_name = max(len(run.name) for run in runs)
    view = views.saved_view(_columns(runs, ranking), longest_name, runs[-1].started)
    store.tag_experiment(store.experiment(experiment), views.KIND_TAGS | {views.VIEW_TAG: view})
    return any(changed)


def _standings(ranking: Ranking) -> dict[str, str]:
    """Each run's rank or the reason that it has none, by run id, best first."""
    found: dict[str, str] = {}
    for place, contender in enumerate(ranking.contenders, start=1):
        if place > len(ranking.ranked):
            standing = str(ranking.unranked[contender])
        else:
            standing = str(place) if place <= NUMBERED else f"over {NUMBERED}"
        found |= {run.run_id: standing for run in contender.runs}
    return found


def sort_keys(order: Sequence[str], old: Mapping[str, str]) -> dict[str, str]:
    """Keys that sort as `order`, keeping as many of the old ones as is easy."""
    holders = {int(old[name]): name for name in order if old.get(name, "").isdecimal()}
    before = [holders[key] for key in sorted(holders)]
    blocks = SequenceMatcher(None, before, order, autojunk=False).get_matching_blocks()
    kept = [(-1, 0)]
    kept += [(at, int(old[order[at]])) for _, b, size in blocks for at in range(b, b + size)]
    keys: list[int] = []
    for (first, low), (last, high) in itertools.pairwise([*kept, (len(order), 10**_DIGITS)]):
        if (step := (high - low) // (last - first)) < 1:
            return sort_keys(order, {})
        keys += range(low, low + step * (last - first), step)
    return {name: f"{key:0{_DIGITS}}" for name, key in zip(order, keys[1:], strict=True)}


def _columns(runs: Sequence[StoredRun], ranking: Ranking) -> list[tuple[str, str]]:
    """What decides a run's place comes first, then what tells it from the others."""

    def present(kind: str, names: Sequence[str]) -> list[tuple[str, str]]:
        return [(kind, name) for name in names if any(name in getattr(run, kind) for run in runs)]

    deciding, scores = [], []
    if ranking.ranked:
        headline = [metric.name for metric in ranking.kind.headline]
        deciding = [part + ranking.metric.name for part in (ranking.part, TEST)]
        scores = headline if ranking.ranked[0].has(TEST) else [ranking.part + n for n in headline]
    differing = {name for each in differing_settings(ranking.contenders).values() for name in each}
    if any(len(contender.runs) > 1 for contender in ranking.contenders):
        differing.add("seed")
    columns = present("metrics", deciding)
    columns += [("tags", schema.RANK_TAG)] if ranking.ranked else []
    columns += present("tags", [schema.RULES_OFF_TAG])
    columns += present("params", ["features", "model"])
    columns += present("params", sorted(differing))[:MOST_SETTINGS]
    columns += present("metrics", scores) + present("tags", [schema.ERROR_TAG])
    return list(dict.fromkeys(columns))
