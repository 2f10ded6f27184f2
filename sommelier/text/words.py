"""Lower-case words in any script, with nothing to download."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from string import punctuation as ascii_punctuation

import regex

from sommelier.text.chunks import split_at_spaces
from sommelier.text.corpus import Corpus
from sommelier.text.scripts import EMOJI, UNSPACED
from sommelier.text.tokenizer import Tokenizer, lower_case

_LETTER = rf"[[\p{{L}}\p{{N}}]--[{UNSPACED}]]"
_TOKEN = regex.compile(
    rf"({_LETTER}(?:{_LETTER}|\p{{M}}|'(?={_LETTER})|(?<=\d)[.,](?=\d))*|{EMOJI})"
    rf"|((?:[{UNSPACED}]\p{{M}}*)+)|([\p{{P}}\p{{S}}])",
    regex.VERSION1,
)
_SIGN = regex.compile(r"\P{M}\p{M}*")
# Soft hyphens, joiners, direction marks and ™, which would be read as "tm".
_INVISIBLE = regex.compile(r"[\p{Cf}™--\u200b]", regex.VERSION1)


class Words(Tokenizer):
    """Words, numbers and emoji. Scripts without spaces give overlapping pairs of characters.

    With `punctuation`, each punctuation mark or symbol is a token too, whatever `min_length` is.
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
        finish = self._finisher()
        chunks = split_at_spaces(texts)
        words = chunks.replace([finish(self._tokens(chunk)) for chunk in chunks.strings])
        return Corpus(texts, words.strings, words.ids, words.offsets)

    def _tokens(self, chunk: str) -> list[str]:
        return [
            token
            for token, is_mark in _split(chunk, self.punctuation)
            if is_mark or self._is_wanted(token)
        ]

    def _words_of_entry(self, entry: str) -> list[str]:
        return [token for token, _ in _split(entry, False) or _split(entry, self.punctuation)]


def _split(chunk: str, marks: bool) -> list[tuple[str, bool]]:
    """Each token, and whether it is a punctuation mark."""
    bare = chunk if marks else chunk.strip(ascii_punctuation)
    if bare.isascii() and bare.isalnum():
        return [(bare.lower(), False)]
    tokens = []
    for word, unspaced, mark in _TOKEN.findall(lower_case(_INVISIBLE.sub("", chunk))):
        if word:
            tokens.append((word, False))
        elif unspaced:
            pairs = [a + b for a, b in pairwise(_SIGN.findall(unspaced))] or [unspaced]
            tokens += [(pair, False) for pair in pairs]
        elif marks:
            tokens.append((mark, True))
    return tokens
