"""Finding whole-word terms, whatever their case, accents, hyphens or English ending."""

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import groupby

from sommelier.text.corpus import candidates
from sommelier.text.spelling import FOLDING, folded

Span = tuple[int, int]

_ENDING = r"(?:s|(?<=[sxzo])es|(?<=[cs]h)es)?(?:'s)?(?!\w)"
_LOOSE_ENDING = r"(?:e?s)?(?:\W|$)"  # RE2 has no look-around


def fold(term: str) -> str:
    """The form in which terms that differ in case, accents, hyphens or spacing are equal."""
    return " ".join(folded(unicodedata.normalize("NFC", term)).split())


class Terms:
    """Searches NFC texts for many terms in one pass."""

    def __init__(self, terms: Iterable[str]) -> None:
        forms = {fold(term) for term in terms} - {""}
        forms |= {term[:-1] + "ies" for term in forms if re.search("[^aeiou ]y$", term)}
        either = _prefix_tree(sorted(forms)) if forms else r"[^\s\S]"
        self._pattern = re.compile(rf"\W{either}{_ENDING}")
        self._loose = rf"\W{either}{_LOOSE_ENDING}"

    def holders(self, texts: list[str]) -> list[int]:
        """The positions of the texts that hold a term."""
        return [row for row, text in self._candidates(texts) if self._pattern.search(text)]

    def spans(self, texts: list[str]) -> Iterator[tuple[int, list[Span]]]:
        """The position of each text that holds terms, and where they stand in it."""
        for row, text in self._candidates(texts):
            found: list[Span] = []
            position = 0
            while match := self._pattern.search(text, position):
                found.append((match.start(), match.end() - 1))
                position = match.start() + 1  # so that no part of overlapping terms is left over
            if found:
                yield row, _before_folding(texts[row], found)

    def _candidates(self, texts: list[str]) -> list[tuple[int, str]]:
        forms = [" " + folded(text) for text in texts]
        return [(row, forms[row]) for row in candidates(forms, self._loose)]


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
