import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import MultinomialNB

import sommelier
from sommelier.data.splits import Strata
from sommelier.learners.examples import Examples
from sommelier.learners.search import GridSearch, RandomSearch
from tests.programs import artifact, distinct_reviews, predictions, saved


def test_a_grid_search_equals_scikit_learns_on_the_same_folds():
    random = np.random.default_rng(0)
    codes = random.choice(3, 240, p=[0.6, 0.3, 0.1])
    matrix = random.poisson(random.uniform(0.1, 0.4, (3, 60))[codes])
    space = {"alpha": [0.01, 1.0, 30.0], "fit_prior": [True, False]}
    strata = Strata(codes)
    search = GridSearch(space=space, folds=3, sample=None, metric="f1_macro")
    tuned = search.run(MultinomialNB(), Examples(matrix, codes, None), strata, seed=0)
    folds = [(fold.train, fold.test) for fold in strata.folds(np.arange(240), 3, 0)]
    reference = GridSearchCV(MultinomialNB(), space, scoring="f1_macro", cv=folds).fit(
        matrix, codes
    )
    assert tuned.chosen == reference.best_params_
    assert tuned.trials["mean"].to_numpy() == pytest.approx(
        reference.cv_results_["mean_test_score"]
    )


def test_random_draws_span_decimals_and_pick_the_rest():
    space = {"C": [0.01, 100.0], "depth": [2, 8], "weights": ["balanced", None]}
    search = RandomSearch(space=space, folds=3, sample=None, metric="accuracy", trials=200)
    drawn = pd.DataFrame(search.candidates(seed=0))
    assert drawn["C"].between(0.01, 100).all() and 0.4 < (drawn["C"] < 1).mean() < 0.6
    assert set(drawn["depth"]) == {2, 8}
    assert search.candidates(0) == search.candidates(0) != search.candidates(1)


def test_a_search_is_recorded_and_never_sees_the_test_rows(workdir):
    reviews = distinct_reviews(800)
    reviews.to_csv("wine.csv")
    settings = [
        "data.path=wine.csv",
        "filter=none",
        "model=nb",
        "tune=random",
        "tune.sample=400",
        "tune.trials=5",
    ]
    result = sommelier.run(settings)
    trials = pd.read_csv(artifact(result, "trials.csv"))
    best = trials["alpha"][trials["mean"].idxmax()]
    assert float(result.params["tuned.alpha"]) == saved(result).model.alpha == best
    assert artifact(result, "trials.png").stat().st_size
    tested = predictions(result)["row"]
    reviews.loc[tested, "description"] = [f"nothing but {row}" for row in tested]
    reviews.to_csv("wine.csv")
    assert pd.read_csv(artifact(sommelier.run(settings), "trials.csv")).equals(trials)
