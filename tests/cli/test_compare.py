import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from sklearn.metrics import f1_score

import sommelier
from sommelier.cli.compare import main
from sommelier.tracking import schema
from sommelier.tracking.store import open_store
from tests.programs import artifact, distinct_reviews


@pytest.fixture(scope="module")
def uri(tmp_path_factory):
    uri = f"sqlite:///{tmp_path_factory.mktemp('store').as_posix()}/mlflow.db"
    common = ["data=demo", "features=bow", f"tracking.uri='{uri}'"]
    sommelier.run([*common, "model=majority", "target=variety", "tracking.experiment=grapes"])
    sommelier.sweep([*common, "model=majority,nb", "split.seed=0,1"])
    return uri


@pytest.fixture
def compare(uri, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")

    def call(*arguments):
        assert main(["--tracking-uri", uri, *arguments]) == 0
        return capsys.readouterr().out

    return call


def test_json_holds_the_latest_experiment_best_first(compare, uri):
    rows = json.loads(compare("--json"))
    assert [(row["features"], row["model"]) for row in rows] == [("bow", "nb"), ("bow", "majority")]
    assert rows[0]["p_value"] is None
    assert rows[1]["p_value"] < 0.001
    stored = open_store(uri).run(rows[0]["run_id"])
    frame = pd.read_parquet(stored.artifact(schema.PREDICTIONS))
    expected = f1_score(frame["true"], frame["predicted"], average="macro")
    assert rows[0]["f1_macro"] == pytest.approx(expected)
    assert sommelier.compare(tracking_uri=uri)["run_id"].tolist() == [r["run_id"] for r in rows]


def test_the_screen_gives_verdicts_and_lists_other_experiments(compare):
    text = compare()
    assert "synthetic" in text
    assert text.index("best") < text.index("worse") < text.index("grapes")
    assert "nb" not in compare("--experiment", "grapes").split()


def test_across_splits_gathers_only_the_same_task(compare):
    rows = json.loads(compare("--json", "--across-splits"))
    assert [(row["model"], row["n_runs"]) for row in rows] == [("nb", 2), ("majority", 2)]
    assert rows[1]["verdict"] == "worse"


def test_every_format_holds_the_score(compare, tmp_path):
    files = {kind: tmp_path / "new" / kind for kind in ("html", "markdown", "latex", "csv")}
    rows = json.loads(compare("--json", *(f"--{kind}={path}" for kind, path in files.items())))
    score = rows[0]["f1_macro"]
    assert pd.read_csv(files.pop("csv"))["f1_macro"][0] == pytest.approx(score)
    for path in files.values():
        assert f"{score:.3f}" in path.read_text(encoding="utf-8")


def test_mistakes_name_their_cure(compare, workdir):
    with pytest.raises(sommelier.SommelierError, match="grapes"):
        compare("--experiment", "it's missing")
    with pytest.raises(sommelier.SommelierError, match="Cannot write"):
        compare("--csv", str(workdir))
    with pytest.raises(sommelier.SommelierError):
        main([])
    assert not list(workdir.iterdir())


def test_comparing_does_not_import_the_training_stack(uri):
    script = (
        "import sys; from sommelier.cli.compare import main; main(['--tracking-uri', sys.argv[1]]);"
        "assert not {'sklearn', 'matplotlib', 'numba'} & sys.modules.keys()"
    )
    done = subprocess.run([sys.executable, "-c", script, uri], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_no_file_of_the_store_or_its_runs_is_overwritten(workdir):
    distinct_reviews(300).to_csv("wine.csv")
    result = sommelier.run(["data.path=wine.csv", "filter=none", "model=nb"])
    Path("link.csv").symlink_to("wine.csv")
    for name in ("wine.csv", "link.csv", "mlflow.db", artifact(result, "per_class.csv")):
        before = Path(name).read_bytes()
        with pytest.raises(sommelier.SommelierError, match="Give --csv another name"):
            main(["--csv", str(name)])
        assert Path(name).read_bytes() == before


def test_the_options_for_papers(compare, tmp_path):
    rows = json.loads(compare("--json", "--metric", "accuracy", "--baseline", "majority"))
    assert [row["verdict"] for row in rows] == ["better", "baseline"]
    assert rows[0]["difference"] == pytest.approx(rows[0]["accuracy"] - rows[1]["accuracy"])

    files = {kind: tmp_path / kind for kind in ("html", "markdown", "latex", "csv")}
    text = compare("--across-data", *(f"--{kind}={path}" for kind, path in files.items()))
    assert "mean rank" in text and "synthetic demo, variety" in text
    assert pd.read_csv(files.pop("csv"))["mean_rank"].tolist() == [1, 2]
    for path in files.values():
        assert f"{rows[0]['f1_macro']:.3f}" in path.read_text(encoding="utf-8")
    with pytest.raises(sommelier.SommelierError, match="Leave out"):
        compare("--across-data", "--by", "length")
    assert "↑" in compare("--across-data", "--baseline", "majority").split("mean rank")[2]
