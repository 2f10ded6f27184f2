"""Removing from a text the words that would give its label away."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from typing import Any, Self
from unicodedata import normalize

import numpy as np
import pandas as pd
import regex
from numpy.typing import NDArray

from sommelier.errors import SommelierError
from sommelier.text.base import TextTransformer
from sommelier.text.terms import Span, Terms, term_key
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
        if not len(self.terms) and not len(self.patterns):
            return list(texts)
        return list(map(cache(self._compile()), texts))

    def changes(self, texts: pd.Series, rows: np.ndarray) -> dict[int, str]:
        """By position, the masked form of those of `rows` that masking changes."""
        typed = texts.iloc[rows]
        if self.patterns and not self.terms:  # most texts are left alone, and that is seen in bulk
            suspect, listed = typed.str.contains(MAYBE_UNTIDY).to_numpy(), typed.tolist()
            for pattern in map(_compile_pattern, map(str, self.patterns)):
                suspect = suspect | np.fromiter(map(pattern.search, listed), bool, len(listed))
            rows, typed = rows[suspect], typed[suspect]
        each = zip(rows.tolist(), typed.tolist(), self.transform(typed.tolist()), strict=True)
        return {row: masked for row, text, masked in each if masked != text}

    def _compile(self) -> Callable[[str], str]:
        for name, value in (("terms", self.terms), ("patterns", self.patterns)):
            if isinstance(value, str):
                raise SommelierError(f"A mask's {name} must be a list. Write [{value}].")
        return _masker(tuple(map(str, self.terms)), tuple(map(str, self.patterns)))


def mentions(
    texts: Any, labels: Iterable[object], rows: np.ndarray | None = None
) -> NDArray[np.bool_]:
    """Whether each text, or that of each of `rows`, holds its label as a mask would find it."""
    texts, own = pd.Series(texts).iloc[slice(None) if rows is None else rows], pd.Series(labels)
    found = np.zeros(len(texts), bool)
    for label, places in own.groupby(own, sort=False).indices.items():
        # An ASCII text can hold the term only if it holds the start of its first word.
        start = re.escape(re.match("[a-z0-9]*", term_key(str(label)))[0][:-1])  # type: ignore[index]
        likely = places[texts.iloc[places].str.contains(f"(?i){start}|[^ -~]").to_numpy()]
        terms = Terms([str(label)])
        found[likely] = [
            terms.occur_in(normalize("NFC", text)) for text in texts.iloc[likely].tolist()
        ]
    return found


@lru_cache(maxsize=32)
def _masker(terms: tuple[str, ...], patterns: tuple[str, ...]) -> Callable[[str], str]:
    finder, compiled = Terms(terms), list(map(_compile_pattern, patterns))

    def mask(text: str) -> str:
        text = normalize("NFC", text)
        while True:  # closing a gap can bring the halves of another term together
            spans = finder.spans(text) if terms else []
            for pattern in compiled:
                if pattern.search(text):
                    spans += [found.span() for found in pattern.finditer(text) if found[0]]
            before, text = text, tidy(_cut(text, spans) if spans else text)
            if text == before:
                return text

    return mask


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
