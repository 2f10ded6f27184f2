"""Removing from a text the words that would give its label away."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import compress, count
from typing import Self
from unicodedata import normalize

import numpy as np
import regex
from numpy.typing import NDArray

from sommelier.errors import SommelierError
from sommelier.support.parallel import pieces
from sommelier.text.base import TextTransformer
from sommelier.text.terms import Span, Terms
from sommelier.text.tidy import tidy

_BATCH = 20_000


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
        terms, patterns = self._compile()
        distinct = list(dict.fromkeys(texts))
        masked: dict[str, str] = {}
        for rows in pieces(len(distinct), _BATCH):
            batch = [normalize("NFC", text) for text in distinct[rows]]
            masked.update(zip(distinct[rows], _masked(batch, terms, patterns), strict=True))
        return [masked[text] for text in texts]

    def _compile(self) -> tuple[Terms | None, list[regex.Pattern[str]]]:
        for name, value in (("terms", self.terms), ("patterns", self.patterns)):
            if isinstance(value, str):
                raise SommelierError(f"A mask's {name} must be a list. Write [{value}].")
        return _compiled(tuple(self.terms), tuple(self.patterns))


def mentions(texts: Iterable[str], labels: Iterable[object]) -> NDArray[np.bool_]:
    """Whether each text holds its own label, as a mask would find it."""
    texts = [normalize("NFC", text) for text in texts]
    rows_of = defaultdict(list)
    for row, label in zip(range(len(texts)), labels, strict=True):
        rows_of[str(label)].append(row)
    found = np.zeros(len(texts), bool)
    for name, rows in rows_of.items():
        found[[rows[at] for at in Terms([name]).holders([texts[row] for row in rows])]] = True
    return found


@lru_cache(maxsize=32)
def _compiled(
    terms: tuple[str, ...], patterns: tuple[str, ...]
) -> tuple[Terms | None, list[regex.Pattern[str]]]:
    return Terms(map(str, terms)) if terms else None, [_compile_pattern(str(p)) for p in patterns]


def _compile_pattern(pattern: str) -> regex.Pattern[str]:
    try:
        return regex.compile(pattern)
    except regex.error as error:
        raise SommelierError(
            f'The mask pattern "{pattern}" is not a regular expression: {error}. '
            "Correct it, or list it among the terms to remove it as plain text."
        ) from None


def _masked(texts: list[str], terms: Terms | None, patterns: list[regex.Pattern[str]]) -> list[str]:
    pending: Sequence[int] = range(len(texts))
    while pending:  # closing a gap can bring the halves of another term together
        batch = [texts[row] for row in pending]
        spans = defaultdict(list, terms.spans(batch) if terms else ())
        for pattern in patterns:
            for at in compress(count(), map(pattern.search, batch)):
                spans[at] += [found.span() for found in pattern.finditer(batch[at]) if found[0]]
        for at, found in spans.items():
            batch[at] = _cut(batch[at], found)
        tidy(batch)
        changed = {row: new for row, new in zip(pending, batch, strict=True) if new != texts[row]}
        for row, new in changed.items():
            texts[row] = new
        pending = list(changed)
    return texts


def _cut(text: str, spans: list[Span]) -> str:
    kept, position = [], 0
    for start, end in sorted(spans):
        between = text[position:start]
        if between.strip(", "):  # the commas of a list would tell how many items it had
            kept.append(between)
        position = max(position, end)
    return " ".join([*kept, text[position:]])
