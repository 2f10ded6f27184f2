"""Lower-case words in any script, with nothing to download."""

import re
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import pairwise

import regex

from sommelier.text.base import Tokenizer
from sommelier.text.corpus import Corpus, tokenize
from sommelier.text.spelling import EMOJI, ONE_SIGN_WORD, UNSPACED, lower_case

_LETTER = rf"[[\p{{L}}\p{{N}}]--[{UNSPACED}]]"
_MARK = r"[\p{P}\p{S}]"
_TOKEN = regex.compile(
    rf"({_LETTER}(?:{_LETTER}|\p{{M}}|'(?={_LETTER})|(?<=\d)[.,](?=\d))*|{EMOJI})"
    rf"|((?:[{UNSPACED}]\p{{M}}*)+)|({_MARK})",
    regex.VERSION1,
)
# The same tokens for ASCII text, in a tenth of the time.
_ASCII_WORD = re.compile(r"[a-z0-9]+(?:(?:'|[.,](?<=[0-9].)(?=[0-9]))[a-z0-9]+)*")
_ASCII_WORD_OR_MARK = re.compile(rf"{_ASCII_WORD.pattern}|[!-~]")
_ANY_LENGTH = regex.compile(rf"{ONE_SIGN_WORD.pattern}|{_MARK}")
_SIGN = regex.compile(r"\P{M}\p{M}*")
# Soft hyphens, joiners, direction marks and ™, which would be read as "tm".
_INVISIBLE = regex.compile(r"[\p{Cf}™--\u200b]", regex.VERSION1)


class Words(Tokenizer):
    """Words, numbers and emoji. Scripts without spaces give overlapping pairs of characters.

    Parameters
    ----------
    stop_words : "english", "nltk_<language>", a file with one word on each line, or None.
    extra_stop_words : More words to drop.
    stem : A Snowball language, or None.
    min_length : Shorter tokens are dropped, unless one sign can be a word in their script.
    digits : Keep tokens that hold a digit.
    punctuation : Keep each punctuation mark or symbol as a token, whatever `min_length` is.
    """

    _parameter_constraints = Tokenizer._parameter_constraints | {"punctuation": ["boolean"]}
    punctuation = False

    def __init__(
        self,
        stop_words: str | None = None,
        extra_stop_words: Sequence[str] = (),
        stem: str | None = None,
        min_length: int = 2,
        digits: bool = True,
        punctuation: bool = False,
    ) -> None:
        self.stop_words = stop_words
        self.extra_stop_words = extra_stop_words
        self.stem = stem
        self.min_length = min_length
        self.digits = digits
        self.punctuation = punctuation

    def transform(self, texts: Iterable[str]) -> Corpus:
        texts = list(texts)
        words, (ids, offsets) = tokenize(
            texts,
            partial(_split, self.punctuation),
            lambda tokens: self._stems(self._wanted(tokens, _ANY_LENGTH)),
            idle="" if self.punctuation else ".,;:!?)",
        )
        return Corpus(texts, words, ids, offsets)

    def _words_of_entry(self, entry: str) -> list[str]:
        return _split(False, entry) or _split(self.punctuation, entry)


def _split(marks: bool, text: str) -> list[str]:
    if text.isascii():
        pattern = _ASCII_WORD_OR_MARK if marks else _ASCII_WORD
        return pattern.findall(lower_case(text))
    tokens = []
    for word, unspaced, mark in _TOKEN.findall(lower_case(_INVISIBLE.sub("", text))):
        if unspaced:
            tokens += [a + b for a, b in pairwise(_SIGN.findall(unspaced))] or [unspaced]
        elif word or marks:
            tokens.append(word or mark)
    return tokens
