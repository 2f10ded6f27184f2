import pickle
import re
import subprocess
import sys

import nltk
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sommelier.errors import SommelierError
from sommelier.text import nltk_data
from sommelier.text.content_words import STUDY_TAGS, ContentWords
from sommelier.text.treebank import Treebank, english_punkt, punkt_parameters

WORDS = """The wine wines is drinks aged Mr U.S etc St 2015 14.5 don't it's cannot Gonna 'tis J a
    full-bodied quickly very Rosé and of I ripe B2 _ p.m"""
GAPS = [" ", " ", ". ", ". ", ", ", ".", "  ", "\n", ' "', '" ', "'", "''", "... ", "? ", "!", " ("]
GAPS += [") ", ". )", "--", "—", ":", "’", "%", "\u00a0", '."', " . ", ",", "` "]
TEXTS = st.lists(
    st.tuples(st.sampled_from(["", *WORDS.split()]), st.sampled_from(GAPS)), max_size=12
).map(lambda pairs: "".join(word + gap for word, gap in pairs))


@pytest.fixture(scope="module", autouse=True)
def needs_nltk_data():
    try:
        nltk_data.require(nltk_data.SENTENCES, nltk_data.TAGGER, nltk_data.STOP_WORDS)
    except SommelierError:
        pytest.skip("set NLTK_DATA to the folder with NLTK's data")


@pytest.fixture(scope="module")
def treebank():
    return Treebank(punkt_parameters(english_punkt()))


@pytest.fixture(scope="module")
def assert_follows_the_study():
    tagger, stop = nltk.tag.PerceptronTagger(), set(nltk.corpus.stopwords.words("english"))

    def recipe(text):
        words = [w for w in nltk.word_tokenize(text) if len(w) > 1 and not re.search(r"\d", w)]
        tagged = [(word.lower(), tag in STUDY_TAGS) for word, tag in tagger.tag(words)]
        return [pair for pair in tagged if pair[0] not in stop]

    def check(texts):
        corpus, expected = ContentWords().fit_transform(texts), list(map(recipe, texts))
        assert corpus == texts
        assert corpus.tokens() == [[word for word, _ in row] for row in expected]
        assert corpus.content.tolist() == [content for row in expected for _, content in row]

    return check


@settings(max_examples=500)
@given(text=TEXTS)
def test_tokens_are_nltks(treebank, text):
    assert treebank.tokenize(text) == nltk.word_tokenize(text)


@settings(max_examples=20)
@given(texts=st.lists(TEXTS, max_size=10))
def test_odd_and_repeated_texts_follow_the_study(assert_follows_the_study, texts):
    assert_follows_the_study(texts + texts[:2])


def test_real_texts_follow_the_study(assert_follows_the_study, real_data):
    wine = pd.read_csv(real_data / "winemag-130k-head.csv", nrows=300)["description"]
    sms = pd.read_csv(real_data / "spam.csv", nrows=300, encoding="latin-1")["v2"]
    bank = pd.read_csv(real_data / "banking77_test.csv")["text"][::10]
    assert_follows_the_study([*wine, *sms, *bank])


def test_tags_do_not_depend_on_the_batch():
    texts = [f"They quickly drink {row} old wines" for row in range(4_100)]
    content = ContentWords().transform(texts).content
    assert content.tolist() == [False, True, True, True] * len(texts)


def test_settings_survive_pickling():
    fitted = ContentWords(
        tags=["NNS"],
        stop_words=None,
        extra_stop_words=["old"],
        stem="english",
        min_length=3,
        digits=True,
    ).fit()
    corpus = pickle.loads(pickle.dumps(fitted)).transform(["We opened the old bottles in 2015."])
    assert corpus.tokens() == [["open", "the", "bottl", "2015"]]
    assert corpus.content.tolist() == [False, False, True, False]


def test_a_fitted_tokeniser_needs_no_nltk_data():
    texts = ["Mr. Smith quickly drinks old wines, etc. They please him."]
    fitted = ContentWords().fit()
    expected = fitted.transform(texts)
    program = f"""
import pickle, sys, nltk
nltk.data.path.clear()
corpus = pickle.load(sys.stdin.buffer).transform({texts})
assert (corpus.tokens(), corpus.content.tolist()) == {expected.tokens(), expected.content.tolist()}
"""
    saved = pickle.dumps(fitted)
    assert len(saved) < 5_000_000
    subprocess.run([sys.executable, "-c", program], input=saved, check=True)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [({"tags": ["NOUN"]}, "NOUN.*NNS"), ({"stop_words": "nltk_klingon"}, "klingon.*english")],
)
def test_check_names_the_mistake(mistake, message):
    with pytest.raises(SommelierError, match=message):
        ContentWords(**mistake).check()
