import pytest

from sommelier import SommelierError
from sommelier.config.building import build
from sommelier.config.catalogue import PACKAGED, Catalogue
from sommelier.config.planning import plan
from tests.programs import write

DUMMY = "_target_: sklearn.dummy.DummyClassifier\nstrategy: prior\n"


@pytest.fixture(autouse=True)
def models_with_their_own_features(workdir):
    write("conf/model/picker.yaml", DUMMY + "_features_: auto\n")
    write("conf/model/reader.yaml", DUMMY + "_features_: none\n")
    write("conf/data/table.yaml", "# @package _global_\ndefaults: [override /model: picker]\n")


def jobs(*arguments):
    return plan(arguments, Catalogue(), multirun=True)


def chosen(*arguments):
    return [(job.choice("features"), job.choice("model")) for job in jobs(*arguments)]


def test_a_setting_that_only_a_file_has_means_data_file():
    for setting in ("data.label=queue", "data.header=false"):
        (job,) = jobs("data.path=tickets.csv", setting)
        assert [job.choice(group) for group in ("data", "target")] == ["file", "column"]
    assert jobs("data.path=wine.csv")[0].choice("data") == "auto"
    write("experiments/mine.yaml", "data: {label: queue}\n")
    assert jobs("experiments=mine")[0].choice("data") == "file"


def test_a_model_picks_its_features_unless_they_are_named():
    unnamed, named = jobs("model=picker", "features=auto,bow")
    assert (unnamed.name, unnamed.settings["features"]) == ("picker", {})
    assert named.name == "bow picker"
    assert chosen("model=picker,nb") == [("auto", "picker"), ("bow", "nb")]
    assert chosen("model=picker", "features.bow.min_df=3") == [("bow", "picker")]
    assert chosen("model=picker", "+features=lda") == [("lda", "picker")]


def test_the_users_config_names_features_and_model_but_not_for_a_stored_run():
    first = build(jobs("data=demo", "model=picker")[0])
    write("config.yaml", first.to_yaml())
    write("conf/config.yaml", (PACKAGED / "conf/config.yaml").read_text())
    assert chosen("model=picker") == [("bow", "picker")]
    assert chosen("data=table") == [("bow", "svm")]
    assert chosen("model=reader") == [("none", "reader")]
    assert build(jobs("experiments=config.yaml")[0]).fingerprint == first.fingerprint


def test_settings_for_the_usual_model_keep_it():
    assert chosen("data=table") == chosen("data=table", "model.strategy=x") == [("auto", "picker")]
    assert chosen("data=table", "model.C=2") == chosen("data=table", "tune=grid")
    assert chosen("data=table", "model.C=2") == [("bow", "svm")]


def test_a_model_that_reads_the_texts_has_no_features():
    expected = [("bow", "nb"), ("none", "reader"), ("lda", "nb")]
    assert chosen("features=bow,lda", "model=nb,reader") == expected
    for setting in ("features=lda", "features.bow.min_df=3"):
        with pytest.raises(SommelierError, match="uses no features"):
            jobs("model=reader", setting)


def test_a_search_covers_feature_settings():
    search = ["data=demo", "features=lda", "tune=grid", "features.lda.search.topics=[20,50]"]
    config = build(jobs(*search, "model=nb", "model.fit_prior=true")[0])
    assert config.search.space.keys() >= {"alpha", "features.lda.topics"}
    assert "fit_prior" not in config.search.space
    few, many = (config.extractor("lda", {"topics": n}) for n in (20, 50))
    assert few.estimator.topics == 20 and few.digest != many.digest
    plain = build(jobs("data=demo", "features=lda", "features.lda.topics=20")[0])
    assert plain.features["lda"].digest == few.digest
    with pytest.raises(SommelierError, match="topics"):
        build(jobs(*search, "features.lda.search.topics=[-1]")[0])
    with pytest.raises(SommelierError, match="Add tune=grid"):
        jobs("features=lda", search[-1])


@pytest.mark.parametrize(
    "search",
    [[], ["model.search.folds=[2,3]"], ["features=bow", "features.bow.search.min_df=[1,2]"]],
)
def test_a_search_is_refused_for_the_model_that_makes_its_own(search):
    with pytest.raises(SommelierError, match="searches by itself"):
        build(jobs("data=demo", "model=auto", "tune=grid", *search)[0])


def test_the_columns_that_features_read_are_part_of_the_recipe():
    settings = ["data=demo", "features=[bow,columns]", "features.columns.names=[price],[winery]"]
    price, winery = map(build, jobs(*settings))
    assert price.recipe.columns == ("price",)
    assert price.recipe_digest != winery.recipe_digest


def test_a_typed_feature_setting_is_not_searched():
    own = "own: {_target_: sommelier.features.bow.BagOfWords, min_df: 1, search: {min_df: [1, 2]}}"
    write("conf/features/own.yaml", own)
    search = ["data=demo", "features=own", "tune=grid"]
    assert "features.own.min_df" in build(jobs(*search)[0]).search.space
    assert (
        "features.own.min_df" not in build(jobs(*search, "features.own.min_df=3")[0]).search.space
    )


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        ("model=nb features.bow.min_df=5", "bow nb min_df=5"),
        ("model=nb features.bow.min_df=2 rerun=true target=price data=demo", "bow nb"),
        ("features=[bow,lda] features.bow.ngrams=[1,2]", "bow+lda svm bow.ngrams=[1,2]"),
        ("seed=1 split.seed=2 split=cv", "bow svm seed=1 split.seed=2 split=cv"),
        ("features=glove features.glove.path=a/b/c.txt", "glove svm path=c.txt"),
        ("experiments=artificial_sommelier model.C=1", "bow svm (artificial_sommelier) C=1"),
        ("data.label=queue data.text=body", "auto"),
        ("data.label=queue data.text=[subject,body],body", "auto data.text=[subject,body]"),
        ("tracking.uri=https://me:secret@host", "bow svm"),
    ],
)
def test_a_name_shows_what_was_changed(arguments, name):
    assert jobs(*arguments.split())[0].name == name


def test_a_clone_s_own_conf_folder_is_not_the_user_s():
    write("conf/config.yaml", (PACKAGED / "conf/config.yaml").read_text())
    assert jobs("data.label=queue")[0].choice("model") == "svm"
    write("sommelier/api.py", "")
    assert jobs("data.label=queue")[0].choice("model") == "auto"
