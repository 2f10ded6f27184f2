"""Finding experiments and runs through an MlflowClient. Filters never hold a user's text."""

import itertools
import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from sommelier.tracking import names
from sommelier.tracking.schema import FINGERPRINT_TAG, FORMAT_TAG

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Experiment, Run

OURS = f"tags.`{FORMAT_TAG}` != ''"
FINISHED = "attributes.status = 'FINISHED'"
RUNNING = "attributes.status = 'RUNNING'"
USED_TAG = "sommelier.last_reused"
PAGE = 1000
_FEW_FINGERPRINTS = 50


def find_experiment(client: "MlflowClient", name: str) -> "tuple[str, Experiment | None]":
    """The name in use for `name`, and its experiment if there is one yet.

    A deleted experiment keeps its name, so "name (2)" stands in for it.
    """
    candidate = first = names.fit(name, names.NAME_LIMIT)
    numbers = itertools.count(2)
    while found := client.get_experiment_by_name(candidate):
        if found.lifecycle_stage == "active":
            break
        candidate = f"{first} ({next(numbers)})"
    return candidate, found


def our_experiments(client: "MlflowClient") -> dict[str, str]:
    """The names of the undeleted experiments that Sommelier has used, by id."""
    found = _pages(client.search_experiments, filter_string=OURS)
    return {experiment.experiment_id: experiment.name for experiment in found}


def by_last_use(client: "MlflowClient", *conditions: str) -> list[str]:
    """The names of the experiments with a run that meets the conditions, latest first."""
    used = {
        experiment.name: max(run.info.start_time, int(experiment.tags.get(USED_TAG, 0)))
        for experiment in _pages(client.search_experiments, filter_string=OURS)
        if (run := next(search_runs(client, [experiment.experiment_id], *conditions, page=1), None))
    }
    return sorted(used, key=used.__getitem__, reverse=True)


def search_runs(
    client: "MlflowClient", experiment_ids: list[str], *conditions: str, page: int | None = None
) -> "Iterator[Run]":
    """The undeleted Sommelier runs that meet all conditions, newest first."""
    if experiment_ids:
        query = " AND ".join([OURS, *conditions])
        yield from _pages(
            client.search_runs, page, experiment_ids=experiment_ids, filter_string=query
        )


def finished_runs(
    client: "MlflowClient", experiment_ids: list[str], fingerprints: set[str]
) -> "Iterator[Run]":
    """At least the FINISHED runs with these fingerprints. A filter can ask for only one."""
    if len(fingerprints) > _FEW_FINGERPRINTS or re.search(r"\W", "".join(fingerprints)):
        yield from search_runs(client, experiment_ids, FINISHED)
        return
    for fingerprint in fingerprints:
        tagged = f"tags.`{FINGERPRINT_TAG}` = '{fingerprint}'"
        yield from search_runs(client, experiment_ids, FINISHED, tagged)


def _pages(search: Callable[..., Any], size: int | None = None, **arguments: Any) -> Iterator[Any]:
    token = None
    while True:
        page = search(**arguments, max_results=size or PAGE, page_token=token)
        yield from page
        if not (token := page.token):
            return
