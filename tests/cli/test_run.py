import subprocess
import sys

import pandas as pd
import pytest

from sommelier import SommelierError
from sommelier.config.catalogue import GROUPS, PRESETS, Catalogue
from tests.programs import command, in_process, stored_runs

pytestmark = pytest.mark.usefixtures("workdir")


def test_the_main_job(workdir):
    done = command("features=lda", "model=svm")
    assert (done.returncode, done.stderr) == (0, "")
    (run,) = stored_runs()
    lines = done.stdout.splitlines()
    assert "synthetic" in lines[0]
    rows = {line.split()[0]: line.split() for line in lines if line.strip()}
    scores = [run.metrics[f"{name}_macro"] for name in ("precision", "recall", "f1")]
    assert rows["test"][1:4] == [f"{score:.3f}" for score in scores]
    assert rows["majority"][4] == f"{run.metrics['majority_f1_macro']:.3f}"
    assert lines[-1].endswith("sommelier ui")
    assert sorted(path.name for path in workdir.iterdir()) == ["mlflow.db", "mlruns"]


def test_help_lists_every_option_and_imports_nothing_heavy():
    arguments = [sys.executable, "-X", "importtime", "-m", "sommelier", "--help"]
    done = subprocess.run(arguments, capture_output=True, text=True)
    listed = {line.split()[0].rstrip("*") for line in done.stdout.splitlines() if line.strip()}
    assert listed >= {name for group in (*GROUPS, PRESETS) for name in Catalogue().options(group)}
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "hydra" in imported and not imported & {"mlflow", "sklearn", "pandas", "numba"}


@pytest.mark.parametrize("arguments", [["--nope"], ["-m", "hydra/launcher=nope"]])
def test_a_mistake_gets_one_message_and_no_run(arguments, workdir):
    done = command(*arguments)
    assert done.returncode == 2
    assert done.stderr.startswith("Error: ") and "Traceback" not in done.stderr
    assert not (workdir / "mlflow.db").exists()


@pytest.mark.parametrize("setting", ["features=nope", "filter.min_rows=99999"])
def test_a_wrong_setting_leaves_no_run(setting, workdir):
    with pytest.raises(SommelierError):
        in_process("run", setting)
    assert not (workdir / "mlflow.db").exists() or not stored_runs()


def test_awkward_names_stay_text():
    labels = ["[bold]é[/]", "=1+1", ":smile: \x1b[2J"]
    rows = [(f"words {n}", labels[0 if n < 30 else 1 + n % 2]) for n in range(40)]
    pd.DataFrame(rows, columns=["Corps (é)", "l'état"]).to_csv("données (1).csv")
    done = in_process(
        "run",
        "data=file",
        "data.path=données (1).csv",
        "data.text=Corps (é)",
        "data.label=l'état",
        "model=majority",
    )
    assert "Never predicted: :smile: \\x1b[2J, =1+1." in done.out
    assert "[bold]é[/]" in done.out
