"""`sommelier predict`: label new texts with a recorded run's model."""

import argparse
import io
import re
import shutil
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from os.path import isfile
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from sommelier.cli import model_choice
from sommelier.cli.model_choice import say
from sommelier.cli.overwriting import check_replaceable
from sommelier.errors import SommelierError
from sommelier.prediction.inputs import Inputs
from sommelier.prediction.model import Model
from sommelier.support.values import join_texts
from sommelier.tables import ReadOptions, Table, layouts, writing
from sommelier.tables.files import require_files
from sommelier.tables.layouts import Opened

_TABLE_NAME = re.compile(r"\S+\.(csv|tsv|txt|jsonl?|parquet|arrow|xlsx)(\.\w+)?", re.IGNORECASE)
_EXAMPLES = """examples:
  sommelier predict "Ripe black cherry, firm tannins."
  sommelier predict --top-k 3 < texts.txt
  sommelier predict --input tickets.xlsx --output labelled.xlsx
"""


def main(argv: list[str]) -> int:
    arguments = _parser().parse_intermixed_args(argv)
    _check(arguments)

    options = read_options(arguments)
    if arguments.output:
        writing.check_output(arguments.output, "--output")
    choice = model_choice.choose(
        arguments.run, arguments.model, arguments.experiment, arguments.tracking_uri
    )
    model = choice.model
    if arguments.output:
        check_replaceable({"--output": arguments.output}, choice.store, model.run.get("data"))
    least = 0.0
    if arguments.precision is not None:
        least, share = model.threshold(arguments.precision)
        say(f"Answering from a confidence of {least:.3f}: expect answers for {share:.0%} of rows.")
    if arguments.top_k and model.calibration and not model.precision_curve:
        say("This model was saved without calibration, so its scores only rank the labels.")
    if isinstance(sys.stdout, io.TextIOWrapper):  # Windows would redirect in its code page
        sys.stdout.reconfigure(encoding="utf-8", errors="replace", newline="")
    with ExitStack() as stack:
        source = _open_source(arguments, options, model, stack)
        tally: Counter[str] = Counter()
        tables = _labelled(source, model, arguments, tally)
        if arguments.output:
            notes = writing.save_tables(tables, arguments.output, header=source.header)
            say(f"Wrote {arguments.output}.", *notes)
        elif source.is_table:
            writing.write_tables(tables, sys.stdout, ".csv", header=source.header)
        else:
            _print_labels(tables)
    if tally["rows"] and (arguments.input or arguments.precision is not None):
        say(_closing_line(tally, model, least))
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="sommelier predict",
        description="Label texts, the lines of standard input or the rows of a file.\n"
        "A model with components of your own runs their code: use only those that you trust.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("texts", nargs="*", metavar="TEXT", help="texts to label")
    parser.add_argument("--top-k", type=int, metavar="N", help="add the N best labels and scores")
    parser.add_argument(
        "--precision", type=float, metavar="SHARE", help="answer only where, say, 0.98 are right"
    )
    parser.add_argument("--explain", action="store_true", help="add the words that counted most")

    model_choice.add_arguments(parser)

    files = parser.add_argument_group("files").add_argument
    files("--input", type=_path, metavar="FILE", help="a table, a folder, a .txt, or - for a pipe")
    files("--output", type=_path, metavar="FILE", help=".csv, .tsv, .xlsx, .json(l) or .parquet")
    add_read_arguments(parser)
    return parser


def add_read_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("for a file that is unlike the model's own").add_argument
    switch = argparse.BooleanOptionalAction
    add("--text", nargs="+", action="extend", metavar="COLUMN", help="the text's columns")
    add("--header", action=switch, help="without one, columns go by position, from 0")
    add("--encoding", metavar="NAME", help="such as cp1251")
    add("--delimiter", metavar="MARK", help="comma, semicolon, tab, space or one character")
    add("--sheet", metavar="NAME", help="the workbook's sheet")
    add("--decimal", metavar="MARK", help="point or comma")
    add("--day-first", action=switch, help="whether 01/02/2024 is in February")


def read_options(arguments: argparse.Namespace) -> ReadOptions:
    names = ("encoding", "delimiter", "sheet", "decimal", "day_first")
    return ReadOptions(**{name: getattr(arguments, name) for name in names}, prefix="--")


def _path(value: str) -> Path:
    return Path(value).expanduser()


def _check(arguments: argparse.Namespace) -> None:
    texts, source, output = arguments.texts, arguments.input, arguments.output
    if texts and source:
        raise SommelierError("Give texts or --input, not both.")
    if not source and (arguments.text or arguments.header is not None):
        raise SommelierError(
            "--text and --no-header describe the columns of a file. "
            'Add --input FILE, or give a text by itself: sommelier predict "A text".'
        )
    if not texts and not source and sys.stdin.isatty():
        raise SommelierError("Nothing to label. Give texts, --input FILE, or pipe in some lines.")
    only = texts[0] if len(texts) == 1 else ""
    if _TABLE_NAME.fullmatch(only) or ("." in only and isfile(only)):  # noqa: PTH113 (never raises)
        raise SommelierError(
            f"{only} names a file. To label its rows, put --input before it; "
            "to label the name itself, pipe it in."
        )
    if arguments.top_k is not None and arguments.top_k < 1:
        raise SommelierError(f"--top-k is {arguments.top_k}. Set it to 1 or more.")
    if source and str(source) != "-":
        files = require_files(source, "Check the path after --input.")
        if output and output.exists() and any(map(output.samefile, files)):
            raise SommelierError(f"{output} is the input file. Give --output another name.")


def _open_source(
    arguments: argparse.Namespace, options: ReadOptions, model: Model, stack: ExitStack
) -> Opened:
    if model.columns and not arguments.input:
        raise SommelierError(
            f"This model reads the columns {', '.join(model.columns)}. Give a table with --input."
        )
    if arguments.texts:
        texts = pd.DataFrame({"text": arguments.texts}, dtype=object)
        return Opened(iter([Table(texts, "the arguments")]))
    path = arguments.input
    if path is None or str(path) == "-":  # finding a file's encoding and layout reads it twice
        path = Path(stack.enter_context(TemporaryDirectory(prefix="sommelier-")), "standard input")
        with path.open("wb") as file:
            shutil.copyfileobj(sys.stdin.buffer, file)
    if arguments.input is None and not arguments.delimiter:
        return layouts.open_lines(path, options)
    text = arguments.text if model.reads_text else list(model.columns)[:1]
    source = layouts.open_like(model.layout, path, options, text, arguments.header)
    if source.is_table and model.reads_text:
        say(f"The text is in: {', '.join(map(str, source.text_columns))}.")
    return source


def _labelled(
    source: Opened, model: Model, arguments: argparse.Namespace, tally: Counter
) -> Iterator[Table]:
    """Each chunk with its answers. `tally` gathers what the closing line needs."""
    for table in source.chunks:
        texts = join_texts([table.column(name, "--text") for name in source.text_columns])
        given = Inputs(texts.tolist(), model.columns_from(table) if model.columns else None)
        answers = model.answers(given, arguments.top_k or 0, arguments.precision, arguments.explain)
        answered = model.task.known(answers["predicted"])
        empty = 0 if model.columns else (texts == "").sum()
        tally.update(rows=len(texts), empty=empty, answered=answered.sum())
        if (sure := answers.get("confidence")) is not None:
            tally.update(confidence=sure.sum(), confidence_of_answered=sure[answered].sum())
        yield table.with_columns(answers.set_axis(texts.index))
    say(*table.notes)
    if empty := tally["empty"]:
        say(f"Left without a label for lack of text: {empty:,} of {tally['rows']:,} rows.")


def _closing_line(tally: Counter, model: Model, least: float) -> str:
    rows, answered, texts = tally["rows"], tally["answered"], tally["rows"] - tally["empty"]
    line = f"Answered {answered:,} of {rows:,} rows ({answered / rows:.0%})."
    if (curve := model.precision_curve) and answered:
        implied = tally["confidence_of_answered"] / answered
        line += (
            f" Their confidence implies an accuracy of {implied:.3f}, against "
            f"{curve.accuracy_from(least or 1e-9):.3f} on the held-out rows."
        )
    if curve and texts and curve.is_clearly_surer(tally["confidence"] / texts, texts):
        line += " Caution: the texts look unlike the held-out ones. Label and evaluate some."
    return line


def _print_labels(tables: Iterator[Table]) -> None:
    """One line for each text: its label or its best labels, and what else was asked, between tabs.

    A person at a terminal also gets the confidence; a program that reads the lines does not.
    """
    for table in tables:
        frame = table.frame.iloc[:, 1:]
        ranked = [name for name in frame.columns if name.startswith("top")]
        extras = ["confidence", "predicted_value"] if sys.stdout.isatty() and not ranked else []
        asked = [name for name in frame.columns if name in (*extras, "explanation")]
        shown = frame[[*(ranked or ["predicted"]), *asked]].to_numpy().tolist()
        for predicted, cells in zip(frame["predicted"].tolist(), shown, strict=True):
            print("\t".join(cells) if predicted else "")
