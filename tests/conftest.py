import os
import socket
from pathlib import Path

import pytest
from hypothesis import settings
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

from sommelier.saving.mlflow_model import save_model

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


@pytest.fixture(scope="session")
def classifier():
    texts = ["cherry plum tannin", "lemon pear crisp", "007"]
    fitted = make_pipeline(CountVectorizer(), MultinomialNB()).fit(texts, ["red", "white", "spy"])
    fitted.text_columns = ("title", "body")
    return fitted


@pytest.fixture(scope="session")
def model_folder(classifier, tmp_path_factory):
    """A saved model that calls plum red, pear white, and 007 a spy."""
    folder = tmp_path_factory.mktemp("saved") / "model"
    save_model(classifier, folder, "0" * 32)
    return folder


@pytest.fixture
def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]
