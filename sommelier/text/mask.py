"""Removing from a text the words that would give its label away."""

from collections.abc import Iterable, Sequence
from typing import Self
from unicodedata import normalize

import numpy as np
import regex
from numpy.typing import NDArray

from sommelier.errors import SommelierError
from sommelier.text.terms import Span, Terms
from sommelier.text.tidy import tidy
from sommelier.text.transformer import TextTransformer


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
        masked = {text: _mask(text, terms, patterns) for text in dict.fromkeys(texts)}
        return [masked[text] for text in texts]

    def _compile(self) -> tuple[Terms | None, list[regex.Pattern[str]]]:
        for name, value in (("terms", self.terms), ("patterns", self.patterns)):
            if isinstance(value, str):
                raise SommelierError(f"A mask's {name} must be a list. Write [{value}].")
        terms = Terms(map(str, self.terms)) if len(self.terms) else None
        return terms, [_compile_pattern(str(pattern)) for pattern in self.patterns]


def mentions(texts: Iterable[str], labels: Iterable[object]) -> NDArray[np.bool_]:
    """Whether each text holds its own label, as a mask would find it."""
    names = [str(label) for label in labels]
    terms = {name: Terms([name]) for name in set(names)}
    pairs = zip(texts, names, strict=True)
    return np.array([terms[name].occur_in(normalize("NFC", text)) for text, name in pairs], bool)


def _compile_pattern(pattern: str) -> regex.Pattern[str]:
    try:
        return regex.compile(pattern)
    except regex.error as error:
        raise SommelierError(
            f'The mask pattern "{pattern}" is not a regular expression: {error}. '
            "Correct it, or list it among the terms to remove it as plain text."
        ) from None


def _mask(text: str, terms: Terms | None, patterns: list[regex.Pattern[str]]) -> str:
    text = normalize("NFC", text)
    before = None
    while text != before:  # closing a gap can bring the halves of another term together
        before = text
        spans = terms.spans(text) if terms else []
        for pattern in patterns:
            if pattern.search(text):  # a miss costs half as much this way
                spans += [found.span() for found in pattern.finditer(text) if found[0]]
        text = tidy(_cut(text, spans) if spans else text)
    return text


def _cut(text: str, spans: list[Span]) -> str:
    kept, position = [], 0
    for start, end in sorted(spans):
        between = text[position:start]
        if between.strip(", "):  # the commas of a list would tell how many items it had
            kept.append(between)
        position = max(position, end)
    return " ".join([*kept, text[position:]])
