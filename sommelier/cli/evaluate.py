"""`sommelier evaluate`: a saved model's scores on a new labelled file, beside its run's own."""

import argparse
import json
import tempfile
from pathlib import Path

from sommelier.cli import model_choice, scores
from sommelier.cli.predict import add_read_arguments, read_options
from sommelier.cli.terminal import Terminal
from sommelier.data.rows import Rows
from sommelier.data.sources import data_digest
from sommelier.errors import SommelierError, first_few
from sommelier.prediction.model import Model
from sommelier.runs import evaluating
from sommelier.runs.artifacts import write_scored
from sommelier.runs.evaluating import Evaluated
from sommelier.tables.files import files_of
from sommelier.tracking.evaluations import log_evaluation
from sommelier.tracking.records import DatasetRecord
from sommelier.tracking.schema import VALIDATION_PREFIX

LEFT_OUT = {
    "n_twins": "with a twin or near-twin among the model's training rows",
    "n_unlabelled": "with no label",
    "n_empty": "with no text",
}


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="sommelier evaluate", description="Score a saved model on a new labelled file."
    )
    parser.add_argument("file", type=Path, metavar="FILE", help="a table like the model's own")
    parser.add_argument("--json", action="store_true", help="print one object of metrics")
    parser.add_argument("--label", nargs="+", metavar="COLUMN", help="default: the model's own")
    model_choice.add_arguments(parser)
    add_read_arguments(parser)
    arguments = parser.parse_args(argv)

    if not files_of(path := arguments.file.expanduser().absolute()):
        raise SommelierError(f"{path} does not exist, or holds no data files. Check the path.")
    options, choice = read_options(arguments), model_choice.choose(arguments)
    model = choice.model
    evaluating.check_evaluable(model)
    labels = arguments.label or model.run["label_columns"]
    rows = Rows.like(model.layout, path, options, arguments.text, labels, arguments.header)
    found = evaluating.evaluate(model, rows, arguments.label)

    notes = [*rows.notes, *_notes(found)]
    if arguments.json:
        print(json.dumps(found.metrics, indent=2))
        model_choice.say(*notes)
    else:
        _show(model, found, path.name, notes)
    _record(choice, found, path)
    return 0


def _notes(found: Evaluated) -> list[str]:
    notes = [f"Left out: {n:,} rows {LEFT_OUT[name]}." for name, n in found.left_out.items() if n]
    if found.unseen:
        named = first_few([f"{label} ({count:,})" for label, count in found.unseen.items()])
        notes.append(f"Labels that the model has never seen, and so always misses: {named}.")
    return notes


def _show(model: Model, found: Evaluated, name: str, notes: list[str]) -> None:

    kind, own, say = type(model.task), model.run["metrics"], Terminal().say
    sealed = kind.ranking.name not in own
    whose = "original run" if model.run["refit"] else "run"
    label = f"{whose}'s {'validation' if sealed else 'test'} rows"
    rows = [(name, found.metrics, ""), (label, own, VALIDATION_PREFIX if sealed else "")]
    say(f"{found.metrics['n_test']:,} rows scored.")
    for line in [*notes, *scores.table(kind, rows), *scores.extras(kind, found.metrics, "")]:
        say(line)


def _record(choice: model_choice.Choice, found: Evaluated, path: Path) -> None:

    if not choice.store or not choice.run:
        return
    dataset = DatasetRecord.of(path.name, data_digest([path]), str(path))
    try:
        with tempfile.TemporaryDirectory(prefix="sommelier-") as folder:
            write_scored(Path(folder), "", found.scored, f"{choice.run.name} on {path.name}")
            child = log_evaluation(choice.store, choice.run, found.metrics, dataset, Path(folder))
        model_choice.say(f"Recorded in MLflow as {child}, under the model's run.")
    except SommelierError as error:
        model_choice.say(f"Not recorded in MLflow. {error}")
