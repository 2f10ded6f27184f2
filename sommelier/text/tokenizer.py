"""What every tokeniser shares: which tokens to drop, and the form the others take."""

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Self

import regex

from sommelier.errors import SommelierError
from sommelier.support.constraints import COUNT
from sommelier.text.corpus import Corpus
from sommelier.text.scripts import APOSTROPHES, EMOJI, UNSPACED
from sommelier.text.stop_words import read_stop_words
from sommelier.text.transformer import TextTransformer

_PLAIN = str.maketrans(dict.fromkeys(APOSTROPHES, "'") | {"İ": "i"})
_DIGIT = regex.compile(r"\d")
_WORD_IN_ONE_SIGN = regex.compile(rf"[{UNSPACED}\p{{Hangul}}]|{EMOJI}")


def lower_case(text: str) -> str:
    """One spelling for what differs only in case, Unicode form or kind of apostrophe."""
    plain = unicodedata.normalize("NFC", text).translate(_PLAIN)
    return unicodedata.normalize("NFKC", plain).lower()


class Tokenizer(TextTransformer):
    """Learns nothing from texts: `fit` only reads the stop words, so that a pickle carries them."""

    stop_words: str | None
    extra_stop_words: Sequence[str]
    stem: str | None
    min_length: int
    digits: bool

    _parameter_constraints = {
        "stop_words": [str, None],
        "extra_stop_words": ["array-like"],
        "stem": [str, None],
        "min_length": COUNT,
        "digits": ["boolean"],
    }

    def fit(self, texts: Iterable[str] = (), y: object = None) -> Self:
        _stemmer(self.stem)
        self.stop_words_ = self._read_stop_words()
        return self

    def transform(self, texts: Iterable[str]) -> Corpus:
        raise NotImplementedError

    def _read_stop_words(self) -> list[str]:
        listed = read_stop_words(self.stop_words) if self.stop_words else []
        entries = map(str, [*listed, *self.extra_stop_words])
        return sorted({word for entry in entries for word in self._words_of_entry(entry)})

    def _words_of_entry(self, entry: str) -> list[str]:
        return lower_case(entry).split()

    def _is_wanted(self, token: str) -> bool:
        if not self.digits and _DIGIT.search(token):
            return False
        return len(token) >= self.min_length or bool(_WORD_IN_ONE_SIGN.match(token))

    def _finisher(self) -> Callable[[Iterable[str]], list[str]]:
        """A function that drops the stop words among lower-case tokens and stems the rest."""
        stop = set(self.stop_words_ if hasattr(self, "stop_words_") else self._read_stop_words())
        stem = _stemmer(self.stem)
        return lambda tokens: [stem(token) or token for token in tokens if token not in stop]


def _stemmer(language: str | None) -> Callable[[str], str]:
    if language is None:
        return str
    from nltk.stem.snowball import SnowballStemmer

    if language not in SnowballStemmer.languages:
        raise SommelierError(
            f'No stemmer for "{language}". Set text.stem to null or to one of: '
            f"{', '.join(SnowballStemmer.languages)}."
        )
    return cache(SnowballStemmer(language).stem)
