"""Fills the report's templates."""

from datetime import UTC, datetime

from jinja2 import Environment, PackageLoader, StrictUndefined

import sommelier
from sommelier.comparison import tables
from sommelier.comparison.across_data import AcrossData
from sommelier.comparison.notes import counted
from sommelier.comparison.pairing import read_json
from sommelier.comparison.ranking import PART_NAMES
from sommelier.comparison.report import charts
from sommelier.comparison.report.top_runs import FEW_CLASSES, top_runs
from sommelier.tracking import schema


def render(board: tables.Comparison) -> str:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"score": "{:.3f}".format, "count": "{:,}".format, "counted": counted}
    shared = {"board": board, "summary": tables.summary(board), "version": sommelier.__version__}
    if isinstance(board, AcrossData):
        template = environment.get_template("across_data.html")
        return template.render(shared, table=tables.paper_columns(board))

    scores = {row: charts.Score.of(row, board.ranking.score_name) for row in board.rows if row.rank}
    latest = max(row.contender.started for row in board.rows)
    return environment.get_template("report.html").render(
        shared,
        on=PART_NAMES[board.part],
        metric=board.ranking.metric,
        table=tables.columns(board),
        scores=scores,
        axis=charts.axis_of(list(scores.values())),
        grid=charts.grid(board),
        learning=charts.learning_curves(board),
        top=top_runs(board),
        few_classes=FEW_CLASSES,
        audit=read_json(board.rows[0].run, schema.LEAK_AUDIT),
        date=datetime.fromtimestamp(latest, UTC).date().isoformat(),
    )
