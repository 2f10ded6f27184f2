import numpy as np
import pytest
from gensim.models import KeyedVectors
from gensim.models import Word2Vec as GensimWord2Vec

from sommelier.errors import SommelierError
from sommelier.features.glove import Glove
from sommelier.features.w2v import Word2Vec


def clusters_of(extractor):
    return {frozenset(words.split()) for words in extractor.describe()["words"]}


def test_w2v_clusters_are_the_themes(texts, themes):
    w2v = Word2Vec(clusters=3, dimensions=20, epochs=20, random_state=0).fit(texts)
    assert clusters_of(w2v) == set(map(frozenset, themes))


def test_skip_gram_learns_the_geometry_that_gensim_does(texts, themes):
    words = [word for theme in themes for word in theme]
    ours = Word2Vec(output="mean", dimensions=20, epochs=30, random_state=0).fit(texts)
    reference = GensimWord2Vec(
        [text.split() for text in texts], vector_size=20, window=8, sg=1, epochs=30, workers=1
    )
    found, expected = ours.transform(words), reference.wv[words]
    scale = np.square(expected).sum(axis=1).mean()
    assert np.abs(found @ found.T - expected @ expected.T).mean() < 0.1 * scale


def test_the_number_of_cores_changes_no_bit_of_the_vectors(texts, monkeypatch):
    found = set()
    for cores in "12":
        monkeypatch.setenv("OMP_NUM_THREADS", cores)
        found.add(Word2Vec(output="mean", random_state=0).fit_transform(texts).tobytes())
    assert len(found) == 1
    assert Word2Vec(output="mean").fit_transform(["plum plum", "plum"]).any()


def test_a_row_marks_the_clusters_of_its_own_words(texts, themes, theme_vectors):
    glove = Glove(path=theme_vectors, clusters=4, random_state=0).fit([*texts, "xyzzy plugh"])
    assert clusters_of(glove) == {*map(frozenset, themes), frozenset({"xyzzy", "plugh"})}
    members = [set(words.split()) for words in glove.describe()["words"]]
    batch = ["plum plum oak", "fig lime", "xyzzy", "unseen"]
    expected = [[bool(words & set(text.split())) for words in members] for text in batch]
    np.testing.assert_array_equal(glove.transform(batch), expected)


def test_the_mean_is_over_the_words_that_have_vectors(theme_vectors):
    reference = KeyedVectors.load_word2vec_format(theme_vectors, no_header=True)
    means = Glove(path=theme_vectors, output="mean").fit_transform(["plum xyzzy fig fig", "xyzzy"])
    expected = [reference[["plum", "fig", "fig"]].mean(axis=0), np.zeros(3)]
    np.testing.assert_allclose(means, expected, rtol=1e-5)


def test_refusals_give_the_reason(texts, theme_vectors):
    with pytest.raises(SommelierError, match=r"30 different word vectors.*features.glove.clusters"):
        Glove(path=theme_vectors).fit(texts)
    with pytest.raises(SommelierError, match="none of the 2 words"):
        Glove(path=theme_vectors).fit(["xyzzy plugh"])
    with pytest.raises(SommelierError, match=r"nowhere\.txt: No such file"):
        Glove(path="nowhere.txt").check()


def test_a_path_may_start_at_home(theme_vectors, monkeypatch):
    monkeypatch.setenv("HOME", str(theme_vectors.parent))
    monkeypatch.setenv("USERPROFILE", str(theme_vectors.parent))
    assert Glove(path="~/themes.txt", output="mean").fit_transform(["plum"]).any()


def test_real_glove_vectors_match_gensim(real_data):
    path = real_data / "glove.6B.50d.subset.txt.gz"
    reference = KeyedVectors.load_word2vec_format(path, no_header=True, limit=2000)
    words = [word for word in reference.index_to_key if word and word.isalpha() and len(word) > 1]
    found = Glove(path=path, output="mean").fit_transform(words)
    np.testing.assert_array_equal(found, reference[words])
