"""The one grammar of numbers, dates and missing values, for every column that is read as such."""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from sommelier.errors import SommelierError
from sommelier.support.values import as_text

MISSING = {"", "-", "na", "n/a", "nan", "nat", "null", "none"}
MISSING |= {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?"}  # xlsx has these as empty

_CURRENCIES = "USD|EUR|GBP|CHF|CAD|AUD|NZD|JPY|CNY|INR|SEK|NOK|DKK|PLN|CZK|BRL|MXN|ZAR|SGD|HKD"
_UNIT = f"(?:[A-Z]{{0,2}}[$¢-¥֏؋৳฿៛₠-⃀]|{_CURRENCIES}|%)"
_GROUPING = {".": "[, '’]", ",": "[. '’]"}  # what may part the thousands, by decimal mark

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:r?uary|ch|il|[eyt]|ust|\w+ber)?\.?"
_THREE_NUMBERS = r"(\d\d?)[./-] ?(\d\d?)[./-] ?(\d{4}|\d\d)"
_UNIX_TIME = r"\d{9,10}(?:\.\d+)?|\d{12,13}|\d{15,19}"
_DAYS = (
    r"[12]\d{3}(?:[-/.] ?\d\d?[-/.] ?\d\d?|[-/]\d\d?|-?q[1-4]|(?:0[1-9]|1[0-2])(?:\d\d|\d{8})?)?",
    rf"{_THREE_NUMBERS}|\d\d?/[12]\d{{3}}",
    rf"(?:\d+(?:st|nd|rd|th)?[-./ ]*)?{_MONTH}[-/, ]*(?:\d\d?\w*,? (?:[\d:]+ \S* ?)?)?\d{{2,4}}",
)
_BEFORE_DAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?:\d\d?:[\d:]+(?: ?[ap]m)?,? )?"
_DATE = rf"(?i){_BEFORE_DAY}(?:{'|'.join(_DAYS)})(?:(?:t|,? (?:at )?)\d\d?[:\d ap].*)?|{_UNIX_TIME}"
_OFFSET = re.compile(
    r"(?P<time>\d:\d\d(?:[.,]\d+)?(?: ?[AP]M)?|T\d{6}) ?(?:GMT|UTC)?"
    r"(?P<hours>[+-]\d\d?):?(?P<minutes>\d\d)?\b(?: \(.*\))?"
)


def refuse(cells: pd.Series, source: str, marked: pd.Series, problem: str) -> None:
    """Raise an error that names the first marked cell, if there is one."""
    if marked.any():
        row = marked.idxmax()
        place = f'data row {row + 1:,} of {source}, column "{cells.name}",'
        raise SommelierError(f'"{cells[row][:40]}" in {place} {problem}')


def are_numbers(cells: pd.Series) -> pd.Series:
    return _floats(_filled(cells), ".,").notna().any(axis=1).reindex(cells.index, fill_value=False)


def kind_of(cells: pd.Series) -> str:
    """What nine in ten of the filled cells are. Numbers with leading zeros are codes, so text."""
    counts = cells.value_counts()
    text = _filled(pd.Series(counts.index, dtype="str"))
    counts = counts.iloc[text.index].set_axis(text.index)
    if counts[are_numbers(text)].sum() > 0.9 * counts.sum():
        return "text" if text.str.match(r"0\d").any() else "number"
    return "local date" if counts[text.str.fullmatch(_DATE)].sum() > 0.9 * counts.sum() else "text"


@dataclass(kw_only=True)
class Notation:
    """How a table writes its numbers and dates: as the user says, or else as its cells show."""

    decimal: str | None = None
    day_first: bool | None = None
    prefix: str = "data."  # how messages spell the settings: "--" for flags
    usual: dict[str, Any] = field(default_factory=dict)  # the training file's, to settle doubts

    def switch(self, name: str, on: bool) -> str:
        """A yes-or-no setting as the user types it: data.header=false, or --no-header."""
        if self.prefix == "--":
            return f"--{'' if on else 'no-'}{name.replace('_', '-')}"
        return f"{self.prefix}{name}={str(on).lower()}"

    def read(
        self, cells: pd.Series, kind: str, source: str = "the table", plain_point: bool = True
    ) -> pd.Series:
        """A column as "text", a "number", a "date" in UTC or a "local date" by the writer's clock.

        With `plain_point`, 1.234 is not taken for a thousand unless the column has commas too.
        """
        if kind == "number" and cells.dtype == float:
            return cells.where(np.isfinite(cells))
        if kind.endswith("date") and pd.api.types.is_datetime64_dtype(cells):
            return cells
        is_typed = pd.api.types.infer_dtype(cells) in ("floating", "mixed-integer-float")
        text = as_text(cells)
        if kind == "text":
            return text.str.strip().replace("", np.nan)
        distinct = text.drop_duplicates()
        if kind == "number":
            read = self._numbers(distinct, source, "." if is_typed else None, plain_point)
        else:
            read = self._dates(distinct, source, kind == "date")
        return read.set_axis(distinct[read.index]).reindex(text).set_axis(text.index)

    def _shown(self, cells: pd.Series, notation: str | None = None) -> str | None:
        """The decimal mark or order of dates that this column has shown, here or in training."""
        shown, name = self.usual.setdefault("shown", {}), str(cells.name).casefold()
        return shown.setdefault(name, notation) if notation else shown.get(name)

    def _numbers(self, cells: pd.Series, source: str, mark: str | None, plain: bool) -> pd.Series:
        text = _filled(cells)
        read = _floats(text, mark or self.decimal or self.usual.get("decimal") or ".,")
        fits = read.abs() < np.inf
        problem = "is not a number. Correct or empty it, or choose another column."
        refuse(cells, source, ~fits.any(axis=1), problem)
        problem = "has another decimal mark than the rows above it. Write them all alike."
        refuse(cells, source, ~fits.cummin().any(axis=1), problem)
        read = read.loc[:, fits.all()]
        only = read.columns[0] if read.shape[1] == 1 and not mark else None
        if (shown := self._shown(cells, only)) in read:
            return read[shown]
        if not plain or text.str.contains(",").any():
            cure = f"Set {self.prefix}decimal to point or comma."
            problem = f"may have a decimal mark or a thousands separator. {cure}"
            refuse(cells, source, read.max(axis=1) > read.min(axis=1), problem)
        return read.iloc[:, 0]

    def _dates(self, cells: pd.Series, source: str, in_utc: bool) -> pd.Series:
        text = _filled(cells)
        is_date, is_unix = text.str.fullmatch(_DATE), text.str.fullmatch(_UNIX_TIME)
        parts = text.str.extract(rf"(?<![\d./-]){_THREE_NUMBERS}")
        order = self._order(cells, source, parts.dropna().astype(int))
        # pandas would read GMT+0900 with the sign of POSIX, and has no way to keep mixed offsets.
        zones = text.str.extract(_OFFSET)
        minutes = zones["hours"].str[0] + zones["minutes"].fillna("0")
        offsets = (60 * zones["hours"].astype(float) + minutes.astype(float)).fillna(0)
        clock = text.str.replace(_OFFSET, r"\g<time>", regex=True)
        clock = clock.str.replace(r"^(\d{4})(\d\d)$", r"\1-\2", regex=True)
        dates = pd.Series(pd.NaT, text.index, "datetime64[us, UTC]")
        for rows, first in ((parts[0].notna(), order), (parts[0].isna() & ~is_unix, None)):
            how = {"dayfirst": first == "day", "yearfirst": first == "year", "errors": "coerce"}
            read = pd.to_datetime(clock[rows & is_date], format="mixed", utc=True, **how)
            dates[rows & is_date] = read.dt.floor("us")
        seconds = text[is_unix].astype(float)
        seconds /= 1000 ** np.ceil(np.log10(seconds.clip(1e11) / 1e11) / 3)  # or ms, µs or ns
        dates[is_unix] = pd.to_datetime(seconds, unit="s", utc=True).dt.floor("us")
        refuse(cells, source, dates.isna(), "is not a date. Write it as 2024-12-31, or empty it.")
        return dates.dt.tz_localize(None) - pd.to_timedelta(offsets * in_utc, "min")

    def _order(self, cells: pd.Series, source: str, parts: pd.DataFrame) -> str | None:
        """Whether dates of three numbers have their "day", "month" or "year" first."""
        first, second, third = parts[0], parts[1], parts[2]
        days, months = (first > 12).sum(), (second > 12).sum()
        may_be_years = days and not months and third.max() <= 31
        cure = f"Add {self.switch('day_first', True)} or {self.switch('day_first', False)}."
        usual = {True: "day", False: "month", None: None}[self.usual.get("day_first")]
        if self.day_first is not None:
            order = "day" if self.day_first else "year" if may_be_years else "month"
        elif known := self._shown(cells) or usual:
            order = known
        elif not days and not months:
            refuse(cells, source, first != second, f"may have its day or its month first. {cure}")
            return None
        else:
            if may_be_years and np.ptp(third) > np.ptp(first):  # years vary less than days
                refuse(cells, source, first > 12, f"may have its day or its year first. {cure}")
            order = "day" if days > months else "month"
        misfits = (first if order == "month" else second) > 12
        refuse(cells, source, misfits, f"is no date with its {order} first. Correct it. {cure}")
        self._shown(cells, order if len(parts) else None)
        return order


def _filled(cells: pd.Series) -> pd.Series:
    text = cells.str.normalize("NFKC").str.replace("−", "-").str.strip()
    return text[~text.str.lower().isin(MISSING)]


def _floats(text: pd.Series, marks: str) -> pd.DataFrame:
    """The cells as read with each of these decimal marks; NaN where they are then no number."""
    text = text.str.replace(r"^\((.*)\)$", r"-\1", regex=True)  # an accountant's minus
    text = text.str.replace(rf"^([+-]?) *{_UNIT} *| *{_UNIT}$", r"\1", regex=True)
    read = {}
    for mark in marks:
        whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{_GROUPING[mark]}[0-9]{{3}})+)"
        number = rf"[+-]?(?:{whole}(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][+-]?[0-9]+)?"
        digits = text.str.replace(_GROUPING[mark], "", regex=True).str.replace(",", ".")
        read[mark] = digits.where(text.str.fullmatch(number)).astype(float)
    return pd.DataFrame(read)
