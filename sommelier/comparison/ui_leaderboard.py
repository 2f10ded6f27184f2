"""The ranking, written into the store so that MLflow's runs table shows it."""

import math
from collections.abc import Iterator, Sequence

from filelock import FileLock

from sommelier.comparison.ranking import Ranking, differing_settings, is_scored, rank
from sommelier.errors import SommelierError
from sommelier.tracking import schema, views
from sommelier.tracking.records import RunRecord
from sommelier.tracking.schema import TEST
from sommelier.tracking.store import Store
from sommelier.tracking.stored_run import StoredRun

NUMBERED = 20  # a new best run changes every number, so only the first rows have one
MOST_SETTINGS = 8


def publish(store: Store, experiment: str) -> bool:
    """Bring the experiment's order, ranks and saved view up to date. False if the store fails."""
    try:
        with FileLock(store.address.locks / "leaderboard"):
            if not (runs := store.runs(experiment)):
                return True
            ranking, home = rank(runs), store.experiment(experiment)
            places = {run.run_id: ("999999", "ran again") for run in runs if is_scored(run)}
            places |= _places(ranking)
            evaluations = store.client.runs(home, having=schema.EVALUATED_TAG)
            for each in evaluations:  # each goes below the run whose model it scored
                if parent := places.get(each.tags[schema.EVALUATED_TAG]):
                    places[each.id] = (f"{parent[0]}+", "evaluation")
            stored = {run.run_id: run.tags for run in runs} | {e.id: e.tags for e in evaluations}
            for run_id, (order, standing) in places.items():
                tags = {schema.ORDER_TAG: order, schema.RANK_TAG: standing}
                if tags.items() - stored[run_id].items():
                    store.client.log(run_id, tags=tags)
            columns = _columns([*runs, *evaluations], ranking)
            view = views.saved_view(columns, max(len(run.name) for run in runs), runs[-1].started)
            store.tag_experiment(home, {views.VIEW_TAG: view})
    except (SommelierError, OSError):  # the next run, or `sommelier ui`, makes it good
        return False
    return True


def _places(ranking: Ranking) -> Iterator[tuple[str, tuple[str, str]]]:
    """Each run's id, with the text that MLflow sorts it by, and its rank or why it has none."""
    for place, contender in enumerate(ranking.contenders, start=1):
        if place > len(ranking.ranked):
            order = f"99{place - len(ranking.ranked):04}"
            standing = str(ranking.unranked[contender])
        elif place <= NUMBERED:
            order, standing = f"{place:02}", str(place)
        else:  # by the score alone, mapped to between 0 and 1, so that no other run changes it
            merit = ranking.metric.merit(contender.mean(ranking.score_name) or 0)
            order, standing = f"50{0.5 - math.atan(merit) / math.pi:.15f}", f"over {NUMBERED}"
        yield from ((run.run_id, (order, standing)) for run in contender.runs)


def _columns(runs: Sequence[StoredRun | RunRecord], ranking: Ranking) -> list[tuple[str, str]]:
    """The scores come first, to stay on a small screen, since a run's name has its settings."""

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
    evaluated = schema.EVALUATION_PREFIX + ranking.metric.name
    columns = present("metrics", [*deciding, *scores, evaluated])
    columns += [("tags", schema.RANK_TAG)] if ranking.ranked else []
    columns += present("tags", [schema.RULES_OFF_TAG])
    columns += present("metrics", ["ms_per_text", "model_mb", "tokens_per_text"])
    columns += present("params", ["features", "model"])
    columns += present("params", sorted(differing))[:MOST_SETTINGS]
    columns += present("tags", [schema.ERROR_TAG])
    return list(dict.fromkeys(columns))
