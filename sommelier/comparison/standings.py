"""Each contender's rank, and its verdict from a paired test against the best or a baseline."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import pandas as pd

from sommelier.comparison.pairing import Pairing, UnreadablePredictions
from sommelier.comparison.ranking import Contender, Ranking, Verdict, differing_settings
from sommelier.errors import SommelierError, first_few
from sommelier.evaluation.significance import Difference, judge


@dataclass(eq=False)
class Row:
    """One config in the table. Its rank is None if it cannot be ranked with the best."""

    rank: int | None
    contender: Contender
    settings: dict[str, str]
    """Only those that differ within the table."""
    verdict: Verdict
    difference: Difference | None = None
    """This row's score less the reference's."""


class Standings:
    """The first `top` rows are tested against the baseline, or else the best with predictions."""

    def __init__(self, ranking: Ranking, top: int, baseline: str | None) -> None:
        self.rows = [
            Row(
                None if each in ranking.unranked else place,
                each,
                own,
                ranking.unranked.get(each, Verdict.NOT_TESTED),
            )
            for place, (each, own) in enumerate(differing_settings(ranking.contenders).items(), 1)
        ]
        self.reference: Row | None = None
        self.labels, self.pairs = pd.Series(), 0
        ranked = self.rows[: len(ranking.ranked)]
        for row in [_named(baseline, ranked)] if baseline else ranked:
            row.verdict = Verdict.UNREADABLE
            with suppress(UnreadablePredictions):
                self.pairing = Pairing(row.contender, ranking)
                self.reference, self.labels = row, next(iter(self.pairing.rows.values()))["true"]
                row.verdict = Verdict.BEST if row.rank == 1 and not baseline else Verdict.BASELINE
                self._test(ranking, top, bool(baseline))
                return
        if baseline:
            raise SommelierError(f'"{baseline}" has lost its predictions. Choose another baseline.')

    def _test(self, ranking: Ranking, top: int, has_baseline: bool) -> None:
        paired = [row for row in self.rows if self.pairing.shares_rows(row.contender)]
        # Any two rows could have ended up as the best and another, unless the baseline was chosen.
        self.pairs = len(paired) - 1 if has_baseline else len(paired) * (len(paired) - 1) // 2
        for row in (row for row in paired[:top] if row is not self.reference):
            row.verdict = Verdict.UNREADABLE
            with suppress(UnreadablePredictions):
                gap = self.pairing.difference(row.contender)
                row.difference = judge(gap, self.pairs + 1, chosen_beforehand=True)
                side = Verdict.WORSE if ranking.metric.merit(gap.value) < 0 else Verdict.BETTER
                row.verdict = side if row.difference.significant else Verdict.TIED


def _named(wanted: str, rows: Sequence[Row]) -> Row:
    """The row with this run name, model or features, or with a run whose id starts so."""
    runs = {row: row.contender.runs for row in rows}
    matches = (
        [row for row in rows if any(run.name == wanted for run in runs[row])]
        or [row for row in rows if wanted in (row.contender.model, row.contender.features)]
        or [row for row in rows if any(run.run_id.startswith(wanted.lower()) for run in runs[row])]
    )
    if len(matches) == 1:
        return matches[0]
    choices = [f"{runs[row][0].run_id[:8]} ({runs[row][0].name})" for row in matches or rows]
    problem = f'{len(matches) or "No"} rows match "{wanted}" among the ranked'
    raise SommelierError(f"{problem}. Give the baseline as one of: {first_few(choices)}.")
