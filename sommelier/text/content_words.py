"""NLTK's English tokens, with those that its tagger takes for content words marked."""

from collections.abc import Iterable, Sequence
from typing import Self
from unicodedata import normalize

import numpy as np

from sommelier.errors import SommelierError
from sommelier.support import progress
from sommelier.text import nltk_data
from sommelier.text.chunks import Pieces, split_at_spaces
from sommelier.text.corpus import Corpus
from sommelier.text.stop_words import nltk_resources
from sommelier.text.tokenizer import Tokenizer

STUDY_TAGS = ("JJ", "JJR", "JJS", "NN", "NNP", "NNS", "VB", "VBD", "VBG", "VBN", "VBP", "VBZ")
_PENN_TAGS = """CC CD DT EX FW IN JJ JJR JJS LS MD NN NNP NNPS NNS PDT POS PRP PRP$ RB RBR RBS RP
    SYM TO UH VB VBD VBG VBN VBP VBZ WDT WP WP$ WRB"""
_BATCH = 2_000
_NEEDED = (nltk_data.SENTENCES, nltk_data.TAGGER)


class ContentWords(Tokenizer):
    """Tokenises, drops short tokens and digits, tags, then lower-cases and drops stop words.

    `check` and `fit` download NLTK's data if it is missing; once fitted, nothing does.
    """

    _parameter_constraints = Tokenizer._parameter_constraints | {"tags": ["array-like"]}

    def __init__(
        self,
        tags: Sequence[str] = STUDY_TAGS,
        stop_words: str | None = "nltk_english",
        extra_stop_words: Sequence[str] = (),
        stem: str | None = None,
        min_length: int = 2,
        digits: bool = False,
    ) -> None:
        self.tags = tags
        self.stop_words = stop_words
        self.extra_stop_words = extra_stop_words
        self.stem = stem
        self.min_length = min_length
        self.digits = digits

    def fit(self, texts: Iterable[str] = (), y: object = None) -> Self:
        known = _PENN_TAGS.split()
        if not len(self.tags) or not set(self.tags) <= set(known):
            raise SommelierError(
                f"text.tags is {self.tags}. Set it to a list of one or more of: {', '.join(known)}."
            )
        nltk_data.obtain(*_NEEDED, *nltk_resources(self.stop_words))
        return super().fit()

    def transform(self, texts: Iterable[str]) -> Corpus:
        nltk_data.require(*_NEEDED)
        from sommelier.text.tagger import english_tagger

        texts = list(texts)
        rows = {text: row for row, text in enumerate(dict.fromkeys(texts))}
        tokens = _tokenize(list(rows))
        tokens = tokens.replace([[token] * self._is_wanted(token) for token in tokens.strings])

        tagger = english_tagger()
        content = np.isin(tagger.tags, list(self.tags))[tagger.tag(tokens)]

        finish = self._finisher()
        finished = [finish([token.lower()]) for token in tokens.strings]
        kept = np.array(list(map(bool, finished)), bool)[tokens.ids]
        words = tokens.replace(finished)
        distinct = Corpus(rows, words.strings, words.ids, words.offsets, content[kept])
        return distinct.take(np.array([rows[text] for text in texts], np.int64))


def _tokenize(texts: list[str]) -> Pieces:
    from sommelier.text.treebank import Treebank

    treebank, spaced = Treebank(), []
    with progress.task("Splitting sentences", len(texts)) as advance:
        for first in range(0, len(texts), _BATCH):
            batch = texts[first : first + _BATCH]
            spaced += [" ".join(treebank.tokenize(normalize("NFC", text))) for text in batch]
            advance(len(batch))
    return split_at_spaces(spaced)
