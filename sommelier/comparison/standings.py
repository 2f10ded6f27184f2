"""Each contender's rank, and its verdict from a paired test against the best or a baseline."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from sommelier.comparison.pairing import Pairing, Sample, UnreadablePredictions
from sommelier.comparison.ranking import Contender, Ranking, Verdict, differing_settings
from sommelier.errors import SommelierError, first_few
from sommelier.evaluation.significance import Difference, judge


@dataclass(eq=False)
class Row:
    """One config in the table, or on one slice. It has no rank if it cannot be ranked."""

    rank: int | None
    contender: Contender
    settings: dict[str, str]
    """Only those that differ within the table."""
    verdict: Verdict
    score: float | None
    interval: tuple[float, float] | None
    difference: Difference | None = None
    """This row's score less the reference's."""
    paired_rows: int | None = None

    def test(self, own: Sample, reference: Sample, pairs: int) -> None:
        """Set the difference, corrected for so many comparisons, and the verdict."""
        self.verdict, self.difference, self.paired_rows = Verdict.OTHER_TASK, None, None
        if shared := len(own.ids.intersection(reference.ids)):
            self.difference = found = judge(own - reference, pairs)
            side = Verdict.WORSE if own.metric.merit(found.value) < 0 else Verdict.BETTER
            self.verdict, self.paired_rows = side if found.significant else Verdict.TIED, shared


class Standings:
    """The first `top` rows are tested against the baseline, or else the best with predictions."""

    def __init__(self, ranking: Ranking, top: int, baseline: str | None) -> None:
        self.rows = _untested(ranking)
        self.pairing: Pairing | None = None
        self.reference: Row | None = None
        self.pairs = 0
        for row in self.rows[: len(ranking.ranked)]:
            try:
                self.pairing, self.reference = Pairing(ranking, row.contender), row
            except UnreadablePredictions:
                row.verdict = Verdict.UNREADABLE
            else:
                self._test(self.pairing, row, top, baseline)
                break

    @property
    def labels(self) -> pd.Series:
        """The true labels of the scored rows, on the first split."""
        return next(iter(self.pairing.rows.values()))["true"] if self.pairing else pd.Series()

    def _test(self, pairing: Pairing, reference: Row, top: int, baseline: str | None) -> None:
        ranked = len(pairing.ranking.ranked)
        paired = [row for row in self.rows[: ranked + top] if pairing.shares_rows(row.contender)]
        if baseline:
            self.reference = reference = _baseline(baseline, self.rows, paired)
        # Any two rows could have ended up as the best and another, unless the baseline was chosen.
        self.pairs = len(paired) - 1 if baseline else len(paired) * (len(paired) - 1) // 2
        try:
            theirs = pairing.sample(reference.contender)
        except UnreadablePredictions:
            raise SommelierError(
                f'"{baseline}" has lost its predictions. Choose another.'
            ) from None
        for row in paired:
            if row.rank and row.rank > top and row is not reference:
                continue
            try:
                own = theirs if row is reference else pairing.sample(row.contender)
                if row.rank and not row.interval:  # runs log only the default metric's
                    row.interval = own.interval()
                if row is not reference:
                    row.test(own, theirs, self.pairs)
            except UnreadablePredictions:
                row.verdict = Verdict.UNREADABLE
        is_best = reference.rank == 1 and not baseline
        reference.verdict = Verdict.BEST if is_best else Verdict.BASELINE


def named(wanted: str, contenders: Sequence[Contender]) -> list[Contender]:
    """The contenders with this run name, model or features, or else with this start of an id."""
    return (
        [each for each in contenders if any(run.name == wanted for run in each.runs)]
        or [each for each in contenders if wanted in (each.model, each.features)]
        or [e for e in contenders if any(run.run_id.startswith(wanted.lower()) for run in e.runs)]
    )


def only_match(wanted: str, matches: Sequence[Contender], among: Sequence[Contender]) -> Contender:
    if len(matches) == 1:
        return matches[0]
    choices = first_few([f"{each.run.run_id[:8]} ({each.run.name})" for each in matches or among])
    problem = f'{len(matches) or "No"} rows match "{wanted}"'
    raise SommelierError(f"{problem}. Give the baseline as one of: {choices}.")


def _baseline(wanted: str, rows: Sequence[Row], paired: Sequence[Row]) -> Row:
    """A ranked row if one matches, and otherwise one that shares some of their rows."""
    by_contender = {row.contender: row for row in rows}
    ranked = [row.contender for row in rows if row.rank]
    matches = named(wanted, ranked) or named(wanted, list(by_contender))
    if (found := by_contender[only_match(wanted, matches, ranked)]) not in paired:
        raise SommelierError(
            f'"{wanted}" cannot be the baseline: it has {found.verdict}. Choose a run with the '
            "target and rules of the ranked runs, and with scored rows in common with them."
        )
    return found


def _untested(ranking: Ranking) -> list[Row]:
    """The rows of the ranked task show only the settings that differ among themselves."""
    own = [each for each in ranking.contenders if ranking.unranked.get(each) != Verdict.OTHER_TASK]
    settings = differing_settings(ranking.contenders) | differing_settings(own)
    rows = []
    for place, each in enumerate(ranking.contenders, start=1):
        score, low, high = (each.mean(ranking.score_name + end) for end in ("", "_low", "_high"))
        interval = None if low is None or high is None else (low, high)
        verdict = ranking.unranked.get(each, Verdict.NOT_TESTED)
        rank = None if each in ranking.unranked else place
        rows.append(Row(rank, each, settings[each], verdict, score, interval))
    return rows
