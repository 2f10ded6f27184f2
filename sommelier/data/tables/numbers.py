"""Numbers as people write them: 1234.5, "1.234,5 €", "$1,234.50"."""

import math
import unicodedata

import pandas as pd
import regex

from sommelier.data.tables.options import ReadOptions
from sommelier.errors import SommelierError

_MISSING = {"", "-", "na", "n/a", "nan", "null", "none"}
_MISSING |= {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?"}  # xlsx has these as empty
_SIGN = r"\s*(?:[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|CAD|AUD|JPY)\s*"
_CURRENCY = regex.compile(rf"(?<=^[(+-]?){_SIGN}|{_SIGN}(?=\)?$)")
_GRAMMARS = {
    decimal: regex.compile(
        rf"[+-]?(?=[{decimal}]?[0-9])"
        rf"(?:[0-9]*|[1-9][0-9]{{0,2}}(?:[{group} '’][0-9]{{3}})+)"
        rf"(?:[{decimal}][0-9]*)?(?:[eE][+-]?[0-9]+)?"
    )
    for decimal, group in (".,", ",.")
}


def parse_numbers(
    cells: pd.Series, place: str, setting: str, options: ReadOptions, point_is_decimal: bool
) -> pd.Series:
    """Read a column with the one decimal mark that fits all of it. `place` names the column."""

    def refusal(value: str, problem: str) -> SommelierError:
        row = cells.index[cells == value][0] + 1
        return SommelierError(f'"{value[:40]}" in data row {row:,} of {place} {problem}')

    values = cells.unique().tolist()
    marks = [options.decimal] if options.decimal else [".", ","]
    readings = {mark: {value: _number(value, mark) for value in values} for mark in marks}
    fitting = marks
    for value in values:
        fits = [mark for mark in marks if readings[mark][value] is not None]
        if not fits:
            raise refusal(
                value, f"is not a number. Correct or empty it, or set {setting} to another column."
            )
        fitting = [mark for mark in fitting if mark in fits]
        if not fitting:
            raise refusal(
                value, "has another decimal mark than the rows above it. Write them all alike."
            )
    for value in values if len(fitting) > 1 else ():
        point, comma = readings["."][value], readings[","][value]
        if point is not math.nan and point != comma and ("," in value or not point_is_decimal):
            raise refusal(
                value,
                f"could be {point:g} or {comma:g}. Set {options.prefix}decimal to point or comma.",
            )
    return cells.map(readings[fitting[0]]).astype(float)


def _number(value: str, decimal: str) -> float | None:
    text = unicodedata.normalize("NFKC", value).replace("−", "-").strip()
    if text.casefold() in _MISSING:
        return math.nan
    text = _CURRENCY.sub("", text, count=1)
    if text.startswith("(") and text.endswith(")"):  # an accountant's minus
        text = f"-{text[1:-1]}"
    if not _GRAMMARS[decimal].fullmatch(text):
        return None
    number = float(regex.sub(rf"[^0-9eE+\-{decimal}]", "", text).replace(",", "."))
    return number if math.isfinite(number) else None
