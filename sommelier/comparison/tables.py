"""A comparison as text: its cells, and the files made of them. Users' text always stays text."""

import io
import json
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

from sommelier.comparison.across_data import AcrossData
from sommelier.comparison.leaderboard import Leaderboard, Row
from sommelier.comparison.notes import counted, number, settings_text
from sommelier.comparison.ranking import PART_NAMES, TEST, VALIDATION, Ranking, Verdict, other_part
from sommelier.comparison.run_settings import CONTENT, rules_off
from sommelier.tracking import schema

Comparison = Leaderboard | AcrossData

LONGEST_VALUE = 40
LATEX_LINE = 75  # characters that fit across a page
PART_HEADINGS = {TEST: "test", VALIDATION: "val"}
LATEX_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"[": "{[}", "]": "{]}", "\\": r"\textbackslash{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "±": r"$\pm$", "²": "$^2$", "×": r"$\times$"}
    | {"~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
)


@dataclass(frozen=True)
class Column:
    key: str
    heading: str
    cells: list[str]
    numeric: bool = True
    bold: Collection[int] = ()
    """The row numbers of the winning cells."""


def columns(board: Leaderboard) -> dict[str, Column]:
    """Every column of a leaderboard that has something to show. `score` does the ranking."""
    ranking, rows = board.ranking, board.rows
    part, metric = ranking.part, ranking.metric
    prefix = f"{PART_HEADINGS[part]} " if part else ""
    against = board.reference.verdict if board.reference else Verdict.BEST

    def scores(name: str) -> list[str]:
        values = [row.contender.mean(name) for row in rows]
        size = next((value for value in values if value), 1.0)
        return ["" if value is None else number(value, size) for value in values]

    def differences(text: Callable[..., str]) -> list[str]:
        return [text(row.difference) if row.difference else "" for row in rows]

    def signed(value: float) -> str:
        return number(value, ranking.best_score, "+")

    ends = zip(*(scores(f"{ranking.score_name}_{end}") for end in ("low", "high")), strict=True)
    other = other_part(part)
    found = [
        Column("rank", "#", [str(row.rank or "-") for row in rows]),
        Column("features", "features", [printable(row.features) for row in rows], False),
        Column("model", "model", [printable(row.model) for row in rows], False),
        Column("settings", "settings", [_row_settings(row) for row in rows], False),
        *(
            Column(each.name, prefix + each.heading, scores(part + each.name))
            for each in ranking.kind.headline
            if each != metric
        ),
        Column("score", prefix + metric.heading, scores(ranking.score_name), bold=[0]),
        Column("interval", "95% interval", [low and f"{low} to {high}" for low, high in ends]),
        Column("spread", "spread", [_spread(row, ranking) for row in rows], False),
        Column("other", f"{PART_HEADINGS[other]} {metric.heading}", scores(other + metric.name)),
        Column("time", "time", [_duration(row.seconds) for row in rows]),
        Column("run", "run", [row.run.run_id[:8] for row in rows], False),
        Column("difference", f"vs {against}", differences(lambda d: signed(d.value))),
        Column(
            "range", "its interval", differences(lambda d: f"{signed(d.low)} to {signed(d.high)}")
        ),
        Column("p", "p", differences(lambda d: _p_value(d.p_value))),
        Column("verdict", "verdict", [row.verdict.value for row in rows], False),
    ]
    return {column.key: column for column in found if any(column.cells)}


def paper_columns(table: Comparison) -> list[Column]:
    """The few columns that a paper needs. Of a leaderboard, only the ranked rows."""
    if isinstance(table, AcrossData):
        return _across_data_columns(table)
    rows, full = [row for row in table.rows if row.rank], columns(table)
    by_age = sorted(rows, key=lambda row: row.contender.started)
    contents = list(dict.fromkeys(row.settings.get(CONTENT) for row in by_age))
    shared = set.intersection(*(set(row.settings.items()) for row in rows))
    methods = []
    for row in rows:
        settings = {
            name: value for name, value in sorted(row.settings.items() - shared) if name != CONTENT
        }
        if len(contents) > 1:
            settings["data version"] = str(contents.index(row.settings.get(CONTENT)) + 1)
        mark = ", the baseline" if row.verdict == Verdict.BASELINE else ""
        methods.append(method_name(row.features, row.model, settings) + mark)

    spreads = [row.contender.spread(table.ranking.score_name) for row in rows]
    cells = {key: column.cells[: len(rows)] for key, column in full.items()}
    cells["score"] = [
        score if spread is None else f"{score} ± {_deviation(spread, table.ranking)}"
        for score, spread in zip(cells["score"], spreads, strict=True)
    ]
    cells["p"] = ["<0.001" if "e" in p else p for p in cells.get("p", [])]
    kept = [metric.name for metric in table.ranking.kind.headline]
    kept += ["score", "interval", *(["other"] if table.part != TEST else []), "difference", "p"]
    found = [Column("method", "Method", methods, False, [0])]
    for key in kept:
        if key in full and any(cells[key]):
            found.append(replace(full[key], cells=cells[key]))
    return found


def summary(table: Comparison) -> str:
    """What the table's scores are, such as `tickets.csv: macro F1 on 900 test rows`."""
    if isinstance(table, AcrossData):
        titles = " or ".join(dict.fromkeys(data.metric.title for data in table.data_sets))
        return f"Methods × data sets: {titles}, and mean ranks"
    noun, best = f"{PART_NAMES[table.part]} row", table.rows[0]
    rows = counted(table.scored_rows, noun) if table.scored_rows else f"{noun}s"
    splits = len(best.contender.splits(table.part))
    each = f" in each of {splits} splits" if splits > 1 else ""
    metric = table.ranking.metric
    lower = "" if metric.higher_is_better else " (lower is better)"
    return f"{best.run.tags.get(schema.DATA_TAG, 'Runs')}: {metric.title}{lower} on {rows}{each}"


def method_name(features: str, model: str, settings: dict[str, str]) -> str:
    """`tfidf, svm (model.C=2)`; a model that reads the text itself goes by its own name."""
    settings = {name: value for name, value in settings.items() if value != "null"}
    name = model if features in ("", "none") or features == model else f"{features}, {model}"
    return printable(f"{name} ({_settings(settings)})" if settings else name)


def printable(text: str) -> str:
    """One line without control characters."""
    return "".join(character if character.isprintable() else " " for character in text)


def as_json(table: Comparison) -> str:
    return json.dumps(table.records(), indent=2)


def as_csv(table: Comparison) -> str:
    from sommelier.tables import write_csv

    frame, file = table.frame(), io.StringIO()
    if isinstance(table, Leaderboard):
        frame["run_ids"] = frame["run_ids"].str.join(" ")
    write_csv(frame, file)
    return file.getvalue()


def as_markdown(table: Comparison) -> str:
    shown = paper_columns(table)
    heading, *rows = _lines(shown, lambda text, numeric: _markdown(text), "**{}**")
    rule = ["--:" if column.numeric else ":--" for column in shown]
    lines = [f"| {' | '.join(cells)} |" for cells in (heading, rule, *rows)]
    return "\n".join([*lines, "", _markdown(_caption(table, shown))]) + "\n"


def as_latex(table: Comparison) -> str:
    shown = paper_columns(table)
    heading, *rows = (" & ".join(row) + r" \\" for row in _lines(shown, _latex, r"\textbf{{{}}}"))
    alignment = "".join("r" if column.numeric else "l" for column in shown)
    body = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", heading, r"\midrule", *rows]
    body += [r"\bottomrule", r"\end{tabular}"]
    if sum(2 + max(map(len, [column.heading, *column.cells])) for column in shown) > LATEX_LINE:
        body = [r"\resizebox{\linewidth}{!}{%", *body[:-1], body[-1] + "}"]
    head = [r"% Needs \usepackage{booktabs,graphicx}", r"\begin{table}", r"\centering"]
    caption = rf"\caption{{{_latex(_caption(table, shown))}}}"
    return "\n".join([*head, caption, *body, r"\end{table}"]) + "\n"


def as_html(table: Comparison) -> str:
    from sommelier.comparison.report.page import render

    return render(table)


FORMATS = {"html": as_html, "markdown": as_markdown, "latex": as_latex, "csv": as_csv}


def _across_data_columns(table: AcrossData) -> list[Column]:
    def column(key: str, heading: str, merits: list[float | None], cells: list[str]) -> Column:
        top = max(merit for merit in merits if merit is not None)
        return Column(
            key, heading, cells, bold=[n for n, merit in enumerate(merits) if merit == top]
        )

    ranks = [row.mean_rank for row in table.rows]
    cells = [f"{rank:.2f}" if rank else "–" for rank in ranks]
    last = column("mean_rank", "mean rank", [rank and -rank for rank in ranks], cells)
    names = [method_name(row.features, row.model, row.settings) for row in table.rows]
    found = [Column("method", "Method", names, False, last.bold)]
    mixed = len({data.metric for data in table.data_sets}) > 1
    for data in table.data_sets:
        scores = [data.score(row.method) for row in table.rows]
        size = next((score for score in scores if score), 1.0)
        detail = [*[PART_NAMES[data.part]] * (data.part != TEST), *[data.metric.heading] * mixed]
        heading = printable(f"{data.name} ({' '.join(detail)})" if detail else data.name)
        merits = [score and data.metric.merit(score) for score in scores]
        cells = ["–" if score is None else number(score, size) for score in scores]
        found.append(column(data.name, heading, merits, cells))
    return [*found, last]


def _caption(table: Comparison, shown: Sequence[Column]) -> str:
    facts = [note.fact for note in table.warnings + table.notes if note.fact]
    if any("±" in cell for column in shown if column.numeric for cell in column.cells):
        facts.append("± is the standard deviation over seeds or splits.")
    return " ".join([f"{summary(table)}. The best is in bold.", *facts])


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


def _row_settings(row: Row) -> str:
    off = f"(rules off: {rules_off(row.run)}) " if rules_off(row.run) else ""
    return printable(off + _settings(row.settings)).strip()


def _settings(settings: dict[str, str]) -> str:
    """With lists as they are typed, and long values without their middle."""

    def short(value: str) -> str:
        if value.startswith("["):
            value = value.replace('"', "").replace(", ", ",")
        return value if len(value) <= LONGEST_VALUE else f"{value[:10]}...{value[-27:]}"

    return settings_text({name: short(value) for name, value in settings.items()})


def _spread(row: Row, ranking: Ranking) -> str:
    if (spread := row.contender.spread(ranking.score_name)) is None:
        return ""
    scores = row.contender.scores(ranking.score_name)
    runs, splits = sum(map(len, scores)), len(scores)
    noun = "seeds" if splits == 1 else "splits" if splits == runs else f"runs on {splits} splits"
    return f"sd {_deviation(spread, ranking)} over {runs} {noun}"


def _deviation(spread: float, ranking: Ranking) -> str:
    """A standard deviation with the scores' decimals, or with more if those would show 0."""
    text = number(spread, ranking.best_score)
    return text if text.strip("0.") or not spread else number(spread, 10 * spread)


def _p_value(p: float) -> str:
    if p < 1e-99:  # on many rows it can be too small for a float
        return "<1e-99"
    return f"{p:.2f}" if p >= 0.1 else f"{p:.3f}" if p >= 0.001 else f"{p:.0e}"


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    if seconds < 600:
        return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min"
