"""Which saved model a command uses."""

from __future__ import annotations

import argparse
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sommelier.saving.model import TextClassifier
    from sommelier.tracking.store import Store


def add_arguments(parser: argparse.ArgumentParser) -> None:
    model = parser.add_argument_group("which model").add_argument
    model("--run", default="best", metavar="ID", help="a run's id, or best (the default)")
    model("--experiment", metavar="NAME", help="where to find the best run (default: the latest)")
    model("--tracking-uri", metavar="URI", help="default: MLFLOW_TRACKING_URI, else ./mlflow.db")


def load(arguments: argparse.Namespace, store: Store) -> TextClassifier:
    from sommelier.comparison.winner import find_winner
    from sommelier.saving.mlflow_model import load_classifier

    if arguments.run == "best":
        winner = find_winner(store, arguments.experiment or store.latest_experiment())
        run, which, doubts = winner.run, "the best run", winner.doubts
    else:
        run, which, doubts = store.run(arguments.run), "a run", []
    _say(f'Using {run.name} ({run.run_id}), {which} of the experiment "{run.experiment}".')
    for doubt in doubts:
        _say(doubt)
    return load_classifier(run)


def _say(text: str) -> None:
    print(text, file=sys.stderr)
