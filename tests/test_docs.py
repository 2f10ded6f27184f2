import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from sommelier.cli.main import COMMANDS
from sommelier.config.catalogue import Catalogue
from sommelier.config.planning import plan
from tests.programs import TICKETS, stored_runs, write

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
BANDS = {"good", "very good", "excellent", "superb", "classic"}
ENV = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)


def follow(page):
    """Save each block that opens with its file name, and run each shell block."""
    printed = ""
    for language, content in blocks(ROOT / "docs" / page):
        if language == "sh":
            done = subprocess.run(["sh", "-ec", content], env=ENV, capture_output=True, text=True)
            assert done.returncode == 0, done.stdout + done.stderr
            printed = done.stdout
        else:
            write(content.splitlines()[0].removeprefix("# "), content)
    return printed


@pytest.mark.slow
def test_the_tutorial_for_own_data(workdir):
    shutil.copy(TICKETS, workdir)
    assert follow("own-data.md") == "shipping\n"
    routed = pd.read_csv("routed.csv")
    assert routed["id"].tolist() == list(range(1, 241))
    assert (routed["predicted"] == routed["queue"]).mean() > 0.8
    assert len(stored_runs()) == 6 and Path("report.html").exists()


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt" or not shutil.which("curl"), reason="needs sh and curl")
def test_the_tutorial_from_a_table_to_a_served_model_that_abstains(workdir, free_port):
    shutil.copy(TICKETS, workdir)
    (_, training), (_, serving), (_, answer), (_, plain) = blocks(ROOT / "docs/models.md")
    trained = subprocess.run(["sh", "-ec", training], env=ENV, capture_output=True, text=True)
    assert re.search(r"\nshipping\t.*(courier|parcel).*\n\n$", trained.stdout), trained.stderr
    with Path("served.txt").open("w") as output:
        script = ["sh", "-ec", serving.replace("5001", str(free_port))]
        shell = subprocess.Popen(script, env=ENV, stdout=output, start_new_session=True)
    try:
        assert shell.wait(200) == 0
    finally:
        os.killpg(shell.pid, signal.SIGKILL)
    assert answer.strip() in Path("served.txt").read_text()
    assert subprocess.check_output([sys.executable, "-c", plain], text=True) == "['shipping']\n"


@pytest.mark.slow
def test_the_page_on_retraining(workdir):
    shutil.copy(TICKETS, workdir)
    printed = follow("retraining.md")
    assert "shipped at --precision 0.8 answers" in printed
    assert "By length" in printed and "never seen" not in printed
    assert "shipped" in Path("february.html").read_text(encoding="utf-8")
    february = next(run for run in stored_runs() if run.name == "february")
    assert set(pd.read_csv(february.artifact("mistakes.csv"))["kept_id"]) <= set(range(1, 241))


def test_the_python_example(workdir):
    shutil.copy(TICKETS, workdir)
    exec(blocks(ROOT / "docs/python.md")[0][1], names := {})
    assert len(names["board"]) == 5 and names["result"].metrics["f1_macro"] > 0.8


@pytest.mark.slow
def test_the_tutorial_for_own_components(workdir):
    assert follow("extending.md").splitlines()[-1] in BANDS
    features = sorted(run.params["features"] for run in stored_runs())
    assert features == ["bow", "bow", "bow+marks", "bow+marks", "tfidf+marks"]


@pytest.mark.parametrize(
    "page", [p for p in PAGES if p.name != "extending.md"], ids=lambda p: p.name
)
def test_documented_settings_and_links_exist(page, workdir):
    text = page.read_text(encoding="utf-8").replace("\\\n", " ")
    for line in re.findall(r"(?:^|`)(?:python -m )?sommelier ([^`\n]*=[^`\n]*)", text, re.M):
        words = shlex.split(line, comments=True)
        if words[0] not in COMMANDS and "config.yaml" not in line:
            settings = [word for word in words if "=" in word and not word.startswith("hydra")]
            assert plan(settings, Catalogue(), multirun="-m" in words)
    for link in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / link).exists(), link
