"""The leaderboard on a terminal. A narrow one gets two lines per run, never cut numbers."""

from collections.abc import Sequence

from rich.console import Console
from rich.text import Text

from sommelier.comparison.board import Leaderboard, Verdict
from sommelier.comparison.cells import Column, columns, printable, summary

GAP = "  "
MOST_EXPERIMENTS = 10
SECOND_LINE = {"settings", "repeats", "difference", "difference_interval", "p", "verdict"}
MOVED_IF_NEEDED = ("run", "time", "interval")
STYLES = {Verdict.BEST: "bold green", Verdict.TIED: "green", Verdict.WORSE: "red"}


def show(board: Leaderboard, console: Console) -> None:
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
        console.print(Text(printable(warning), "yellow"))
    for note in board.notes:
        console.print(Text(printable(note), "dim"))
    if others := board.other_experiments:
        console.print(Text("\nOther experiments (--experiment NAME):", "dim"))
        for name in others[:MOST_EXPERIMENTS]:
            console.print(Text(GAP + printable(name), "dim"), soft_wrap=True)
        if len(others) > MOST_EXPERIMENTS:
            console.print(Text(f"{GAP}and {len(others) - MOST_EXPERIMENTS} more", "dim"))


def _lines(board: Leaderboard, width: int) -> list[Text]:
    unranked = [place for place, row in enumerate(board.rows) if row.rank is None]
    ranked = len(board.rows) - len(unranked)
    places = [*range(min(ranked, board.top)), *unranked[: board.top]]
    table = columns(board)
    lines = _aligned(board, table, places)
    if lines[0].cell_len > width:
        first = [column for column in table if column.key not in SECOND_LINE]
        moved = []
        for key in MOVED_IF_NEEDED:
            if _aligned(board, first, places)[0].cell_len > width:
                moved += [column for column in first if column.key == key]
                first = [column for column in first if column.key != key]
        heading, rule, *rows = _aligned(board, first, places)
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


def _aligned(board: Leaderboard, table: Sequence[Column], places: Sequence[int]) -> list[Text]:
    """The heading, a rule, and a line for each place."""
    padded = []
    for column in table:
        texts = [Text(column.heading, "bold")]
        for place in places:
            styles = {"f1": "bold", "verdict": STYLES.get(board.rows[place].verdict, "")}
            texts.append(Text(column.cells[place], styles.get(column.key, "")))
        size = max(text.cell_len for text in texts)
        for text in texts:
            text.align("right" if column.numeric else "left", size)
        padded.append(texts)
    heading, *rows = (Text(GAP).join(texts) for texts in zip(*padded, strict=True))
    return [heading, Text("-" * heading.cell_len, "dim"), *rows]


def _details(verdict: Verdict, cells: dict[str, str]) -> list[Text]:
    said = Text.assemble((verdict.value, STYLES.get(verdict, "yellow")))
    if cells.get("difference"):
        said.append(
            f": {cells['difference']} ({cells['difference_interval']}), p = {cells['p']}", "dim"
        )
    settings = [Text(word, "cyan") for word in cells.get("settings", "").split()]
    repeats = [Text(f"({cells['repeats']})", "dim")] if cells.get("repeats") else []
    for later in (settings, repeats):
        if later:
            later[0].pad_left(1)
    return [said, *settings, *repeats]


def _filled(pieces: Sequence[Text], indent: int, width: int) -> list[Text]:
    """Lines that break between pieces only."""
    lines: list[Text] = []
    for piece in pieces:
        if lines and lines[-1].cell_len + 1 + piece.cell_len <= width:
            lines[-1].append(" ").append(piece)
        else:
            lines.append(Text(" " * indent).append(piece[piece.plain.startswith(" ") :]))
    return lines
