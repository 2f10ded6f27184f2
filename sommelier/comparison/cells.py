"""A leaderboard's rows as columns of text, and as plain records."""

import math
from collections.abc import Sequence
from dataclasses import astuple
from itertools import zip_longest

from sommelier.comparison.ranking import PART_NAMES, TEST, VALIDATION, Ranking, Verdict
from sommelier.comparison.run_settings import CONTENT, rules_off
from sommelier.comparison.standings import Row, Standings
from sommelier.comparison.table import Column
from sommelier.comparison.wording import number, printable, settings_text
from sommelier.tracking import schema

PART_HEADINGS = {TEST: "test", VALIDATION: "val"}
DIFFERENCE_KEYS = ("difference", "difference_low", "difference_high", "p_value", "p_uncorrected")


def columns(ranking: Ranking, rows: Sequence[Row]) -> dict[str, Column]:
    """Every column that has something to show. `score` does the ranking."""
    part, other, metric = ranking.part, VALIDATION if ranking.part == TEST else TEST, ranking.metric
    prefix = f"{PART_HEADINGS[part]} " if part else ""
    gaps = [row.difference for row in rows]
    against = Verdict.BEST if rows[0].verdict == Verdict.BEST else Verdict.BASELINE

    def scores(name: str) -> list[str]:
        values = [row.contender.mean(name) for row in rows]
        size = next((value for value in values if value), 1.0)
        return ["" if value is None else number(value, size) for value in values]

    def signed(*values: float) -> str:
        return " to ".join(ranking.number(value, "+") for value in values)

    means = zip(scores(ranking.score_name), rows, strict=True)
    with_spreads = [mean + spread_text(row, ranking) for mean, row in means]
    ends = zip(*(scores(f"{ranking.score_name}_{end}") for end in ("low", "high")), strict=True)
    found = {
        "rank": Column("#", [str(row.rank or "-") for row in rows]),
        "features": Column("features", [printable(row.contender.features) for row in rows], False),
        "model": Column("model", [printable(row.contender.model) for row in rows], False),
        "settings": Column("settings", [_settings(row) for row in rows], False),
        **{
            each.name: Column(prefix + each.heading, scores(part + each.name))
            for each in ranking.kind.headline
            if each != metric
        },
        "score": Column(prefix + metric.heading, with_spreads, bold=[0]),
        "interval": Column("95% interval", [low and f"{low} to {high}" for low, high in ends]),
        "verdict": Column("verdict", [row.verdict.value for row in rows], False),
        "difference": Column(f"vs {against}", [signed(d.value) if d else "" for d in gaps]),
        "range": Column("its interval", [signed(d.low, d.high) if d else "" for d in gaps]),
        "p": Column("p", [_p_value(d.p_value) if d else "" for d in gaps]),
        "other": Column(f"{PART_HEADINGS[other]} {metric.heading}", scores(other + metric.name)),
        "time": Column("time", [_duration(_seconds(row)) for row in rows]),
        "run": Column("run", [row.contender.run.run_id[:8] for row in rows], False),
    }
    return {key: column for key, column in found.items() if any(column.cells)}


def paper_columns(ranking: Ranking, rows: Sequence[Row]) -> list[Column]:
    """Of the ranked rows only, with the versions of the data numbered."""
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
    return [Column("Method", methods, False, [0]), *(found[key] for key in kept if key in found)]


def records(ranking: Ranking, standings: Standings) -> list[dict]:
    """Every value with all of its digits, and None for what is not known."""
    kind, rows, reference = ranking.kind, standings.rows, standings.reference
    parts = [TEST, VALIDATION] if any(row.contender.has(VALIDATION) for row in rows) else [TEST]
    logged = {name.removeprefix(VALIDATION) for row in rows for name in row.contender.run.metrics}
    scores = [metric.name for metric in kind.headline]
    scores += [f"{m.name}_{end}" for m in (kind.ranking, ranking.metric) for end in ("low", "high")]
    scores += [metric.name for metric in kind.metrics if metric.name in logged]

    def record(row: Row) -> dict[str, object]:
        contender, run = row.contender, row.contender.run
        gap = astuple(row.difference) if row.difference else ()
        found: dict[str, object] = {
            "rank": row.rank,
            "run_id": run.run_id,
            "data": run.tags.get(schema.DATA_TAG, ""),
            "name": run.name,
            "features": contender.features,
            "model": contender.model,
            "settings": settings_text(row.settings),
        }
        for part in parts:
            found |= {part + score: contender.mean(part + score) for score in scores}
            for metric in (kind.ranking, ranking.metric):
                found[f"{part}{metric.name}_std"] = contender.spread(part + metric.name)
        found |= {
            **dict(zip_longest(DIFFERENCE_KEYS, gap)),
            "verdict": row.verdict.value,
            "tested_against": reference.contender.run.run_id if gap and reference else None,
            "ranked_by": ranking.metric.name,
            "ranked_on": PART_NAMES[ranking.part],
            "seconds": _seconds(row),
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
