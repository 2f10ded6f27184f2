import pytest

from sommelier import SommelierError
from sommelier.config.building import build
from sommelier.config.catalogue import PRESETS, Catalogue
from sommelier.config.planning import plan
from tests.programs import write

pytestmark = pytest.mark.usefixtures("workdir")


def jobs(*arguments, multirun=True):
    return plan(arguments, Catalogue(), multirun)


def test_a_swept_setting_goes_only_to_the_jobs_that_have_it():
    planned = jobs("features=bow,lda", "features.lda.topics=50,100", "model=svm,nb", "model.C=7")
    assert [job.name for job in planned] == [
        "bow svm C=7",
        "bow nb",
        "lda svm topics=50 C=7",
        "lda nb topics=50",
        "lda svm topics=100 C=7",
        "lda nb topics=100",
    ]
    assert [job.settings["model"].get("C") for job in planned] == [7, None] * 3
    assert list(planned[0].settings["features"]) == ["bow"]


def test_equally_long_lists_of_training_and_test_files_go_in_pairs():
    def files(*arguments):
        planned = jobs("data=file", "data.path=a.csv,b.csv", *arguments)
        return [
            job.settings["data"]["path"][0] + job.settings["data"]["test_path"][0]
            for job in planned
        ]

    assert files("model=nb,logreg", "data.test_path=x.csv,y.csv") == ["ax", "ax", "by", "by"]
    assert files("data.test_path=x.csv") == ["ax", "bx"]
    assert files("data.test_path=x.csv,y.csv,z.csv") == ["ax", "ay", "az", "bx", "by", "bz"]


def test_a_presets_settings_stay_with_their_options():
    svm, linear = jobs("experiments=artificial_sommelier", "model=svm,linear_svm")
    assert (svm.settings["model"]["C"], svm.settings["model"]["gamma"]) == (5, 0.02)
    assert linear.settings["model"] == jobs("model=linear_svm")[0].settings["model"]
    assert list(svm.settings["features"]) == ["bow"]
    (both,) = jobs("experiments=artificial_sommelier", "features=[bow,lda]", "model.C=1")
    assert both.settings["features"]["lda"]["min_share"] == 0.01
    assert both.settings["model"]["C"] == 1


def test_a_preset_that_builds_on_another_leaves_the_replaced_options_settings_behind():
    write("experiments/mine.yaml", "defaults: [artificial_sommelier, override /model: logreg]\n")
    (job,) = jobs("experiments=mine")
    assert job.settings["model"] == jobs("model=logreg")[0].settings["model"]
    assert not job.settings["rules"]["drop_duplicates"]


def test_the_grid_preset_has_660_fits():
    (job,) = jobs("experiments=artificial_sommelier_grid", "data=demo", "text=words")
    search = build(job).search
    assert search.size() * search.folds == 660


def test_a_preset_can_be_a_sweep_that_the_command_line_narrows():
    planned = jobs("experiments=feature_comparison", multirun=False)
    assert [job.choice("features") for job in planned][3:5] == ["glove", "bow+lda"]
    assert len(planned) == 7
    assert len(jobs("experiments=feature_comparison", "features=bow")) == 1


@pytest.mark.parametrize("preset", Catalogue().options(PRESETS))
def test_every_preset_changes_something(preset):
    assert [job.settings for job in jobs(f"experiments={preset}")] != [jobs()[0].settings]


def test_own_data_switches_the_defaults_unless_told_otherwise():
    (job,) = jobs("data=file")
    assert (job.choice("filter"), job.choice("target")) == ("none", "column")
    assert jobs("filter=popular", "data=file")[0].choice("filter") == "popular"


def test_a_typed_value_is_not_searched():
    (job,) = jobs("model=nb", "tune=grid", "model.alpha=2")
    assert "alpha" not in job.settings["model"]["search"]


def test_own_files_win_and_own_presets_need_no_package_line():
    write("conf/model/svm.yaml", "_target_: sklearn.svm.SVC\nC: 9\n")
    write("experiments/mine.yaml", "defaults:\n  - override /features: [lda, length]\nseed: 4\n")
    (job,) = jobs("experiments=mine")
    assert job.settings["model"] == {"_target_": "sklearn.svm.SVC", "C": 9}
    assert (job.choice("features"), job.settings["seed"]) == ("lda+length", 4)


def test_a_mapping_may_mix_numbers_and_names_as_keys():
    target = "_target_: sommelier.models.linear.LinearSVM"
    write("conf/model/mine.yaml", f"{target}\nclass_weight: {{1: 2, other: 3}}\n")
    [job] = plan(["model=mine"], Catalogue(), multirun=False)
    assert job.settings["model"]["class_weight"] == {1: 2, "other": 3}
    build(job)


def test_a_typo_in_a_preset_is_an_error():
    write("experiments/mine.yaml", "features:\n  lda:\n    topicz: 5\n")
    with pytest.raises(SommelierError, match=r"features\.lda\.topicz"):
        jobs("experiments=mine")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["features=ldaa"], 'no option "ldaa". Did you mean lda?'),
        (["features.lda.topics=5"], "Add features=lda"),
        (["model=nb,majority", "model.gamma=1"], "setting of model=svm"),
        (["model.c=1"], "Did you mean model.C?"),
        (["data.lable=queue"], "Did you mean data.label?"),
        (["blocks.weights.lda=2"], "Add lda to features"),
        (["modle=nb"], "Did you mean model?"),
        (["data=demo", "data.text=body"], "Add data=file"),
        (["model=[svm,nb]"], "exactly one option"),
        (["model.search.C=[1,2]"], "Add tune=grid"),
        (["experiments=nope"], "artificial_sommelier"),
        (["model.C=-1"], "'C' parameter"),
        (["split.test=2"], "split.test cannot be 2"),
        (["seed=abc"], "seed cannot be 'abc'"),
        (["rules.mask_label=maybe"], "rules.mask_label cannot be"),
        (["data=file"], "data.path has no value"),
        (["data.path=absent.csv"], "absent.csv does not exist"),
        (["target.cuts=[90,85]"], "must rise"),
        (["+model.nonsense=1"], "nonsense"),
        (["features=w2v", "features.w2v.output=mean", "model=nb"], "negative values"),
        (["model=majority", "tune=grid"], "no settings left to search"),
        (["tune=grid", "model.search.C=[1,-1]"], "model.search.C is not valid"),
        (["split=file_order", "data.group=winery"], "cannot keep the groups"),
    ],
)
def test_a_mistake_names_cause_and_cure(arguments, message):
    with pytest.raises(SommelierError) as caught:
        for job in jobs(*arguments):
            build(job)
    assert message in str(caught.value)


@pytest.mark.parametrize(
    ("file", "content", "argument", "message"),
    [
        ("experiments/mine.yaml", "defaults: best", "experiments=mine", "is not a list"),
        ("experiments/mine.yaml", "features:", "experiments=mine", "neither an option's name"),
        ("experiments/mine.yaml", "hydra: 3", "experiments=mine", "hydra is not supported"),
        ("conf/model/mine.yaml", "- 1", "model=mine", "does not give model its settings"),
        ("conf/text/mine.yaml", "# @package _global_", "text=mine", "text names no class"),
        ("conf/split/mine.yaml", "_target_:", "split=mine", "split names no class"),
        ("unused", "", "~name", "name has no value"),
        ("unused", "", "experiments=[]", "has no option"),
    ],
)
def test_a_file_of_the_wrong_shape_is_explained(file, content, argument, message):
    write(file, content)
    with pytest.raises(SommelierError, match=message):
        (job,) = jobs("data=demo", argument)
        assert job.name and build(job)


def test_files_may_start_with_a_byte_order_mark_and_a_preset_may_end_in_yml():
    write("conf/tune/mine.yaml", "\ufeff# @package _global_\nseed: 4\n")
    write("mine.yml", "\ufefftune: mine\n")
    assert jobs("experiments=mine.yml")[0].settings["seed"] == 4


def test_composing_one_job_does_not_change_the_next():
    write("conf/tune/leaky.yaml", "# @package _global_\nrules: {mask_label: false}\n")
    planned = jobs("tune=leaky,none")
    assert [job.settings["rules"]["mask_label"] for job in planned] == [False, True]


def test_several_values_need_the_sweep_flag():
    with pytest.raises(SommelierError, match="Add -m"):
        jobs("model=svm,nb", multirun=False)
