"""Each contender's rank, and its verdict from a paired test against the best or a baseline."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from sommelier.comparison.pairing import Pairing, UnreadablePredictions
from sommelier.comparison.ranking import Contender, Ranking, Verdict, differing_settings
from sommelier.errors import SommelierError, first_few
from sommelier.evaluation.significance import Difference, judge


@dataclass(frozen=True, eq=False)
class Row:
    """One config in the table. Its rank is None if it cannot be ranked with the best."""

    rank: int | None
    contender: Contender
    settings: dict[str, str]
    """Only those that differ within the table."""
    verdict: Verdict
    difference: Difference | None = None
    """This row's score less the reference's."""


def standings(ranking: Ranking, top: int, baseline: str | None) -> tuple[list[Row], Pairing | None]:
    """Test the first `top` rows against the baseline, or else the best whose predictions open."""
    splits = ranking.ranked[0].splits(ranking.part).keys()
    paired = [
        each
        for each in ranking.ranked + ranking.same_task
        if each.scores(ranking.score_name) and not splits.isdisjoint(each.splits(ranking.part))
    ]
    pairing, lost = None, []
    for reference in [_named(baseline, ranking)] if baseline else ranking.ranked:
        with suppress(UnreadablePredictions):
            pairing = Pairing(reference, ranking)
            break
        lost.append(reference)
    if baseline and lost:
        raise SommelierError(
            f'The stored predictions of "{baseline}" are missing or damaged. '
            "Repeat it with rerun=true, or choose another baseline."
        )

    def verdict(each: Contender) -> tuple[Verdict, Difference | None]:
        if each not in paired:
            return ranking.why_unranked(each), None
        if pairing and each is pairing.reference:
            return Verdict.BASELINE if baseline or lost else Verdict.BEST, None
        if pairing and each not in lost:
            if each not in paired[:top]:
                return Verdict.NOT_TESTED, None
            with suppress(UnreadablePredictions):
                found = judge(
                    pairing.difference(each), len(paired), chosen_beforehand=bool(baseline)
                )
                side = Verdict.WORSE if ranking.metric.merit(found.value) < 0 else Verdict.BETTER
                return side if found.significant else Verdict.TIED, found
        return Verdict.UNREADABLE, None

    everyone = zip(ranking.contenders, differing_settings(ranking.contenders), strict=True)
    rows = [
        Row(place if place <= len(ranking.ranked) else None, each, settings, *verdict(each))
        for place, (each, settings) in enumerate(everyone, start=1)
    ]
    return rows, pairing


def reference_of(rows: Sequence[Row]) -> Row | None:
    """The row that the others are tested against."""
    return next((row for row in rows if row.verdict in (Verdict.BEST, Verdict.BASELINE)), None)


def _named(wanted: str, ranking: Ranking) -> Contender:
    """The contender with this run name, model or features, or with a run whose id starts so."""
    everyone = ranking.contenders
    matches = (
        [each for each in everyone if any(run.name == wanted for run in each.runs)]
        or [each for each in everyone if wanted in (each.model, each.features)]
        or [e for e in everyone if any(run.run_id.startswith(wanted.lower()) for run in e.runs)]
    )
    ranked = [each for each in matches if each in ranking.ranked]
    if len(ranked) == 1:
        return ranked[0]
    problem = f'{len(ranked) or "No"} rows match "{wanted}"'
    if matches and not ranked:
        problem = f'"{wanted}" is not ranked ({ranking.why_unranked(matches[0])})'
    choices = first_few([f"{e.run.run_id[:8]} ({e.run.name})" for e in ranked or ranking.ranked])
    raise SommelierError(f"{problem}. Give the baseline as one of: {choices}.")
