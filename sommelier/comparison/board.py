"""A finished leaderboard: its rows, and what a reader should know about them."""

from dataclasses import dataclass, field
from enum import StrEnum

import pandas as pd

from sommelier.comparison.entries import TEST, VALIDATION, Entry
from sommelier.evaluation.significance import Difference
from sommelier.tracking import schema

SCORES = (
    "precision_macro",
    "recall_macro",
    "f1_macro",
    "f1_macro_low",
    "f1_macro_high",
    "accuracy",
)


class Verdict(StrEnum):
    BEST = "best"
    TIED = "cannot tell apart"
    WORSE = "worse"
    BETTER = "better"
    NOT_TESTED = "not tested"
    UNREADABLE = "no predictions"
    OTHER_TASK = "other test rows"
    OTHER_SPLITS = "other splits"
    OTHER_VALIDATION = "other validation rows"
    NO_VALIDATION = "no validation score"
    NO_TEST = "no test score"


@dataclass(frozen=True, eq=False)
class Row:
    rank: int | None
    entry: Entry
    settings: dict[str, str]
    """Only those that differ within the table."""
    verdict: Verdict
    difference: Difference | None = None

    @property
    def features(self) -> str:
        return self.entry.settings.get("features", "")

    @property
    def model(self) -> str:
        return self.entry.settings.get("model", "")

    @property
    def rules_off(self) -> str:
        return self.entry.run.tags.get(schema.RULES_OFF_TAG, "")

    @property
    def settings_text(self) -> str:
        return " ".join(f"{name}={value}" for name, value in self.settings.items())


@dataclass(frozen=True)
class Leaderboard:
    experiment: str
    data: str
    part: str
    """TEST or VALIDATION: the rows on which runs are ranked and compared."""
    scored_rows: int | None
    top: int
    rows: list[Row]
    warnings: list[str]
    """What changes the meaning of the numbers."""
    notes: list[str]
    other_experiments: list[str] = field(default_factory=list)

    @property
    def part_name(self) -> str:
        return "validation" if self.part == VALIDATION else "test"

    def records(self) -> list[dict[str, object]]:
        """The rows as plain values, best first, with None for what is not known."""
        validated = any(row.entry.has(VALIDATION) for row in self.rows)
        parts = (TEST, VALIDATION) if validated else (TEST,)
        return [self._record(row, parts) for row in self.rows]

    def frame(self) -> pd.DataFrame:
        """One row per entry, best first. The warnings and notes are in `attrs["notes"]`."""
        frame = pd.DataFrame(self.records())
        if self.rows:
            empty = frame.columns[frame.isna().all()]
            frame = frame.astype(dict.fromkeys(empty, float) | {"rank": "Int64"})
        frame.attrs["notes"] = self.warnings + self.notes
        return frame

    def _record(self, row: Row, parts: tuple[str, ...]) -> dict[str, object]:
        entry, difference = row.entry, row.difference
        record: dict[str, object] = {
            "rank": row.rank,
            "run_id": entry.run.run_id,
            "name": entry.run.name,
            "features": row.features,
            "model": row.model,
            "settings": row.settings_text,
        }
        for part in parts:
            record |= {part + score: entry.mean(part + score) for score in SCORES}
            record[f"{part}f1_macro_std"] = entry.spread(f"{part}f1_macro")
        return record | {
            "difference": difference and difference.value,
            "difference_low": difference and difference.low,
            "difference_high": difference and difference.high,
            "p_value": difference and difference.p_value,
            "p_uncorrected": difference and difference.p_uncorrected,
            "verdict": row.verdict.value,
            "ranked_on": self.part_name,
            "seconds": entry.mean("seconds_total"),
            "n_runs": len(entry.runs),
            "run_ids": [run.run_id for run in entry.runs],
            "experiment": entry.run.experiment,
            "data": entry.run.tags.get(schema.DATA_TAG, ""),
            "rules_off": row.rules_off,
        }
