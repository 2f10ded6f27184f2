"""A comparison on a terminal. A narrow one gets two lines per run, never cut numbers."""

from collections.abc import Iterable, Iterator, Sequence

from rich.console import Console
from rich.text import Text

from sommelier.comparison.cells import columns
from sommelier.comparison.leaderboard import Leaderboard
from sommelier.comparison.table import Column, Table
from sommelier.comparison.wording import printable

GAP = "  "
MOST_EXPERIMENTS = 10
SECOND_LINE = ("settings", "spread", "difference", "range", "p", "verdict")
MOVED_IF_NEEDED = ("run", "time", "interval")
STYLES = {"best": "bold green", "baseline": "bold", "worse": "red"}
STYLES |= {"cannot tell apart": "green", "better": "green"}


def show(board: Table, console: Console) -> None:
    if isinstance(board, Leaderboard):
        console.print(Text(printable(board.experiment), "bold"), soft_wrap=True)
        lines = _leaderboard(board, console.width) if board.rows else []
    else:
        lines = _blocks(board.paper_columns(), console.width)
    console.print(Text(printable(board.summary) + "\n"))
    for line in [*lines, Text()]:
        line.rstrip()
        console.print(line, soft_wrap=True)
    for note in board.warnings + board.notes:
        console.print(Text(printable(str(note)), "yellow" if note in board.warnings else "dim"))
    if isinstance(board, Leaderboard) and (others := board.other_experiments):
        names = [printable(name) for name in others[:MOST_EXPERIMENTS]]
        names += [f"and {len(others) - len(names)} more"] * (len(others) > len(names))
        listed = f"\n{GAP}".join(["\nOther experiments (--experiment NAME):", *names])
        console.print(Text(listed, "dim"), soft_wrap=True)


def _leaderboard(board: Leaderboard, width: int) -> Iterable[Text]:
    ranked = [row for row in board.rows if row.rank][: board.top]
    rows = ranked + [row for row in board.rows if not row.rank][: board.top]
    table = columns(board.ranking, rows)
    if (lines := _aligned(table.values()))[0].cell_len <= width:
        yield from lines
    else:
        first, moved = {k: column for k, column in table.items() if k not in SECOND_LINE}, []
        for key in MOVED_IF_NEEDED:
            if key in first and _aligned(first.values())[0].cell_len > width:
                moved.append(first.pop(key))
        heading, rule, *lines = _aligned(first.values())
        yield from (heading, rule)
        for place, line in enumerate(lines):
            pieces = _details({key: column.cells[place] for key, column in table.items()})
            pieces += [
                Text(f"{c.heading} {c.cells[place]}", "dim") for c in moved if c.cells[place]
            ]
            yield from (line, *_filled(pieces, len(str(len(ranked)) + GAP), width))
    if hidden := len(board.rows) - len(rows):
        yield Text(f"... and {hidden} more; --top {len(board.rows)} shows all", "dim")


def _blocks(table: Sequence[Column], width: int) -> list[Text]:
    """Columns that do not fit go on below, beside the first one again."""
    count = len(table)
    while count > 2 and _aligned(table[:count])[0].cell_len > width:
        count -= 1
    rest = [Text(), *_blocks([table[0], *table[count:]], width)] if table[count:] else []
    return _aligned(table[:count]) + rest


def _aligned(table: Iterable[Column]) -> list[Text]:
    """The heading, a rule, and a line for each row."""
    padded = []
    for column in table:
        texts = [Text(column.heading, "bold")]
        for place, cell in enumerate(column.cells):
            style = STYLES.get(cell, "") if column.heading == "verdict" else ""
            texts.append(Text(cell, "bold" if place in column.bold else style))
        size = max(text.cell_len for text in texts)
        for text in texts:
            text.align("right" if column.numeric else "left", size)
        padded.append(texts)
    heading, *rows = (Text(GAP).join(texts) for texts in zip(*padded, strict=True))
    return [heading, Text("-" * heading.cell_len, "dim"), *rows]


def _details(cells: dict[str, str]) -> list[Text]:
    said = Text.assemble((cells["verdict"], STYLES.get(cells["verdict"], "yellow")))
    if cells.get("difference"):
        p = f"p = {cells['p']}".replace("= <", "< ")
        said.append(f": {cells['difference']} ({cells['range']}), {p}", "dim")
    settings = [Text(word, "cyan") for word in cells.get("settings", "").split()]
    return [
        said,
        *settings,
        *([Text(f"({cells['spread']})", "dim")] if cells.get("spread") else []),
    ]


def _filled(pieces: Sequence[Text], indent: int, width: int) -> Iterator[Text]:
    """Lines that break between pieces only."""
    line = Text(" " * indent) + pieces[0]
    for piece in pieces[1:]:
        if line.cell_len + len(GAP) + piece.cell_len > width:
            yield line
            line = Text(" " * indent) + piece
        else:
            line = line + GAP + piece
    yield line
