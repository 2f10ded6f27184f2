"""`sommelier compare`: an experiment's leaderboard, on screen or in files."""

import argparse
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from sommelier.cli.overwriting import check_replaceable
from sommelier.errors import SommelierError

if TYPE_CHECKING:
    from sommelier.comparison.table import Table

FILES = {
    "html": "write a self-contained report",
    "markdown": "write a paper's table as Markdown",
    "latex": "write a paper's table as LaTeX",
    "csv": "write the table as CSV, with every digit",
}


def main(argv: list[str]) -> int:
    arguments = _parser().parse_args(argv)

    from rich.console import Console

    from sommelier.cli.leaderboard import show
    from sommelier.comparison import leaderboard
    from sommelier.comparison.wording import printable
    from sommelier.tracking.store import open_store

    store = open_store(arguments.tracking_uri, create=False)
    files = files_named(arguments)
    check_replaceable({f"--{kind}": path for kind, path in files.items()}, store)
    options = ("experiment", "top", "across_splits", "metric", "baseline", "across_data", "by")
    board = leaderboard.load(store, **{name: getattr(arguments, name) for name in options})
    write_files(board, files)
    if arguments.json:
        print(json.dumps(board.records, indent=2))
        print(
            *(printable(str(note)) for each in board.tables for note in each.notes),
            sep="\n",
            file=sys.stderr,
        )
        return 0
    show(board, Console())
    shown = {record.get("experiment") for record in board.records[:1]}
    shown |= {record.get("experiment") for record in board.records if record.get("rank")}
    if not arguments.across_data and (others := [n for n in store.experiments() if n not in shown]):
        print("\nOther experiments (--experiment NAME):", *map(printable, others[:10]), sep="\n  ")
    for path in files.values():
        print(f"Wrote {path}")
    return 0


def add_file_options(parser: argparse.ArgumentParser) -> None:
    for kind, description in FILES.items():
        parser.add_argument(f"--{kind}", metavar="FILE", type=Path, help=description)


def files_named(arguments: argparse.Namespace) -> dict[str, Path]:
    return {kind: path.expanduser() for kind in FILES if (path := getattr(arguments, kind))}


def write_files(board: "Table", files: dict[str, Path]) -> None:
    from sommelier.comparison import exports
    from sommelier.comparison.report.page import as_html
    from sommelier.support.outputs import atomic_output

    formats = {"markdown": exports.as_markdown, "latex": exports.as_latex, "csv": exports.as_csv}
    for kind, path in files.items():
        if not board.records:
            raise SommelierError(f"Nothing to write to {path}. Finish a run first.")
        content = formats.get(kind, as_html)(board)
        encoding = "utf-8-sig" if kind == "csv" and not content.isascii() else "utf-8"  # for Excel
        with atomic_output(path) as unfinished:
            unfinished.write_text(content, encoding=encoding, newline="\n")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="sommelier compare",
        description="Rank an experiment's runs, and test each against the best.",
    )
    add = parser.add_argument
    add("--experiment", metavar="NAME", help="default: the one with the latest run")
    add("--tracking-uri", metavar="URI", help="default: MLFLOW_TRACKING_URI, else ./mlflow.db")
    add("--top", metavar="N", type=int, default=20, help="rows to show and test (default: 20)")
    add("--metric", metavar="NAME", help="rank and test by this score, such as accuracy")
    add("--baseline", metavar="RUN", help="test against this run (id or name), not the best")
    add("--by", metavar="COLUMN", help="also score each slice: a column of data.keep, or length")
    add("--across-data", action="store_true", help="methods by data sets, with mean ranks")
    add("--across-splits", action="store_true", help="average over split.seed, across experiments")
    add("--json", action="store_true", help="print every row as JSON, best first")
    add_file_options(parser)
    return parser
