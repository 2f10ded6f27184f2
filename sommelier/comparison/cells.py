"""A leaderboard's rows as columns of text, and as plain records."""

import math
from collections.abc import Sequence
from dataclasses import astuple
from itertools import zip_longest

from sommelier.comparison.ranking import Ranking, Verdict
from sommelier.comparison.run_settings import CONTENT, rules_off
from sommelier.comparison.standings import Row, Standings
from sommelier.comparison.table import Column
from sommelier.comparison.wording import amount, number, printable, settings_text
from sommelier.evaluation.significance import Difference
from sommelier.tracking import schema
from sommelier.tracking.schema import PART_NAMES, TEST, VALIDATION

PART_HEADINGS = {TEST: "test", VALIDATION: "val"}
SHORT_SETTINGS = 30
COSTS = {"ms_per_text": "ms/text", "model_mb": "MB", "tokens_per_text": "tokens/text"}
MARKS = {Verdict.WORSE: " ↓", Verdict.BETTER: " ↑"}
DIFFERENCE_KEYS = ("difference", "difference_low", "difference_high", "p_value", "p_uncorrected")


def columns(ranking: Ranking, rows: Sequence[Row]) -> dict[str, Column]:
    """Every column that has something to show. `score` does the ranking."""
    part, other, metric = ranking.part, VALIDATION if ranking.part == TEST else TEST, ranking.metric
    prefix = f"{PART_HEADINGS[part]} " if part else ""
    against = Verdict.BEST if rows[0].verdict == Verdict.BEST else Verdict.BASELINE

    def scores(name: str) -> list[str]:
        values = [row.contender.mean(name) for row in rows]
        size = next((value for value in values if value), 1.0)
        return ["" if value is None else number(value, size) for value in values]

    def costs(name: str) -> list[str]:
        return ["" if (cost := row.contender.mean(name)) is None else amount(cost) for row in rows]

    means = zip(scores(ranking.score_name), rows, strict=True)
    with_spreads = [mean + spread_text(row, ranking) for mean, row in means]
    found = {
        "rank": Column("#", [str(row.rank or "-") for row in rows]),
        "name": Column("name", [printable(row.contender.name) for row in rows], False),
        "features": Column("features", [printable(row.contender.features) for row in rows], False),
        "model": Column("model", [printable(row.contender.model) for row in rows], False),
        "settings": Column("settings", [_settings(row) for row in rows], False),
        **{
            each.name: Column(prefix + each.heading, scores(part + each.name))
            for each in ranking.kind.headline
            if each != metric
        },
        "score": Column(prefix + metric.heading, with_spreads, bold=[0]),
        "interval": Column("95% interval", [ranking.span(row.interval) for row in rows]),
        "verdict": Column("verdict", [row.verdict.value for row in rows], False),
        **differences(ranking, [row.difference for row in rows], against),
        "other": Column(f"{PART_HEADINGS[other]} {metric.heading}", scores(other + metric.name)),
        "time": Column("time", [_duration(_seconds(row)) for row in rows]),
        **{name: Column(heading, costs(name)) for name, heading in COSTS.items()},
        "run": Column("run", [row.contender.run.run_id[:8] for row in rows], False),
    }
    if max(map(len, found["settings"].cells)) > SHORT_SETTINGS:  # last, not before the scores
        found["settings"] = found.pop("settings")
    return {key: column for key, column in found.items() if any(column.cells)}


def differences(
    ranking: Ranking, gaps: Sequence[Difference | None], against: str
) -> dict[str, Column]:
    values = [ranking.number(gap.value, "+") if gap else "" for gap in gaps]
    spans = [ranking.span((gap.low, gap.high), "+") if gap else "" for gap in gaps]
    return {
        "difference": Column(f"vs {against}", values),
        "range": Column("its interval", spans),
        "p": Column("p", [_p_value(gap.p_value) if gap else "" for gap in gaps]),
    }


def paper_columns(ranking: Ranking, rows: Sequence[Row]) -> list[Column]:
    """The few columns that a paper needs, for the ranked rows. Data versions are numbered."""
    rows = [row for row in rows if row.rank]
    by_age = sorted(rows, key=lambda row: row.contender.started)
    contents = list(dict.fromkeys(row.settings.get(CONTENT) for row in by_age))
    shared = set.intersection(*(set(row.settings.items()) for row in rows))
    found, methods = columns(ranking, rows), []
    for row in rows:
        settings = dict(sorted(row.settings.items() - shared))
        if CONTENT in settings:
            settings["data version"] = str(contents.index(settings.pop(CONTENT)) + 1)
        mark = ", the baseline" if row.verdict == Verdict.BASELINE else ""
        methods.append(row.contender.method(settings) + mark)
    if p := found.get("p"):
        found["p"] = p._replace(cells=["<0.001" if "e" in cell else cell for cell in p.cells])
    kept = [metric.name for metric in ranking.kind.headline]
    kept += ["score", "interval", *(["other"] if ranking.part != TEST else []), "difference", "p"]
    kept += COSTS
    return [Column("Method", methods, False, [0]), *(found[key] for key in kept if key in found)]


def records(ranking: Ranking, standings: Standings) -> list[dict]:
    """Every value with all of its digits, and None for what is not known."""
    kind, rows = ranking.kind, standings.rows
    parts = [TEST, VALIDATION] if any(row.contender.has(VALIDATION) for row in rows) else [TEST]
    logged = {name.removeprefix(VALIDATION) for row in rows for name in row.contender.run.metrics}
    scores = [metric.name for metric in kind.headline]
    scores += [f"{m.name}_{end}" for m in (kind.ranking, ranking.metric) for end in ("low", "high")]
    scores += [metric.name for metric in kind.metrics if metric.name in logged]

    def record(row: Row) -> dict[str, object]:
        contender, run = row.contender, row.contender.run
        against, found = (standings.reference or row).contender.run, identity(row)
        for part in parts:
            found |= {part + score: contender.mean(part + score) for score in scores}
            for metric in (kind.ranking, ranking.metric):
                found[f"{part}{metric.name}_std"] = contender.spread(part + metric.name)
        found |= {
            **standing(ranking, row),
            "tested_against": (against.run_id or against.name) if row.difference else None,
            "ranked_by": ranking.metric.name,
            "ranked_on": PART_NAMES[ranking.part],
            "seconds": _seconds(row),
            **{name: contender.mean(name) for name in COSTS},
            "n_runs": len(contender.runs),
            "run_ids": [each.run_id for each in contender.runs],
            "rules_off": rules_off(run),
            "experiment": run.experiment,
        }
        return {
            key: None if isinstance(value, float) and not math.isfinite(value) else value
            for key, value in found.items()
        }

    return list(map(record, rows))


def identity(row: Row) -> dict:
    """The first values of a row's record, which say what ran."""
    each, run = row.contender, row.contender.run
    found = {"rank": row.rank, "run_id": run.run_id, "data": run.tags.get(schema.DATA_TAG, "")}
    found |= {"name": run.name, "features": each.features, "model": each.model}
    return found | {"settings": settings_text(row.settings)}


def standing(ranking: Ranking, row: Row) -> dict:
    """The values of a row's record that say how it did."""
    scores = [ranking.score_name + end for end in ("", "_low", "_high")]
    found = dict(zip_longest(scores, [row.score, *(row.interval or ())]))
    found |= zip_longest(DIFFERENCE_KEYS, astuple(row.difference) if row.difference else ())
    return found | {"verdict": row.verdict.value, "paired_rows": row.paired_rows}


def marked(score: str, row: Row) -> str:
    return score + MARKS.get(row.verdict, "")


def marks_key(against: str) -> str:
    return f"↓ is worse and ↑ better than {against}: p < 0.05 in a paired test"


def spread_text(row: Row, ranking: Ranking) -> str:
    """The standard deviation over seeds or splits, if any, never rounded to 0."""
    if (spread := row.contender.spread(ranking.score_name)) is None:
        return ""
    return f" ± {ranking.number(spread) if ranking.number(spread).strip('0.') else f'{spread:.1g}'}"


def _settings(row: Row) -> str:
    off = f"(rules off: {rules}) " if (rules := rules_off(row.contender.run)) else ""
    return printable(off + settings_text(row.settings, short=True)).strip()


def _p_value(p: float) -> str:
    if p < 1e-99:  # on many rows it can be too small for a float
        return "<1e-99"
    return f"{p:.2f}" if p >= 0.1 else f"{p:.3f}" if p >= 0.001 else f"{p:.0e}"


def _seconds(row: Row) -> float | None:
    """What the config costs with a cold cache. Format 1 logged only the time that it took."""
    return row.contender.mean("seconds_cost") or row.contender.mean("seconds_total")


def _duration(seconds: float | None) -> str:
    return "" if seconds is None else f"{seconds:,.{int(seconds < 10)}f} s"
