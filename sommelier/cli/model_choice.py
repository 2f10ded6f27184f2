"""Which saved model a command uses."""

import argparse
import sys
from dataclasses import dataclass, replace

from sommelier.comparison.winner import find_winner, named_winner
from sommelier.errors import SommelierError
from sommelier.prediction.model import Model
from sommelier.runs.loading import load_model
from sommelier.tracking.store import Store, open_store
from sommelier.tracking.stored_run import StoredRun


@dataclass(frozen=True)
class Choice:
    """A model that `--model` names has neither run nor store."""

    model: Model
    run: StoredRun | None = None
    store: Store | None = None


def add_arguments(parser: argparse.ArgumentParser, folder: bool = True) -> None:
    add = parser.add_argument_group("which model").add_argument
    add("--run", metavar="ID", help="a run's id, or best (the default)")
    add("--experiment", metavar="NAME", help="take this experiment's best run")
    add("--tracking-uri", metavar="URI", help="default: MLFLOW_TRACKING_URI, else ./mlflow.db")
    if folder:
        add("--model", metavar="FOLDER", help="an export's folder, or a URI like models:/name/1")


def choose(
    run_id: str | None, source: str | None, experiment: str | None, uri: str | None
) -> Choice:
    """The model at `source`, or else a run's. Standard error says which, with any cautions."""
    if source:
        if run_id or experiment:
            raise SommelierError("--model names the model. Leave out --run and --experiment.")
        model = load_model(source, uri)
        refit = ", trained again on all its rows" if model.run.get("refit") else ""
        say(f"Using {model.run.get('name', 'the model')} from {source}{refit}.", *model.cautions)
        return Choice(model)
    store = open_store(uri, create=False)
    if run_id is None or run_id == "best":
        found, which = find_winner(store, experiment), "the best run"
    else:
        found, which = named_winner(store, run_id), "a run"
    run = found.run
    model = replace(run.model, run=run.model.run | {"best_of": found.best_of})
    say(f'Using {run.name} ({run.run_id}), {which} of the experiment "{run.experiment}".')
    say(*found.cautions, *model.cautions)
    return Choice(model, run, store)


def say(*lines: str) -> None:
    for line in lines:
        print(line, file=sys.stderr)
