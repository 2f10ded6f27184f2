"""The colour and usual name of each variety, from the model-labelled table in varieties.csv.

The colour is that of the wine usually sold under the name. Blends named by their grapes, such as
"Shiraz-Viognier", are worked out from those grapes.
"""

import csv
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from sommelier.text.terms import term_key


@dataclass(frozen=True)
class Variety:
    name: str
    color: str
    canonical: str


@cache
def known_varieties() -> dict[str, Variety]:
    """By the key of each name."""
    with Path(__file__).with_name("varieties.csv").open(encoding="utf-8", newline="") as file:
        _, *rows = csv.reader(file)
    return {term_key(name): Variety(name, color, usual or name) for name, color, usual in rows}


def color_of(variety: str) -> str | None:
    """One of red, white, rosé, sparkling and fortified, or None where that is not known."""
    colors = [grape.color for grape in _grapes(variety)]
    if not colors or colors[0] == "unknown":
        return None
    # A red wine stays red with a little of a white grape in it.
    return colors[0] if colors[0] == "red" or len(set(colors)) == 1 else None


def canonical_name(variety: str) -> str:
    """The name that a variety shares with its synonyms. An unknown one keeps its own."""
    return "-".join(grape.canonical for grape in _grapes(variety)) or " ".join(variety.split())


@cache
def _grapes(variety: str) -> tuple[Variety, ...]:
    """The known names that make up `variety`, longest first; none if anything is left over."""
    known, words, grapes = known_varieties(), term_key(variety).split(), []
    while words:
        ends = [end for end in range(1, len(words) + 1) if " ".join(words[:end]) in known]
        if ends:
            grapes.append(known[" ".join(words[: ends[-1]])])
        elif words[0] != "and":
            return ()
        words = words[max(ends, default=1) :]
    return tuple(grapes)
