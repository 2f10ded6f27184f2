import subprocess
import sys
from importlib import metadata
from pathlib import Path

import pandas as pd
import pytest

import sommelier
from sommelier.config import user_code
from sommelier.config.building import build
from sommelier.config.catalogue import Catalogue
from sommelier.config.planning import plan
from tests.programs import SMALL, predictions, saved, write

EXTRACTOR = """
from sklearn.base import BaseEstimator, TransformerMixin

class Counter(TransformerMixin, BaseEstimator):
    def fit(self, texts, y=None):
        with open("fits.log", "a") as log:
            log.write("fit\\n")
        return self

    def transform(self, texts):
        return [[own_measure.measure(text)] for text in texts]
"""
FROM_LEXICON = """
counter: {_target_: sklearn.preprocessing.FunctionTransformer, kw_args: {words: lexicon}}
"""


@pytest.fixture(autouse=True)
def own_extractor(workdir):
    write("own_counter.py", f"# {workdir}\nimport own_measure\n{EXTRACTOR}")
    write("own_measure.py", "def measure(text):\n    return len(text)\n")
    write("conf/features/counter.yaml", "counter:\n  _target_: own_counter.Counter\n")
    yield
    for name in ("own_counter", "own_measure"):
        sys.modules.pop(name, None)


def fits():
    return len(Path("fits.log").read_text().split())


def test_an_extractor_is_fitted_once_across_models_and_lists(workdir):
    sommelier.sweep([*SMALL, "features=counter,[bow,counter]", "model=nb,logreg"])
    assert fits() == 1
    assert not (workdir / "__pycache__").exists()


def test_an_edit_to_an_imported_module_is_never_stale():
    settings = [*SMALL, "features=counter", "model=logreg"]
    first = sommelier.run(settings)
    assert sommelier.run(settings).reused
    write("own_measure.py", "def measure(text):\n    return 123456789\n")
    assert predictions(first)["predicted"].nunique() > 1
    assert predictions(sommelier.run(settings))["predicted"].nunique() == 1


def test_a_local_package_counts_whole_even_if_imported_in_a_function():
    write("own_measure.py", "def measure(text):\n    from own_rules.deep import rule\n")
    write("own_rules/deep/rule.py", "import yaml\nfrom . import limits\n")
    write("own_rules/draft.py", "not Python")
    found = []
    for file, text in [("own_rules/deep/limits.py", "1"), ("unused.py", "2")] * 2:
        write(file, text + str(len(found)))
        with user_code.importable():
            found.append(user_code.load("own_counter.Counter"))
    assert found[0] == found[1] != found[2] == found[3]
    assert found[0]["PyYAML"] == metadata.version("PyYAML")


def test_a_function_named_in_a_setting_counts_as_code():
    write(
        "conf/features/counter.yaml",
        "counter:\n  _target_: sklearn.feature_extraction.text.CountVectorizer\n"
        "  analyzer: {_target_: hydra.utils.get_method, path: own_measure.measure}\n",
    )
    for word in ("one", "other"):
        write("own_measure.py", f"def measure(text):\n    return [{word!r}]\n")
        result = sommelier.run([*SMALL, "features=counter", "model=nb"])
        assert saved(result).predictor.features.names() == [word]


def test_a_notebooks_class_is_identified_with_its_helpers():
    write("conf/features/counter.yaml", "counter:\n  _target_: __main__.Counter\n")
    script = f"""import importlib, own_measure, sommelier
{EXTRACTOR}
def run():
    print(len(sommelier.run({SMALL} + ["features=counter", "model=logreg"]).never_predicted))
run(), run()
open("own_measure.py", "w").write("def measure(text): return 1")
importlib.reload(own_measure)
run()
"""
    done = subprocess.run([sys.executable, "-Bc", script], capture_output=True, text=True)
    before, again, constant = map(int, done.stdout.split())
    assert before == again < constant == 5


def test_a_model_that_needs_dense_input_gets_it():
    write("conf/model/own.yaml", "_target_: sklearn.naive_bayes.GaussianNB\n")
    result = sommelier.run([*SMALL, "model=own"])
    made = predictions(result)
    assert saved(result).predict(made["text"]).tolist() == made["predicted"].tolist()


def test_missing_values_are_refused():
    write("own_measure.py", "def measure(text):\n    return float('nan')\n")
    with pytest.raises(sommelier.SommelierError, match="features=counter gave NaN"):
        sommelier.run([*SMALL, "features=counter", "model=logreg"])


def test_a_faulty_word_table_does_not_cost_the_run():
    hook = "\n    def describe(self):\n        return 1 / 0\n"
    write("own_counter.py", f"import own_measure\n{EXTRACTOR}{hook}")
    assert len(predictions(sommelier.run([*SMALL, "features=counter", "model=logreg"])))


def test_the_saved_model_needs_none_of_the_users_files():
    result = sommelier.run([*SMALL, "features=[counter,bow]", "model=logreg"])
    made = predictions(result).head(20)
    Path("own_counter.py").unlink()
    Path("own_measure.py").unlink()
    arguments = [sys.executable, "-m", "sommelier", "predict", *made["text"]]
    done = subprocess.run(arguments, capture_output=True, text=True)
    assert done.stdout.splitlines() == made["predicted"].tolist(), done.stderr


def test_library_classes_get_their_tuples_and_the_seed():
    write(
        "conf/features/pairs.yaml",
        "pairs:\n  _target_: sklearn.feature_extraction.text.TfidfVectorizer\n"
        "  ngram_range: [1, 2]\n",
    )
    write(
        "conf/model/forest.yaml",
        "_target_: sklearn.ensemble.RandomForestClassifier\nn_estimators: 5\n",
    )
    settings = [*SMALL, "features=pairs", "model=forest", "rerun=true"]
    one, again, other = (predictions(sommelier.run([*settings, f"seed={n}"])) for n in (1, 1, 2))
    assert one.equals(again) and not one.equals(other)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("_target_: own_counter.Counter\n", "holds one key, its own name"),
        ("counter:\n  _target_: own_counter.Missing\n", "Missing"),
        ("counter:\n  _target_: absent_module.Counter\n", "absent_module"),
        ("counter:\n  _target_: fractions.Fraction\n", "has no fit()"),
        ("counter:\n  size: 1\n", "names no class"),
        ("other:\n  _target_: own_counter.Counter\n", "holds one key, its own name"),
        ("counter: [\n", "cannot be read"),
    ],
)
def test_a_wrong_file_is_explained(content, message):
    write("conf/features/counter.yaml", content)
    with pytest.raises(sommelier.SommelierError) as caught:
        sommelier.run([*SMALL, "features=counter"])
    assert message in str(caught.value)


def test_a_folder_that_a_setting_names_counts_by_its_content():
    write("conf/features/counter.yaml", FROM_LEXICON)
    digests = set()
    for word in ("plum", "pear"):
        write("lexicon/words.txt", word)
        (job,) = plan(["data=demo", "features=counter"], Catalogue(), multirun=False)
        digests.add(build(job).features["counter"].digest)
    assert len(digests) == 2


def test_the_callers_path_and_modules_stay_as_they_are(workdir):
    script = """
import os, sys, time, psutil
sys.path.insert(0, os.getcwd())
import own_counter
from sommelier.config import user_code
psutil.Process.create_time = lambda self: time.time() + 60  # the files are older than the process
before = list(sys.path), own_counter.Counter
with user_code.importable():
    user_code.load("own_counter.Counter")
print((sys.path, own_counter.Counter) == before)
"""
    done = subprocess.run([sys.executable, "-Bc", script], capture_output=True, text=True)
    assert done.stdout == "True\n", done.stderr


RULES = """
import numpy as np
from sklearn.base import BaseEstimator
from sommelier.learners.base import Fit, Learner, Predictor
from sommelier.tasks import Predictions

class Mentions(Predictor):
    def __init__(self, task):
        self.task = task

    def predict(self, inputs):
        counts = [[text.lower().count(name) for name in self.task.classes] for text in inputs.texts]
        return Predictions(self.task, np.array(counts, dtype=float))

class Rules(Learner, BaseEstimator):
    def fit(self, inputs, targets):
        return Fit(Mentions(targets.task))

class Option(BaseEstimator):
    def learner(self, extraction):
        return Rules()

class Faulty(BaseEstimator):
    def learner(self, extraction):
        return None
"""


def test_a_model_may_supply_a_learner_that_trains_nothing():
    write("own_rules.py", RULES)
    for name in ("Option", "Faulty"):
        write(f"conf/model/{name}.yaml", f"_target_: own_rules.{name}\n_features_: none\n")
    labels = ["cat", "dog"] * 20
    table = pd.DataFrame({"text": [f"{n}: a {x}" for n, x in enumerate(labels)], "label": labels})
    result = sommelier.run(["model=Option"], table)
    assert result.metrics["f1_macro"] == 1
    assert list(sommelier.load_model(result.run_id).predict(["Dog!", "cat"])) == ["dog", "cat"]
    with pytest.raises(sommelier.SommelierError, match="gave a NoneType"):
        sommelier.run(["model=Faulty"], table)
