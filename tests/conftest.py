import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ.pop("MLFLOW_TRACKING_URI", None)


@pytest.fixture(scope="session", autouse=True)
def shared_cache(tmp_path_factory):
    os.environ["SOMMELIER_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["KAGGLEHUB_CACHE"] = str(tmp_path_factory.mktemp("kagglehub"))


@pytest.fixture
def workdir(tmp_path, monkeypatch):
    """An empty working folder."""
    folder = tmp_path / "work"
    folder.mkdir()
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("SOMMELIER_TEST_DATA")
    if not folder:
        pytest.skip("set SOMMELIER_TEST_DATA to the folder with the real data")
    return Path(folder)
