import pandas as pd
import pytest

import sommelier
from tests.programs import SMALL, write

pytestmark = pytest.mark.usefixtures("workdir")
SLOW = """
import time
from sklearn.base import BaseEstimator
from sommelier.support import cache

class Slow(BaseEstimator):
    def fit(self, texts, labels=None):
        return self

    def transform(self, texts):
        if not cache.enabled():  # as with an encoder, whose vectors a run finds in the cache
            time.sleep(0.01 * len(texts))
        return [[len(text)] for text in texts]
"""


def test_the_time_is_that_of_new_texts_and_the_size_that_of_the_folder():
    write("slow_extractor.py", SLOW)
    write("conf/features/slow.yaml", "slow:\n  _target_: slow_extractor.Slow\n")
    for alpha in (1, 2):  # the second finds its features in the cache
        run = sommelier.run([*SMALL, "features=slow", "model=nb", f"model.alpha={alpha}"])
        assert 10 <= run.metrics["ms_per_text"] < 100
    files = [file for file in run.artifact("model").rglob("*") if file.is_file()]
    size = sum(file.stat().st_size for file in files)
    assert run.metrics["model_mb"] == pytest.approx(size / 1e6, abs=0.001)


def test_a_csv_preview_starts_with_the_main_column():
    run = sommelier.run([*SMALL, "features=length", "model=nb"])
    assert "text" in pd.read_csv(run.artifact("mistakes.csv")).columns[:2]
    assert "f1" in pd.read_csv(run.artifact("per_class.csv")).columns[:2]
