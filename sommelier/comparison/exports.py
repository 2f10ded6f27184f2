"""A comparison as CSV, Markdown or LaTeX. Users' text always stays text."""

import io
import re
from collections.abc import Callable, Sequence

from sommelier.comparison.table import Column, Table
from sommelier.comparison.wording import printable
from sommelier.tables import write_csv

LATEX_LINE = 75  # characters that fit across a page
LATEX_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"[": "{[}", "]": "{]}", "\\": r"\textbackslash{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "±": r"$\pm$", "²": "$^2$", "×": r"$\times$"}
    | {"~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"↓": r"$\downarrow$", "↑": r"$\uparrow$"}
)


def as_csv(table: Table) -> str:
    frame, file = table.frame(), io.StringIO()
    if "run_ids" in frame:
        frame["run_ids"] = frame["run_ids"].str.join(" ")
    write_csv(frame, file)
    return file.getvalue()


def as_markdown(table: Table) -> str:
    return "\n".join(map(_markdown_table, table.tables))


def as_latex(table: Table) -> str:
    return "\n".join(map(_latex_table, table.tables))


def _markdown_table(table: Table) -> str:
    shown = table.columns
    heading, *rows = _lines(shown, lambda text, numeric: _markdown(text), "**{}**")
    rule = ["--:" if column.numeric else ":--" for column in shown]
    lines = [f"| {' | '.join(cells)} |" for cells in (heading, rule, *rows)]
    return "\n".join([*lines, "", _markdown(_caption(table))]) + "\n"


def _latex_table(table: Table) -> str:
    shown = table.columns
    heading, *rows = (" & ".join(row) + r" \\" for row in _lines(shown, _latex, r"\textbf{{{}}}"))
    alignment = "".join("r" if column.numeric else "l" for column in shown)
    body = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", heading, r"\midrule", *rows]
    body += [r"\bottomrule", r"\end{tabular}"]
    if sum(2 + max(map(len, [column.heading, *column.cells])) for column in shown) > LATEX_LINE:
        body = [r"\resizebox{\linewidth}{!}{%", *body[:-1], body[-1] + "}"]
    head = [r"% Needs \usepackage{booktabs,graphicx}", r"\begin{table}", r"\centering"]
    caption = rf"\caption{{{_latex(_caption(table))}}}"
    return "\n".join([*head, caption, *body, r"\end{table}"]) + "\n"


def _caption(table: Table) -> str:
    facts = [note.fact for note in table.notes if note.fact]
    return " ".join([f"{table.summary}. The best is in bold.", *facts])


def _lines(
    shown: Sequence[Column], escape: Callable[[str, bool], str], bold: str
) -> list[tuple[str, ...]]:
    def texts(column: Column) -> list[str]:
        cells = [escape(cell, column.numeric) for cell in column.cells]
        marked = (bold.format(cell) if n in column.bold else cell for n, cell in enumerate(cells))
        return [escape(column.heading, False), *marked]

    return list(zip(*map(texts, shown), strict=True))


def _markdown(text: str) -> str:
    # An underscore inside a word, as in linear_svm, is no emphasis and stays readable.
    special = r"[\\`*\[\]>|#&~$]|<(?!\d)|(?<![^\W_])_|_(?![^\W_])"
    return re.sub(special, r"\\\g<0>", printable(text))


def _latex(text: str, numeric: bool = False) -> str:
    text = re.sub(r"-(?=-)", "-{}", printable(text).translate(LATEX_ESCAPES))
    return (text.replace("-", "$-$") if numeric else text).replace("–", "--")
