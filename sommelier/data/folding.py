"""Making cells that people typed comparable."""

import re
import string
import unicodedata
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import compute

from sommelier.support.parallel import pieces, thread_map
from sommelier.text.packed import Packed, as_column, replaced

_OTHER_FILLER = "|".join(rf"[^\x00-\x7f\P{{{kind}}}]" for kind in ("P", "Z", "Cc", "Cf"))
_EMOTICON = (  # for both Arrow and re
    r"[:;=]['^-]?(?:[][()|*]|[/\\](?: |$))|(?:^| )[()]-?[:;](?: |$)|</?3\b"
    r"|[-^>;*@.]_+[-^<;*@.]|\^\^|\(\(+$|\)\)+$"
)
_KEPT_BYTES = ~np.isin(np.arange(256), list((string.punctuation + string.whitespace).encode()))
_BATCH = 10_000
_WHOLE_DECIMAL = re.compile(r"^(-?(?:0|[1-9]\d*))\.0$")


def fold(texts: pd.Series, emoticons: bool = True) -> pd.Series:
    """Texts without their case, spacing and punctuation; as typed, where that leaves nothing."""
    from sommelier.data.hashing import lower_and_filter

    def fold_batch(typed: pa.Array) -> pa.Array:
        plain = Packed.of(typed).respelled(_normalised)
        folded = Packed(*lower_and_filter(*plain, _KEPT_BYTES)).column()
        nothing_left = compute.equal(folded, "")
        if emoticons:
            found = compute.match_substring_regex(plain.column(), _EMOTICON)
            pairs = (each.filter(found).to_pylist() for each in (folded, plain.column()))
            faces = [words + _emoticons(text) for words, text in zip(*pairs, strict=True)]
            folded = replaced(folded, found, faces)
        return replaced(folded, nothing_left, typed.filter(nothing_left))

    column = as_column(texts)
    batches = thread_map(fold_batch, [column[rows] for rows in pieces(len(column), _BATCH)])
    return pd.Series(pa.concat_arrays(batches), dtype="str")


def _normalised(runs: list[str]) -> pa.Array:
    normal = [unicodedata.normalize("NFKC", run).casefold() for run in runs]
    return compute.replace_substring_regex(as_column(normal), _OTHER_FILLER, "")


def _emoticons(text: str) -> str:
    """Without noses and repeats, so that :-) and :)) are both :)."""
    faces = "".join(re.findall(_EMOTICON, text, re.ASCII))
    return re.sub(r"(.)\1+", r"\1", re.sub(r"[\sA-Za-z]|(?<=[:;=])['^-]", "", faces))


class Hashes(NamedTuple):
    """Equal for equal texts."""

    whole: NDArray[np.int64]
    without_digits: NDArray[np.int64]

    @classmethod
    def of(cls, texts: pd.Series | list[str]) -> "Hashes":
        from sommelier.data.hashing import hashes, on_threads

        return cls(*on_threads(hashes, Packed.of(texts)))


def _respaced(label: str) -> str:
    return " ".join(unicodedata.normalize("NFC", label).split())


def spelling_key(label: str) -> str:
    """Equal for labels that differ in case or spacing, or as 1 and 1.0 do."""
    return _WHOLE_DECIMAL.sub(r"\1", _respaced(label).casefold())


def unify_spellings(labels: pd.Series) -> pd.Series:
    """Give labels that share a spelling key their commonest spelling."""
    codes, typed = pd.factorize(labels)
    spellings, commonest = typed.tolist(), dict[str, str]()
    for code in np.argsort(-np.bincount(codes), kind="stable").tolist():
        label = spellings[code]
        spellings[code] = commonest.setdefault(spelling_key(label), _respaced(label))
    return pd.Series(pd.array(spellings, "str")[codes], labels.index, name=labels.name)
