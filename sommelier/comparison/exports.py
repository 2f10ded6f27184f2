"""A leaderboard as a file. In every format, users' text stays text."""

import io
import json
import re
from collections.abc import Callable

from sommelier.comparison.board import Leaderboard
from sommelier.comparison.cells import Column, columns, printable, summary

LATEX_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"[": "{[}", "]": "{]}", "\\": r"\textbackslash{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}"}
    | {"~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
)


def as_json(board: Leaderboard) -> str:
    return json.dumps(board.records(), indent=2)


def as_csv(board: Leaderboard) -> str:
    from sommelier.data.tables.writing import write_csv

    frame = board.frame()
    file = io.StringIO()
    write_csv(frame.assign(run_ids=frame["run_ids"].str.join(" ")), file)
    return file.getvalue()


def as_markdown(board: Leaderboard) -> str:
    table = columns(board)
    heading, *rows = _lines(table, _markdown)
    rule = ["--:" if column.numeric else ":--" for column in table]
    lines = [f"**{_markdown(board.experiment)}**", "", _markdown(summary(board)), ""]
    lines += [f"| {' | '.join(cells)} |" for cells in (heading, rule, *rows)]
    lines += ["", *(f"- {_markdown(note)}" for note in board.warnings + board.notes)]
    return "\n".join(lines).rstrip() + "\n"


def as_latex(board: Leaderboard) -> str:
    table = columns(board)
    heading, *rows = (" & ".join(cells) + r" \\" for cells in _lines(table, _latex))
    alignment = "".join("r" if column.numeric else "l" for column in table)
    caption = " ".join([f"{board.experiment}. {summary(board)}.", *board.warnings, *board.notes])
    lines = [
        r"% Needs \usepackage{booktabs,graphicx}",
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{_latex(caption)}}}",
        r"\resizebox{\linewidth}{!}{%",
        rf"\begin{{tabular}}{{{alignment}}}",
        *(r"\toprule", heading, r"\midrule", *rows, r"\bottomrule"),
        r"\end{tabular}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def as_html(board: Leaderboard) -> str:
    from sommelier.comparison.report.page import render

    return render(board)


FORMATS = {"html": as_html, "markdown": as_markdown, "latex": as_latex, "csv": as_csv}


def _lines(table: list[Column], escape: Callable[[str], str]) -> list[tuple[str, ...]]:
    escaped = (map(escape, [column.heading, *column.cells]) for column in table)
    return list(zip(*escaped, strict=True))


def _markdown(text: str) -> str:
    # An underscore inside a word, as in linear_svm, is no emphasis and stays readable.
    return re.sub(r"[\\`*\[\]<>|#&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", printable(text))


def _latex(text: str) -> str:
    return re.sub(r"-(?=-)", "-{}", printable(text).translate(LATEX_ESCAPES))
