"""`sommelier evaluate`: models and columns of answers, scored on a new labelled file."""

import argparse
import json
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

from rich.console import Console

from sommelier.cli import compare, scores
from sommelier.cli.leaderboard import show
from sommelier.cli.model_choice import Choice, choose, say
from sommelier.cli.overwriting import check_replaceable
from sommelier.cli.predict import add_read_arguments, read_options
from sommelier.cli.terminal import Terminal
from sommelier.comparison import leaderboard
from sommelier.comparison.pairing import UnstoredRun
from sommelier.comparison.ui_leaderboard import publish
from sommelier.data.rows import Rows
from sommelier.data.sources import data_digest
from sommelier.errors import SommelierError
from sommelier.evaluation.interval import interval
from sommelier.evaluation.scorecard import Scored
from sommelier.prediction.model import Model
from sommelier.runs.artifacts import write_scored
from sommelier.runs.evaluating import Evaluation
from sommelier.tables.files import require_files
from sommelier.tasks.metrics import ACCURACY
from sommelier.tasks.outcomes import Outcomes
from sommelier.tracking.records import DatasetRecord
from sommelier.tracking.schema import PART_NAMES
from sommelier.tracking.store import open_store


def main(argv: list[str]) -> int:
    arguments = _parser().parse_args(argv)
    inputs = require_files(path := arguments.file.expanduser().absolute(), "Check the path.")
    choices, evaluation = _contenders(arguments, path)
    files = compare.files_named(arguments)
    store = next((choice.store for choice in choices.values() if choice.store), None)
    outputs = {f"--{kind}": file for kind, file in files.items()}
    if any(file.exists() and any(map(file.samefile, inputs)) for file in files.values()):
        raise SommelierError(f"{path} is the file to score. Give the output another name.")
    check_replaceable(outputs, store)

    scored = evaluation.score(list(choices), list(dict.fromkeys(arguments.answers)), arguments.by)
    notes = [*next(iter(evaluation.rows.values())).notes, *evaluation.notes]
    if arguments.precision is not None:
        notes += [_audit(n, c.model, scored[n], arguments.precision) for n, c in choices.items()]
    ids = {name: choice.run.run_id for name, choice in choices.items() if choice.run}
    runs = [
        replace(UnstoredRun.of(n, s, path.name), run_id=ids.get(n, "")) for n, s in scored.items()
    ]
    options = {name: getattr(arguments, name) for name in ("metric", "baseline", "by")}
    board = leaderboard.build(runs, top=len(runs), **options)
    compare.write_files(board, files)

    if arguments.json:
        found = [record | scored[record["name"]].metrics for record in board.records]
        alone = scored[runs[0].name].metrics | {k: v for k, v in found[0].items() if k == "slices"}
        print(json.dumps(found if len(found) > 1 else alone, indent=2))
        say(*notes)
    elif len(scored) > 1 or arguments.by or not choices:
        show(board, Console())
        Terminal().say("\n".join(notes))
    else:
        _beside_its_run(choices[runs[0].name].model, scored[runs[0].name], path.name, notes)
    say(*(f"Wrote {file}" for file in files.values()))
    if store:
        dataset = DatasetRecord.of(path.name, data_digest([path]), str(path))
        say(*(_record(choices[name], scored[name], dataset, len(scored) == 1) for name in ids))
        for experiment in {choice.run.experiment for choice in choices.values() if choice.run}:
            publish(store, experiment)
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="sommelier evaluate",
        description="Score models on a new labelled file, on the rows that none of them trained "
        "on. Several contenders are ranked, and tested against the best.",
    )
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", help="a table like the models' own")
    add("--label", nargs="+", metavar="COLUMN", help="default: the models' own")
    add("--rename", action="append", default=[], metavar="OLD=NEW", help="in labels and answers")
    add("--by", metavar="COLUMN", help="also score each value of a column, month or `length`")
    add("--precision", type=float, metavar="SHARE", help="check that abstaining reaches it")
    add("--metric", metavar="NAME", help="rank and test by this score, such as accuracy")
    add("--baseline", metavar="NAME", help="test against this contender, not the best")
    add("--json", action="store_true", help="print an object of metrics, or a list of them")
    compare.add_file_options(parser)

    add = parser.add_argument_group("contenders (default: the best run)").add_argument
    add("--run", action="append", default=[], metavar="ID", help="a run's id, or best")
    add("--model", action="append", default=[], metavar="FOLDER", help="or models:/name/1")
    add("--answers", action="append", default=[], metavar="COLUMN", help="someone else's answers")
    add("--experiment", metavar="NAME", help="where to find the best run")
    add("--tracking-uri", metavar="URI", help="default: MLFLOW_TRACKING_URI, else ./mlflow.db")
    add_read_arguments(parser)
    return parser


def _contenders(arguments: argparse.Namespace, path: Path) -> tuple[dict[str, Choice], Evaluation]:
    """The models to score by name, and the file as they read it."""
    rename = dict(pair.partition("=")[::2] for pair in arguments.rename)
    if not all(name.strip() for pair in rename.items() for name in pair):
        raise SommelierError("--rename takes OLD=NEW, such as --rename refunds=billing.")
    if arguments.precision is not None and not 0 < arguments.precision < 1:
        raise SommelierError(f"--precision is {arguments.precision:g}. Give a share, such as 0.98.")

    experiment, uri = arguments.experiment, arguments.tracking_uri
    wants_best = experiment or not (arguments.model or arguments.answers)
    ids = arguments.run or ["best"] * bool(wants_best)
    for run_id in [each for each in ids if each != "best"]:
        params = open_store(uri, create=False).run(run_id).params
        if params.get("model") == "answers":
            ids.remove(run_id)
            arguments.answers.append(params["model.column"])
            rename = json.loads(params.get("target.rename", "{}")) | rename
    each = (choose(run_id, None, experiment, uri) for run_id in ids)
    runs = {choice.run.run_id: (choice.run.name, choice) for choice in each if choice.run}
    taken = Counter([*(name for name, _ in runs.values()), *arguments.model, *arguments.answers])
    choices = {n if taken[n] == 1 else f"{n} ({id_[:8]})": c for id_, (n, c) in runs.items()}
    for source in dict.fromkeys(arguments.model):
        choices[source + " (model)" * (source in arguments.answers)] = choose(
            None, source, None, uri
        )

    models = {name: choice.model for name, choice in choices.items()}
    if not models and not arguments.label:
        try:
            models = {"": choose("best", None, experiment, uri).model}
        except SommelierError as error:
            raise SommelierError(f"Name the true labels' column with --label. {error}") from None
        say("It only says how to read the labels. To score it too, add --run best.")
    for name in (name for name, model in models.items() if model.seen is None):
        raise SommelierError(
            f"{name or 'The best run'} does not know its training texts, so their twins cannot be "
            "kept out of the score. Repeat it with `sommelier experiments=config.yaml`."
        )
    layouts = {
        name: model.layout | {"label_columns": model.run.get("label_columns")}
        for name, model in models.items()
    } or {"": {"text_columns": ["text"]}}
    given = read_options(arguments), arguments.text, arguments.label, arguments.header
    distinct = {str(layout): layout for layout in layouts.values()}
    read = {key: Rows.like(layout, path, *given) for key, layout in distinct.items()}
    rows = {name: read[str(layout)] for name, layout in layouts.items()}
    return choices, Evaluation(models, rows, (arguments.label or [None])[0], rename)


def _audit(name: str, model: Model, scored: Scored, precision: float) -> str:
    """Whether the model kept its promise on this file. Adds the figures to its metrics."""
    try:
        least, expected = model.threshold(precision)
    except SommelierError as error:
        return f"{name}: {error}"
    answered = scored.predictions[scored.predictions["confidence"] >= least]
    scored.metrics["answered_share"] = share = len(answered) / len(scored.predictions)
    opening = f"{name} at --precision {precision:g} answers {share:.0%} ({expected:.0%} expected)"
    if not len(answered):
        return f"{opening}."
    reached, (low, high) = Outcomes.of(answered).right.mean(), interval(answered, ACCURACY)
    for end, value in {"": reached, "_low": low, "_high": high}.items():
        scored.metrics[f"answered_precision{end}"] = float(value)
    verdict = "kept" if reached >= precision else "BROKEN" if high < precision else "within noise"
    return f"{opening}, with a precision of {reached:.3f} ({low:.3f} to {high:.3f}): {verdict}."


def _beside_its_run(model: Model, scored: Scored, file: str, notes: list[str]) -> None:
    kind, own, found = type(model.task), model.run["metrics"], scored.metrics
    whose, rows = "original run" if model.run["refit"] else "run", [(file, found, "")]
    for prefix, part in PART_NAMES.items():
        if prefix + kind.ranking.name in own:
            rows.append((f"{whose}'s {part} rows", own, prefix))
    lines = [f"{found['n_test']:,} rows scored.", *notes, *scores.table(kind, rows)]
    Terminal().say("\n".join([*lines, *scores.extras(kind, found, "")]))


def _record(choice: Choice, scored: Scored, dataset: DatasetRecord, alone: bool) -> str:
    """Of several contenders only the scores are kept, since each would store the texts again."""
    assert choice.store and choice.run
    try:
        with tempfile.TemporaryDirectory(prefix="sommelier-") as folder:
            if alone:
                write_scored(Path(folder), "", scored, f"{choice.run.name} on {dataset.name}")
            child = choice.store.log_evaluation(choice.run, scored.metrics, dataset, Path(folder))
    except SommelierError as error:
        return f"Not recorded in MLflow. {error}"
    return f"Recorded in MLflow as {child}, under the run {choice.run.name}."
