import shutil
from pathlib import Path

import pytest

from sommelier.cli.overwriting import check_replaceable
from sommelier.data.sources import LabelledFile
from sommelier.errors import SommelierError
from sommelier.support.digests import file_digest
from sommelier.tracking import schema
from sommelier.tracking.store import open_store

SOURCES = [
    {"path": "project/tickets.csv"},
    {"path": "project/data/first.csv", "test_path": "project/data/second.csv"},
    {"path": "project/shards"},
    {"path": "project/part-*.csv"},
    {"path": "beside/*.csv"},
    {"path": "beside/first.csv", "test_path": "beside/second.csv"},
]
DATA = ["tickets.csv", "data/first.csv", "data/second.csv", "shards/0.csv", "part-0.csv"]
DATA += ["../beside/first.csv", "../beside/second.csv"]
OUTPUTS = ["board.csv", "out/tickets.csv", "out/second.csv"]


def store_in(project):
    return open_store(f"sqlite:///{project.as_posix()}/mlflow.db")


@pytest.fixture(scope="module")
def projects(tmp_path_factory):
    """A project whose runs read all kinds of paths, and a copy of it."""
    root = tmp_path_factory.mktemp("overwriting")
    project = root / "old" / "project"
    for name in DATA + OUTPUTS:
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(f"text,label\n{name},a\n")
    for paths in SOURCES:
        paths = {name: root / "old" / path for name, path in paths.items()}
        tags = {schema.DATA_HASH_TAG: LabelledFile(text="text", label="label", **paths).digest}
        params = {f"data.{name}": str(path) for name, path in paths.items()}
        with store_in(project).start_run("task", "run", params, tags):
            pass
    shutil.copytree(root / "old", root / "new")
    return {age: root / age / "project" for age in ("old", "new")}


@pytest.mark.parametrize("age", ["old", "new"])
def test_data_is_never_replaced_but_earlier_outputs_are(projects, age):
    store = store_in(projects[age])
    for name in DATA:
        with pytest.raises(SommelierError, match=r"is the data\.\w*path of a run"):
            check_replaceable({"--csv": projects[age] / name}, store)
    check_replaceable({name: projects[age] / name for name in OUTPUTS}, store)


def test_data_is_known_after_a_move_by_its_content_or_its_place(projects, tmp_path):
    project = shutil.copytree(projects["old"], tmp_path / "moved")
    shutil.copy(project / "tickets.csv", project / "renamed.csv")
    (project / "data/first.csv").write_text("text,label\nrows that were added since,a\n")
    for name in ("renamed.csv", "data/first.csv"):
        with pytest.raises(SommelierError, match=r"is the data\.path of a run"):
            check_replaceable({"--csv": project / name}, store_in(project))


def test_a_model_without_a_store_knows_its_data_by_content(projects):
    data_hash = file_digest(projects["old"] / "tickets.csv")
    check_replaceable({"--output": projects["new"] / "board.csv"}, None, data_hash)
    with pytest.raises(SommelierError, match="the model's training data"):
        check_replaceable({"--output": projects["new"] / "tickets.csv"}, None, data_hash)


def test_two_options_cannot_name_one_file(projects, workdir):
    outputs = {"--csv": Path("new.txt"), "--html": workdir / ".." / workdir.name / "new.txt"}
    with pytest.raises(SommelierError, match="--csv and --html both name"):
        check_replaceable(outputs, store_in(projects["old"]))
