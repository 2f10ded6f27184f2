"""Lower-case words in any script, with nothing to download."""

import re
from collections.abc import Iterable
from functools import partial
from itertools import pairwise

import regex

from sommelier.support.constraints import SWITCH, setting, with_settings
from sommelier.text.base import Tokenizer
from sommelier.text.corpus import Corpus, respelled, tokenize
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


@with_settings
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

    punctuation: bool = setting(False, SWITCH)

    def transform(self, texts: Iterable[str]) -> Corpus:
        texts = list(texts)
        tokens, rows = tokenize(texts, partial(_split, self.punctuation))
        words, rows = respelled(tokens, rows, self._stems(self._wanted(tokens, _ANY_LENGTH)))
        return Corpus(texts, words, *rows)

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
