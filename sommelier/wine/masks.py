"""The words and patterns that would give each wine target away, the same for all rows."""

from functools import cache
from pathlib import Path

import yaml

from sommelier.text.mask import Mask
from sommelier.wine.varieties import known_varieties

_SCORE = r"(?:[89]\d|100)"
_NOT_A_SCORE = r"(?![\w%°]|[.,]\d|[ -]?(?:%|percent|per cent|degree|year|month|day|case|acre|mile))"
_RANGE = rf"{_SCORE} ?(?:[-–—]{{1,2}}|to|or) ?{_SCORE}"
_STARTS_NUMBER = r"(?<![\w$€£'‘’])(?<!\d[.,])"
_SCORE_PATTERNS = [
    # The heading "Barrel sample." goes too: it would mark the notes that had a range.
    r"^(?i:barrel sample)(?: ?[.:;,]|$| (?=[A-Z\d]))",
    rf"^{_SCORE}\.?(?= [A-Z])",
    rf"(?=[891]){_STARTS_NUMBER}(?:"
    rf"(?:{_RANGE}|{_SCORE})\+?(?:[ -]plus)?[ -]?(?i:points?|pointers?|pts?)\b"
    rf"|{_RANGE}\+?{_NOT_A_SCORE}(?:[.:]? (?i:barrel sample)\b\.?)?"
    rf"|{_SCORE}/100\b)",
    # One pattern for each verb, since a text without its letters is then passed over quickly.
    *(
        rf"{verb}(?:e[sd]?|ing)\b"
        rf"(?: (?:it|an?|of|only|over|above|below|under|at least))* {_SCORE}{_NOT_A_SCORE}"
        for verb in ("[Ss]cor", "[Rr]at")
    ),
]

_GRAPE_PATTERNS = [
    r"[Rr](?<!\w.)(?:os[éè]|OSÉ)(?:['’]?[sS])?\b",  # the wine has an accent; the flower has none
    r"P(?<=[a-z,%] P)et(?:ite?)?(?:['’]?s)?\b",  # Petite Sirah, where a capital makes it a name
]

# Only capitals tell these from the pronoun and the fruit.
_COUNTRY_PATTERNS = [r"U(?<!\w.)(?:S\b|\.S\b\.?(?:A\b\.?)?)(?:['’]s\b)?", r"K(?<=[a-z] K)iwis?\b"]

_AMOUNT = r"\d{1,9}(?:[.,]\d{1,3}){0,4}"
_NUMBER_WORD = (
    "(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(?:twen|thir|for|fif|six"
    "|seven|eigh|nine)ty|(?:thir|four|fif|six|seven|eigh|nine)teen|(?:a )?(?:hundred|thousand))"
)
_CURRENCIES = ("dollar", "buck", "euro")
_CURRENCY = rf"(?i:{'|'.join(_CURRENCIES)}|usd|eur)s?\b"
_PRICE_PATTERNS = [
    rf"(?:US)?[$€£] ?{_AMOUNT}(?: ?(?:[-–—]|to) ?[$€£]?{_AMOUNT})?(?:s\b|\+|-?ish\b)?"
    rf"(?:[ -]{_CURRENCY})?",
    rf"(?=\d){_STARTS_NUMBER}{_AMOUNT}(?: ?(?:[-–—]|to|or) ?{_AMOUNT})?"
    rf"(?: ?[$€£](?! ?\d)|[ -]?{_CURRENCY})",
    # One pattern for each currency, since a text without the word is then passed over quickly.
    *(
        rf"\b(?i:{_NUMBER_WORD}[ -](?:(?:and|or|to) )?){{1,6}}"
        rf"[{name[0]}{name[0].upper()}]{name[1:]}s?\b"
        for name in _CURRENCIES
    ),
]


def score_mask() -> Mask:
    """Score ranges ("91–93. Barrel sample.") and stated points ("a 90-point wine")."""
    return Mask(patterns=_SCORE_PATTERNS)


def grape_mask() -> Mask:
    """Variety names, their distinctive parts and their nicknames. Place names stay."""
    words, varieties = _words(), known_varieties().values()
    names = [each.name for each in varieties if each.name not in words["ordinary_words"]]
    return Mask([*names, *words["grape_parts"], *words["grape_nicknames"]], _GRAPE_PATTERNS)


def country_mask() -> Mask:
    """Country names and adjectives, "French oak" included. Regions stay."""
    return Mask(_words()["countries"], _COUNTRY_PATTERNS)


def price_mask() -> Mask:
    """Amounts of money, in figures or words."""
    return Mask(patterns=_PRICE_PATTERNS)


@cache
def _words() -> dict[str, list[str]]:
    return yaml.safe_load(Path(__file__).with_name("masks.yaml").read_bytes())
