import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from sommelier.cli.main import COMMANDS
from sommelier.config.catalogue import Catalogue
from sommelier.config.planning import plan
from tests.programs import stored_runs, write

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)


def follow(page):
    """Save each block that opens with its file name, and run each shell block."""
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    printed = ""
    for language, content in blocks(ROOT / "docs" / page):
        if language == "sh":
            done = subprocess.run(["sh", "-ec", content], env=env, capture_output=True, text=True)
            assert done.returncode == 0, done.stdout + done.stderr
            printed = done.stdout
        else:
            write(content.splitlines()[0].removeprefix("# "), content)
    return printed


def test_the_tutorial_for_own_data(workdir):
    shutil.copy(ROOT / "docs/examples/tickets.csv", workdir)
    assert follow("own-data.md") == "shipping\n"
    routed = pd.read_csv("routed.csv")
    assert routed["id"].tolist() == list(range(1, 241))
    assert (routed["predicted"] == routed["queue"]).mean() > 0.8
    assert len(stored_runs()) == 6 and Path("report.html").exists()


def test_the_tutorial_for_own_components(workdir):
    assert follow("extending.md").splitlines()[-1] in {"good", "very good", "excellent", "superb"}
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
