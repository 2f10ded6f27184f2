"""The saved views that make MLflow's runs table a leaderboard.

Their format is internal to MLflow's UI, so a browser test covers it.
"""

import json

from sommelier.tracking.schema import VALIDATION_PREFIX

_SCORES = ("precision_macro", "recall_macro", "f1_macro")
RANKING = "f1_macro"


def view_tags() -> dict[str, str]:
    """Experiment tags: one view ranked by test scores, and one by validation scores."""
    return {
        f"mlflow.sharedViewState.{_key(validated)}": _view(validated) for validated in (False, True)
    }


def page(experiment_id: str, *, validated: bool) -> str:
    """The path of an experiment's leaderboard on a server."""
    query = f"workflowType=machine_learning&viewStateShareKey={_key(validated)}"
    return f"/#/experiments/{experiment_id}/runs?{query}"


def _key(validated: bool) -> str:
    return "sommelier-validation" if validated else "sommelier"


def _view(validated: bool) -> str:
    ranking = VALIDATION_PREFIX + RANKING if validated else RANKING
    columns = [f"metrics.`{name}`" for name in dict.fromkeys([ranking, *_SCORES])]
    return json.dumps(
        {
            "orderByKey": f"metrics.`{ranking}`",
            "orderByAsc": False,
            "selectedColumns": [*columns, "params.`features`", "params.`model`"],
        }
    )
