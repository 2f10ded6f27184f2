import pickle
import subprocess
import sys
import unicodedata
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer

from sommelier.errors import SommelierError
from sommelier.text.words import Words


def tokens(text, **options):
    return Words(**options).transform([text]).tokens()[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Full-bodied, RICH (and dry).", "full bodied rich and dry"),
        ("Don’t say 'don't'", "don't say don't"),
        ("14.5% in 2010,then a B2", "14.5 in 2010 then b2"),
        ("हिन्दी भाषा है।", "हिन्दी भाषा है"),
        ("مَرْحَبًا، بكم", "مَرْحَبًا بكم"),
        ("ΚΑΛΟΣ Вино İyi", "καλος вино iyi"),
        ("我喜欢wine。好", "我喜 喜欢 wine 好"),
        ("ง่าย", "ง่า าย"),
        ("물 주세요", "물 주세요"),
        ("ＷＩＮＥ ﬁne soft\u00adness one\u200btwo", "wine fine softness one two"),
        ("great😀 Brand™ Mark®", "great 😀 brand mark"),
        ("half \ud83d pair", "half pair"),
        (" \n", ""),
    ],
)
def test_tokens(text, expected):
    assert tokens(text) == expected.split()


@given(st.lists(st.text("abcXYZ -,.()!\n", max_size=30), max_size=6))
def test_plain_text_splits_as_in_scikit_learn(texts):
    assert Words().transform(texts).tokens() == list(map(CountVectorizer().build_analyzer(), texts))


@given(st.lists(st.text(max_size=20), max_size=5))
def test_tokens_depend_on_neither_batch_nor_unicode_form(texts):
    corpus = Words().transform(texts)
    assert corpus == texts
    assert list(corpus.words) == sorted(set(corpus.words))
    assert corpus.tokens() == [tokens(unicodedata.normalize("NFD", text)) for text in texts]


@settings(max_examples=200)
@given(st.text("aB19'`.,-_:) \t\x1c\0", max_size=20) | st.text(max_size=20), st.booleans())
def test_tokens_are_the_same_alone_in_bulk_and_beside_other_scripts(text, punctuation):
    words = Words(min_length=1, punctuation=punctuation)
    [alone] = words.transform([text]).tokens()
    with patch("sommelier.text.corpus._BATCH", 2):
        assert words.transform([text] * 5).tokens() == [alone] * 5
    assert words.transform([f"é {text}"]).tokens() == [["é", *alone]]


def test_many_texts_keep_their_own_tokens():
    texts = [f"word{row} shared" for row in range(25_000)]
    assert Words().transform(texts).tokens() == [text.split() for text in texts]


def test_settings():
    text = "The 2 wines of B2 are running"
    assert tokens(text, digits=False, min_length=1) == ["the", "wines", "of", "are", "running"]
    assert tokens(text, min_length=4) == ["wines", "running"]
    assert tokens(text, stop_words="english", stem="english") == ["wine", "b2", "run"]
    assert tokens("Zin's Pinot noir tea", extra_stop_words=["zin’s", "Pinot Noir"]) == ["tea"]


def test_punctuation_is_kept_on_request():
    text = "Don’t, I said :-( $5.50 #win 😀。"
    assert " ".join(tokens(text, punctuation=True)) == "don't , said : - ( $ 5.50 # win 😀 。"
    assert tokens("a.b, c!", punctuation=True, min_length=1, extra_stop_words=[",", "b."]) == [
        *"a.c!"
    ]


def test_a_fitted_tokeniser_needs_no_stop_word_file(tmp_path):
    file = tmp_path / "stop.txt"
    file.write_text("Très\r\nle\r\n", encoding="utf-8-sig")
    saved = pickle.dumps(Words(stop_words=str(file)).fit([]))
    file.unlink()
    assert pickle.loads(saved).transform(["le très bon"]).tokens() == [["bon"]]


@pytest.mark.parametrize(
    ("options", "message"),
    [({"stop_words": "absent.txt"}, "absent.txt"), ({"stem": "klingon"}, "klingon.*english")],
)
def test_check_names_the_mistake(options, message):
    with pytest.raises(SommelierError, match=message):
        Words(**options).check()


def test_nltk_is_not_imported():
    program = (
        "import sys; from sommelier.text.words import Words;"
        "Words(stop_words='english').fit_transform(['a wine']); sys.exit('nltk' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
