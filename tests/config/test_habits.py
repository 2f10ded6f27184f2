"""Hydra's and MLflow's habits: each works or is refused."""

from datetime import date

import pytest
from omegaconf import OmegaConf

from sommelier import SommelierError
from sommelier.config.catalogue import PACKAGED, Catalogue
from sommelier.config.hydra_settings import Launch
from sommelier.config.planning import plan
from tests.programs import write

pytestmark = pytest.mark.usefixtures("workdir")

CLUSTER = """
defaults: [override /hydra/launcher: submitit_slurm]
hydra: {launcher: {mem_gb: 8, additional_parameters: {mail-type: END}}}
"""


def jobs(*arguments, multirun=True):
    return plan(arguments, Catalogue(), multirun, can_launch=True)


def test_interpolations_are_filled_in(monkeypatch, workdir):
    monkeypatch.setenv("STORE", "/a/b")
    monkeypatch.setattr(OmegaConf, "register_new_resolver", None)
    first, second = jobs(
        "model.C=1,2",
        "name=${hydra:runtime.choices.model} ${model.C} #${hydra:job.num}",
        "tracking.uri=sqlite:///${oc.env:STORE}/runs.db",
        "tracking.experiment=${now:%Y} in ${hydra:runtime.cwd}",
        r"note=\${model.C}",
    )
    assert (first.name, second.name) == ("svm 1 #0", "svm 2 #1")
    assert first.settings["tracking"] == {
        "uri": "sqlite:////a/b/runs.db",
        "experiment": f"{date.today().year} in {workdir}",
    }
    assert first.settings["note"] == "${model.C}"


def test_a_name_made_of_the_overrides_holds_neither_itself_nor_the_store():
    (job,) = jobs("seed=1", "tracking.uri=sqlite:///a.db", "name=${hydra:job.override_dirname}")
    assert job.name == "seed=1"


def test_mlflows_experiment_variable_is_the_default(monkeypatch):
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "a ${b}")
    assert jobs()[0].settings["tracking"]["experiment"] == "a ${b}"
    assert jobs("tracking.experiment=c")[0].settings["tracking"]["experiment"] == "c"


def test_features_can_be_added_and_removed():
    assert jobs("features=bow", "+features=lda")[0].choice("features") == "bow+lda"
    (job,) = jobs("experiments=best_variety", "~features=chars", "+features=lda")
    assert list(job.settings["features"]) == ["tfidf", "length", "lda"]


def test_glob_sweeps_the_options():
    assert [job.choice("model") for job in jobs("model=glob(*nb)")] == ["nb", "word_share_nb"]


@pytest.mark.parametrize(
    ("defaults", "seed"), [("[base]", 2), ("[base, _self_]", 2), ("[_self_, base]", 1)]
)
def test_the_place_of_self_decides_who_wins(defaults, seed):
    write("experiments/base.yaml", "seed: 1\n")
    write("experiments/mine.yaml", f"defaults: {defaults}\nseed: 2\n")
    assert jobs("experiments=mine")[0].settings["seed"] == seed


def test_a_launcher_and_its_settings_come_from_a_preset():
    write("experiments/cluster.yaml", CLUSTER)
    (job,) = jobs("experiments=cluster", "hydra.launcher.mem_gb=4")
    settings = {"mem_gb": 4, "additional_parameters.mail-type": "END"}
    assert job.launch == Launch("submitit_slurm", settings)
    assert jobs("experiments=cluster", "hydra/launcher=joblib")[0].launch == Launch("joblib", {})
    assert jobs("experiments=cluster", "hydra/launcher=basic")[0].launch is None
    with pytest.raises(SommelierError, match="only on the command line"):
        plan(["experiments=cluster", "seed=1,2"], Catalogue(), multirun=True)


def test_hydras_settings_come_from_the_users_config():
    root = (PACKAGED / "conf/config.yaml").read_text()
    root = root.replace("data: auto\n", "data: auto\n  - override hydra/launcher: joblib\n")
    write("conf/config.yaml", root + "hydra: {mode: MULTIRUN, launcher: {n_jobs: 3}}\n")
    planned = jobs("seed=1,2", multirun=False)
    assert [job.launch for job in planned] == [Launch("joblib", {"n_jobs": 3})] * 2


def test_too_many_jobs_are_refused_before_any_is_composed(monkeypatch):
    monkeypatch.setattr(Catalogue, "compose", None)
    for sweep in (["seed=range(1000000000)"], ["seed=range(101)", "split.seed=range(100)"]):
        with pytest.raises(SommelierError, match="at most 10,000"):
            jobs(*sweep)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["model.C=interval(1,5)"], "tune=random"),
        (["model.C=glob(*)"], "gives no values"),
        (["hydra.run.dir=out"], "no output folder"),
        (["hydra/sweeper=optuna"], "tune=grid"),
        (["hydra.verbose=true"], "not supported"),
        (["hydra.launcher.n_jobs=2"], "no launcher is chosen"),
        (["+experiment=best_score"], "experiments=best_score"),
        (["model=svm", "+model=nb"], "exactly one option"),
        (["~model"], "exactly one option"),
        (["~features=bow"], "leave one"),
        (["~features.bow"], "~features=bow"),
        (["name=${hydra:run.dir}"], "runtime.cwd"),
        (["name=${nothing}"], "name cannot be filled in"),
        (["+features.ngram_range=[1,2]"], "bow.ngrams"),
    ],
)
def test_what_cannot_work_is_refused(arguments, message):
    with pytest.raises(SommelierError) as caught:
        jobs(*arguments)
    assert message in str(caught.value)


@pytest.mark.parametrize("key", ["features.ngram_range", "features.bow.ngram_range", "split.size"])
def test_a_plus_is_not_suggested_where_it_cannot_help(key):
    with pytest.raises(SommelierError) as caught:
        jobs(f"{key}=1")
    assert "+" not in str(caught.value)


def test_a_plus_is_suggested_where_a_file_may_leave_settings_out():
    write("conf/model/ridge.yaml", "_target_: sklearn.linear_model.RidgeClassifier\n")
    with pytest.raises(SommelierError, match=r"write \+model\.alpha="):
        jobs("model=ridge", "model.alpha=1")
