"""Fills the report's templates."""

from datetime import UTC, datetime

from jinja2 import Environment, PackageLoader, StrictUndefined

from sommelier import __version__
from sommelier.comparison import cells
from sommelier.comparison.leaderboard import Leaderboard
from sommelier.comparison.pairing import read_json
from sommelier.comparison.ranking import PART_NAMES
from sommelier.comparison.report import charts
from sommelier.comparison.report.top_runs import top_runs
from sommelier.comparison.table import Table
from sommelier.comparison.wording import counted, settings_text
from sommelier.tracking import schema


def as_html(board: Table) -> str:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"count": "{:,}".format, "counted": counted, "settings": settings_text}
    if not isinstance(board, Leaderboard):
        return environment.get_template("across_data.html").render(board=board, version=__version__)

    ranking, rows = board.ranking, board.standings.rows
    latest = max(row.contender.started for row in rows)
    scores = {row: charts.point(row.contender, ranking.score_name) for row in rows if row.rank}
    return environment.get_template("report.html").render(
        board=board,
        version=__version__,
        date=datetime.fromtimestamp(latest, UTC).date().isoformat(),
        on=PART_NAMES[ranking.part],
        metric=ranking.metric,
        rows=rows,
        table=cells.columns(ranking, rows),
        scores=scores,
        axis=charts.axis_over(scores.values()),
        learning=charts.learning_curves(board),
        top=top_runs(board),
        audit=read_json(ranking.best_run(), schema.LEAK_AUDIT),
    )
