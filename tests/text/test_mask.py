import re
import unicodedata
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sommelier.errors import SommelierError
from sommelier.text.mask import Mask, mentions
from sommelier.text.terms import Terms

MASK = Mask(
    ["Merlot", "Cabernet", "Cabernet Sauvignon", "Grüner", "Nero d'Avola", "berry", "红酒", "कम"],
    [r"\$\d+"],
)
KEPT = ["ripe", "Dry", "café", "merlotte", "unmerlot", "7"]
CUT = ["Merlot", "MERLOTS", "cabernet-sauvignon", "Gruner’s", "$15"]
GAPS = [" ", "  ", ", ", ". ", "-", "/", " (", ") ", "—", "; ", "\n", ' "', '" ', "!", " & ", "..."]


def sentences(words):
    pairs = st.lists(st.tuples(st.sampled_from(words), st.sampled_from(GAPS)), max_size=8)
    return pairs.map(lambda pairs: "".join(word + gap for word, gap in pairs))


def masked(text, mask=MASK):
    return mask.transform([text])[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A CABERNET  sauvignon to keep", "A to keep"),
        ("Two Merlots, the Merlots' oak and Merlot's fruit", "Two, the oak and fruit"),
        ("gruner, GRÜNER or Gru\u0308ner wine", "or wine"),
        ("A Cabernet-based, Merlot/Cabernet mix", "A based, mix"),
        ("Of Merlot, Cabernet, Nero d’Avola and more", "Of and more"),
        ("Ripe berries, no blackberry", "Ripe, no blackberry"),
        ("Merlot. Good (Merlot) and “Merlot” too, Merlot.", "Good and too."),
        ('A "Merlot" wine—Merlot—for $15. Merlot! Yes', "A wine—for. Yes"),
        ("Straße café… Merlot œuf", "Straße café… œuf"),
        ("我喜欢红酒和茶", "我喜欢和茶"),
        ("कम कमी", "कमी"),
        (
            "Wait... it's full-bodied (really), 14.5%!!",
            "Wait... it's full-bodied (really), 14.5%!!",
        ),
        ("Merlot", ""),
    ],
)
def test_examples(text, expected):
    assert masked(text) == expected


@settings(max_examples=300)
@given(sentences(KEPT + CUT))
def test_only_the_terms_go_and_nothing_marks_their_place(text):
    result = masked(text)
    assert re.findall(r"\w+", result) == [word for word in re.findall(r"\w+", text) if word in KEPT]
    assert not re.search(r"  |^[ ,.;]| [,.;]|[,;][,.;]|\(\W*\)| [-/]|[-/] |[ ,]$", result)


@settings(max_examples=300)
@given(sentences(KEPT), sentences(KEPT), st.sampled_from(CUT))
def test_a_masked_text_equals_one_that_never_had_the_term(before, after, term):
    assert masked(f"{before} {term} {after}") == masked(f"{before} {after}")


@settings(max_examples=300)
@given(sentences(KEPT + CUT) | st.text(max_size=30))
def test_masking_twice_or_in_another_unicode_form_changes_nothing(text):
    assert masked(masked(text)) == masked(text) == masked(unicodedata.normalize("NFD", text))


@given(st.text(min_size=1, max_size=10).filter(lambda term: re.search("[a-z]", term)))
def test_any_term_is_found_as_text(term):
    assert mentions([f"00 {term} 00", "00"], [term, term]).tolist() == [True, False]


SIGNS = st.text("ab .,!?…—-/&([“)”'’\"\t\u00a0\u2003\u3000。酒", max_size=8)


def masked_in_bulk(texts, mask):
    return mask.transform(texts + [""] * 1000)[: len(texts)]


@settings(max_examples=30)
@given(st.lists(sentences(KEPT + CUT) | SIGNS, min_size=20, max_size=40))
def test_a_text_is_masked_alike_alone_and_in_bulk(texts):
    texts += ["berries", "Merlots'", "a红酒b", "NERO_d’avola", "MÉRLÔT", "Mer\xadlot", "Merłot"]
    for mask in MASK, Mask(patterns=MASK.patterns):
        assert masked_in_bulk(texts, mask) == [masked(text, mask) for text in texts]
    for label in "merlot", "Berry":
        alone = [bool(Terms([label]).spans(text)) for text in texts]
        assert mentions(texts, [label] * len(texts)).tolist() == alone


def test_every_short_run_of_marks_is_tidied_alike_alone_and_in_bulk():
    runs = ["".join(run) for size in range(5) for run in product("a .,…—-(“)'’", repeat=size)]
    texts, mask = [*runs, *(f"a{run}a" for run in runs)], Mask(patterns=["z"])
    assert masked_in_bulk(texts, mask) == [mask.transform([text])[0] for text in texts]


def test_half_a_surrogate_pair_is_masked_in_bulk_too():
    assert masked_in_bulk(["Dry merlot \ud83d"], MASK) == ["Dry \ud83d"]


def test_terms_are_never_patterns():
    assert masked("c++ and a.c but abc", Mask(["C++", "a.c", "(", ""])) == "and but abc"


def test_overlapping_and_newly_joined_terms_go_whole():
    assert masked("a b c d e", Mask(["a b", "b c d"])) == "e"
    assert masked("red oak blend here", Mask(["oak", "red blend"])) == "here"


def test_an_empty_mask_changes_nothing():
    assert Mask().transform([" a  , b "]) == [" a  , b "]


@pytest.mark.parametrize("mask", [Mask(patterns=["(open"]), Mask(terms="Merlot")])
def test_mistakes_are_named(mask):
    with pytest.raises(SommelierError, match=r"open|Merlot"):
        mask.check()


def test_mentions_looks_for_each_texts_own_label():
    texts = ["My Card-arrivals", "card arrival", "a rose", "spammer", "room 7", "anything"]
    labels = ["card_arrival", "top_up", "Rosé", "spam", 7, ""]
    assert mentions(texts, labels).tolist() == [True, False, True, False, True, False]
