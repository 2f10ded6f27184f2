"""Which rows take part: the options of the `filter` group."""

from functools import partial
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeInt

from sommelier.data.folding import spelling_key, unify_spellings
from sommelier.data.ledger import Ledger
from sommelier.data.rows import Rows
from sommelier.data.sources import Column
from sommelier.errors import SommelierError, suggestion
from sommelier.support.notation import Notation, kind_of
from sommelier.support.options import Options
from sommelier.support.values import cell_text

Values = str | list[str]
Bound = Annotated[float | str, Field(union_mode="left_to_right")]


class RowFilter(Options):
    drop_identical_rows: bool = False
    keep: dict[str, Values] = {}
    drop: dict[str, Values] = {}
    at_least: dict[str, Bound] = {}
    at_most: dict[str, Bound] = {}
    longer_than: NonNegativeInt = 0
    min_rows: NonNegativeInt = 0
    per: Column | None = None

    def select(self, rows: Rows, ledger: Ledger) -> None:
        """Apply the conditions on columns. Call this before de-duplication."""
        drop = partial(_drop, rows, ledger)
        for column, values in self.keep.items():
            drop(~_among(rows, column, values, "filter.keep"), f"filter.keep.{column}")
        for column, values in self.drop.items():
            drop(_among(rows, column, values, "filter.drop"), f"filter.drop.{column}")
        for column, low in self.at_least.items():
            drop(~_within(rows, column, low, "at_least"), f"filter.at_least.{column}")
        for column, high in self.at_most.items():
            drop(~_within(rows, column, high, "at_most"), f"filter.at_most.{column}")

    def thin(self, rows: Rows, texts: pd.Series, ledger: Ledger) -> None:
        """Apply the filters that count rows. Call this after de-duplication."""
        drop = partial(_drop, rows, ledger)
        if self.drop_identical_rows:
            drop(ledger.repeats(rows.content_ids(), rows.splittable), "identical row")
        if self.longer_than:
            short = texts.str.len() <= self.longer_than
            drop(short, f"text of at most {self.longer_than} characters (filter.longer_than)")
        if self.min_rows:
            per = rows.source.category if self.per is None else self.per
            values = unify_spellings(rows.column(per, "filter.per"))
            rare = ledger.class_sizes(values, rows.splittable) < self.min_rows
            drop(rare, f"{per} with under {self.min_rows:,} rows (filter.min_rows)")


def _drop(rows: Rows, ledger: Ledger, marked: pd.Series | np.ndarray, reason: str) -> None:
    """Drop the marked rows, except in fixed test and validation files."""
    ledger.drop(np.asarray(marked) & rows.splittable, reason)


def _within(rows: Rows, column: str, bound: float | str, side: str) -> pd.Series:
    """A year, month or day as a bound includes all of it."""
    setting, low = f"filter.{side}", side == "at_least"
    if isinstance(bound, float) and kind_of(rows.column(column, setting)) != "local date":
        numbers = rows.numbers(column, setting)
        return numbers.ge(bound) if low else numbers.le(bound)
    text = cell_text(bound)
    kind = "date" if ":" in text else "local date"
    try:
        first = last = Notation().read(pd.Series([text]), kind)[0]
    except SommelierError:
        problem = "is not plainly a number or a date. Write a date as 2024-12-31."
        raise SommelierError(f'"{text}" in {setting}.{column} {problem}') from None
    if kind == "local date":
        last = first.to_period({4: "Y", 7: "M"}.get(len(text), "D")).end_time
    dates = rows.typed(column, setting, kind)
    return dates.ge(first) if low else dates.le(last)


def _among(rows: Rows, column: str, values: Values, setting: str) -> pd.Series:
    cells = rows.column(column, setting)
    keys = {cell: spelling_key(cell) for cell in cells.unique()}
    wanted = [values] if isinstance(values, str) else values
    for value in wanted:
        if spelling_key(value) not in keys.values():
            raise SommelierError(
                f'No row has "{value}" in column "{column}".{suggestion(value, keys)} '
                f"Correct it in {setting}.{column}, or leave it out."
            )
    return cells.map(keys).isin([spelling_key(value) for value in wanted])
