"""The tokens of `nltk.word_tokenize`, with each distinct chunk between spaces split once."""

import re
from functools import cache
from itertools import chain
from typing import Any

import numpy as np
from nltk.data import find
from nltk.tokenize import NLTKWordTokenizer
from nltk.tokenize.punkt import PunktParameters, PunktSentenceTokenizer, load_punkt_params

_SPLIT_BY_NLTK = "(?i:cannot|gimme|gonna|gotta|lemme|wanna)"
_PLAIN_WORD = re.compile(rf"(?!.*{_SPLIT_BY_NLTK})([^\W_]+(?:-[^\W_]+)*)([,.]?)")
_CLOSING_SIGNS = "])}>\"'»”’"


@cache
def english_punkt() -> dict[str, Any]:
    """What NLTK's English sentence splitter has learnt, as plain lists."""
    learnt = load_punkt_params(find("tokenizers/punkt_tab/english/"))
    words = sorted(learnt.ortho_context)
    return {
        "abbreviations": sorted(learnt.abbrev_types),
        "collocations": sorted(learnt.collocations),
        "starters": sorted(learnt.sent_starters),
        "words": words,
        "contexts": np.array([learnt.ortho_context[word] for word in words], np.int16),
    }


def punkt_parameters(stored: dict[str, Any]) -> PunktParameters:
    """The inverse of `english_punkt`."""
    learnt = PunktParameters()
    learnt.abbrev_types = set(stored["abbreviations"])
    learnt.collocations = set(map(tuple, stored["collocations"]))
    learnt.sent_starters = set(stored["starters"])
    learnt.ortho_context.update(zip(stored["words"], stored["contexts"].tolist(), strict=True))
    return learnt


class Treebank:
    """Remembers the chunks it has seen, so keep one only as long as a batch of texts."""

    def __init__(self, learnt: PunktParameters) -> None:
        self._sentences = PunktSentenceTokenizer(learnt)
        self._stock = NLTKWordTokenizer().tokenize
        self._inner = cache(self._split_inner)
        self._last = cache(self._split_last)

    def tokenize(self, text: str) -> list[str]:
        tokens: list[str] = []
        for sentence in self._sentences.tokenize(text):
            *inner, last = sentence.split(" ")
            if _depends_on_neighbours(sentence, last):
                tokens += self._stock(sentence)
            else:
                tokens += chain.from_iterable(map(self._inner, inner))
                tokens += self._last(last)
        return tokens

    def _split_inner(self, chunk: str) -> list[str]:
        if plain := _PLAIN_WORD.fullmatch(chunk):
            return [plain[1], ","] if plain[2] == "," else [chunk]
        return self._stock(f"x {chunk} x")[1:-1]

    def _split_last(self, chunk: str) -> list[str]:
        if plain := _PLAIN_WORD.fullmatch(chunk):
            return [part for part in plain.groups() if part]
        return self._stock(f"x {chunk}")[1:]


def _depends_on_neighbours(sentence: str, last_chunk: str) -> bool:
    """Quotes at the start, spaces of other kinds, or closing signs alone after the last word."""
    return (
        sentence[0] in "\"'" or not sentence.isprintable() or not last_chunk.strip(_CLOSING_SIGNS)
    )
