"""Compiled passes over the UTF-8 bytes of a column of texts: filtering, hashing and MinHash.

A text's shingles are its runs of five characters. Saved models hold these hashes and signatures,
so a change in how they are computed needs a new version of the model format.
"""

from collections.abc import Callable

import numpy as np

from sommelier.models.compiled import compiled
from sommelier.support.parallel import cores, pieces, thread_map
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
            out[np.uint64(size)] = byte + 32 * (65 <= byte <= 90)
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
    for byte in text:
        if byte & 0xC0 == 0x80:  # a further byte of the same character
            own = (window & np.uint64(0xFFF)) * np.uint64(67) + byte
            window = (window & ~np.uint64(0xFFF)) | (own & np.uint64(0xFFF))
        else:
            window = ((window << np.uint64(12)) | byte) & np.uint64(2 ** (12 * SHINGLE) - 1)
            characters += 1
        out[np.uint64(characters - 1)] = window  # an unsigned index needs no check of its sign
    for shingle in out[SHINGLE - 1 : characters]:
        value = _mix(np.uint64(shingle)) >> np.uint64(1)
        out[np.uint64(count)] = value
        count += not len(ignored) or not ignored[value & np.uint64(SLOTS - 1)]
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
            own = np.uint64(value >> 56)
            least[own] = min(least[own], value & (_EMPTY - 1))
        for place in range(BINS if counts[row] else 0):
            source, attempt = place, 0
            while least[source] == _EMPTY:  # every text borrows from other bins in the same order
                attempt += 1
                source = int(np.int64(_mix(np.uint64(attempt * BINS + place)) >> np.uint64(57)))
            out[row, place] = least[source] & 255
    return out, counts


def candidates(marks: np.ndarray, least: np.ndarray, blocks: np.ndarray, known: int) -> np.ndarray:
    """Pairs (later row, earlier row) whose signatures agree in at least one row's `least` share.

    Only rows of one block that agree in a whole band of bins are compared, and each row with a few
    others, so the cost is linear. If `known` is above 0, each pair joins one of the first `known`
    rows to one of the rest.
    """
    # Each thread builds the same tables, so more than a few would gain nothing.
    shares = pieces(len(marks), max(len(marks) // min(cores(), 4) + 1, _BATCH))
    return np.hstack(
        thread_map(lambda own: _partners(marks, least, blocks, known, own.start, own.stop), shares)
    )


@compiled(allocates=True)
def _partners(
    marks: np.ndarray, least: np.ndarray, blocks: np.ndarray, known: int, start: int, stop: int
) -> np.ndarray:
    """The candidates whose later row is from `start` to before `stop`."""
    count, bins = marks.shape
    bands = marks.view(np.uint32)
    partners = np.empty((count, _MOST_PARTNERS), np.int32)
    found = np.zeros(count, np.int32)
    latest, previous = np.empty(2 * count + 1, np.int32), np.empty(count, np.int32)
    keys = np.empty(count, np.int64)
    for band in range(bins // _BAND):
        latest[:] = -1
        for row in range(stop):
            keys[row] = (blocks[row] << 32) | np.int64(bands[row, band])
        for row in range(stop):
            slot = ((_mix(np.uint64(keys[row])) >> np.uint64(32)) * np.uint64(len(latest))) >> 32
            previous[row] = latest[slot]
            if row < known or not known:
                latest[slot] = row
        for row in range(max(start, known), stop):
            other = previous[row]
            for _ in range(_BUCKET_DEPTH):
                if other < 0 or found[row] == _MOST_PARTNERS:
                    break
                if keys[other] == keys[row]:
                    agreeing, is_new = np.uint8(0), True
                    for place in range(bins):
                        agreeing = np.uint8(agreeing + (marks[row, place] == marks[other, place]))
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


def overlaps(texts: Packed, ignored: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """The Jaccard overlap of each pair's shingles."""
    longest = np.diff(texts.starts).max(initial=0)
    batches = [np.ascontiguousarray(pairs[:, part]) for part in pieces(pairs.shape[1], _BATCH)]
    return np.concatenate(thread_map(lambda own: _overlaps(*texts, ignored, own, longest), batches))


@compiled(allocates=True)
def _overlaps(
    data: np.ndarray, starts: np.ndarray, ignored: np.ndarray, pairs: np.ndarray, longest: int
) -> np.ndarray:
    out = np.zeros(pairs.shape[1])
    # For each side of a pair: its row, which the next pair often has too, and its shingles as a
    # list and as a set of bits, which is small enough for the processor's cache.
    rows, listed, distinct = np.full(2, -1), np.zeros(2, np.int64), np.zeros(2, np.int64)
    found, sets = np.empty((2, longest), np.int64), np.zeros((2, SLOTS // 64), np.int64)
    for pair in range(len(out)):
        for side in range(2):
            row, own, first = pairs[side, pair], sets[side], sets[0]
            if side == 0 and row == rows[0]:
                continue
            for value in found[side, : listed[side]]:
                own[np.uint64(value & (SLOTS - 1)) >> 6] = 0
            listed[side] = _shingles(data[starts[row] : starts[row + 1]], ignored, found[side])
            size = shared = 0
            for value in found[side, : listed[side]]:
                word, bit = np.uint64(value & (SLOTS - 1)) >> 6, value & 63
                is_new = (~own[word] >> bit) & 1
                size += is_new
                shared += is_new & (first[word] >> bit)
                own[word] |= 1 << bit
            rows[side], distinct[side] = row, size
        out[pair] = shared / max(distinct[0] + distinct[1] - shared, 1)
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
