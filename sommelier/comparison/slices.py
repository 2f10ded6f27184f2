"""Each contender's score, and its paired difference, on each slice of the scored rows."""

import json
from contextlib import suppress
from dataclasses import replace

import pandas as pd

from sommelier.comparison import cells
from sommelier.comparison.pairing import Pairing, UnreadablePredictions
from sommelier.comparison.ranking import Ranking
from sommelier.comparison.standings import Row, Standings
from sommelier.comparison.table import Column, Note, Table
from sommelier.comparison.wording import counted, printable
from sommelier.data.folding import unify_spellings
from sommelier.errors import SommelierError
from sommelier.support.notation import Notation, kind_of
from sommelier.support.values import as_text
from sommelier.tasks.outcomes import kept_columns, kept_name

LENGTH = "length"
MOST_SLICES = 50


def sliced(standings: Standings, by: str, records: list[dict]) -> Table:
    """Slice by a kept column, or by `length`. The rows' `records` each get their own slices."""
    pairing, reference = standings.pairing, standings.reference
    if not pairing or not reference:
        raise SommelierError("--by needs the runs' predictions. Repeat the runs with rerun=true.")
    ranking, ids = pairing.ranking, _slices(pairing, by)
    pairs, whole = standings.pairs * len(ids), pairing.sample(reference.contender)
    references = {name: whole.within(own) for name, own in ids.items()}
    found: dict[str, list[Row]] = {name: [] for name in ids}
    flat = []
    for row, record in zip(standings.rows, records, strict=True):
        record["slices"] = []
        if row.difference or row is reference:
            whole = pairing.sample(row.contender)
            for name, theirs in references.items():
                if not (own := whole.within(ids[name])).frames:
                    continue
                part = replace(row, score=own.score(), interval=own.interval())
                if row is not reference:
                    part.test(own, theirs, pairs)
                found[name].append(part)
                size = {"slice": name, "slice_rows": len(own.ids)}
                record["slices"].append(size | cells.standing(ranking, part))
                flat.append(cells.identity(row) | record["slices"][-1])

    notes = [Note("A slice's macro score averages over the classes that it has.")]
    notes = notes if "macro" in ranking.metric.title else []
    if pairs:
        against = cells.marks_key(f"the overall {reference.verdict}")
        notes.append(Note(f"{against}, corrected for {pairs:,} comparisons over all the slices."))
    headed = {f"{name}: {counted(len(ids[name]), 'row')}": rows for name, rows in found.items()}
    columns = _columns(ranking, by, headed, reference.verdict)
    return Table(f"By {by}: {ranking.metric.title}", notes, flat, columns)


def _columns(ranking: Ranking, by: str, slices: dict[str, list[Row]], against: str) -> list[Column]:
    """A line names each slice, and its rows follow."""
    names: list[str] = []
    lines: list[Row | None] = []
    best = []
    for name, rows in slices.items():
        names += [printable(name), *(f"  {row.contender.method(row.settings)}" for row in rows)]
        lines += [None, *rows]
        best.append(lines.index(max(rows, key=lambda row: ranking.metric.merit(row.score or 0))))
    scores = [cells.marked(ranking.number(row.score or 0), row) if row else "" for row in lines]
    gaps = [row.difference if row else None for row in lines]
    found = [
        Column(printable(by), names, False, [n for n, row in enumerate(lines) if not row]),
        Column(ranking.metric.heading, scores, False, best),
        Column("95% interval", [ranking.span(row.interval) if row else "" for row in lines]),
        *cells.differences(ranking, gaps, against).values(),
    ]
    return [column for column in found if any(column.cells)]


def _slices(pairing: Pairing, by: str) -> dict[str, pd.Index]:
    """Each slice's row ids, from the first ranked contender that has the column."""
    kept: list[str] = []
    for contender in pairing.ranking.ranked:
        with suppress(UnreadablePredictions):
            splits = pairing.sample(contender, texts=by == LENGTH).frames.values()
            rows = pd.concat([seeds[0] for seeds in splits]).drop_duplicates("id")
            kept += [name.removeprefix("kept_") for name in kept_columns(rows)]
            if kept_name(by) in rows:
                day_first = contender.settings.get("data.day_first", "null")
                return _by_value(as_text(rows[kept_name(by)]).rename(by), json.loads(day_first))
            if by == LENGTH:
                return _by_length(rows["text"].fillna("").str.len())
    raise SommelierError(
        f"The predictions have no column \"{by}\". Run with 'data.keep=[{by}]' to keep it, or "
        f"give --by one of: {', '.join(dict.fromkeys([*kept, LENGTH]))}."
    )


def _by_value(names: pd.Series, day_first: bool | None) -> dict[str, pd.Index]:
    """Row ids by value, or by month for dates. Of very many values, the rarest are one slice."""
    if (kind := kind_of(names)) == "local date":
        dates = Notation(day_first=day_first).read(names.reset_index(drop=True), kind)
        names = dates.dt.strftime("%Y-%m").fillna("").set_axis(names.index)
    names = unify_spellings(names).replace("", "(empty)")
    if (sizes := names.value_counts()).max() == 1:
        raise SommelierError(f'No two scored rows share "{names.name}". Slice by another column.')
    found = {name: names.index[names == name] for name in sorted(sizes.index[:MOST_SLICES])}
    if rare := len(sizes) - len(found):
        found[f"(the {rare:,} rarest)"] = names.index[~names.isin(found)]
    return found


def _by_length(lengths: pd.Series) -> dict[str, pd.Index]:
    """Quarters of the rows. Texts of one length stay together."""
    quarters = lengths.groupby(4 * (lengths.rank(method="min") - 1) // len(lengths))
    return {f"{own.min():,} to {own.max():,} characters": own.index for _, own in quarters}
