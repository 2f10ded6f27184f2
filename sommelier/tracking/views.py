"""The saved view that makes MLflow's runs table a leaderboard, and keeping it on screen.

These formats are internal to MLflow's UI, so browser tests cover them.
"""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from urllib.parse import urlencode

from sommelier.tracking import schema
from sommelier.tracking.records import ExperimentRecord

NAME = "Leaderboard"
_KEY = "sommelier"
VIEW_TAG = f"mlflow.sharedViewState.{_KEY}"
KIND_TAGS = {"mlflow.experimentKind": "custom_model_development"}


def saved_view(columns: Sequence[tuple[str, str]], longest_name: int, created: float) -> str:
    """The value of VIEW_TAG. A column is ("metrics", "params" or "tags", its name)."""
    widths = {"attributes.`Run Name`": min(max(190, 60 + 7 * longest_name), 290)}
    for kind, name in columns:
        letters = 70 if name == schema.ERROR_TAG else max(len(name), 10)
        widths[f"{kind}.`{name}`"] = 30 + 7 * letters
    state = {
        "orderByKey": f"tags.`{schema.ORDER_TAG}`",
        "orderByAsc": True,
        "selectedColumns": list(widths)[1:],
        "columnOrder": list(widths),
        "columnWidths": widths,
    }
    return json.dumps({"name": NAME, "createdAt": int(created * 1000), "state": json.dumps(state)})


def has_saved_view(experiment: ExperimentRecord) -> bool:
    return "state" in json.loads(experiment.tags.get(VIEW_TAG, "{}"))


def browser_setup(experiments: Iterable[ExperimentRecord]) -> str:
    """HTML for MLflow's page: training mode, leaderboards, whole descriptions, no assistant."""
    states = {each.id: state for each in experiments if (state := _state(each))}
    setup = Path(__file__).with_name("setup.html").read_text("utf-8")
    return setup % json.dumps(states).replace("<", "\\u003c")


def page(experiment: ExperimentRecord, *, set_up: bool) -> str:
    """The path of a leaderboard on a server. `set_up` says if it serves `browser_setup`."""
    query, state = {"workflowType": "machine_learning"}, _state(experiment)
    if state and set_up:
        query |= {"orderByKey": state["orderByKey"], "orderByAsc": json.dumps(state["orderByAsc"])}
    elif state:
        query["viewStateShareKey"] = _KEY
    return f"/#/experiments/{experiment.id}/runs?{urlencode(query)}"


def _state(experiment: ExperimentRecord) -> dict:
    view = json.loads(experiment.tags.get(VIEW_TAG, "{}"))
    # Format 1 stored the state without a name, and a read-only store stays so. MLflow compresses
    # the state of a view that a user has saved over this one.
    state = view.get("state", view)
    if isinstance(state, str):
        return json.loads(state) if state.startswith("{") else {}
    return state
