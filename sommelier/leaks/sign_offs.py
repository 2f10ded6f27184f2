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
_MOST_COPIES = 50  # what more texts share is a form
_SPACE = "[ \t\n]"  # pandas would run \s in Python, several times as slowly
_GREETING = re.compile(r"(?:[^\s,.!?]+ ){0,3}[^\s,.!?]+,|")


def signed_copies(texts: pd.Series, twins: np.ndarray) -> np.ndarray:
    """Pairs of positions whose texts are twins, from after any greeting up to a sign-off.

    `twins` holds the hashes of the whole texts.
    """
    if not (words := _sign_offs(texts.iloc[:_SAMPLE].tolist())):
        return np.empty((2, 0), np.intp)
    sign_off = re.compile(f"{_SPACE}(?:{'|'.join(map(re.escape, words))}){_SPACE}")
    signed = np.flatnonzero(texts.str.contains(sign_off.pattern))
    messages = [
        (row, text[start : found.start()])
        for row, text in zip(signed.tolist(), texts.iloc[signed].tolist(), strict=True)
        for body in [_GREETING.match(text).end()]  # type: ignore[union-attr]
        for found in sign_off.finditer(text, body + _SHORTEST, _REACH)
        for start in {0, body}
    ]
    rows = np.r_[np.arange(len(texts)), [row for row, _ in messages]].astype(np.intp)
    keys = np.r_[twins, hashes(fold([message for _, message in messages])).whole]
    copies = pd.Series(keys).groupby(keys, sort=False).transform("size")
    return rows[equal_pairs(keys, np.flatnonzero(copies.between(2, _MOST_COPIES)))]


def _sign_offs(texts: list[str]) -> list[str]:
    """The words that often open a later line or sentence, and seldom stand anywhere else.

    In letters they are such as "Regards," and "--", in any language.
    """
    text = " \0 ".join(text[:_REACH] for text in texts)
    lines, sentences = (
        Counter(re.findall(rf"{end}\s*([^\s\0]+)", text)) for end in ("\n", "[.!?] ")
    )
    anywhere = Counter(text.split())
    return [
        word
        for word, count in (lines + sentences).items()
        if count >= max(5, 0.75 * anywhere[word])
        if lines[word] > count / 2 or count >= 0.75 * anywhere[word.lower()]
    ]
