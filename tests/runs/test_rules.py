"""The five rules. Where one can be switched off, the same check must then see the leak."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import sommelier
from sommelier.learners.base import Inputs
from sommelier.wine.demo import demo_reviews
from tests.programs import (
    SMALL,
    artifact,
    audit,
    command,
    distinct_reviews,
    predictions,
    saved,
    stored_runs,
)

pytestmark = pytest.mark.usefixtures("workdir")

LEARNED = [
    "features=[bow,tfidf,chars,lda,w2v,length]",
    "features.lda.topics=8",
    "features.w2v.clusters=8",
]


@pytest.mark.parametrize("on", [True, False])
def test_no_text_is_on_both_sides(on):
    result = sommelier.run(["data=demo", "model=nb", f"rules.drop_duplicates={on}"])
    texts = demo_reviews()["description"].str.lower().str.replace(r"\W", "", regex=True)
    tested = predictions(result)["row"]
    dropped = pd.read_csv(artifact(result, "dropped_rows.csv"))["row"]
    twins = texts[tested].isin(texts.drop([*tested, *dropped])).sum()
    assert twins == audit(result)["test_rows_with_twin"]
    assert (twins == 0) == on
    assert ("RULES OFF" not in result.experiment) == on


@pytest.mark.parametrize(
    ("target", "column", "stated"),
    [
        ("variety", "variety", {"Merlot": "This Merlot", "Zinfandel": "This Zin"}),
        ("color", "variety", {"Merlot": "This merlot's", "Riesling": "This white Riesling"}),
        ("country", "country", {"Italy": "This Italian", "France": "This French"}),
        ("score", "points", {84: "84-86. This", 92: "91–93. This"}),
        ("price", "price", {10: "At $10 this", 90: "At $90 this"}),
    ],
)
def test_the_text_does_not_state_its_label(target, column, stated):
    noise = np.random.default_rng(0).choice(["ripe", "dry", "firm", "soft", "oaky"], (400, 9))
    labels = list(stated) * 200
    texts = [
        f"{stated[label]} wine is {' '.join(words)}"
        for label, words in zip(labels, noise, strict=True)
    ]
    pd.DataFrame({"description": texts, column: labels}).to_csv("wine.csv")
    settings = [
        "data.path=wine.csv",
        "filter=none",
        f"target={target}",
        "features=chars",
        "model=logreg",
    ]
    masked, leaky = sommelier.sweep([*settings, "rules.mask_label=true,false"])
    assert masked.metrics["accuracy"] < 0.7 < 0.99 < leaky.metrics["accuracy"]
    scores = saved(masked).predict_proba([f"{start} wine is dry" for start in stated.values()])
    assert scores[0] == pytest.approx(scores[1])


@pytest.mark.parametrize("on", [True, False])
def test_test_rows_shape_nothing_that_is_fitted(on):
    reviews = distinct_reviews(500).assign(id=range(500))
    reviews.to_csv("wine.csv")
    settings = [
        "data.path=wine.csv",
        "data.group=id",  # so that an edited row keeps its side
        "filter=none",
        "target=country",
        "model=nb",
        "tune=none",
        *LEARNED,
    ]
    before = sommelier.run([*settings, f"rules.fit_on_train={on}"])
    tested = predictions(before)["row"]
    reviews.loc[tested, "description"] += " Aardvark aardvark zebra."
    reviews.to_csv("wine.csv")
    after = sommelier.run([*settings, f"rules.fit_on_train={on}"])
    assert predictions(after)["row"].equals(tested)
    probe = reviews["description"].tolist()
    one, other = (saved(result).score(Inputs(probe)).scores for result in (before, after))
    assert np.array_equal(one, other) == on


def test_each_fold_fits_its_own_features():
    # Each word occurs in one text, so only a vocabulary that saw the test rows has a column for it.
    rows = [(f"word{n} word{n} always", "ab"[n % 2]) for n in range(40)]
    pd.DataFrame(rows, columns=["text", "label"]).to_csv("own.csv")
    settings = ["data=file", "data.path=own.csv", "split=cv", "model=nb", "features.bow.min_df=1"]
    result = sommelier.run(settings)
    assert predictions(result)["confidence"].to_numpy() == pytest.approx(0.5, abs=1e-4)
    assert len(saved(result).predictor.features.names()) == 41


def test_same_config_same_predictions_whatever_the_threads_cache_or_launcher(tmp_path):
    settings = [*SMALL, *LEARNED, "model=svm", "rerun=true"]
    for threads, extra in (("1", []), ("3", ["-m", "hydra/launcher=joblib"])):
        cache = str(tmp_path / threads)
        env = {"PYTHONHASHSEED": threads, "OMP_NUM_THREADS": threads, "SOMMELIER_CACHE": cache}
        assert command(*settings, *extra, env=env).returncode == 0
    sommelier.sweep([*settings, "name=cold"])
    sommelier.sweep([*settings, "name=warm"])
    first, *others = map(predictions, stored_runs())
    assert len(others) == 3
    for other in others:
        pd.testing.assert_frame_equal(first, other, check_exact=True)


def test_features_belong_to_their_row():
    result = sommelier.run([*SMALL, *LEARNED, "model=nb"])
    features, texts = (
        saved(result).predictor.features,
        predictions(result)["text"].head(60).tolist(),
    )
    together = features.transform(Inputs(texts)).toarray()
    backwards = features.transform(Inputs(texts[::-1])).toarray()[::-1]
    alone = sparse.vstack([features.transform(Inputs([text])) for text in texts[:8]]).toarray()
    np.testing.assert_allclose(backwards, together, atol=1e-5)
    np.testing.assert_allclose(alone, together[:8], atol=1e-5)
