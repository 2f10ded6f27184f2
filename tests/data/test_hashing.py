"""The bulk passes over texts, against plain Python on one text at a time."""

import string
import unicodedata

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from sommelier.data.folding import Hashes, fold
from sommelier.data.twins import Sketch
from tests.data.preparing import sentences

SIGNS = "aeAE1 .-\té\u0301\u0323ßİΣﬁ½Ａｶﾞ酒。\u1112\u1161\u11ab\u00a0\u00ad’😀"
TEXTS = st.lists(st.text(SIGNS, max_size=8), max_size=8)


def plainly_folded(text):
    def is_filler(sign):
        if sign.isascii():
            return sign in string.punctuation + string.whitespace
        return unicodedata.category(sign).startswith(("P", "Z", "Cc", "Cf"))

    normal = unicodedata.normalize("NFKC", text).casefold()
    return "".join(sign for sign in normal if not is_filler(sign)) or text


@given(TEXTS)
def test_a_text_folds_the_same_whatever_stands_beside_it(texts):
    assert fold(pd.Series(texts, dtype="str")).tolist() == list(map(plainly_folded, texts))


@given(st.lists(st.text("a1é2", max_size=3), max_size=12))
def test_hashes_are_equal_where_texts_are(texts):
    hashes, texts = Hashes.of(texts), pd.Series(texts, dtype="str")
    for found, keys in zip(hashes, [texts, texts.str.replace(r"\d", "", regex=True)], strict=True):
        assert pd.factorize(found)[0].tolist() == pd.factorize(keys)[0].tolist()


def test_overlaps_are_those_of_the_sets_of_shingles():
    random = np.random.default_rng(0)
    texts = ["".join(random.choice(list("abж"), size)) for size in random.integers(0, 60, 40)]
    sets = [{text[at : at + 5] for at in range(len(text) - 4)} for text in texts]
    pairs = np.stack([np.sort(random.integers(0, 40, 300)), random.integers(0, 40, 300)])
    expected = [len(sets[a] & sets[b]) / max(len(sets[a] | sets[b]), 1) for a, b in pairs.T]
    assert Sketch(pd.Series(texts)).overlaps(pairs).tolist() == expected


def test_near_twins_are_found_across_batches_on_any_number_of_cores(monkeypatch):
    originals = sentences(12_000)
    texts = pd.Series([*originals, *(f"Re: {text}" for text in originals)])
    found = []
    for cores in "13":
        monkeypatch.setenv("OMP_NUM_THREADS", cores)
        found.append(Sketch(fold(texts)).pairs().tolist())
    assert found[0] == found[1] == [list(range(12_000, 24_000)), list(range(12_000))]
