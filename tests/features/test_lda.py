import numpy as np
import pytest
from gensim.matutils import Sparse2Corpus
from gensim.models import LdaModel
from scipy.special import digamma

from sommelier.errors import SommelierError
from sommelier.features.bow import BagOfWords
from sommelier.features.lda import Topics
from sommelier.features.lda_solver import exp_digamma, infer, train


class EvenStart(np.random.RandomState):
    """Makes gensim start each text's inference where ours does."""

    def gamma(self, shape, scale, size):
        return np.ones(size)


@pytest.fixture(scope="module")
def counts(texts):
    return BagOfWords().fit_transform(texts)


def stock(counts, **settings):
    words = dict(enumerate(map(str, range(counts.shape[1]))))
    model = LdaModel(id2word=words, dtype=np.float64, eval_every=None, **settings)
    model.random_state = EvenStart()
    documents = list(Sparse2Corpus(counts, documents_columns=False))
    model.update(documents)
    return model, documents


def test_exp_digamma_matches_scipy():
    points = np.geomspace(1e-4, 1e8, 500, dtype=np.float32)
    found = [exp_digamma(point) for point in points]
    np.testing.assert_allclose(found, np.exp(digamma(points.astype(float))), rtol=2e-4, atol=1e-10)


@pytest.mark.parametrize("topics", [3, 40])
def test_inference_matches_gensim(counts, topics):
    model, documents = stock(counts[:200], num_topics=topics, chunksize=50, random_state=0)
    word_weights = np.ascontiguousarray(model.expElogbeta.T, dtype=np.float32)
    gamma, _, _ = infer(counts[:200], word_weights, model.alpha[0], model.iterations)
    np.testing.assert_allclose(gamma, model.inference(documents)[0], atol=0.02)


class FileOrder(np.random.RandomState):
    def permutation(self, count):
        return np.arange(count)


@pytest.mark.parametrize("priors", [{"alpha": 0.25, "eta": 0.25}, {"alpha": 0.3, "eta": 0.1}])
def test_training_matches_gensim(counts, priors):
    reference, _ = stock(
        counts[:200], num_topics=4, chunksize=70, passes=2, random_state=0, **priors
    )
    settings = {"topics": 4, "chunk": 70, "passes": 2, "iterations": reference.iterations}
    _, expected = train(counts[:200], FileOrder(0), lambda amount: None, **settings, **priors)
    topics = expected + priors["eta"]
    topics /= topics.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(topics, reference.get_topics(), atol=1e-3)


def test_topics_recover_the_themes(texts, themes):
    lda = Topics(topics=3, passes=10, random_state=0)
    shares = lda.fit_transform(texts)
    np.testing.assert_allclose(shares.sum(axis=1), 1, rtol=1e-5)
    described = lda.describe()
    assert described["share"].sum() == pytest.approx(1)
    for theme, words in enumerate(themes):
        [topic] = set(shares[theme::3].argmax(axis=1))
        assert set(described["words"][topic].split()[:10]) == set(words)


def test_small_shares_become_zero(texts):
    plain = Topics(topics=20, min_share=0, random_state=0).fit_transform(texts)
    cut = Topics(topics=20, min_share=0.05, random_state=0).fit_transform(texts)
    assert 0 < (plain < 0.05).mean() < 1
    np.testing.assert_array_equal(cut, np.where(plain < 0.05, 0, plain))


def test_the_commonest_words_can_be_left_out(texts):
    with_filler = [f"the {text}" for text in texts]
    assert "the" in Topics(topics=2, max_df=1.0).fit(with_filler).vocabulary_.words
    assert "the" not in Topics(topics=2, max_df=0.5).fit(with_filler).vocabulary_.words
    with pytest.raises(SommelierError, match="max_df"):
        Topics(max_df=0.5).fit(["the", "the"])
