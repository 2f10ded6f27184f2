"""The form in which texts are compared: without case, spacing and punctuation."""

import re
import string
import unicodedata

import numpy as np
import pyarrow as pa
from pyarrow import compute

from sommelier.leaks.hashing import BATCH, as_column, lower_and_filter, utf8
from sommelier.support.parallel import pieces, thread_map

_OTHER_FILLER = "|".join(rf"[^\x00-\x7f\P{{{kind}}}]" for kind in ("P", "Z", "Cc", "Cf"))
_EMOTICON = (  # for both Arrow and re
    r"[:;=]['^-]?(?:[][()|*]|[/\\](?: |$))|(?:^| )[()]-?[:;](?: |$)|</?3\b"
    r"|[-^>;*@.]_+[-^<;*@.]|\^\^|\(\(+$|\)\)+$"
)
_KEPT_BYTES = ~np.isin(np.arange(256), list((string.punctuation + string.whitespace).encode()))


def fold(texts: object) -> pa.Array:
    """Fold each text, keeping its emoticons. One that would fold to nothing stays as typed."""
    column = as_column(texts)
    return pa.concat_arrays(thread_map(_fold, [column[at] for at in pieces(len(column), BATCH)]))


def _fold(typed: pa.Array) -> pa.Array:
    foreign = compute.invert(compute.string_is_ascii(typed))
    normal = [
        unicodedata.normalize("NFKC", t).casefold() for t in typed.filter(foreign).to_pylist()
    ]
    normal = compute.replace_substring_regex(as_column(normal), _OTHER_FILLER, "")
    plain = replaced(typed, foreign, normal)
    data, starts = map(pa.py_buffer, lower_and_filter(*utf8(plain), _KEPT_BYTES))
    folded = pa.LargeStringArray.from_buffers(len(typed), starts, data)
    nothing_left = compute.equal(folded, "")
    found = compute.match_substring_regex(plain, _EMOTICON)
    pairs = (each.filter(found).to_pylist() for each in (folded, plain))
    faces = [words + _emoticons(text) for words, text in zip(*pairs, strict=True)]
    return replaced(replaced(folded, found, faces), nothing_left, typed.filter(nothing_left))


def replaced(texts: pa.Array, marked: object, new: pa.Array | list[str]) -> pa.Array:
    """The texts, with the `new` ones in the marked rows."""
    return compute.replace_with_mask(texts, marked, as_column(new)) if len(new) else texts


def _emoticons(text: str) -> str:
    """A text's emoticons without noses and repeats, so that :-) and :)) are both :)."""
    faces = "".join(re.findall(_EMOTICON, text, re.ASCII))
    return re.sub(r"(.)\1+", r"\1", re.sub(r"[\sA-Za-z]|(?<=[:;=])['^-]", "", faces))
