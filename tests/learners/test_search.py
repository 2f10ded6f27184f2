import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import MultinomialNB

import sommelier
from sommelier.data.strata import Strata
from sommelier.learners.base import Inputs, Targets
from sommelier.learners.component import Component
from sommelier.learners.extraction import Extraction
from sommelier.learners.pipeline import Pipeline
from sommelier.learners.search import BayesSearch, GridSearch, RandomSearch, Tuned
from sommelier.tasks import Classes
from sommelier.text.words import Words
from tests.programs import SMALL, artifact, distinct_reviews, predictions, saved


class Given(BaseEstimator):
    takes_columns = True

    def fit_transform(self, columns, labels):
        return columns

    def transform(self, columns):
        return columns


def tried(search, seed, merit=lambda candidate: 0):
    found = []
    search.explore(lambda each: found.extend(each) or list(map(merit, each)), seed)
    return found


def test_a_grid_search_equals_scikit_learns_on_the_same_folds():
    random = np.random.default_rng(0)
    codes = random.choice(3, 240, p=[0.6, 0.3, 0.1])
    matrix = random.poisson(random.uniform(0.1, 0.4, (3, 60))[codes])
    space = {"alpha": [0.01, 1.0, 30.0], "fit_prior": [True, False]}
    strata, labels = Strata(codes), codes.astype(str)
    search = GridSearch(space=space, folds=3, sample=None, metric=None)
    extraction = Extraction(Component.of(Words()), {"given": Component.of(Given())})

    def vary(candidate):
        return Pipeline(extraction, Component.of(MultinomialNB(**candidate)), "nb")

    inputs = Inputs([""] * 240, pd.DataFrame(matrix))
    tuned = Tuned(vary, search, seed=0).fit(
        inputs, Targets(Classes(["0", "1", "2"]), labels, strata)
    )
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
    drawn = pd.DataFrame(tried(search, 0))
    assert drawn["C"].between(0.01, 100).all() and 0.4 < (drawn["C"] < 1).mean() < 0.6
    assert set(drawn["depth"]) == {2, 8}
    assert tried(search, 0) == tried(search, 0) != tried(search, 1)


def test_a_search_is_recorded_and_never_sees_the_test_rows(workdir):
    reviews = distinct_reviews(800).assign(id=range(800))
    reviews.to_csv("wine.csv")
    settings = [
        "data.path=wine.csv",
        "data.group=id",  # so that an edited row keeps its side
        "filter=none",
        "model=nb",
        "tune=random",
        "tune.sample=400",
        "tune.trials=5",
    ]
    result = sommelier.run(settings)
    trials = pd.read_csv(artifact(result, "trials.csv"))
    best = trials["alpha"][trials["mean"].idxmax()]
    assert (
        float(result.params["tuned.alpha"]) == saved(result).predictor.head.estimator.alpha == best
    )
    assert artifact(result, "trials.png").stat().st_size
    tested = predictions(result)["row"]
    reviews.loc[tested, "description"] = [f"nothing but {row}" for row in tested]
    reviews.to_csv("wine.csv")
    assert pd.read_csv(artifact(sommelier.run(settings), "trials.csv")).equals(trials)


def test_a_bayesian_search_closes_in_on_the_best_value(capfd):
    def merit(candidate):
        return -abs(np.log(candidate["C"] / 7)) - (candidate["kind"] != "good")

    settings = {"space": {"C": [1e-4, 1e4], "kind": ["bad", "good"]}, "folds": 3, "trials": 40}
    bayes, random = (
        tried(kind(**settings, sample=None, metric=None), 0, merit)
        for kind in (BayesSearch, RandomSearch)
    )
    assert np.median(list(map(merit, bayes[20:]))) > np.median(list(map(merit, random))) + 2
    assert bayes == tried(BayesSearch(**settings, sample=None, metric=None), 0, merit)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("tune", ["grid", "random", "bayes"])
def test_every_search_covers_feature_settings(workdir, tune):
    space = ["features.bow.search.min_df=[1,120]", "model.search.alpha=[0.3,1]"]
    result = sommelier.run([*SMALL, "target=variety", "model=nb", f"tune={tune}", *space])
    trials = pd.read_csv(artifact(result, "trials.csv"))
    best = trials.groupby("features.bow.min_df")["mean"].max()
    assert best[1] > best[120] + 0.1 and result.params["tuned.features.bow.min_df"] == "1"
    assert saved(result).predictor.features.extractors["bow"].estimator.min_df == 1


def test_a_search_for_a_number_takes_the_lowest_error(workdir):
    settings = ["target=points", "model=linear_svm", "tune=grid", "model.search.C=[1e-6,1.0]"]
    result = sommelier.run([*SMALL, *settings])
    trials = pd.read_csv(artifact(result, "trials.csv"))
    assert list(trials.columns) == ["C", "mean", "std"]
    assert trials["mean"][1] < trials["mean"][0] and result.params["tuned.C"] == "1.0"
