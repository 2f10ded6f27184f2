"""What every extractor promises."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hydra.utils import instantiate
from omegaconf import OmegaConf
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from sommelier.errors import SommelierError
from sommelier.features.bow import BagOfWords
from sommelier.features.chars import CharNGrams
from sommelier.features.glove import Glove
from sommelier.features.lda import Topics
from sommelier.features.length import Length
from sommelier.features.tfidf import Tfidf
from sommelier.features.w2v import Word2Vec
from sommelier.support.constraints import check_settings
from sommelier.text.corpus import Corpus

CONF = Path(__file__).parents[2] / "conf" / "features"
EXTRACTORS = {
    "bow": BagOfWords(),
    "tfidf": Tfidf(),
    "chars": CharNGrams(),
    "length": Length(),
    "lda": Topics(topics=12, passes=2, random_state=0),
    "w2v": Word2Vec(clusters=4, dimensions=12, random_state=0),
    "w2v mean": Word2Vec(output="mean", dimensions=40, random_state=0),
    "glove": Glove(clusters=5, random_state=0),
    "glove mean": Glove(output="mean"),
}


@pytest.fixture(scope="module")
def extractors(theme_vectors):
    return {
        name: clone(each).set_params(path=str(theme_vectors)) if "glove" in name else each
        for name, each in EXTRACTORS.items()
    }


@pytest.fixture(params=EXTRACTORS)
def extractor(request, extractors):
    return clone(extractors[request.param])


def dense(matrix):
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def assert_identical(left, right):
    np.testing.assert_array_equal(dense(left), dense(right), strict=True)


def test_fit_transform_is_fit_then_transform(extractor, texts):
    matrix = extractor.fit_transform(texts)
    assert_identical(matrix, clone(extractor).fit(pd.Series(texts)).transform(np.array(texts)))
    assert matrix.dtype == np.float32
    assert matrix.shape == (len(texts), len(set(extractor.get_feature_names_out())))
    assert (matrix.min() < 0) == extractor.signed
    if sparse.issparse(matrix):
        assert matrix.indices.dtype == np.int32
        assert sparse.csr_matrix((matrix.data, matrix.indices, matrix.indptr)).has_canonical_format


def test_a_text_gets_the_same_row_in_any_batch(extractor, texts):
    extractor.fit(texts)
    odd = ["", "unheard-of words only", "plum zzz cherry", "plum " * 500, texts[0]]
    together = extractor.transform(texts[:300] + odd)[300:]
    assert np.isfinite(dense(together)).all()
    for row, text in enumerate(odd):
        assert_identical(extractor.transform([text]), together[row : row + 1])
    assert extractor.transform([]).shape == (0, together.shape[1])


def test_only_the_fitted_texts_are_learnt_from(extractor, texts, corpus_of):
    alone = corpus_of(texts)
    wider = corpus_of(["aaa plum", *texts, "mmm lime"]).take(np.arange(1, len(texts) + 1))
    last = len(wider.words) - 1
    renumbered = Corpus(texts, wider.words[::-1], last - wider.ids, wider.offsets)
    other = clone(extractor)
    assert_identical(extractor.fit_transform(alone), other.fit_transform(renumbered))
    assert list(extractor.get_feature_names_out()) == list(other.get_feature_names_out())


def in_new_process(script, payload, **environment):
    prelude = "import pickle, sys; payload = pickle.load(sys.stdin.buffer); "
    done = subprocess.run(
        [sys.executable, "-c", f"{prelude}{script}; pickle.dump(result, sys.stdout.buffer)"],
        input=pickle.dumps(payload),
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        check=True,
    )
    return pickle.loads(done.stdout)


def test_threads_and_hash_seed_change_nothing(extractors, texts):
    script = "result = [each.fit_transform(payload[1]) for each in payload[0]]"
    payload = (list(extractors.values()), texts * 2)
    one = in_new_process(script, payload, OMP_NUM_THREADS="1", PYTHONHASHSEED="1")
    many = in_new_process(script, payload, OMP_NUM_THREADS="3", PYTHONHASHSEED="2")
    for left, right in zip(one, many, strict=True):
        assert_identical(left, right)


def test_a_pickled_extractor_needs_neither_gensim_nor_its_file(extractors, texts):
    fitted = [clone(each).fit(texts) for each in extractors.values()]
    for each in fitted:
        if isinstance(each, Glove):
            each.path = "gone.txt"
    script = "result = [each.transform(payload[1]) for each in payload[0]], 'gensim' in sys.modules"
    matrices, imported = in_new_process(script, (fitted, texts[:5]))
    assert not imported
    for each, matrix in zip(fitted, matrices, strict=True):
        assert_identical(each.transform(texts[:5]), matrix)


@pytest.mark.parametrize("train", [[], [""], ["plum"], ["plum lime", "plum fig", ""]])
def test_tiny_data_works_or_is_refused_with_a_cure(extractor, train):
    try:
        matrix = extractor.fit_transform(train)
    except SommelierError as error:
        assert any(cure in str(error) for cure in ("Lower", "Check", "Give"))
    else:
        assert matrix.shape[0] == len(train)
        assert np.isfinite(dense(matrix)).all()


@pytest.mark.parametrize("wrong", ["one text", pd.DataFrame({"text": ["a"]}), ["plum", None]])
def test_anything_but_a_column_of_texts_is_refused(wrong):
    with pytest.raises(SommelierError):
        Length().fit(wrong)


def test_transform_needs_a_fit(extractor):
    with pytest.raises(NotFittedError):
        extractor.transform(["plum"])


@pytest.mark.parametrize("path", sorted(CONF.glob("*.yaml")), ids=lambda path: path.stem)
def test_an_option_lists_every_setting_at_its_default(path):
    settings = OmegaConf.load(path)[path.stem]
    configured = instantiate(settings, _convert_="all")
    check_settings(configured)
    defaults = type(configured)().get_params()
    defaults.pop("random_state", None)
    listed = {name: configured.get_params()[name] for name in settings if name != "_target_"}
    assert {k: tuple(v) if isinstance(v, list) else v for k, v in listed.items()} == defaults
