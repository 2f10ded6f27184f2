import csv
import io
import re
from dataclasses import replace

import pytest
from markdown_it import MarkdownIt
from rich.console import Console

from sommelier.cli.leaderboard import show
from sommelier.comparison import cells, exports
from sommelier.comparison.across_data import across_data_sets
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
    assert [
        (piece.type, piece.content) for piece in cells[0] if piece.type != "text" or piece.content
    ] == [("strong_open", ""), ("text", f"{HOSTILE}, svm"), ("strong_close", "")]


def test_latex_has_no_live_character_from_a_label(board):
    line = next(
        line for line in exports.as_latex(board).splitlines() if line.startswith(r"\textbf")
    )
    assert line.split(" & ")[0] == (
        r"\textbf{=1+1 {[}/red{]}"
        r"\textless{}b\textgreater{}*a*\textbar{}\_b\_ \textbackslash{}input\{x\} "
        r"5\% \$\&\#\textasciitilde{}\textasciicircum{}`, svm}"
    )


def test_a_p_value_too_small_for_a_float_is_shown_as_a_bound(run):
    board = build([run("lda", 0.99, rows=range(6000)), run("bow", 0.2, rows=range(6000))])
    assert board.standings.rows[1].difference.p_value < 1e-300
    assert "<1e-99" in printed(board, 200) and "<1e-99" in printed(board, 80)
    assert "<0.001" in exports.as_markdown(board)


def test_csv_keeps_every_digit_and_runs_no_formula(board):
    first, second = csv.DictReader(io.StringIO(exports.as_csv(board)))
    assert first["features"] == "'" + HOSTILE
    assert float(second["difference"]) == board.standings.rows[1].difference.value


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
    expected = {f"{abs(row[name]):.3f}" for row in board.records for name in names if row[name]}
    assert expected <= set(re.findall(r"\d\.\d+", text))
    assert "features.lda.topics=12345" in text
    assert "synthetic" in text
    assert all(row["run_id"][:8] in text for row in board.records)
    assert max(map(len, text.splitlines())) <= max(width, 80)


def test_a_test_score_never_stands_under_a_validation_heading(run):
    unvalidated = run("lda", 0.9)
    board = build([run("bow", 0.7, val=0.6), run("w2v", 0.6, val=0.5), unvalidated])
    last = {
        c.heading: c.cells[2] for c in cells.columns(board.ranking, board.standings.rows).values()
    }
    assert (last["val F1"], last["test F1"]) == ("", f"{unvalidated.metrics['f1_macro']:.3f}")


@pytest.mark.parametrize("write", [exports.as_markdown, exports.as_latex])
def test_a_papers_table_is_short_and_free_of_hashes_and_advice(run, write):
    elsewhere = run("elsewhere", rows=range(99))
    runs = [
        run(name, 0.9 - n / 10, noise=n + 1, params={"seed": seed})
        for n, name in enumerate("abc")
        for seed in "01"
    ]
    runs += [run("a", 0.3, tags={schema.DATA_HASH_TAG: "b" * 12}), run("z", status="FAILED")]
    text = write(build([elsewhere, *runs], top=2))
    best = next(line for line in text.splitlines() if "a, svm" in line)
    assert len(re.split(" [|&] ", best)) == 7
    assert re.search(rf"(\*\*|textbf{{){runs[0].metrics['f1_macro']:.3f}", best)
    assert not re.search(r"[0-9a-f]{8}|--[a-z]|split\.|sd 0|elsewhere|failed", text)
    assert "data version=2" in text


def test_the_csv_names_the_data_before_any_cell_that_can_hold_a_comma(run):
    runs = [run(params={"model.sizes": sizes}) for sizes in ("[1, 2]", "3")]
    lines = exports.as_csv(build(runs)).splitlines()
    assert [line.split(",")[2] for line in lines] == ["data", "synthetic demo", "synthetic demo"]


def test_across_data_ranks_methods_where_they_all_ran(run):
    def on(data, features, accuracy, **params):
        tags = {
            schema.DATA_TAG: data,
            schema.DATA_HASH_TAG: data,
            schema.TASK_TAG: data + str(params),
        }
        return run(features, accuracy, noise=9, tags=tags, params={"data.text": data} | params)

    runs = [on("x", "a", 0.9), on("x", "b", 0.8), on("x", "c", 0.7), on("x", "only", 0.99)]
    runs += [on("y", "a", 0.6), on("y", "b", 0.7), on("y", "c", 0.6), on("stray", "c", 0.5)]
    runs.append(on("y", "a", 0.99, **{"split.seed": "1"}))
    table = across_data_sets(runs, False, None)
    smaller = across_data_sets(
        [runs[0], run("a", params=runs[0].params | {"split.train_rows": "9"}, tags=runs[0].tags)],
        False,
        None,
    )
    assert "a, svm (split.train_rows=9)" in exports.as_markdown(smaller)
    frame = table.frame().set_index("features")
    assert frame["mean_rank"].dropna().to_dict() == {"b": 1.5, "a": 1.75, "c": 2.75}
    assert frame.loc["a", "y"] == runs[4].metrics["f1_macro"]
    assert list(frame.index) == ["b", "a", "c", "only"]
    assert "Mean ranks count only x, y." in frame.attrs["notes"][0]
    best = next(line for line in exports.as_markdown(table).splitlines() if "b, svm" in line)
    cell = "{f1_macro:.3f} ({f1_macro_low:.3f} to {f1_macro_high:.3f})"
    x, y = (cell.format(**runs[n].metrics) for n in (1, 5))
    assert best == f"| **b, svm** | {x} ↓ | **{y}** | – | **1.50** |"
    assert max(map(len, printed(table, 40).splitlines())) <= 40
    assert across_data_sets(runs, False, "accuracy").records[0]["x"] == runs[1].metrics["accuracy"]


def test_across_data_tests_each_method_against_a_baseline_where_that_ran(run):
    def on(data, features, accuracy, noise, seed="0"):
        tags = dict.fromkeys([schema.DATA_TAG, schema.DATA_HASH_TAG, schema.TASK_TAG], data)
        return run(features, accuracy, noise=noise, tags=tags, params={"seed": seed})

    x = [
        on("x", "a", 0.9, 1),
        on("x", "a", 0.85, 2, "1"),
        on("x", "b", 0.5, 3),
        on("x", "c", 0.5, 4),
    ]
    table = across_data_sets([*x, on("y", "a", 0.9, 5), on("y", "c", 0.5, 6)], False, None, "b")
    frame, alone = table.frame().set_index("features"), build(x, baseline="b").frame()
    assert frame.loc["a", ["x_difference", "x_p_value", "x_std"]].tolist() == pytest.approx(
        alone.loc[0, ["difference", "p_value", "f1_macro_std"]].tolist(), abs=0
    )
    assert frame["y_p_value"].isna().all()
    lines = {line[2:].strip("*")[0]: line for line in exports.as_markdown(table).splitlines()[2:5]}
    assert f"± {frame.loc['a', 'x_std']:.3f} ↑" in lines["a"] and not {"↑", "↓"} & set(lines["c"])
    assert "Not tested: y, where the baseline did not run." in frame.attrs["notes"]
    assert r"$\uparrow$" in exports.as_latex(table) and exports.as_latex(table).isascii()


def test_costs_and_names_are_shown_where_runs_have_them(run):
    old, llm = run("bow", 0.9), replace(run("none", 0.5, params={"model": "llm"}), name="vendor A")
    llm.metrics.update(ms_per_text=812.4, model_mb=0.0123, tokens_per_text=96.2)
    board = build([old, llm])
    assert board.frame()["tokens_per_text"].fillna(0).tolist() == [0, 96.2]
    assert re.search(r"ms/text +MB +tokens/text(.|\n)* 812 +0.012 +96\b", printed(board, 80))
    assert re.search(r"\| vendor A \|.*\| 812 \| 0.012 \| 96 \|", exports.as_markdown(board))
    assert "vendor A" in printed(board, 80)
    assert not {"name", "ms/text"} & set(printed(build([old]), 80).split())


def test_a_data_set_may_be_named_like_a_column(run):
    only = run(tags={schema.DATA_TAG: "model"})
    (record,) = across_data_sets([only], False, None).records
    assert (record["model"], record["model (data)"]) == ("svm", only.metrics["f1_macro"])
