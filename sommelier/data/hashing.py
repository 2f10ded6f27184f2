"""Compiled passes over the UTF-8 bytes of a column of texts: filtering, hashing and MinHash.

A text's shingles are its runs of five characters. Saved models hold these hashes and signatures,
so a change in how they are computed needs a new version of the model format.
"""

from collections.abc import Callable

import numpy as np

from sommelier.models.compiled import compiled
from sommelier.support.parallel import pieces, thread_map
from sommelier.text.packed import Packed

SHINGLE = 5
BINS = 128
SLOTS = 2**20
"""The size of a table that is indexed by a shingle's hash."""
_BAND = 4
_BUCKET_DEPTH = 8
_MOST_PARTNERS = 16
_EMPTY = 2**32
_BATCH = 10_000


def on_threads(
    function: Callable[..., tuple], texts: Packed, *more: np.ndarray
) -> list[np.ndarray]:
    """A pass that gives arrays with a row for each text, made in batches."""
    data, starts = texts
    batches = [starts[rows.start : rows.stop + 1] for rows in pieces(len(starts) - 1, _BATCH)]
    results = thread_map(lambda batch: function(data, batch, *more), batches)
    return [np.concatenate(arrays) for arrays in zip(*results, strict=True)]


@compiled(allocates=True)
def lower_and_filter(data: np.ndarray, starts: np.ndarray, kept: np.ndarray) -> tuple:
    """The texts with only the `kept` bytes, and with ASCII letters in lower case."""
    out = np.empty(starts[-1] - starts[0] + 1, np.uint8)
    ends = np.zeros(len(starts), np.int64)
    size = 0
    for row in range(len(starts) - 1):
        for byte in data[starts[row] : starts[row + 1]]:
            out[size] = byte + 32 * (65 <= byte <= 90)
            size += kept[byte]
        ends[row + 1] = size
    return out[:size], ends


@compiled(inline="always")
def _mix(value: np.uint64) -> np.uint64:
    """SplitMix64's finaliser."""
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))


@compiled(allocates=True)
def hashes(data: np.ndarray, starts: np.ndarray) -> tuple:
    """A 64-bit hash (FNV-1a, mixed) of each text, and one of each text without its digits."""
    out, prime = np.empty((2, len(starts) - 1), np.int64), np.uint64(0x100000001B3)
    for row in range(len(starts) - 1):
        whole = words = np.uint64(0xCBF29CE484222325)
        for byte in data[starts[row] : starts[row + 1]]:
            whole = (whole ^ np.uint64(byte)) * prime
            if not 48 <= byte <= 57:
                words = (words ^ np.uint64(byte)) * prime
        out[0, row], out[1, row] = _mix(whole), _mix(words)
    return out[0], out[1]


@compiled(allocates=True)
def measure(data: np.ndarray, starts: np.ndarray) -> tuple:
    """For each text, its length, digits and runs of digits. A CJK character counts as three."""
    out = np.empty((3, len(starts) - 1), np.int32)
    for row in range(len(starts) - 1):
        length = digits = runs = 0
        in_number = False
        for byte in data[starts[row] : starts[row + 1]]:
            length += ((byte & 0xC0) != 0x80) + 2 * (0xE3 <= byte <= 0xED)
            is_digit = 48 <= byte <= 57
            digits += is_digit
            runs += is_digit and not in_number
            in_number = is_digit
        out[0, row], out[1, row], out[2, row] = length, digits, runs
    return out[0], out[1], out[2]


@compiled()
def _shingles(text: np.ndarray, ignored: np.ndarray, out: np.ndarray) -> int:
    """Write the hashes of a text's shingles to `out`, and count them."""
    window, characters, count = np.uint64(0), 0, 0
    for place in range(len(text)):
        byte = np.uint64(text[place])
        if text[place] & 0xC0 == 0x80:  # a further byte of the same character
            own = (window & np.uint64(0xFFF)) * np.uint64(67) + byte
            window = (window & ~np.uint64(0xFFF)) | (own & np.uint64(0xFFF))
        else:
            window = ((window << np.uint64(12)) | byte) & np.uint64(2 ** (12 * SHINGLE) - 1)
            characters += 1
        if characters >= SHINGLE and (place + 1 == len(text) or text[place + 1] & 0xC0 != 0x80):
            out[count] = _mix(window) >> np.uint64(1)
            count += not len(ignored) or not ignored[out[count] & (SLOTS - 1)]
    return count


@compiled(allocates=True)
def _scratch(starts: np.ndarray) -> np.ndarray:
    longest = 0
    for row in range(len(starts) - 1):
        longest = max(longest, starts[row + 1] - starts[row])
    return np.empty(longest, np.int64)


@compiled(allocates=True)
def signatures(data: np.ndarray, starts: np.ndarray, ignored: np.ndarray) -> tuple:
    """One-permutation MinHash, a byte for each bin; and each text's number of shingles.

    Two texts agree in about the share of bins that is the Jaccard overlap of their shingles.
    """
    out = np.zeros((len(starts) - 1, BINS), np.uint8)
    counts = np.zeros(len(out), np.int32)
    found, least = _scratch(starts), np.empty(BINS, np.int64)
    for row in range(len(out)):
        counts[row] = _shingles(data[starts[row] : starts[row + 1]], ignored, found)
        least[:] = _EMPTY
        for value in found[: counts[row]]:
            least[value >> 56] = min(least[value >> 56], value & (_EMPTY - 1))
        for place in range(BINS if counts[row] else 0):
            source, attempt = place, 0
            while least[source] == _EMPTY:  # every text borrows from other bins in the same order
                attempt += 1
                source = int(np.int64(_mix(np.uint64(attempt * BINS + place)) >> np.uint64(57)))
            out[row, place] = least[source] & 255
    return out, counts


@compiled(allocates=True)
def candidates(marks: np.ndarray, least: np.ndarray, blocks: np.ndarray, known: int) -> np.ndarray:
    """Pairs (later row, earlier row) whose signatures agree in at least one row's `least` share.

    Only rows of one block that agree in a whole band of bins are compared, and each row with a few
    others, so the cost is linear. If `known` is above 0, each pair joins one of the first `known`
    rows to one of the rest.
    """
    count, bins = marks.shape
    bands = marks.view(np.uint32)
    partners = np.empty((count, _MOST_PARTNERS), np.int32)
    found = np.zeros(count, np.int32)
    latest, previous = np.empty(2 * count + 1, np.int32), np.empty(count, np.int32)
    keys = np.empty(count, np.int64)
    for band in range(bins // _BAND):
        latest[:] = -1
        for row in range(count):
            keys[row] = (blocks[row] << 32) | np.int64(bands[row, band])
        for row in range(count):
            slot = ((_mix(np.uint64(keys[row])) >> np.uint64(32)) * np.uint64(len(latest))) >> 32
            other = latest[slot]
            if row < known or not known:
                previous[row], latest[slot] = other, row
            for _ in range(_BUCKET_DEPTH if row >= known else 0):
                if other < 0 or found[row] == _MOST_PARTNERS:
                    break
                if keys[other] == keys[row]:
                    agreeing, is_new = 0, True
                    for place in range(bins):
                        agreeing += marks[row, place] == marks[other, place]
                    for place in range(found[row]):
                        is_new &= partners[row, place] != other
                    if is_new and agreeing >= bins * min(least[row], least[other]):
                        partners[row, found[row]] = other
                        found[row] += 1
                other = previous[other]
    pairs, size = np.empty((2, found.sum()), np.int64), 0
    for row in range(count):
        for other in partners[row, : found[row]]:
            pairs[0, size], pairs[1, size] = row, other
            size += 1
    return pairs


@compiled(allocates=True)
def overlaps(
    data: np.ndarray, starts: np.ndarray, ignored: np.ndarray, pairs: np.ndarray
) -> np.ndarray:
    """The Jaccard overlap of each pair's shingles."""
    out = np.zeros(pairs.shape[1])
    found, seen = _scratch(starts), np.full(SLOTS, -1, np.int32)
    for pair in range(len(out)):
        shared = union = 0
        for side in range(2):
            row, stamp = pairs[side, pair], 2 * pair + side
            count = _shingles(data[starts[row] : starts[row + 1]], ignored, found)
            for value in found[:count]:
                slot = value & (SLOTS - 1)
                shared += side == 1 and seen[slot] == 2 * pair
                union += seen[slot] < 2 * pair
                seen[slot] = stamp
        out[pair] = shared / max(union, 1)
    return out


@compiled(allocates=True)
def text_counts(data: np.ndarray, starts: np.ndarray, ignored: np.ndarray) -> np.ndarray:
    """For each slot, how many of the texts have a shingle there."""
    counts, seen = np.zeros(SLOTS, np.int32), np.zeros(SLOTS, np.int32)
    found = _scratch(starts)
    for row in range(1, len(starts)):
        for value in found[: _shingles(data[starts[row - 1] : starts[row]], ignored, found)]:
            counts[value & (SLOTS - 1)] += seen[value & (SLOTS - 1)] != row
            seen[value & (SLOTS - 1)] = row
    return counts
