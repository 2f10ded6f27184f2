"""Which saved model a command uses."""

from __future__ import annotations

import argparse
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from sommelier.errors import SommelierError

if TYPE_CHECKING:
    from sommelier.saving.model import Model
    from sommelier.tracking.store import Store
    from sommelier.tracking.stored_run import StoredRun


@dataclass(frozen=True)
class Choice:
    """A model from a folder has neither run nor store."""

    model: Model
    run: StoredRun | None = None
    store: Store | None = None


def add_arguments(parser: argparse.ArgumentParser, folder: bool = True) -> None:
    add = parser.add_argument_group("which model").add_argument
    add("--run", metavar="ID", help="a run's id, or best (the default)")
    add("--experiment", metavar="NAME", help="take this experiment's best run")
    add("--tracking-uri", metavar="URI", help="default: MLFLOW_TRACKING_URI, else ./mlflow.db")
    if folder:
        add("--model", metavar="FOLDER", type=Path, help="a folder from `sommelier export`")


def choose(arguments: argparse.Namespace) -> Choice:
    """Says on standard error which it took."""
    if folder := getattr(arguments, "model", None):
        return _from_folder(folder.expanduser(), arguments)

    from sommelier.comparison.winner import find_winner, named_winner
    from sommelier.tracking.store import open_store

    store = open_store(arguments.tracking_uri, create=False)
    named = arguments.run not in (None, "best")
    found = (
        named_winner(store, arguments.run) if named else find_winner(store, arguments.experiment)
    )
    run, which = found.run, "a run" if named else "the best run"
    model = replace(run.model, run=run.model.run | {"best_of": found.best_of})
    say(f'Using {run.name} ({run.run_id}), {which} of the experiment "{run.experiment}".')
    say(*found.doubts, *model.cautions)
    return Choice(model, run, store)


def say(*lines: str) -> None:
    for line in lines:
        print(line, file=sys.stderr)


def _from_folder(folder: Path, arguments: argparse.Namespace) -> Choice:
    if arguments.run or arguments.experiment:
        raise SommelierError("--model names the model already. Leave out --run and --experiment.")
    if not folder.is_dir():
        raise SommelierError(
            f"There is no folder {folder.absolute()}. Give --model the one that `sommelier export` "
            "wrote, or name a run with --run."
        )
    from sommelier.saving.folder import read

    model = read(folder)
    refit = ", trained again on all its rows" if model.run.get("refit") else ""
    say(f"Using {model.run.get('name', 'the model')} from {folder}{refit}.", *model.cautions)
    return Choice(model)
