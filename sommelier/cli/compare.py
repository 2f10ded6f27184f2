"""`sommelier compare`: an experiment's leaderboard, on screen or in files."""

import argparse
import sys
from pathlib import Path

from sommelier.cli.overwriting import check_replaceable
from sommelier.errors import SommelierError

FILES = {
    "html": "write a self-contained report",
    "markdown": "write the table as Markdown",
    "latex": "write the table as LaTeX",
    "csv": "write the table as CSV, with every digit",
}


def main(argv: list[str]) -> int:
    arguments = _parser().parse_args(argv)

    from rich.console import Console

    from sommelier.cli.leaderboard import show
    from sommelier.comparison import exports, leaderboard
    from sommelier.comparison.cells import printable
    from sommelier.tracking.store import open_store

    store = open_store(arguments.tracking_uri, create=False)
    files = {kind: path.expanduser() for kind in FILES if (path := getattr(arguments, kind))}
    check_replaceable({f"--{kind}": path for kind, path in files.items()}, store)
    board = leaderboard.load(
        store, arguments.experiment, top=arguments.top, across_splits=arguments.across_splits
    )
    for kind, path in files.items():
        if not board.rows:
            raise SommelierError(f"Nothing to write to {path}. Finish a run first.")
        _write(path, exports.FORMATS[kind](board))
    if arguments.json:
        print(exports.as_json(board))
        for line in board.warnings + board.notes:
            print(printable(line), file=sys.stderr)
    else:
        show(board, Console())
        for path in files.values():
            print(f"Wrote {path}")
    return 0


def _write(path: Path, content: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content, encoding="utf-8", newline="\n")
    except OSError as error:
        raise SommelierError(
            f"Cannot write {path}: {error.strerror}. Name a file in a folder you can write to."
        ) from error


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="sommelier compare",
        description="Rank an experiment's runs, and test each against the best.",
    )
    add = parser.add_argument
    add("--experiment", metavar="NAME", help="default: the one with the latest run")
    add("--tracking-uri", metavar="URI", help="default: MLFLOW_TRACKING_URI, else ./mlflow.db")
    add("--top", metavar="N", type=int, default=20, help="rows to show and test (default: 20)")
    add("--across-splits", action="store_true", help="average over split.seed, across experiments")
    add("--json", action="store_true", help="print every row as JSON, best first")
    for kind, description in FILES.items():
        add(f"--{kind}", metavar="FILE", type=Path, help=description)
    return parser
