"""The published recipes and the other data sets, where the real data is at hand."""

import pytest

import sommelier
from tests.programs import audit

pytestmark = pytest.mark.usefixtures("workdir")


@pytest.fixture
def wine(real_data):
    return f"data.path={real_data}/winemag-150k-part.csv.gz"


def test_default_runs_are_leak_free_and_near_the_baseline(wine):
    result = sommelier.run([wine, "target=variety", "model=nb"])
    assert 79_900 < result.metrics["n_train"] + result.metrics["n_test"] <= 79_946
    assert audit(result)["test_rows_with_twin"] == 0
    assert result.metrics["f1_macro"] == pytest.approx(0.417, abs=0.03)


def test_the_studys_split_and_its_leak(wine):
    result = sommelier.run(
        [wine, "experiments=artificial_sommelier", "text=words", "model=majority"]
    )
    assert (result.metrics["n_train"], result.metrics["n_test"]) == (90_978, 22_742)
    assert round(audit(result)["test_rows_with_twin"] / 22_742, 2) == 0.53


def test_the_naive_bayes_post(wine):
    post, textbook = sommelier.sweep(
        [wine, "experiments=naive_bayes_varieties", "model=word_share_nb,nb"]
    )
    assert 0.32 < post.metrics["val_accuracy"] < 0.41 and 0.32 < post.metrics["accuracy"] < 0.41
    assert textbook.metrics["accuracy"] > 0.48


@pytest.mark.parametrize(
    ("name", "columns", "rows"),
    [
        ("spam.csv", ["data.text=v2", "data.label=v1"], 5572),
        ("sms.tsv", ["data.header=false", "data.text=1", "data.label=0"], 5574),
    ],
)
def test_sms_spam(real_data, name, columns, rows):
    result = sommelier.run(["data=file", f"data.path={real_data / name}", *columns])
    assert (
        result.metrics["n_train"] + result.metrics["n_test"] + audit(result)["repeated_texts"]
        == rows
    )
    assert result.metrics["f1_macro"] > 0.9


def test_banking77(real_data):
    files = [
        f"data.path={real_data}/banking77_train.csv",
        f"data.test_path={real_data}/banking77_test.csv",
    ]
    result = sommelier.run(
        ["data=file", *files, "data.label=category", "features=[tfidf,chars]", "model=linear_svm"]
    )
    assert result.metrics["n_test"] == 3080
    assert result.metrics["accuracy"] > 0.88
