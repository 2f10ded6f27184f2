import logging
import socket
import threading
import traceback
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from sommelier import SommelierError
from sommelier.tracking.address import resolve
from sommelier.tracking.store import open_store


@pytest.mark.parametrize("scheme", ["http", "postgresql"])
def test_a_closed_port_is_reported_without_retries_or_credentials(
    workdir, free_port, scheme, monkeypatch, caplog
):
    if scheme == "postgresql":
        pytest.importorskip("psycopg2")
    monkeypatch.setattr("time.sleep", lambda seconds: pytest.fail("waited to retry"))
    uri = f"{scheme}://ann:hunter2@127.0.0.1:{free_port}/runs"
    with caplog.at_level(logging.DEBUG), pytest.raises(SommelierError) as caught:
        open_store(uri)
    assert "Cannot reach the store at" in str(caught.value)
    assert f"127.0.0.1:{free_port}" in str(caught.value)
    assert "hunter2" not in "".join(traceback.format_exception(caught.value)) + caplog.text
    assert not any(workdir.iterdir())


def test_a_server_that_never_answers_is_given_up_on(monkeypatch):
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_TIMEOUT", "1")
    silent = socket.create_server(("127.0.0.1", 0))
    with silent, pytest.raises(SommelierError, match="Cannot reach"):
        open_store(f"http://127.0.0.1:{silent.getsockname()[1]}")


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (401, "refused access"),
        (404, "not an MLflow server"),
        (200, "not an MLflow server"),
        (503, "answers with errors"),
    ],
)
def test_a_wrong_answer_is_explained(status, message):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(status)
            self.end_headers()
            self.wfile.write(b"<html>")

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        with pytest.raises(SommelierError, match=message):
            open_store(f"http://127.0.0.1:{server.server_port}")


def test_credentials_are_kept_out_of_what_is_logged(store, workdir):
    uri = "postgresql://ann:hunter2@db/runs"
    with store.start_run("task", uri, {"tracking.uri": uri}, {"command": f"run {uri}"}) as run:
        run.log_dataset(uri, "0", uri)
    assert store.run(run.run_id).params == {"tracking.uri": "postgresql://***@db/runs"}
    assert b"hunter2" not in (workdir / "mlflow.db").read_bytes()


@pytest.mark.parametrize("uri", ["databricks", "databricks://profile", "databricks-uc"])
def test_databricks_is_refused(uri):
    with pytest.raises(SommelierError, match="cannot keep runs in Databricks"):
        resolve(uri)
