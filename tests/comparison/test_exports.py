import csv
import io
import re

import pytest
from markdown_it import MarkdownIt
from rich.console import Console

from sommelier.cli.leaderboard import show
from sommelier.comparison import exports
from sommelier.comparison.cells import columns
from sommelier.comparison.leaderboard import build
from sommelier.tracking import schema

HOSTILE = r"=1+1 [/red]<b>*a*|_b_ \input{x} 5% $&#~^`"


@pytest.fixture
def board(run):
    tags = {schema.DATA_TAG: HOSTILE + "\x1b[2J"}
    return build([run(HOSTILE, 0.9, tags=tags), run("bow", 0.6)])


def printed(board, width):
    console = Console(file=io.StringIO(), width=width)
    show(board, console)
    return console.file.getvalue()


def test_markdown_renders_text_as_text(board):
    tokens = MarkdownIt().enable("table").parse(exports.as_markdown(board))
    cells = [tokens[i + 1].children for i, token in enumerate(tokens) if token.type == "td_open"]
    assert [(piece.type, piece.content) for piece in cells[1]] == [("text", HOSTILE)]


def test_latex_has_no_live_character_from_a_label(board):
    line = next(line for line in exports.as_latex(board).splitlines() if line.startswith("1 &"))
    assert line.split(" & ")[1] == (
        r"=1+1 {[}/red{]}\textless{}b\textgreater{}*a*\textbar{}\_b\_ \textbackslash{}input\{x\} "
        r"5\% \$\&\#\textasciitilde{}\textasciicircum{}`"
    )


def test_csv_keeps_every_digit_and_runs_no_formula(board):
    first, second = csv.DictReader(io.StringIO(exports.as_csv(board)))
    assert first["features"] == "'" + HOSTILE
    assert float(second["difference"]) == board.rows[1].difference.value


def test_the_terminal_shows_no_markup_or_control_codes(board):
    text = printed(board, 200)
    assert text.count(HOSTILE) == 2
    assert "\x1b" not in text


@pytest.mark.parametrize("width", [40, 80, 250])
def test_no_width_cuts_a_number(run, width):
    runs = [
        run("bow+lda+glove", 0.9 - seed / 100, params={"model": "linear_svm", "seed": str(seed)})
        for seed in range(2)
    ]
    runs += [run("lda", 0.6, params={"features.lda.topics": topics}) for topics in ("50", "12345")]
    board = build(runs)
    text = printed(board, width)
    names = ["precision_macro", "recall_macro", "f1_macro", "f1_macro_low", "difference_high"]
    expected = {f"{abs(row[name]):.3f}" for row in board.records() for name in names if row[name]}
    assert expected <= set(re.findall(r"\d\.\d+", text))
    assert "features.lda.topics=12345" in text
    assert "synthetic" in text
    assert all(row["run_id"][:8] in text for row in board.records())
    assert max(map(len, text.splitlines())) <= max(width, 80)


def test_a_test_score_never_stands_under_a_validation_heading(run):
    unvalidated = run("lda", 0.9)
    board = build([run("bow", 0.7, val=0.6), run("w2v", 0.6, val=0.5), unvalidated])
    cells = {column.heading: column.cells[2] for column in columns(board)}
    assert (cells["val F1"], cells["test F1"]) == ("", f"{unvalidated.metrics['f1_macro']:.3f}")
