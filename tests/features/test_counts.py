import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

from sommelier.errors import SommelierError
from sommelier.features.bow import BagOfWords
from sommelier.features.chars import CharNGrams
from sommelier.features.length import Length
from sommelier.features.tfidf import Tfidf

sentences = st.lists(st.sampled_from(["a", "b", "cc", "dd", "e-f", "é"]), max_size=7).map(" ".join)
ranges = st.tuples(st.integers(1, 4), st.integers(1, 4)).map(sorted).map(tuple)


def batches(text):
    return st.lists(text, min_size=1, max_size=6)


def assert_same(ours, reference, train, test):
    try:
        expected = reference.fit_transform(train)
    except ValueError:
        with pytest.raises(SommelierError):
            ours.fit(train)
        return
    found = ours.fit_transform(train)
    names = list(ours.get_feature_names_out())
    assert sorted(names) == list(reference.get_feature_names_out())
    order = [reference.vocabulary_[name] for name in names]
    for left, right in (found, expected), (ours.transform(test), reference.transform(test)):
        np.testing.assert_allclose(left.toarray(), right.toarray()[:, order], rtol=1e-5)


@given(batches(sentences), batches(sentences), ranges, st.integers(1, 2), st.booleans())
def test_words_match_scikit_learn(corpus_of, train, test, ngrams, min_df, flag):
    train, test = corpus_of(train), corpus_of(test)
    settings = {"ngram_range": ngrams, "min_df": min_df, "token_pattern": r"\S+"}
    bow = BagOfWords(ngrams=ngrams, min_df=min_df, binary=flag)
    assert_same(bow, CountVectorizer(binary=flag, **settings), train, test)
    tfidf = Tfidf(ngrams=ngrams, min_df=min_df, sublinear=flag)
    assert_same(tfidf, TfidfVectorizer(sublinear_tf=flag, **settings), train, test)


letters = st.text("abÉé 酒好\t\n.", max_size=12)


@given(batches(letters), batches(letters), ranges, st.integers(1, 2))
def test_characters_match_scikit_learn(train, test, ngrams, min_df):
    reference = TfidfVectorizer(
        analyzer="char_wb", ngram_range=ngrams, min_df=min_df, sublinear_tf=True
    )
    assert_same(CharNGrams(ngrams=ngrams, min_df=min_df), reference, train, test)


def test_many_batches_match_scikit_learn():
    random = np.random.default_rng(0)
    words = np.array([f"w{number}" for number in range(3000)])
    many = [" ".join(words[random.zipf(1.3, size) % 3000]) for size in random.integers(0, 90, 2600)]
    reference = TfidfVectorizer(ngram_range=(1, 3), min_df=2, sublinear_tf=True)
    characters = TfidfVectorizer(
        analyzer="char_wb", ngram_range=(2, 5), min_df=2, sublinear_tf=True
    )
    for ours, theirs, train in [
        (Tfidf(ngrams=(1, 3)), reference, many),
        (CharNGrams(ngrams=(2, 5)), characters, many[:400]),
    ]:
        found, expected = ours.fit_transform(train), theirs.fit_transform(train)
        order = [theirs.vocabulary_[name] for name in ours.get_feature_names_out()]
        assert found.shape == expected.shape
        assert abs(found - expected[:, order]).max() < 1e-6
        assert (ours.transform(train) != found).nnz == 0


def test_content_words_are_types_tagged_often_enough(corpus_of):
    corpus = corpus_of(["ripe oak very*", "ripe* oak very*", "ripe* oak*"])
    once = BagOfWords(min_df=1).fit(corpus)
    assert list(once.get_feature_names_out()) == ["oak", "ripe"]
    assert once.transform(corpus_of(["ripe* very"])).toarray().tolist() == [[0, 1]]
    assert list(BagOfWords(min_tagged=2).fit(corpus).get_feature_names_out()) == ["oak"]
    assert len(BagOfWords(tokens="all").fit(corpus).get_feature_names_out()) == 3


def test_split_words_counts_joined_content_words_as_the_study_did(corpus_of):
    corpus = corpus_of(["full-bodied well-made* o'er", "full x-ray made", "x-ray o'er well bodied"])
    joined = ["full-bodied o'er", "full x-ray made", "x-ray o'er well bodied"]
    reference = CountVectorizer(min_df=2)
    expected = reference.fit_transform(joined).toarray()
    bow = BagOfWords(split_words=True)
    np.testing.assert_array_equal(bow.fit_transform(corpus).toarray(), expected)
    assert list(bow.get_feature_names_out()) == list(reference.get_feature_names_out())


@pytest.mark.parametrize(
    ("extractor", "train", "reason"),
    [
        (BagOfWords(), ["plum", "lime"], "features.bow.min_df"),
        (Tfidf(), ["", " "], "no words"),
        (Tfidf(min_tagged=3), ["plum", "plum"], "min_tagged"),
        (Tfidf(ngrams=(2, 1)), ["plum"], "features.tfidf.ngrams"),
        (CharNGrams(ngrams=(1, 10**9)), ["plum"], "features.chars.ngrams"),
        (CharNGrams(), ["", " "], "blank"),
    ],
)
def test_refusals_give_the_reason(extractor, train, reason):
    with pytest.raises(SommelierError, match=reason):
        extractor.fit(train)


def test_length_grows_with_the_text_and_stays_in_scale():
    train = ["Short.", "Two sentences. Both brief.", "One. Two! And a third, much longer, one?"]
    length = Length()
    columns = length.fit_transform(train)
    assert (np.diff(columns, axis=0) > 0).all()
    assert (columns.std(axis=0) <= 1.001).all()
    assert length.transform([""]).tolist() == [[0, 0, 0]]
