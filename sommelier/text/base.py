"""What masks and tokenisers share: scikit-learn's protocol, stop words and stemming."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Self

import regex
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.utils import Tags

from sommelier.errors import SommelierError
from sommelier.support.constraints import COUNT, LIST, SWITCH, setting, with_settings
from sommelier.text import nltk_data
from sommelier.text.corpus import Corpus
from sommelier.text.spelling import ONE_SIGN_WORD, lower_case

_NLTK_PREFIX = "nltk_"
_DIGIT = regex.compile(r"\d")


class TextTransformer(TransformerMixin, BaseEstimator):
    """Takes a list of texts, learns nothing from them, and so works without `fit`."""

    def check(self) -> None:
        """Raise SommelierError if something that the settings need is missing or wrong."""
        clone(self).fit()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags


@with_settings
class Tokenizer(TextTransformer):
    """Learns nothing from texts: `fit` only reads the stop words, for a saved model to carry."""

    stop_words: str | None = setting(None, [str, None])
    extra_stop_words: Sequence[str] = setting((), LIST)
    stem: str | None = setting(None, [str, None])
    min_length: int = setting(2, COUNT)
    digits: bool = setting(True, SWITCH)

    def fit(self, texts: Iterable[str] = (), y: object = None) -> Self:
        if self.stem is not None:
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

    def _wanted(self, tokens: list[str], short: regex.Pattern[str] = ONE_SIGN_WORD) -> list[str]:
        """The tokens that `digits` and `min_length` allow. Matches of `short` have any length."""
        if not self.digits:
            tokens = [token for token in tokens if not _DIGIT.search(token)]
        least = self.min_length
        return [token for token in tokens if len(token) >= least or short.match(token)]

    def _stems(self, tokens: list[str]) -> dict[str, str]:
        """The lower-case tokens that are no stop words, each with its stem."""
        stop = set(self.stop_words_ if hasattr(self, "stop_words_") else self._read_stop_words())
        stem = str if self.stem is None else _stemmer(self.stem)
        return {token: stem(token) or token for token in tokens if token not in stop}


@cache
def _stemmer(language: str) -> Callable[[str], str]:
    from nltk.stem.snowball import SnowballStemmer

    if language not in SnowballStemmer.languages:
        raise SommelierError(
            f'No stemmer for "{language}". Set text.stem to null or to one of: '
            f"{', '.join(SnowballStemmer.languages)}."
        )
    return lru_cache(maxsize=2**16)(SnowballStemmer(language).stem)


def read_stop_words(source: str) -> list[str]:
    """`english` is scikit-learn's list, `nltk_<language>` NLTK's, and anything else a file."""
    if source == "english":
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

        return sorted(ENGLISH_STOP_WORDS)
    path = Path(source).expanduser()
    if path.is_file():
        return _from_file(path)
    if nltk_resources(source):
        return _from_nltk(source.removeprefix(_NLTK_PREFIX))
    raise SommelierError(
        f'No stop-word list or file "{source}". Set text.stop_words to english, to '
        "nltk_<language> (such as nltk_french), or to a file with one word on each line."
    )


def nltk_resources(source: str | None) -> list[str]:
    """What `source` needs of NLTK's data."""
    return [nltk_data.STOP_WORDS] if source and re.fullmatch(rf"{_NLTK_PREFIX}\w+", source) else []


def _from_file(path: Path) -> list[str]:
    try:
        return path.read_text(encoding="utf-8-sig").split()
    except (OSError, UnicodeError) as error:
        raise SommelierError(
            f"Cannot read the stop words in {path}: {error}. "
            "Save them as UTF-8 text, one word on each line."
        ) from None


def _from_nltk(language: str) -> list[str]:
    nltk_data.obtain(nltk_data.STOP_WORDS)
    from nltk.corpus import stopwords

    if language not in stopwords.fileids():
        raise SommelierError(
            f'NLTK has no stop words for "{language}". Set text.stop_words to {_NLTK_PREFIX} '
            f"followed by one of: {', '.join(stopwords.fileids())}."
        )
    return stopwords.words(language)
