"""Removing from a text the words that would give its label away."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import compress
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

_WORTH_SCREENING = 1_000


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
        if not len(self.terms) and not len(self.patterns):
            return texts
        if len(texts) > _WORTH_SCREENING:
            with suppress(UnicodeError):  # half a surrogate pair
                changed = self.changes(pd.Series(texts, dtype=str), np.arange(len(texts)))
                return [changed.get(row, text) for row, text in enumerate(texts)]
        return list(map(self._compile().masked, texts))

    def changes(self, texts: pd.Series, rows: np.ndarray) -> dict[int, str]:
        """By position, the masked form of those of `rows` that masking changes."""
        if not len(self.terms) and not len(self.patterns):
            return {}
        compiled = self._compile()
        changed: dict[int, str] = {}
        pending = texts.iloc[rows].set_axis(rows)
        while len(pending):
            new = {
                row: cut
                for row, text in compiled.suspects(pending)
                if (cut := compiled.cut_once(text)) != text
            }
            changed |= new
            pending = pd.Series(new, dtype=str)
        return changed

    def _compile(self) -> "_Compiled":
        for name, value in (("terms", self.terms), ("patterns", self.patterns)):
            if isinstance(value, str):
                raise SommelierError(f"A mask's {name} must be a list. Write [{value}].")
        return _compiled(tuple(map(str, self.terms)), tuple(map(str, self.patterns)))


def mentions(
    texts: Any, labels: Iterable[object], rows: np.ndarray | None = None
) -> NDArray[np.bool_]:
    """Whether each text, or that of each of `rows`, holds its label as a mask would find it."""
    texts, own = pd.Series(texts).iloc[slice(None) if rows is None else rows], pd.Series(labels)
    found = np.zeros(len(texts), bool)
    for label, places in own.groupby(own, sort=False).indices.items():
        # An ASCII text can hold the label only if it holds the start of its first word.
        start = re.split("[^a-z0-9]", term_key(str(label)))[0][:-1]
        likely = places[texts.iloc[places].str.contains(f"(?i){start}|[^ -~]").to_numpy()]
        terms, listed = Terms([str(label)]), texts.iloc[likely].tolist()
        found[likely] = [bool(terms.spans(normalize("NFC", text))) for text in listed]
    return found


class _Compiled:
    def __init__(self, terms: tuple[str, ...], patterns: tuple[str, ...]) -> None:
        self.terms = Terms(terms) if terms else None
        self.patterns = list(map(_compile_pattern, patterns))

    def masked(self, text: str) -> str:
        """Closing a gap can bring the halves of another term together, so this cuts again."""
        while (cut := self.cut_once(text)) != text:
            text = cut
        return text

    def cut_once(self, text: str) -> str:
        text = normalize("NFC", text)
        spans = self.terms.spans(text) if self.terms else []
        for pattern in self.patterns:
            if pattern.search(text):
                spans += [found.span() for found in pattern.finditer(text) if found[0]]
        return tidy(_cut(text, spans) if spans else text)

    def suspects(self, texts: pd.Series) -> Iterable[tuple[int, str]]:
        """At least the texts that `cut_once` would change, each after its index."""
        marked, listed = texts.str.contains(MAYBE_UNTIDY).to_numpy(copy=True), texts.tolist()
        for pattern in self.patterns:
            marked |= np.fromiter(map(pattern.search, listed), bool, len(listed))
        if self.terms:
            marked |= self.terms.may_occur_in(listed)
        return zip(texts.index[marked].tolist(), compress(listed, marked), strict=True)


_compiled = lru_cache(maxsize=32)(_Compiled)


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
