"""`sommelier export`: a run's model as a folder that needs no store."""

import argparse
import shlex
from pathlib import Path

from sommelier.cli import model_choice
from sommelier.cli.terminal import Terminal
from sommelier.runs import export
from sommelier.support import progress


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="sommelier export",
        description="Write a run's model to a folder, for predict --model, evaluate --model, "
        "sommelier.load_model and mlflow models serve.",
    )
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="new, or an earlier export")
    parser.add_argument(
        "--refit", action="store_true", help="first train its settings on all labelled rows"
    )
    model_choice.add_arguments(parser, folder=False)
    arguments = parser.parse_args(argv)

    folder, terminal = arguments.folder.expanduser(), Terminal()
    export.check_folder(folder)
    choice = model_choice.choose(arguments.run, None, arguments.experiment, arguments.tracking_uri)
    assert choice.run and choice.store
    with progress.listening(terminal):
        model = choice.model
        if arguments.refit:
            model = export.refitted(model, choice.run, choice.store)
        export.write(model, folder, choice.run)
    terminal.say(export.provenance(model, choice.run))
    terminal.say(
        f"Wrote {folder}. Use it with: sommelier predict --model {shlex.quote(str(folder))}"
    )
    return 0
