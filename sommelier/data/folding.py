"""Making cells that people typed comparable."""

import re
import string
import unicodedata

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import compute

_OTHER_FILLER = "|".join(rf"[^\x00-\x7f\P{{{kind}}}]" for kind in ("P", "Z", "Cc", "Cf"))
_EMOTICON = (  # for both Arrow and re
    r"[:;=]['^-]?(?:[][()|*]|[/\\](?: |$))|(?:^| )[()]-?[:;](?: |$)|</?3\b"
    r"|[-^>;*@.]_+[-^<;*@.]|\^\^|\(\(+$|\)\)+$"
)
_WHOLE_DECIMAL = re.compile(r"^(-?(?:0|[1-9]\d*))\.0$")


def fold(texts: pd.Series, emoticons: bool = True) -> pd.Series:
    """Texts without their case, spacing and punctuation; as typed, where that leaves nothing."""
    from sommelier.data.hashing import Packed

    texts = texts.reset_index(drop=True)
    plain, other = texts.copy(), ~texts.str.isascii()
    if other.any():
        normal = [unicodedata.normalize("NFKC", text).casefold() for text in texts[other].tolist()]
        plain[other] = pd.array(compute.replace_substring_regex(normal, _OTHER_FILLER, ""), "str")
    folded = Packed.of(plain).without(string.punctuation + string.whitespace)
    nothing_left = folded == ""
    found = np.asarray(compute.match_substring_regex(pa.array(plain), _EMOTICON))
    if emoticons and found.any():
        folded[found] += [_emoticons(text) for text in plain[found].tolist()]
    return folded.mask(nothing_left, texts) if nothing_left.any() else folded


def _emoticons(text: str) -> str:
    """Without noses and repeats, so that :-) and :)) are both :)."""
    faces = "".join(re.findall(_EMOTICON, text, re.ASCII))
    return re.sub(r"(.)\1+", r"\1", re.sub(r"[\sA-Za-z]|(?<=[:;=])['^-]", "", faces))


def text_hashes(texts: pd.Series, without: str = "") -> NDArray[np.int64]:
    """Equal for equal texts, or for folded texts that are equal `without` some ASCII characters."""
    from sommelier.data.hashing import Packed, hashes

    return hashes(*Packed.of(Packed.of(texts).without(without) if without else texts))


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
