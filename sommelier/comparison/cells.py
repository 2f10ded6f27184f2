"""A leaderboard's numbers as the text that the terminal, the report and the exports all show."""

from dataclasses import dataclass

from sommelier.comparison.board import Leaderboard, Row
from sommelier.comparison.entries import VALIDATION, other_part
from sommelier.comparison.notes import counted

LONGEST_VALUE = 40


@dataclass(frozen=True)
class Column:
    key: str
    heading: str
    numeric: bool
    cells: list[str]


def columns(board: Leaderboard) -> list[Column]:
    """The columns that have something to show."""
    part = "val " if board.part == VALIDATION else ""
    headings = {
        "rank": "#",
        "features": "features",
        "model": "model",
        "settings": "settings",
        "precision": f"{part}P",
        "recall": f"{part}R",
        "f1": f"{part}F1",
        "interval": "95% interval",
        "repeats": "spread",
        "other_f1": "test F1" if board.part == VALIDATION else "val F1",
        "time": "time",
        "run": "run",
        "difference": "vs best",
        "difference_interval": "its interval",
        "p": "p",
        "verdict": "verdict",
    }
    words = ("features", "model", "settings", "repeats", "run", "verdict")
    rows = [_cells(row, board.part) for row in board.rows]
    return [
        Column(key, heading, key not in words, [row[key] for row in rows])
        for key, heading in headings.items()
        if any(row[key] for row in rows)
    ]


def summary(board: Leaderboard) -> str:
    """What the table's scores are, such as `demo (synthetic): macro scores on 900 test rows`."""
    noun = f"{board.part_name} row"
    rows = counted(board.scored_rows, noun) if board.scored_rows else f"{noun}s"
    splits = len(board.rows[0].entry.splits(board.part))
    each = f" in each of {splits} splits" if splits > 1 else ""
    return f"{board.data}: macro scores on {rows}{each}" if board.data else f"Scores on {rows}"


def printable(text: str) -> str:
    """One line without control characters."""
    return "".join(character if character.isprintable() else " " for character in text)


def _cells(row: Row, part: str) -> dict[str, str]:
    entry, difference = row.entry, row.difference
    low, high = (entry.mean(f"{part}f1_macro_{end}") for end in ("low", "high"))
    settings = [f"{name}={_shortened(value)}" for name, value in row.settings.items()]
    if row.rules_off:
        settings.insert(0, f"(rules off: {row.rules_off})")
    return {
        "rank": str(row.rank or "-"),
        "features": printable(row.features),
        "model": printable(row.model),
        "settings": printable(" ".join(settings)),
        "precision": _score(entry.mean(f"{part}precision_macro")),
        "recall": _score(entry.mean(f"{part}recall_macro")),
        "f1": _score(entry.mean(f"{part}f1_macro")),
        "interval": "" if low is None or high is None else f"{low:.3f} to {high:.3f}",
        "repeats": _repeats(row, part),
        "other_f1": _score(entry.mean(f"{other_part(part)}f1_macro")),
        "time": _duration(entry.mean("seconds_total")),
        "run": entry.run.run_id[:8],
        "difference": _signed(difference.value) if difference else "",
        "difference_interval": (
            f"{_signed(difference.low)} to {_signed(difference.high)}" if difference else ""
        ),
        "p": _p_value(difference.p_value) if difference else "",
        "verdict": row.verdict.value,
    }


def _repeats(row: Row, part: str) -> str:
    spread = row.entry.spread(f"{part}f1_macro")
    if spread is None:
        return ""
    runs, splits = len(row.entry.runs), len(row.entry.splits(part))
    noun = "seeds" if splits == 1 else "splits" if splits == runs else f"runs on {splits} splits"
    return f"sd {spread:.3f} over {runs} {noun}"


def _shortened(value: str) -> str:
    return value if len(value) <= LONGEST_VALUE else f"{value[:10]}...{value[-27:]}"


def _score(value: float | None) -> str:
    return "" if value is None else f"{value:.3f}"


def _signed(value: float) -> str:
    return f"{value:+.3f}" if value else "0.000"


def _p_value(p: float) -> str:
    return f"{p:.2f}" if p >= 0.1 else f"{p:.3f}" if p >= 0.001 else f"{p:.0e}"


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    if seconds < 600:
        return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min"
