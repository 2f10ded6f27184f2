"""Spacing and punctuation put in order, so that a text does not show where words were cut out."""

import re
from functools import lru_cache

import regex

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
# The usual gap, a stop or pause and then a space, needs no repair.
_GAP = re.compile(rf"{_SIGN}(?!(?<=[.,;:!?]) (?!{_SIGN})){_SIGN}+")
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
# A closing bracket is as good as a letter to what follows it, and an opening one to what precedes.
_LEFT, _RIGHT = _MARKS.replace(_CLOSING, ""), _MARKS.replace(_OPENING, "")
MAYBE_UNTIDY = (
    rf"^[ {_RIGHT}]|[ {_LEFT}][{_RIGHT}]|[^ -~¡-¬®-ž‐-‧€]"
    rf"|[ {re.sub('[.,;:!?]', '', _LEFT)}] |[ {re.sub('[.!?]', '', _LEFT)}]\Z"
)
"""Matches at least the texts that tidying or NFC changes. RE2 can run it: it has no look-around."""


def tidy(text: str) -> str:
    if "  " in text or not text.isprintable():
        text = " ".join(text.split())
    text = _GAP.sub(lambda gap: _repair(gap[0]), f"\n{text.strip()}\n").strip()
    if text.isascii() or not _MAYBE_UNSPACED.search(text):
        return text
    return _NEEDLESS_SPACE.sub("", text)


@lru_cache(maxsize=10_000)
def _repair(gap: str) -> str:
    before = None
    while gap != before:
        before = gap
        for pattern, replacement in _REPAIRS:
            gap = pattern.sub(replacement, gap)
    return gap
