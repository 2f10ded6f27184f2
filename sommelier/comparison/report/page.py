"""Fills the report's template."""

from datetime import UTC, datetime

from jinja2 import Environment, PackageLoader, StrictUndefined

import sommelier
from sommelier.comparison.board import Leaderboard
from sommelier.comparison.cells import columns, summary
from sommelier.comparison.notes import counted
from sommelier.comparison.report import charts
from sommelier.comparison.report.close_look import close_look, read_json
from sommelier.tracking import schema


def render(board: Leaderboard) -> str:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"score": "{:.3f}".format, "count": "{:,}".format, "counted": counted}
    scores = {row: charts.Score.of(row, board.part) for row in board.rows if row.rank}
    latest = max(row.entry.started for row in board.rows)
    return environment.get_template("report.html").render(
        board=board,
        summary=summary(board),
        table={column.key: column for column in columns(board)},
        scores=scores,
        scale=charts.scale_of(list(scores.values())),
        grid=charts.grid(board),
        learning=charts.learning_curves(board),
        look=close_look(board),
        audit=read_json(board.rows[0].entry.run, schema.LEAK_AUDIT),
        date=datetime.fromtimestamp(latest, UTC).date().isoformat(),
        version=sommelier.__version__,
    )
