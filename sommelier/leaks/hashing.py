"""Compiled passes over the UTF-8 bytes of a column of texts: filtering, hashing and MinHash.

Saved models hold these hashes and signatures, so a change in how they are computed needs a new
version of the saved kind `seen_texts`.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sommelier.support.compiled import compiled
from sommelier.support.parallel import pieces, thread_map

SHINGLE = 5
BATCH = 10_000
_BINS, _ANCHORS = 128, 16
_BUCKET_DEPTH = 4
_EMPTY = 2**32


class Hashes(NamedTuple):
    """A value for each text."""

    whole: np.ndarray
    without_digits: np.ndarray
    templates: np.ndarray
    """`without_digits` for a text that is mostly words with a few numbers, and 0 for any other."""
    lengths: np.ndarray
    """In characters. A Chinese, Japanese or Korean one counts as three."""


def hashes(texts: object) -> Hashes:
    return Hashes(*_in_batches(_hashes, texts))


def signatures(texts: object) -> list[np.ndarray]:
    """Each text's MinHash signature and its anchors.

    Two signatures agree in about the share of bins that is the Jaccard overlap of the texts'
    character 5-grams. An anchor is the hash of a 15-character passage, picked by its content, or 0.
    """
    return _in_batches(_signatures, texts)


def as_column(texts: object) -> pa.Array:
    column = pa.array(texts, pa.large_string())
    return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column


def utf8(column: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """The bytes and offsets of Arrow strings: text i is `data[starts[i]:starts[i + 1]]`."""
    _, offsets, content = column.buffers()
    data, starts = np.frombuffer(content or b"", np.uint8), np.frombuffer(offsets, np.int64)
    data.flags.writeable = starts.flags.writeable = False  # or numba would compile twice
    return data, starts[column.offset : column.offset + len(column) + 1]


def _in_batches(function: Callable[..., tuple], texts: object) -> list[np.ndarray]:
    data, starts = utf8(as_column(texts))
    batches = [starts[rows.start : rows.stop + 1] for rows in pieces(len(starts) - 1, BATCH)]
    results = thread_map(lambda batch: function(data, batch), batches)
    return [np.concatenate(arrays) for arrays in zip(*results, strict=True)]


@compiled()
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


@compiled()
def _hashes(data: np.ndarray, starts: np.ndarray) -> tuple:
    """FNV-1a, mixed."""
    out, prime = np.zeros((4, len(starts) - 1), np.int64), np.uint64(0x100000001B3)
    for row in range(len(starts) - 1):
        whole = words = np.uint64(0xCBF29CE484222325)
        length = digits = numbers = 0
        in_number = False
        for byte in data[starts[row] : starts[row + 1]]:
            whole = (whole ^ np.uint64(byte)) * prime
            length += ((byte & 0xC0) != 0x80) + 2 * (0xE3 <= byte <= 0xED)
            if 48 <= byte <= 57:
                digits, numbers, in_number = digits + 1, numbers + (not in_number), True
            else:
                words, in_number = (words ^ np.uint64(byte)) * prime, False
        out[0, row], out[1, row], out[3, row] = _mix(whole), _mix(words), length
        if digits and length - digits >= max(digits, 6 * numbers, 20):
            out[2, row] = out[1, row]
    return out[0], out[1], out[2], out[3].astype(np.int32)


@compiled()
def _signatures(data: np.ndarray, starts: np.ndarray) -> tuple:
    """One-permutation MinHash, with a byte for each bin."""
    out = np.zeros((len(starts) - 1, _BINS), np.uint8)
    anchors = np.zeros((len(out), _ANCHORS), np.uint32)
    least, passages = np.empty(_BINS, np.int64), np.empty(_ANCHORS, np.uint64)
    for row in range(len(out)):
        least[:], passages[:] = _EMPTY, np.uint64(2**64 - 1)
        window, passage, characters = np.uint64(0), np.uint64(0), 0
        end = starts[row + 1]
        for at in range(starts[row], end):
            byte = data[np.uint64(at)]  # an unsigned index needs no check of its sign
            if byte & 0xC0 == 0x80:  # a further byte of the same character
                own = (window & np.uint64(0xFFF)) * np.uint64(67) + byte
                window = (window & ~np.uint64(0xFFF)) | (own & np.uint64(0xFFF))
            else:
                window = ((window << np.uint64(12)) | byte) & np.uint64(2 ** (12 * SHINGLE) - 1)
                characters += 1
            if characters < SHINGLE or (at + 1 < end and data[np.uint64(at + 1)] & 0xC0 == 0x80):
                continue
            shingle = _mix(window) >> np.uint64(1)
            slot = shingle >> np.uint64(56)
            least[slot] = min(least[slot], np.int64(shingle) & (_EMPTY - 1))
            passage = (passage << np.uint64(6)) + shingle * np.uint64(3)
            slot = passage >> np.uint64(60)
            passages[slot] = min(passages[slot], passage)
        for place in range(_ANCHORS):
            anchors[row, place] = ~passages[place] >> np.uint64(28)
        for place in range(_BINS if characters >= SHINGLE else 0):
            source, attempt = place, 0
            while least[source] == _EMPTY:  # every text borrows from other bins in the same order
                attempt += 1
                source = int(np.int64(_mix(np.uint64(attempt * _BINS + place)) >> np.uint64(57)))
            out[row, place] = least[source] & 255
    return out, anchors


@compiled()
def closest(keys: np.ndarray, marks: np.ndarray, known: int) -> np.ndarray:
    """Rows, the earlier row with their key whose signature agrees most, and in how many bins.

    Only the latest few are tried, so the cost is linear. A key of 0 matches none. If `known` is
    above 0, only the later rows look, and only among the first `known`.
    """
    count, bins = marks.shape
    found, size = np.empty((3, count), np.int64), 0
    latest, previous = np.full(2 * count + 1, -1, np.int32), np.empty(count, np.int32)
    for row in range(count):
        slot = ((_mix(np.uint64(keys[row])) >> np.uint64(32)) * np.uint64(len(latest))) >> 32
        other = previous[row] = latest[slot]
        if keys[row] and (row < known or not known):
            latest[slot] = row
        most = bins // 10  # no near-twins agree in fewer
        for _ in range(_BUCKET_DEPTH if row >= known else 0):
            if other < 0:
                break
            if keys[other] == keys[row]:
                agreeing = np.uint8(0)
                for place in range(bins):
                    agreeing = np.uint8(agreeing + (marks[row, place] == marks[other, place]))
                if agreeing > most:
                    most = found[2, size] = agreeing
                    found[0, size], found[1, size] = row, other
            other = previous[other]
        size += most > bins // 10
    return found[:, :size]
