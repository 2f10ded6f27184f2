from pathlib import Path

import pytest
import yaml

from sommelier import SommelierError
from sommelier.config.building import build, target_of
from sommelier.config.catalogue import Catalogue
from sommelier.config.planning import plan
from sommelier.data import filters
from sommelier.data.filters import RowFilter
from tests.programs import write

pytestmark = pytest.mark.usefixtures("workdir")

OWN_MODEL = """
_target_: sklearn.calibration.CalibratedClassifierCV
estimator: {_target_: sommelier.models.linear.LinearSVM, C: 2.0}
"""
FORMAT_1 = """
defaults: [override /data: demo, override /target: price, override /model: nb, override /tune: grid]
rules: {drop_duplicates: true, mask_label: true, fit_on_train: true}
filter: {_target_: sommelier.data.filters.RowFilter, min_rows: 3}
target: {_target_: sommelier.data.targets.Price, column: price, cuts: [20]}
split: {_target_: sommelier.data.splits.Holdout, test: 0.3}
model: {_target_: sommelier.models.naive_bayes.NaiveBayes, search: {alpha: [1, 2]}}
tune: {_target_: sommelier.tuning.GridSearch, folds: 2, sample: null, metric: accuracy}
"""


def config(*arguments):
    (job,) = plan(arguments, Catalogue(), multirun=False)
    return build(job)


@pytest.mark.parametrize(
    "arguments",
    [
        ["features=[lda,bow]", "blocks.weights.lda=0.5", "filter.keep.country=[1.10,${5}]"],
        ["model=own", "+model.cv=3", "~features.bow.min_df", "split=file_order"],
        ["model=logreg", "model.class_weight={good:2,superb:1}", "target=variety"],
        ["tune=grid", "~model.search.C", "features.bow.search.min_df=[1,3]"],
        ["model=own", "model.estimator.C=3"],
        ["model=svm_copy", "model.C=3"],
    ],
    ids=" ".join,
)
def test_a_stored_config_names_no_module_and_gives_the_same_run(arguments):
    write("conf/model/own.yaml", OWN_MODEL)
    write("conf/model/svm_copy.yaml", "_target_: sommelier.KernelSVC\nC: 1\n")
    first = config("data=demo", *arguments)
    write("config.yaml", first.to_yaml())
    assert "sommelier." not in Path("config.yaml").read_text()
    again = config("experiments=config.yaml")
    assert (again.fingerprint, again.params()) == (first.fingerprint, first.params())
    assert list(again.features) == list(first.features)


def test_a_stored_config_is_not_changed_by_files_in_the_folder():
    first = config("data=demo", "model=nb")
    write("config.yaml", first.to_yaml())
    write("conf/model/nb.yaml", "_target_: sklearn.naive_bayes.BernoulliNB\nbinarize: 1\n")
    assert config("experiments=config.yaml").fingerprint == first.fingerprint
    own = yaml.safe_load(config("data=demo", "model=nb").to_yaml())["model"]
    assert own == {"_target_": "sklearn.naive_bayes.BernoulliNB", "binarize": 1}


def test_a_stored_config_can_be_changed_and_tuned():
    write("config.yaml", config("data=demo", "model=nb").to_yaml())
    changed = config("experiments=config.yaml", "model.fit_prior=false", "tune=grid")
    assert not changed.model.estimator.fit_prior and "alpha" in changed.search.space


def test_a_later_format_is_refused():
    write("config.yaml", "format: 99\n")
    with pytest.raises(SommelierError, match="later Sommelier"):
        config("experiments=config.yaml")


def test_a_format_1_config_keeps_its_search():
    write("config.yaml", FORMAT_1)
    old = config("experiments=config.yaml")
    assert old.search.space == {"alpha": [1, 2]}
    assert "_target_" not in old.to_yaml()


def test_settings_that_are_gone_are_dropped_from_a_format_2_config():
    write("conf/model/own.yaml", OWN_MODEL)
    first = config("data=demo", "model=own", "features.bow.min_df=3")
    stored = yaml.safe_load(first.to_yaml()) | {"format": 2}
    for block in (stored["rules"], stored["model"]["estimator"], stored["features"]["bow"]):
        block["retired"] = True
    write("config.yaml", yaml.safe_dump(stored, sort_keys=False))
    assert config("experiments=config.yaml").params() == first.params()


def test_no_valid_setting_is_dropped_whichever_classes_were_used_before(monkeypatch):
    class Later(RowFilter):
        added: int = 0

    config("data=demo")
    monkeypatch.setattr(filters, "Later", Later, raising=False)
    write("config.yaml", FORMAT_1.replace("RowFilter,", "Later, added: 7,"))
    assert config("experiments=config.yaml").recipe.filter.added == 7


def test_files_copied_from_format_1_get_the_settings_added_since():
    groups = "filter: none, target: mine, split: holdout, text: words, features: bow, model: nb"
    root = f"defaults: [_self_, {groups}, tune: none, data: demo]\nrules: {{mask_label: false}}\n"
    write("conf/config.yaml", root)
    write("conf/target/mine.yaml", "_target_: sommelier.data.targets.Color\ncolumn: variety\n")
    built = config("rules.fit_on_train=false")
    assert built.recipe.rules.off == ["mask_label", "fit_on_train"]
    assert "sommelier." not in built.to_yaml()
    assert built.recipe.target == target_of("mine", {"column": "variety"})
    assert built.recipe.target == target_of("color", {"column": "variety"})
