"""Numbers as people write them: 1234.5, "1.234,5 €", "$1,234.50"."""

import math
import unicodedata

import regex

MISSING = {"", "-", "na", "n/a", "nan", "nat", "null", "none"}
MISSING |= {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?"}  # xlsx has these as empty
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


def parse_number(value: str, decimal: str) -> float | None:
    """The number under this decimal mark: NaN if it is missing, None if it is no number."""
    text = unicodedata.normalize("NFKC", value).replace("−", "-").strip()
    if text.casefold() in MISSING:
        return math.nan
    text = _CURRENCY.sub("", text, count=1)
    if text.startswith("(") and text.endswith(")"):  # an accountant's minus
        text = f"-{text[1:-1]}"
    if not _GRAMMARS[decimal].fullmatch(text):
        return None
    number = float(regex.sub(rf"[^0-9eE+\-{decimal}]", "", text).replace(",", "."))
    return number if math.isfinite(number) else None
