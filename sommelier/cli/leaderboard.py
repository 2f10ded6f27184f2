"""A comparison on a terminal. No number is ever cut: columns that do not fit go on below."""

from collections.abc import Iterator, Sequence

from rich.console import Console
from rich.text import Text

from sommelier.comparison import cells
from sommelier.comparison.leaderboard import Leaderboard
from sommelier.comparison.table import Column, Table
from sommelier.comparison.wording import printable

STYLES = {"best": "bold green", "baseline": "bold", "worse": "red"}
STYLES |= {"cannot tell apart": "green", "better": "green"}


def show(board: Table, console: Console) -> None:
    columns = board.columns
    if isinstance(board, Leaderboard):
        console.print(Text(printable(board.ranking.best_run().experiment), "bold"), soft_wrap=True)
        rows = [row for row in board.standings.rows if row.rank][: board.top]
        rows += [row for row in board.standings.rows if not row.rank][: board.top]
        columns = list(cells.columns(board.ranking, rows).values())
    console.print(Text(printable(board.summary) + "\n"))
    for line in _blocks(columns, console.width) if columns else []:
        line.rstrip()
        console.print(line, soft_wrap=True)
    for note in board.notes:
        console.print(Text(printable(str(note)), "yellow" if note.is_warning else "dim"))
    if board.slices:
        console.print()
        show(board.slices, console)


def _blocks(columns: Sequence[Column], width: int) -> Iterator[Text]:
    """Each block starts with the first column again."""
    first, *rest = map(_padded, columns)
    while rest:
        block = [first, rest.pop(0)]
        while rest and sum(2 + texts[0].cell_len for texts in block) + rest[0][0].cell_len <= width:
            block.append(rest.pop(0))
        heading, *lines = (Text("  ").join(texts) for texts in zip(*block, strict=True))
        yield from (heading, Text("-" * heading.cell_len, "dim"), *lines, Text())


def _padded(column: Column) -> list[Text]:
    """The heading and the cells, all equally wide."""
    texts = [Text(column.heading, "bold")]
    for place, cell in enumerate(column.cells):
        style = STYLES.get(cell, "") if column.heading == "verdict" else ""
        texts.append(Text(cell, "bold" if place in column.bold else style))
    size = max(text.cell_len for text in texts)
    for text in texts:
        text.align("right" if column.numeric else "left", size)
    return texts
