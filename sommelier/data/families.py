"""Families, which are rows that must stay on one side of a split: forming and reuniting them."""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import accumulate

import numpy as np
import pandas as pd


def components(count: int, pairs: np.ndarray) -> np.ndarray:
    """A code for each of `count` rows, shared by those that a chain of pairs connects."""
    from scipy.sparse import coo_array, csgraph

    graph = coo_array((np.ones(pairs.shape[1], dtype=bool), tuple(pairs)), shape=(count, count))
    return csgraph.connected_components(graph, directed=False)[1].astype(np.intp)


def join_while_light(
    codes: np.ndarray, pairs: np.ndarray, weights: np.ndarray, limit: float
) -> np.ndarray:
    """Merge the codes of each pair of rows in turn, unless their rows would weigh over `limit`."""
    from scipy.cluster.hierarchy import DisjointSet

    weight = np.bincount(codes, weights).tolist()
    merged = DisjointSet(range(len(weight)))
    for one, other in codes[pairs].T.tolist():
        total = weight[merged[one]] + weight[merged[other]]
        if total <= limit and merged.merge(one, other):
            weight[merged[one]] = total
    return np.array([merged[code] for code in range(len(weight))])[codes]


def merge(codes: np.ndarray, families: np.ndarray, used: np.ndarray) -> np.ndarray:
    """Merge the codes that share a family, up to a third of the rows: more could not be split."""
    rows = np.arange(len(codes))
    pairs = np.stack([rows, pd.Series(rows).groupby(families).transform("first")])
    return join_while_light(codes, pairs[:, pairs[0] != pairs[1]], used / used.sum(), 1 / 3)


def reunite(
    parts: Sequence[np.ndarray], labels: np.ndarray, families: np.ndarray, seed: int
) -> list[np.ndarray]:
    """Move each family that `parts` divide into one part, keeping the parts' label counts.

    The largest family goes first, to a part drawn by the room that it has left for the family's
    labels. Other rows move only where a label's share would else be off by over a twentieth.
    """
    rows = np.concatenate(parts)
    side = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    label, family = pd.factorize(labels[rows])[0], families[rows]
    by_family = pd.Series(side).groupby(family)
    divided = (by_family.transform("min") != by_family.transform("max")).to_numpy()
    if not divided.any():
        return list(parts)
    single = by_family.transform("size").to_numpy() == 1

    def count(marked: np.ndarray) -> np.ndarray:
        counts = np.zeros((label.max() + 1, len(parts)), dtype=int)
        np.add.at(counts, (label[marked], side[marked]), 1)
        return counts

    room, wanted = count(divided), count(np.ones_like(divided))
    random = np.random.RandomState(seed)
    members = defaultdict(list)
    for place in np.flatnonzero(divided).tolist():
        members[family[place]].append(place)
    queue = [
        (places, Counter(label[places].tolist()))
        for places in sorted(members.values(), key=len, reverse=True)
    ]
    # Single rows and waiting families: what could still give a part its first row of a label.
    left = count(single).sum(axis=1)
    np.add.at(left, [code for _, counts in queue for code in counts], 1)
    # Lists, as NumPy is slow on so few numbers at a time.
    rooms, wants, sides = room.tolist(), wanted.tolist(), range(len(parts))
    for places, counts in queue:
        urgent, space, fitting = [], [0] * len(parts), [0] * len(parts)
        for code, size in counts.items():
            lacking = [part for part in sides if rooms[code][part] == wants[code][part] > 0]
            if len(lacking) >= left[code]:
                urgent += lacking
            for part, free in enumerate(rooms[code]):
                space[part] += size * free
                fitting[part] += min(free, size)
        odds = list(accumulate(max(space[p], 0) * (fitting[p] >= len(places) / 2) for p in sides))
        if urgent:
            chosen = min(urgent)
        elif odds[-1]:
            chosen = bisect(odds, odds[-1] * random.random_sample())
        else:
            chosen = space.index(max(space))
        side[places] = chosen
        for code, size in counts.items():
            rooms[code][chosen] -= size
            left[code] -= 1
    room = np.array(rooms)

    short = (room > np.maximum(wanted / 20, 1)) | ((room == wanted) & (wanted > 0))
    for code, part in zip(*np.nonzero(short), strict=True):
        for place in random.permutation(np.flatnonzero(single & (label == code))):
            if room[code, part] <= 0:
                break
            if room[code, side[place]] < 0:
                room[code, [side[place], part]] += 1, -1
                side[place] = part
    return [np.sort(rows[side == part]) for part in range(len(parts))]
