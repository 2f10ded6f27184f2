"""Making cells that people typed comparable."""

import string
import unicodedata
from collections.abc import Iterable

import numpy as np
import pandas as pd
import regex
from numpy.typing import NDArray

_ASCII_FILLER = (string.punctuation + string.whitespace).encode()
_OTHER_FILLER = regex.compile(r"[[\p{P}\p{Z}\p{Cc}\p{Cf}]--\p{ASCII}]", regex.VERSION1)


def fold(text: str) -> bytes:
    """A text without its case, spacing and punctuation; as typed, if that leaves nothing."""
    folded = text
    if not text.isascii():
        folded = _OTHER_FILLER.sub("", unicodedata.normalize("NFKC", text))
    return folded.casefold().encode().translate(None, _ASCII_FILLER) or text.encode()


def twin_ids(texts: Iterable[str]) -> NDArray[np.int64]:
    """One number per text, equal for texts that fold to the same."""
    seen: dict[bytes, int] = {}
    return np.array([seen.setdefault(fold(text), len(seen)) for text in texts], dtype=np.int64)


def tidy(label: str) -> str:
    return " ".join(unicodedata.normalize("NFC", label).split())


def unify_spellings(labels: pd.Series) -> pd.Series:
    """Give labels that differ only in case or spacing their commonest spelling."""
    commonest: dict[str, str] = {}
    spellings = {
        typed: commonest.setdefault(tidy(typed).casefold(), tidy(typed))
        for typed in labels.value_counts(sort=False)
        .sort_values(ascending=False, kind="stable")
        .index
    }
    return labels.map(spellings).astype(str)
