"""NLTK's English tokens, with those that its tagger takes for content words marked."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, Self
from unicodedata import normalize

import numpy as np

from sommelier.errors import SommelierError
from sommelier.support import progress
from sommelier.support.constraints import LIST, SWITCH, setting, with_settings
from sommelier.text import nltk_data
from sommelier.text.base import Tokenizer, nltk_resources
from sommelier.text.corpus import Corpus, Sequences, number_strings, respelled

STUDY_TAGS = ("JJ", "JJR", "JJS", "NN", "NNP", "NNS", "VB", "VBD", "VBG", "VBN", "VBP", "VBZ")
_PENN_TAGS = """CC CD DT EX FW IN JJ JJR JJS LS MD NN NNP NNPS NNS PDT POS PRP PRP$ RB RBR RBS RP
    SYM TO UH VB VBD VBG VBN VBP VBZ WDT WP WP$ WRB"""
_NEEDED = (nltk_data.SENTENCES, nltk_data.TAGGER)


@with_settings
class ContentWords(Tokenizer):
    """Tokenises, drops short tokens and digits, tags, then lower-cases and drops stop words.

    `check` and `fit` download NLTK's data if it is missing; a fitted tokeniser carries it.

    Parameters
    ----------
    tags : The Penn Treebank tags that mark a content word.
    stop_words, extra_stop_words, stem, min_length, digits : As in `Words`.
    """

    tags: Sequence[str] = setting(STUDY_TAGS, LIST)
    stop_words: str | None = setting("nltk_english", [str, None])
    digits: bool = setting(False, SWITCH)

    def fit(self, texts: Iterable[str] = (), y: object = None) -> Self:
        known = _PENN_TAGS.split()
        if not len(self.tags) or not set(self.tags) <= set(known):
            raise SommelierError(
                f"text.tags is {self.tags}. Set it to a list of one or more of: {', '.join(known)}."
            )
        nltk_data.obtain(*_NEEDED, *nltk_resources(self.stop_words))
        self.english_ = _english()
        return super().fit()

    def transform(self, texts: Iterable[str]) -> Corpus:
        texts = list(texts)
        rows = {text: row for row, text in enumerate(dict.fromkeys(texts))}
        cased, tokens = self._tokenize(list(rows))
        tagger = self._models[1]
        content = np.isin(tagger.tags, list(self.tags))[tagger.tag(cased, tokens)]

        lower, table = number_strings([token.lower()] for token in cased)
        words, table = respelled(lower, table, self._stems(lower))
        kept = (np.diff(table.offsets) > 0)[tokens.ids]
        distinct = Corpus(rows, words, *tokens.expand(table), content[kept])
        return distinct.take(np.array([rows[text] for text in texts], np.int64))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_models"}

    @cached_property
    def _models(self) -> tuple[Any, Any]:
        """The sentence splitter's parameters and the tagger."""
        from sommelier.text.tagger import Tagger
        from sommelier.text.treebank import punkt_parameters

        english = getattr(self, "english_", None) or _english()
        return punkt_parameters(english["punkt"]), Tagger(english["perceptron"])

    def _tokenize(self, texts: list[str]) -> tuple[list[str], Sequences]:
        from sommelier.text.treebank import Treebank

        def split(text: str) -> list[str]:
            advance(1)
            return treebank.tokenize(normalize("NFC", text))

        treebank = Treebank(self._models[0])
        with progress.task("Splitting sentences", len(texts)) as advance:
            tokens, rows = number_strings(map(split, texts))
        return respelled(tokens, rows, {token: token for token in self._wanted(tokens)})


def _english() -> dict[str, Any]:
    """NLTK's sentence splitter and tagger, from its data on this machine."""
    nltk_data.require(*_NEEDED)
    from sommelier.text.tagger import english_perceptron
    from sommelier.text.treebank import english_punkt

    return {"punkt": english_punkt(), "perceptron": english_perceptron()}
