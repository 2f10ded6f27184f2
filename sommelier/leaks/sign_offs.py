"""Copies of a short message under different signatures, which may be most of each text."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from sommelier.leaks.folding import fold
from sommelier.leaks.hashing import hashes
from sommelier.leaks.near_twins import equal_pairs

_SAMPLE = 1_000
_SHORTEST = 15  # characters
_REACH = 400  # characters; a longer message outweighs its signature
_LONGEST_SIGNATURE = 80  # characters
_MOST_COPIES = 30
_SPACE = "[ \t\n]"  # pandas would run \s in Python, several times as slowly
_GREETING = re.compile(r"(?:[^\s,.!?]+ ){0,3}[^\s,.!?]+,|")


def messages(texts: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """The rows that may be signed, each with the hash of a part that may be its message.

    A message ends at a sign-off, and is taken first without any greeting and then with it.
    What follows it must be short, or end as another text does.
    """
    words = _sign_offs(texts.iloc[:_SAMPLE].tolist())
    sign_off = re.compile(f"{_SPACE}(?:{'|'.join(map(re.escape, words))}){_SPACE}")
    signed = np.flatnonzero(texts.str.contains(sign_off.pattern) if words else [])
    texts, rows, parts = texts.iloc[signed], [], []
    recurs = texts.str[-_SHORTEST:].duplicated(keep=False)
    for row, text, has_footer in zip(signed.tolist(), texts.tolist(), recurs.tolist(), strict=True):
        body = _GREETING.match(text).end()  # type: ignore[union-attr]
        first = max(body + _SHORTEST, 0 if has_footer else len(text) - _LONGEST_SIGNATURE)
        for found in sign_off.finditer(text, first, _REACH):
            for start in dict.fromkeys([body, 0]):
                rows.append(row)
                parts.append(text[start : found.start()])
    return np.array(rows, np.intp), hashes(fold(parts)).whole


def signed_copies(
    texts: pd.Series, twins: np.ndarray, labels: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The pairs of rows that have one message, and the hash of each row's message, or 0.

    `twins` holds the hashes of the whole texts. What very many rows share, or rows with mixed
    labels, is a stock opening and no message.
    """
    rows, keys = messages(texts)
    rows, keys = np.r_[np.arange(len(texts)), rows], np.r_[twins, keys]
    shared = np.flatnonzero(pd.Index(keys).duplicated(keep=False))
    group = pd.Series(shared).groupby
    copies = group(keys[shared]).transform("size")
    alike = group([keys[shared], labels[rows[shared]]]).transform("size")
    is_stock = (copies > _MOST_COPIES) | (
        alike.groupby(keys[shared]).transform("max") <= copies / 2
    )
    own = np.setdiff1d(np.arange(len(texts), len(rows)), shared[is_stock])
    first = pd.Series(keys[own]).groupby(rows[own]).first().reindex(range(len(texts)), fill_value=0)
    return rows[equal_pairs(keys, shared[~is_stock])], first.to_numpy()


def _sign_offs(texts: list[str]) -> list[str]:
    """The words that often open a later line or sentence, and seldom stand anywhere else.

    In letters they are such as "Regards," and "--", in any language. After "Also," and its like,
    the sentence goes on in lower case.
    """
    text = " \0 ".join(text[:_REACH] for text in texts)
    lines, sentences = (
        Counter(re.findall(rf"{end}\s*([^\s\0]+)", text)) for end in ("\n", "[.!?] ")
    )
    anywhere = Counter(text.split())
    going_on = Counter(re.findall(r"[A-Z]\w*,(?= [a-z])", text))
    return [
        word
        for word, count in (lines + sentences).items()
        if count >= max(5, 0.75 * anywhere[word], 2 * going_on[word])
        if lines[word] > count / 2 or count >= 0.75 * anywhere[word.lower()]
    ]
