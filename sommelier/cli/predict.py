"""`sommelier predict`: label new texts with a recorded run's model."""

from __future__ import annotations

import argparse
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from sommelier.cli import model_choice
from sommelier.cli.overwriting import check_replaceable
from sommelier.errors import SommelierError

if TYPE_CHECKING:
    from sommelier.data.tables import ReadOptions, Table
    from sommelier.data.tables.unlabelled import Unlabelled
    from sommelier.saving.model import TextClassifier

_TABLE_NAME = re.compile(r"\S+\.(csv|tsv|txt|jsonl?|parquet|xlsx)(\.\w+)?", re.IGNORECASE)
_EXAMPLES = """examples:
  sommelier predict "Ripe black cherry, firm tannins."
  sommelier predict --top-k 3 < texts.txt
  sommelier predict --input tickets.xlsx --output labelled.csv
"""


def main(argv: list[str]) -> int:
    arguments = _parser().parse_intermixed_args(argv)
    _check(arguments)

    from sommelier.data.tables import ReadOptions, saving
    from sommelier.tracking.store import open_store

    options = ReadOptions(arguments.encoding, arguments.delimiter, arguments.sheet, prefix="--")
    if arguments.output:
        saving.check_output(arguments.output, "--output")
    store = open_store(arguments.tracking_uri, create=False)
    if arguments.output:
        check_replaceable({"--output": arguments.output}, store)
    classifier = model_choice.load(arguments, store)
    with ExitStack() as stack:
        source = _open_source(arguments, options, classifier, stack)
        tables = _labelled(source, classifier, arguments.top_k or 0)
        if arguments.output:
            saving.save_tables(tables, arguments.output, header=not arguments.no_header)
            _say(f"Wrote {arguments.output}.")
        elif source.is_table:
            saving.write_tables(tables, sys.stdout, ".csv", header=not arguments.no_header)
        else:
            _print_labels(tables, with_scores=bool(arguments.top_k))
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="sommelier predict",
        description="Label texts, the lines of standard input or the rows of a file.\n"
        "Loading a model runs its code, so use only stores that you trust.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("texts", nargs="*", metavar="TEXT", help="texts to label")
    parser.add_argument("--top-k", type=int, metavar="N", help="add the N best labels and scores")

    model_choice.add_arguments(parser)

    files = parser.add_argument_group("files").add_argument
    files("--input", type=_path, metavar="FILE", help="a table, - for one piped in, or a .txt file")
    files("--output", type=_path, metavar="FILE", help=".csv, .tsv, .json, .jsonl or .parquet")
    files(
        "--text",
        nargs="+",
        action="extend",
        metavar="COLUMN",
        help="the text's columns (default: those that the model learned from, or the only one)",
    )
    files("--no-header", action="store_true", help="columns go by position, from 0")

    cures = parser.add_argument_group("for files that can be read in more than one way")
    cures.add_argument("--encoding", metavar="NAME", help="such as cp1251")
    cures.add_argument("--delimiter", metavar="MARK", help="comma, semicolon, tab or one character")
    cures.add_argument("--sheet", metavar="NAME", help="the workbook's sheet")
    return parser


def _path(value: str) -> Path:
    return Path(value).expanduser()


def _check(arguments: argparse.Namespace) -> None:
    texts, source, output = arguments.texts, arguments.input, arguments.output
    if texts and source:
        raise SommelierError("Give texts or --input, not both.")
    if not source and (arguments.text or arguments.no_header):
        raise SommelierError(
            "--text and --no-header describe the columns of a file. "
            'Add --input FILE, or give a text by itself: sommelier predict "A text".'
        )
    if not texts and not source and sys.stdin.isatty():
        raise SommelierError("Nothing to label. Give texts, --input FILE, or pipe in some lines.")
    if len(texts) == 1 and _is_file_name(texts[0]):
        raise SommelierError(
            f"{texts[0]} names a file. To label its rows, put --input before it; "
            "to label the name itself, pipe it in."
        )
    if source and str(source) != "-" and not source.exists():
        raise SommelierError(f"{source.absolute()} does not exist. Check the path after --input.")
    if arguments.top_k is not None and arguments.top_k < 1:
        raise SommelierError(f"--top-k is {arguments.top_k}. Set it to 1 or more.")
    if source and output and source.exists() and output.exists() and source.samefile(output):
        raise SommelierError(f"{output} is the input file. Give --output another name.")


def _is_file_name(text: str) -> bool:
    if _TABLE_NAME.fullmatch(text):
        return True
    try:
        return bool(Path(text).suffix) and Path(text).is_file()
    except OSError:  # too long to be one
        return False


def _say(text: str) -> None:
    print(text, file=sys.stderr)


def _open_source(
    arguments: argparse.Namespace,
    options: ReadOptions,
    classifier: TextClassifier,
    stack: ExitStack,
) -> Unlabelled:
    from sommelier.data.tables import unlabelled, unpacking

    if arguments.texts:
        return unlabelled.from_texts(arguments.texts)
    path = arguments.input
    if path is None or str(path) == "-":
        path = stack.enter_context(unlabelled.spooled(sys.stdin.buffer, "standard input"))
    is_lines = unpacking.table_suffix(path.name) == ".txt" or arguments.input is None
    if is_lines and not (arguments.text or arguments.delimiter):
        return unlabelled.from_lines(path, options)
    columns = arguments.text or classifier.text_columns
    source = unlabelled.from_table(
        path,
        columns,
        "--text",
        header=not arguments.no_header,
        options=options,
        or_only_column=not arguments.text,
    )
    _say(f"The text is in: {', '.join(map(str, source.text_columns))}.")
    if source.text_columns != columns and not arguments.no_header:
        _say("The first row was taken for the header. If it is a text, add --no-header.")
    return source


def _labelled(source: Unlabelled, classifier: TextClassifier, top_k: int) -> Iterator[Table]:
    from sommelier.text.joining import join_texts

    rows = empty = 0
    for table in source.chunks:
        texts = join_texts([table.column(name, "--text") for name in source.text_columns])
        rows += len(texts)
        empty += (texts == "").sum()
        yield table.with_columns(classifier.answers(texts, top_k))
    for note in table.notes:
        _say(note)
    if empty:
        _say(f"Left without a label for lack of text: {empty:,} of {rows:,} rows.")


def _print_labels(tables: Iterator[Table], with_scores: bool) -> None:
    """One line for each text: its label, or its best labels and their scores between tabs."""
    for table in tables:
        for _, predicted, *ranked in table.frame.to_numpy().tolist():
            print("\t".join(ranked) if with_scores and predicted else predicted)
