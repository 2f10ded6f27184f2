"""Finding whole-word terms, whatever their case, accents, hyphens or English ending."""

import os
import re
import unicodedata
from collections.abc import Iterable
from itertools import groupby

import regex

from sommelier.text.scripts import APOSTROPHES, UNSPACED

Span = tuple[int, int]

_IGNORED = regex.compile(r"[\u0300-\u036f\u00ad]")
_HYPHENS = "_-‐‑–"
_UNSPACED = regex.compile(rf"[{UNSPACED}]")
_MARK = regex.compile(r"\p{M}")
_UNSTROKED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_ENDING = r"(?:s|(?<=[sxzo])es|(?<=[cs]h)es)?(?:'s)?(?!\w)"


class _Folding(dict[int, str]):
    """A table for str.translate, after which `\\w+` is a word in any script."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        if character in APOSTROPHES:
            folded = "'"
        elif character.isspace() or character in _HYPHENS:
            folded = " "
        elif unicodedata.category(character) == "So":  # "™" is not the letters "tm"
            folded = character
        else:
            folded = _IGNORED.sub("", unicodedata.normalize("NFKD", character)).casefold()
            # To `re`, the vowel signs of scripts such as Devanagari are not part of a word.
            folded = _MARK.sub(lambda mark: f"_{ord(mark[0])}", folded.translate(_UNSTROKED))
            if _UNSPACED.match(character):
                folded = f" {folded} "
        self[code] = folded
        return folded


_FOLDING = _Folding()
_ASCII_FOLDING = bytes(ord(_FOLDING[code]) for code in range(128)).ljust(256)


def _folded(text: str) -> str:
    if text.isascii():  # translating bytes is many times quicker
        return text.encode().translate(_ASCII_FOLDING).decode()
    return text.translate(_FOLDING)


def fold(term: str) -> str:
    """The form in which terms that differ in case, accents, hyphens or spacing are equal."""
    return " ".join(_folded(unicodedata.normalize("NFC", term)).split())


class Terms:
    """Searches NFC text for many terms in one pass."""

    def __init__(self, terms: Iterable[str]) -> None:
        folded = {fold(term) for term in terms} - {""}
        folded |= {term[:-1] + "ies" for term in folded if re.search("[^aeiou ]y$", term)}
        either = _prefix_tree(sorted(folded)) if folded else "(?!)"
        self._pattern = re.compile(rf"\W{either}{_ENDING}")

    def occur_in(self, text: str) -> bool:
        return self._pattern.search(" " + _folded(text)) is not None

    def spans(self, text: str) -> list[Span]:
        folded = " " + _folded(text)
        found: list[Span] = []
        position = 0
        while match := self._pattern.search(folded, position):
            found.append((match.start(), match.end() - 1))
            position = match.start() + 1  # so that of two overlapping terms no part is left over
        if not found or text.isascii() or all(len(_FOLDING[ord(sign)]) == 1 for sign in set(text)):
            return found
        origin = [place for place, sign in enumerate(text) for _ in _FOLDING[ord(sign)]]
        return [(origin[start], origin[end - 1] + 1) for start, end in found]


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
