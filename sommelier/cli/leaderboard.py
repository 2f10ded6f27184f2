"""The leaderboard on a terminal. A narrow one gets two lines per run, never cut numbers."""

from collections.abc import Sequence

from rich.console import Console
from rich.text import Text

from sommelier.comparison.across_data import AcrossData
from sommelier.comparison.leaderboard import Leaderboard
from sommelier.comparison.ranking import Verdict
from sommelier.comparison.tables import (
    Column,
    Comparison,
    columns,
    paper_columns,
    printable,
    summary,
)

GAP = "  "
MOST_EXPERIMENTS = 10
SECOND_LINE = {"settings", "spread", "difference", "range", "p", "verdict"}
MOVED_IF_NEEDED = ("run", "time", "interval")
STYLES = {Verdict.BEST: "bold green", Verdict.BASELINE: "bold", Verdict.WORSE: "red"}
STYLES |= {Verdict.TIED: "green", Verdict.BETTER: "green"}


def show(board: Comparison, console: Console) -> None:
    if isinstance(board, Leaderboard):
        console.print(Text(printable(board.experiment), "bold"), soft_wrap=True)
    if board.rows:
        console.print(Text(printable(summary(board))))
        console.print()
        for line in _lines(board, console.width):
            line.rstrip()
            console.print(line, soft_wrap=True)
        console.print()
    else:
        console.print("No run has finished.")
    for warning in board.warnings:
        console.print(Text(printable(str(warning)), "yellow"))
    for note in board.notes:
        console.print(Text(printable(str(note)), "dim"))
    if isinstance(board, Leaderboard) and (others := board.other_experiments):
        console.print(Text("\nOther experiments (--experiment NAME):", "dim"))
        for name in others[:MOST_EXPERIMENTS]:
            console.print(Text(GAP + printable(name), "dim"), soft_wrap=True)
        if len(others) > MOST_EXPERIMENTS:
            console.print(Text(f"{GAP}and {len(others) - MOST_EXPERIMENTS} more", "dim"))


def _lines(board: Comparison, width: int) -> list[Text]:
    if isinstance(board, AcrossData):
        return _blocks(paper_columns(board), width)
    unranked = [place for place, row in enumerate(board.rows) if row.rank is None]
    ranked = len(board.rows) - len(unranked)
    places = [*range(min(ranked, board.top)), *unranked[: board.top]]
    table = list(columns(board).values())
    lines = _aligned(table, places)
    if lines[0].cell_len > width:
        first = [column for column in table if column.key not in SECOND_LINE]
        moved = []
        for key in MOVED_IF_NEEDED:
            if _aligned(first, places)[0].cell_len > width:
                moved += [column for column in first if column.key == key]
                first = [column for column in first if column.key != key]
        heading, rule, *rows = _aligned(first, places)
        indent = len(str(min(ranked, board.top))) + len(GAP)
        lines = [heading, rule]
        for place, line in zip(places, rows, strict=True):
            cells = {column.key: column.cells[place] for column in table}
            pieces = _details(board.rows[place].verdict, cells)
            pieces += [Text(f" {c.heading} {cells[c.key]}", "dim") for c in moved if cells[c.key]]
            lines += [line, *_filled(pieces, indent, width)]
    if hidden := len(board.rows) - len(places):
        lines.append(Text(f"... and {hidden} more; --top {len(board.rows)} shows all", "dim"))
    return lines


def _blocks(table: Sequence[Column], width: int) -> list[Text]:
    """Columns that do not fit go on below, beside the first one again."""
    places = range(len(table[0].cells))
    count = len(table)
    while count > 2 and _aligned(table[:count], places)[0].cell_len > width:
        count -= 1
    rest = [Text(), *_blocks([table[0], *table[count:]], width)] if table[count:] else []
    return _aligned(table[:count], places) + rest


def _aligned(table: Sequence[Column], places: Sequence[int]) -> list[Text]:
    """The heading, a rule, and a line for each place."""
    padded = []
    for column in table:
        texts = [Text(column.heading, "bold")]
        for place in places:
            cell = column.cells[place]
            style = STYLES.get(Verdict(cell), "") if column.key == "verdict" else ""
            texts.append(Text(cell, "bold" if place in column.bold else style))
        size = max(text.cell_len for text in texts)
        for text in texts:
            text.align("right" if column.numeric else "left", size)
        padded.append(texts)
    heading, *rows = (Text(GAP).join(texts) for texts in zip(*padded, strict=True))
    return [heading, Text("-" * heading.cell_len, "dim"), *rows]


def _details(verdict: Verdict, cells: dict[str, str]) -> list[Text]:
    said = Text.assemble((verdict.value, STYLES.get(verdict, "yellow")))
    if cells.get("difference"):
        p = f"p = {cells['p']}".replace("= <", "< ")
        said.append(f": {cells['difference']} ({cells['range']}), {p}", "dim")
    settings = [Text(word, "cyan") for word in cells.get("settings", "").split()]
    spread = [Text(f"({cells['spread']})", "dim")] if cells.get("spread") else []
    for later in (settings, spread):
        if later:
            later[0].pad_left(1)
    return [said, *settings, *spread]


def _filled(pieces: Sequence[Text], indent: int, width: int) -> list[Text]:
    """Lines that break between pieces only."""
    lines: list[Text] = []
    for piece in pieces:
        if lines and lines[-1].cell_len + 1 + piece.cell_len <= width:
            lines[-1].append(" ").append(piece)
        else:
            lines.append(Text(" " * indent).append(piece[piece.plain.startswith(" ") :]))
    return lines
