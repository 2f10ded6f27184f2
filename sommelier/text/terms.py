"""Finding whole-word terms, whatever their case, accents, hyphens or English ending."""

import os
import re
import unicodedata
from collections.abc import Iterable
from itertools import groupby

import numpy as np
import pandas as pd

from sommelier.text.spelling import FOLDING, folded

Span = tuple[int, int]

_ENDING = r"(?:s|(?<=[sxzo])es|(?<=[cs]h)es)?(?:'s)?(?!\w)"


def term_key(term: str) -> str:
    """The form in which terms that differ in case, accents, hyphens or spacing are equal."""
    return " ".join(folded(unicodedata.normalize("NFC", term)).split())


class Terms:
    """Searches an NFC text for many terms in one pass."""

    def __init__(self, terms: Iterable[str]) -> None:
        forms = {term_key(term) for term in terms} - {""}
        forms |= {term[:-1] + "ies" for term in forms if re.search("[^aeiou ]y$", term)}
        either = _prefix_tree(sorted(forms)) if forms else "(?!)"
        self._pattern = re.compile(rf"\W{either}{_ENDING}")
        self._loose = rf"[^a-z0-9]{either}(?:e?s)?[^a-z0-9]"  # no look-around, so RE2 can run it

    def may_occur_in(self, texts: list[str]) -> np.ndarray:
        """Marks at least the texts that hold a term, several times as fast as `spans` would."""
        forms = pd.Series(
            [f" {folded(unicodedata.normalize('NFC', t))} " for t in texts], dtype=str
        )
        try:
            return forms.str.contains(self._loose).to_numpy()
        except ValueError:  # too many terms for RE2
            return np.ones(len(texts), bool)

    def spans(self, text: str) -> list[Span]:
        form, found, position = " " + folded(text), [], 0
        while match := self._pattern.search(form, position):
            found.append((match.start(), match.end() - 1))
            position = match.start() + 1  # so that no part of overlapping terms is left over
        return found and _before_folding(text, found)


def _before_folding(text: str, spans: list[Span]) -> list[Span]:
    """Spans of the folded text as spans of the text, where a character may fold to several."""
    if text.isascii() or all(len(FOLDING[ord(sign)]) == 1 for sign in set(text)):
        return spans
    origin = [place for place, sign in enumerate(text) for _ in FOLDING[ord(sign)]]
    return [(origin[start], origin[end - 1] + 1) for start, end in spans]


def _prefix_tree(terms: list[str]) -> str:
    """A pattern for sorted terms that reads a shared beginning once and prefers the longest."""
    shared = os.path.commonprefix(terms)  # noqa: RUF071
    pattern = " +".join(map(re.escape, shared.split(" ")))
    if len(terms) == 1:
        return pattern
    rests = [term[len(shared) :] for term in terms]
    groups = groupby(filter(None, rests), key=lambda rest: rest[0])
    branches = [_prefix_tree(list(group)) for _, group in groups]
    return f"{pattern}(?:{'|'.join(branches)}{'|' if '' in rests else ''})"
