"""NLTK's averaged perceptron tagger as arrays and one compiled loop.

Weights are added in NLTK's order and ties broken its way, so the tags are the same.
"""

from collections import defaultdict
from functools import cache
from typing import Any

import numpy as np
from nltk.tag import PerceptronTagger
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from sommelier.support import progress
from sommelier.support.compiled import compiled
from sommelier.support.parallel import thread_map
from sommelier.text.corpus import Sequences

_BATCH = 2_000
_AFTER_TAG = "i-1 tag+i word "

# Columns of the table that holds, for each distinct token, the rows of weights that it brings.
_SUFFIX, _INITIAL, _WORD, _BACK1, _BACK1_SUFFIX, _BACK2, _NEXT1, _NEXT1_SUFFIX, _NEXT2 = range(9)
_FIXED_TAG, _PAIR = 9, 10


@cache
def english_perceptron() -> dict[str, Any]:
    """NLTK's English model as plain lists and a features × tags matrix of weights."""
    stock = PerceptronTagger()
    tags, features = sorted(stock.classes), stock.model.weights
    numbers = {tag: number for number, tag in enumerate(tags)}
    weights = [weight for row in features.values() for weight in row.values()]
    columns = [numbers[tag] for row in features.values() for tag in row]
    offsets = np.cumsum([0, *map(len, features.values())])
    # NLTK rounds its weights to three places, so whole thousandths lose nothing.
    whole = np.rint(np.array(weights) * 1000).astype(np.int32)
    return {
        "tags": tags,
        "features": list(features),
        "thousandths": csr_matrix((whole, columns, offsets), shape=(len(features), len(tags))),
        "fixed_tags": dict(stock.tagdict),
    }


class Tagger:
    """Part-of-speech tags from a model in the form of `english_perceptron`."""

    def __init__(self, model: dict[str, Any]) -> None:
        self._stock = PerceptronTagger(load=False)
        self._fixed_tags = model["fixed_tags"]
        self.tags: list[str] = model["tags"]
        history = [*self.tags, *self._stock.START]
        self._numbers = {tag: number for number, tag in enumerate(history)}

        # Row 0 is all zeros and stands for every feature that the model does not know.
        self._rows = {feature: row for row, feature in enumerate(model["features"], 1)}
        self._weights = np.pad(model["thousandths"].toarray(), ((1, 0), (0, 0))) / 1000

        self._history = np.array(
            [[self._history_rows(back1, back2) for back2 in history] for back1 in history], np.int32
        )
        self._pairs, self._after_tag = self._index_pairs(history)

    def tag(self, words: list[str], tokens: Sequences) -> NDArray[np.uint8]:
        """For each token, the place of its tag in `tags`."""
        edges = [*self._stock.START, *self._stock.END]
        table = [self._token_rows(token, self._stock.normalize(token)) for token in words]
        rows = np.array(table + [self._token_rows(edge, edge) for edge in edges], np.int32)
        model = (self._weights, self._rows["bias"], self._history, self._after_tag)
        tags = np.empty(len(tokens.ids), np.uint8)
        texts = tokens.rows

        with progress.task("Tagging words", texts) as advance:

            def tag_batch(first: int) -> None:
                offsets = tokens.offsets[first : first + _BATCH + 1]
                _tag_texts(tokens.ids, offsets, rows, *model, tags)
                advance(len(offsets) - 1)

            thread_map(tag_batch, range(0, texts, _BATCH))
        return tags

    def _history_rows(self, back1: str, back2: str) -> list[int]:
        features = (f"i-1 tag {back1}", f"i-2 tag {back2}", f"i tag+i-2 tag {back1} {back2}")
        return [self._rows.get(feature, 0) for feature in features]

    def _index_pairs(self, history: list[str]) -> tuple[dict[str, int], NDArray[np.int32]]:
        """Numbers for the words that the model knows after a tag, and their rows for each tag."""
        known: dict[str, dict[str, int]] = defaultdict(dict, {"": {}})
        for feature, row in self._rows.items():
            if feature.startswith(_AFTER_TAG):
                tag, _, word = feature.removeprefix(_AFTER_TAG).partition(" ")
                known[word][tag] = row
        table = [[rows.get(tag, 0) for tag in history] for rows in known.values()]
        return {word: number for number, word in enumerate(known)}, np.array(table, np.int32)

    def _token_rows(self, token: str, word: str) -> list[int]:
        features = (
            f"i suffix {token[-3:]}",
            f"i pref1 {token[0]}",
            f"i word {word}",
            f"i-1 word {word}",
            f"i-1 suffix {word[-3:]}",
            f"i-2 word {word}",
            f"i+1 word {word}",
            f"i+1 suffix {word[-3:]}",
            f"i+2 word {word}",
        )
        fixed_tag = self._numbers.get(self._fixed_tags.get(token), -1)
        return [
            *(self._rows.get(name, 0) for name in features),
            fixed_tag,
            self._pairs.get(word, 0),
        ]


@compiled()
def _tag_texts(
    ids: NDArray[np.integer],
    offsets: NDArray[np.integer],
    rows: NDArray[np.int32],
    weights: NDArray[np.float64],
    bias: int,
    history: NDArray[np.int32],
    after_tag: NDArray[np.int32],
    tags: NDArray[np.uint8],
) -> None:
    classes = weights.shape[1]
    edges = len(rows) - 4  # two rows for what stands before a text, then two for what follows it
    scores = np.empty(classes)
    for text in range(len(offsets) - 1):
        start, end = offsets[text], offsets[text + 1]
        tag1, tag2 = classes, classes + 1
        for i in range(start, end):
            own = ids[i]
            best = rows[own, _FIXED_TAG]
            if best < 0:
                back2 = ids[i - 2] if i - 2 >= start else edges + i - start
                back1 = ids[i - 1] if i - 1 >= start else edges + 1
                next1 = ids[i + 1] if i + 1 < end else edges + 2
                next2 = ids[i + 2] if i + 2 < end else edges + 4 + i - end
                for tag in range(classes):
                    scores[tag] = weights[bias, tag]
                for row in (
                    rows[own, _SUFFIX],
                    rows[own, _INITIAL],
                    history[tag1, tag2, 0],
                    history[tag1, tag2, 1],
                    history[tag1, tag2, 2],
                    rows[own, _WORD],
                    after_tag[rows[own, _PAIR], tag1],
                    rows[back1, _BACK1],
                    rows[back1, _BACK1_SUFFIX],
                    rows[back2, _BACK2],
                    rows[next1, _NEXT1],
                    rows[next1, _NEXT1_SUFFIX],
                    rows[next2, _NEXT2],
                ):
                    for tag in range(classes):
                        scores[tag] += weights[row, tag]
                best = 0
                for tag in range(classes):
                    if scores[tag] >= scores[best]:
                        best = tag
            tags[i] = best
            tag1, tag2 = best, tag1
