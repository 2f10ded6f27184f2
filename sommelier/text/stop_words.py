"""Stop words, from a named list or a file."""

import re
from pathlib import Path

from sommelier.errors import SommelierError
from sommelier.text import nltk_data

_NLTK_PREFIX = "nltk_"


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
