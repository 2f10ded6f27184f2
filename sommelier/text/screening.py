"""Finding in bulk the few texts that need a closer look in Python.

A screen is a pattern for RE2, Arrow's regular expression engine, which is many times quicker than
Python's but has no look-around. It matches at least the texts that its exact pattern would.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
import regex

from sommelier.support.parallel import pieces, thread_map
from sommelier.text.packed import FEW_TEXTS, as_column

EVERYTHING = ""
PLAIN = " -~\xa1-\u012f\u0132-\u02af\u0388-\u03ce\u0400-\u0482\u2010-\u2027€"
"""Latin, Greek and Cyrillic signs that NFC keeps, and whose cases both engines pair alike."""
_BATCH = 10_000

_SIGN = rf"(?:\\[d -/:-@\[-`{{-~]|(?![\\\[\]])[{PLAIN}])"
_NUMBER = r"(?:0|[1-9][0-9]*)"
_PIECE = regex.compile(
    r"(?P<look>\(\?<?[=!])|(?P<edge>\\[bB])"
    rf"|(?P<same>^\(\?i\)|\(\?i?:|\((?![?*])|\{{{_NUMBER}(?:,{_NUMBER}?)?\}}|(?![({{]){_SIGN}"
    rf"|\[\^?+(?:(?!-[^ -~]){_SIGN})+\])"
    r"|(?P<any>\\[wWsSD]|\\[pP]\{[^}]*\}|\[\^?+(?:\\.|[^\\\[\]])+\])|(?P<unknown>(?s:.))"
)


def screen_for(pattern: str) -> str:
    """A screen for a `regex` pattern, valid on PLAIN texts: the pattern less its conditions."""
    kept, looking = [], 0
    for piece in _PIECE.finditer(pattern):
        kind, text = piece.lastgroup, piece[0]
        if kind == "unknown":
            return EVERYTHING
        if not looking:
            kept.append({"same": text, "any": "."}.get(str(kind), "(?:)"))
        if looking or kind == "look":
            looking += text.startswith("(") - (text == ")")
    return "".join(kept)


def suspects(texts: Any, screen: str, rows: np.ndarray | None = None) -> dict[int, str]:
    """By position, at least the texts that match a screen, out of `rows` or else of all.

    The texts are a list, or a Series or Arrow array of strings.
    """
    if isinstance(texts, list) and len(texts) < FEW_TEXTS and rows is None:
        return dict(enumerate(texts))
    import pyarrow as pa
    import pyarrow.compute as pc

    positions = np.arange(len(texts)) if rows is None else rows
    try:
        column = as_column(texts)
    except UnicodeError:  # half a surrogate pair
        return {row: texts[row] for row in positions.tolist()}

    def matching(part: slice) -> Iterable[tuple[int, str]]:
        batch = column[part] if rows is None else column.take(rows[part])
        try:
            found = pc.indices_nonzero(pc.match_substring_regex(batch, screen)).to_numpy()
        except (pa.ArrowInvalid, UnicodeError):  # RE2 limits a pattern's size and syntax
            found = np.arange(len(batch))
        return zip(positions[part][found].tolist(), batch.take(found).to_pylist(), strict=True)

    batches = thread_map(matching, pieces(len(positions), _BATCH))
    return {row: text for batch in batches for row, text in batch}
