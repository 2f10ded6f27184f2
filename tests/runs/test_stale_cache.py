import pandas as pd
import pytest

import sommelier
from sommelier.data.sources import LabelledFile
from tests.programs import TICKETS, write

pytestmark = pytest.mark.usefixtures("workdir")
FILE = ["data.path=t.csv", "data.label=queue", "data.text=body", "model=nb"]
FIRST_LABEL = """
from sklearn.base import BaseEstimator

class FirstLabel(BaseEstimator):
    def fit(self, texts, labels):
        self.label_ = str(labels[0])

    def transform(self, texts):
        return [[len(text)] for text in texts]
"""


def test_an_extractor_that_learns_from_labels_is_fitted_again_when_their_names_are_swapped():
    write("first_label.py", FIRST_LABEL)
    write("conf/features/first.yaml", "first:\n  _target_: first_label.FirstLabel\n")
    table, learnt = pd.read_csv(TICKETS), []
    for names in ({}, {"billing": "account", "account": "billing"}):
        table.replace({"queue": names}).to_csv("t.csv")
        model = sommelier.run([*FILE, "features=first"]).model
        learnt.append(model.predictor.features.extractors["first"].estimator.label_)
    assert learnt == ["billing", "account"]


def test_a_file_that_is_replaced_between_hashing_and_reading_is_not_cached(monkeypatch):
    table, read = pd.read_csv(TICKETS).iloc[::-1], LabelledFile.read
    table.to_csv("t.csv")

    def read_another(source):
        table[:100].to_csv("t.csv")
        tables = read(source)
        table.to_csv("t.csv")
        return tables

    with monkeypatch.context() as racing, pytest.raises(sommelier.SommelierError, match="changed"):
        racing.setattr(LabelledFile, "read", read_another)
        sommelier.run(FILE)
    metrics = sommelier.run(FILE).metrics
    assert metrics["n_train"] + metrics["n_test"] == 240
