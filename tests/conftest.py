import gc
import os
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

from sommelier.data.strata import Strata
from sommelier.features.bow import BagOfWords
from sommelier.learners.base import Inputs, Targets
from sommelier.learners.component import Component
from sommelier.learners.extraction import Extraction
from sommelier.learners.pipeline import Pipeline
from sommelier.models.naive_bayes import NaiveBayes
from sommelier.prediction.model import Model
from sommelier.saving.mlflow_model import save_model
from sommelier.tasks import Classes
from sommelier.text.mask import Mask
from sommelier.text.words import Words

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ.pop("MLFLOW_TRACKING_URI", None)
# For pytest's workers and the programs that they start: idle threads must not spin on busy cores.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
gc.set_threshold(200_000)  # as in the command, where the libraries' objects make collecting slow


def pytest_configure(config):
    config.addinivalue_line("markers", "pytorch: needs PyTorch, so only `make test-all` runs it")
    config.addinivalue_line("markers", "slow: takes long, so only `make test-all` runs it")


@pytest.fixture(scope="session", autouse=True)
def shared_cache(tmp_path_factory):
    os.environ["SOMMELIER_CACHE"] = str(tmp_path_factory.mktemp("cache"))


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
def small_model():
    """Calls plum red, pear white, and 007 a spy."""
    texts, labels = ["cherry plum tannin", "lemon pear crisp", "007"], ["red", "white", "spy"]
    extraction = Extraction(Component.of(Words()), {"bow": Component.of(BagOfWords(min_df=1))})
    targets = Targets(Classes(labels), np.array(labels), Strata(np.arange(3)))
    fit = Pipeline(extraction, Component.of(NaiveBayes()), "nb").fit(Inputs(texts), targets)
    return Model(Mask(), fit.predictor, {"text_columns": ["title", "body"]})


@pytest.fixture(scope="session")
def model_folder(small_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved") / "model"
    save_model(small_model, folder)
    return folder


@pytest.fixture
def file_server(monkeypatch):
    """Answers any GET at `.url` with `.status` and `.body`, and promises `.withheld` more bytes."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests.append(self.path)
            self.send_response(server.status)
            self.send_header("Content-Length", str(len(server.body) + server.withheld))
            self.end_headers()
            self.wfile.write(server.body)

        def log_message(self, *_):
            pass

    monkeypatch.setenv("no_proxy", "*")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/"
        server.requests, server.status, server.withheld = [], 200, 0
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]
