"""The words that moved a prediction most, found by leaving each out. Works for any model."""

from collections.abc import Callable

import numpy as np
import regex

from sommelier.tasks import Predictions
from sommelier.text.spelling import EMOJI, UNSPACED

WORDS = 5
_AT_ONCE = 96
_WORD = regex.compile(rf"[{UNSPACED}]{{1,2}}|[\w--[{UNSPACED}]]+(?:['’]\w+)?|{EMOJI}", regex.V1)


def explain(text: str, predict: Callable[[list[str]], Predictions]) -> list[tuple[str, float]]:
    """Words with how far each moved the answer's score, largest first.

    A class is explained by the words for it, and a number by those that raised or lowered it.
    """
    words = list(dict.fromkeys(word.lower() for word in _WORD.findall(text)))

    def effects(groups: list[list[str]]) -> tuple[np.ndarray, np.ndarray]:
        made = predict([text, *(_without(text, set(group)) for group in groups)])
        support = made.task.support(made.scores)
        moved = support[0] - support[1:]
        return moved, moved if made.task.classes else np.abs(moved)

    # A long text is narrowed down by leaving out runs of words, and keeping the weightiest third.
    while len(words) > _AT_ONCE:
        size = -(-len(words) // (_AT_ONCE // 2))
        groups = [words[first : first + size] for first in range(0, len(words), size)]
        kept = np.argsort(-effects(groups)[1], kind="stable")[: len(groups) // 3]
        words = [word for group in sorted(kept) for word in groups[group]]
    moved, weight = effects([[word] for word in words])
    best = np.argsort(-weight, kind="stable")[:WORDS]
    return [(words[place], float(moved[place])) for place in best if weight[place] > 1e-6]


def _without(text: str, words: set[str]) -> str:
    return _WORD.sub(lambda found: " " if found[0].lower() in words else found[0], text)
