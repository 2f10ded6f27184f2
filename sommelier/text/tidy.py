"""Spacing and punctuation put in order, so that a text does not show where words were cut out."""

import re
from functools import lru_cache

import regex

from sommelier.text.corpus import candidates
from sommelier.text.spelling import UNSPACED

_STOPS = ".!?…。！？"
_PAUSES = ",;:，、；："
_DASHES = "—–"
_JOINERS = r"\-‐‑/&"
_OPENING = r"(\[{“‘«（「"
_CLOSING = r")\]}”»）」"
_QUOTES = "\"'’"
_BREAKS = _STOPS + _PAUSES + _DASHES

# A gap is what stands between two words. Line feeds mark the two ends of the text.
_MARKS = _BREAKS + _JOINERS + _OPENING + _CLOSING + _QUOTES
_SIGN = rf"[ \n{_MARKS}]"
_GAP = re.compile(rf"{_SIGN}{_SIGN}+")
# Most texts have only marks inside words, and commas and periods straight after them.
_UNUSUAL_MARK = re.compile(
    rf"[{_MARKS}](?:(?<={_SIGN}.)|(?={_SIGN})(?!(?<=[.,;:!?]) (?!{_SIGN})|(?<=[.!?])\n))"
)
_REPAIRS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"  +", " "),
        (rf"[{_OPENING}][ {_BREAKS}]*[{_CLOSING}’]", " "),
        (rf"(?<=[ \n])([{_QUOTES}]) [{_BREAKS}]*\1", " "),
        (rf"(?<=[ \n])[{_QUOTES}](?=[ \n{_BREAKS}])", " "),
        (rf"(?<=[ \n])[{_JOINERS}]+|(?<![{_JOINERS}])[{_JOINERS}]++(?=[ \n])", " "),
        (rf"(?<=[\n{_OPENING}])[ {_BREAKS}]+", ""),
        (rf"(?<![ {_PAUSES}{_DASHES}])[ {_PAUSES}{_DASHES}]++(?=[\n{_CLOSING}])", ""),
        (rf"(?<=[{_STOPS}]) [{_BREAKS}]+", " "),
        (rf"[{_PAUSES}{_DASHES}] ?(?=[{_BREAKS}])", ""),
        (rf" ?([{_DASHES}]) ?", r"\1"),
        (rf" ([{_STOPS}{_PAUSES}]+)", r"\1 "),
    ]
]
_MAYBE_UNSPACED = re.compile(r"[^\0-\u0dff\u2000-\u206f]")
_NEEDLESS_SPACE = regex.compile(rf" (?:(?=[{UNSPACED}])|(?<=[{UNSPACED}。！？，、；：] ))")
# For RE2: every text that tidying changes matches this, and few others do.
_UNUSUAL_BEFORE_SPACE = re.sub("[.,;:!?]", "", _MARKS)
_UNUSUAL_AT_END = re.sub("[.!?]", "", _MARKS)
_MAYBE_UNTIDY = (
    rf"^[ {_MARKS}]|[ {_MARKS}][{_MARKS}]|[ {_UNUSUAL_BEFORE_SPACE}] |[ {_UNUSUAL_AT_END}]$"
    r"|[^ -~\x{a1}-\x{dff}\x{2010}-\x{2027}]"
)


def tidy(texts: list[str]) -> None:
    """Tidy the texts in place."""
    for row in candidates(texts, _MAYBE_UNTIDY):
        texts[row] = _tidied(texts[row])


def _tidied(text: str) -> str:
    if "  " in text or not text.isprintable():
        text = " ".join(text.split())
    text = f"\n{text.strip()}\n"
    if _UNUSUAL_MARK.search(text):
        text = _GAP.sub(lambda gap: _repair(gap[0]), text)
    text = text.strip()
    return _NEEDLESS_SPACE.sub("", text) if _MAYBE_UNSPACED.search(text) else text


@lru_cache(maxsize=10_000)
def _repair(gap: str) -> str:
    before = None
    while gap != before:
        before = gap
        for pattern, replacement in _REPAIRS:
            gap = pattern.sub(replacement, gap)
    return gap
