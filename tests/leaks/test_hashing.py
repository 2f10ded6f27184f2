"""The bulk passes over texts, against plain Python on one text at a time."""

import string
import unicodedata

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from sommelier.leaks.folding import fold
from sommelier.leaks.hashing import hashes, signatures
from tests.data.preparing import families, sentences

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
    assert fold(texts).to_pylist() == list(map(plainly_folded, texts))


@given(st.lists(st.text("a1é2", max_size=3), max_size=12))
def test_hashes_are_equal_where_texts_are(texts):
    texts = pd.Series(texts, dtype="str")
    for found, keys in zip(
        hashes(texts)[:2], [texts, texts.str.replace(r"\d", "", regex=True)], strict=True
    ):
        assert pd.factorize(found)[0].tolist() == pd.factorize(keys)[0].tolist()


def test_signatures_agree_as_the_sets_of_shingles_overlap():
    random = np.random.default_rng(0)
    texts = ["".join(random.choice(list("abж"), size)) for size in random.integers(5, 600, 40)]
    sets = [{text[at : at + 5] for at in range(len(text) - 4)} for text in texts]
    expected = np.array([[len(a & b) / len(a | b) for a in sets] for b in sets])
    marks = signatures(texts)[0]
    errors = (marks[:, None] == marks).mean(axis=2) - expected
    assert np.abs(errors).max() < 0.12 and abs(errors.mean()) < 0.02


def test_near_twins_are_found_across_batches_on_any_number_of_cores(monkeypatch):
    originals = sentences(12_000)
    for cores in "13":
        monkeypatch.setenv("OMP_NUM_THREADS", cores)
        found = families([*originals, *(f"Re: {text}" for text in originals)])
        assert pd.factorize(found)[0].tolist() == [*range(12_000)] * 2


def test_texts_fold_by_case_spacing_and_punctuation_only():
    same = ["It's  RIPE—très ripe! :-)", "it’s ripe, tre\u0300s ripe:))"]
    assert len(fold(same).unique()) == 1
    assert len(fold(["see http://a.b (now): 1", "See http a b now 1"]).unique()) == 1
    other = [":-)", ":-(", "good 👍", "good 👎", "की", "कि", "x", "x :)", "x :(", "x :/", "x ^_^"]
    other += ["x -_-", "x <3", "x </3", "x (:", "x ):", "x))", "x(("]
    assert len(fold(other).unique()) == len(other)
