"""Fills the report's templates."""

import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime

import pandas as pd
from anyascii import anyascii
from jinja2 import Environment, PackageLoader, StrictUndefined

from sommelier import __version__
from sommelier.comparison import cells, notes
from sommelier.comparison.leaderboard import Leaderboard
from sommelier.comparison.pairing import read_json
from sommelier.comparison.report import charts
from sommelier.comparison.report.top_runs import top_runs
from sommelier.comparison.table import Table
from sommelier.comparison.wording import counted, settings_text
from sommelier.evaluation.drawing import font_for
from sommelier.tracking import schema
from sommelier.tracking.schema import PART_NAMES
from sommelier.tracking.stored_run import StoredRun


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
        return environment.get_template("table.html").render(board=board, version=__version__)

    ranking, rows = board.ranking, board.standings.rows
    latest = max(row.contender.started for row in rows)
    scores, top = {row: charts.point(board, row) for row in rows if row.rank}, top_runs(board)
    trained = next((r for r in scores if schema.SEARCH_TAG in r.contender.run.tags), rows[0])
    environment.filters["spelt"] = _speller(top.classes if top else [])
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
        costs=charts.cost_chart(board),
        cheapest=notes.on_cost(board.standings),
        top=top,
        trained=trained,
        search=trained.contender.run.tags.get(schema.SEARCH_TAG),
        candidates=_read_csv(trained.contender.run, "trials.csv"),
        suspects=_read_csv(trained.contender.run, "suspect_labels.csv"),
        audit=read_json(ranking.best_run(), schema.LEAK_AUDIT),
    )


def _read_csv(run: StoredRun, name: str) -> list[dict]:
    try:
        return pd.read_csv(run.artifact(name), dtype=str, keep_default_na=False).to_dict("records")
    except (OSError, ValueError):
        return []


def _speller(classes: Sequence[str]) -> Callable[[object], str]:
    """Adds Latin letters to each label in a text that the installed fonts would show as boxes."""
    boxes = [name for name in classes if not all(c.isascii() or font_for(c) for c in name)]
    labels = re.compile("|".join(map(re.escape, sorted(boxes, key=len, reverse=True))) or "(?!)")
    return lambda text: labels.sub(lambda found: f"{found[0]} ({anyascii(found[0])})", str(text))
