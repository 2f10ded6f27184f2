"""Removing from a text the words that would give its label away."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, Self
from unicodedata import normalize

import numpy as np
import regex
from numpy.typing import NDArray

from sommelier.errors import SommelierError
from sommelier.text.base import TextTransformer
from sommelier.text.screening import screen_for, suspects
from sommelier.text.terms import Span, Terms
from sommelier.text.tidy import MAYBE_UNTIDY, tidy


class Mask(TextTransformer):
    """Removes `terms` (whole words, leniently) and `patterns` (regular expressions, as written).

    Every text is then tidied, whether or not it lost anything. An empty mask changes nothing.
    """

    _parameter_constraints = {"terms": ["array-like"], "patterns": ["array-like"]}

    def __init__(self, terms: Sequence[str] = (), patterns: Sequence[str] = ()) -> None:
        self.terms = terms
        self.patterns = patterns

    def fit(self, texts: Iterable[str] = (), y: object = None) -> Self:
        self._compile()
        return self

    def transform(self, texts: Iterable[str]) -> list[str]:
        texts = list(texts)
        for row, masked in self.changes(texts).items():
            texts[row] = masked
        return texts

    def changes(self, texts: Any, rows: np.ndarray | None = None) -> dict[int, str]:
        """By position, what becomes of the texts that masking changes, out of `rows` or of all."""
        if not len(self.terms) and not len(self.patterns):
            return {}
        compiled = self._compile()
        found = suspects(texts, compiled.screen, rows)
        distinct = list(set(found.values()))
        masked = dict(zip(distinct, compiled.masked(distinct), strict=True))
        return {row: masked[text] for row, text in found.items() if masked[text] != text}

    def _compile(self) -> "_CompiledMask":
        for name, value in (("terms", self.terms), ("patterns", self.patterns)):
            if isinstance(value, str):
                raise SommelierError(f"A mask's {name} must be a list. Write [{value}].")
        return _compiled(tuple(self.terms), tuple(self.patterns))


def mentions(
    texts: Any, labels: Iterable[object], rows: np.ndarray | None = None
) -> NDArray[np.bool_]:
    """Whether each text, or that of each of `rows`, holds its label as a mask would find it."""
    import pandas as pd

    own = pd.Series(labels)
    rows = np.arange(len(texts)) if rows is None else rows
    found = np.zeros(len(rows), bool)
    for label, places in own.groupby(own, sort=False).indices.items():
        terms = Terms([str(label)])
        likely = suspects(texts, terms.screen, rows[places])
        holders = [row for row, text in likely.items() if terms.occur_in(normalize("NFC", text))]
        found[places] = np.isin(rows[places], holders)
    return found


class _CompiledMask:
    def __init__(self, terms: tuple[str, ...], patterns: tuple[str, ...]) -> None:
        self.terms = Terms(map(str, terms)) if terms else None
        self.patterns = [_compile_pattern(str(pattern)) for pattern in patterns]
        screens = [MAYBE_UNTIDY, *(screen_for(str(pattern)) for pattern in patterns)]
        screens += [self.terms.screen] if self.terms else []
        self.screen = "|".join(f"(?:{screen})" for screen in screens)

    def masked(self, texts: list[str]) -> list[str]:
        texts = [normalize("NFC", text) for text in texts]
        pending = list(range(len(texts)))
        while pending:  # closing a gap can bring the halves of another term together
            changed = []
            for row in pending:
                before, texts[row] = texts[row], self._cut_once(texts[row])
                if texts[row] != before:
                    changed.append(row)
            pending = [changed[at] for at in suspects([texts[row] for row in changed], self.screen)]
        return texts

    def _cut_once(self, text: str) -> str:
        spans = self.terms.spans(text) if self.terms else []
        for pattern in self.patterns:
            if pattern.search(text):
                spans += [found.span() for found in pattern.finditer(text) if found[0]]
        return tidy(_cut(text, spans) if spans else text)


_compiled = lru_cache(maxsize=32)(_CompiledMask)


def _compile_pattern(pattern: str) -> regex.Pattern[str]:
    try:
        return regex.compile(pattern)
    except regex.error as error:
        raise SommelierError(
            f'The mask pattern "{pattern}" is not a regular expression: {error}. '
            "Correct it, or list it among the terms to remove it as plain text."
        ) from None


def _cut(text: str, spans: list[Span]) -> str:
    kept, position = [], 0
    for start, end in sorted(spans):
        between = text[position:start]
        if between.strip(", "):  # the commas of a list would tell how many items it had
            kept.append(between)
        position = max(position, end)
    return " ".join([*kept, text[position:]])
