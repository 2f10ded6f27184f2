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
_WHOLE_DECIMAL = regex.compile(r"^(-?(?:0|[1-9]\d*))\.0$")


def fold_text(text: str) -> bytes:
    """A text without its case, spacing and punctuation; as typed, if that leaves nothing."""
    folded = text
    if not text.isascii():
        folded = _OTHER_FILLER.sub("", unicodedata.normalize("NFKC", text))
    return folded.casefold().encode().translate(None, _ASCII_FILLER) or text.encode()


def equality_ids(folded: Iterable[bytes]) -> NDArray[np.int64]:
    seen: dict[bytes, int] = {}
    return np.array([seen.setdefault(each, len(seen)) for each in folded], dtype=np.int64)


def tidy(label: str) -> str:
    return " ".join(unicodedata.normalize("NFC", label).split())


def spelling_key(label: str) -> str:
    """Equal for labels that differ in case or spacing, or as 1 and 1.0 do."""
    return _WHOLE_DECIMAL.sub(r"\1", tidy(label).casefold())


def unify_spellings(labels: pd.Series) -> pd.Series:
    """Give labels that share a spelling key their commonest spelling."""
    commonest: dict[str, str] = {}
    spellings = {
        typed: commonest.setdefault(spelling_key(typed), tidy(typed))
        for typed in labels.value_counts(sort=False)
        .sort_values(ascending=False, kind="stable")
        .index
    }
    return labels.map(spellings).astype(str)
