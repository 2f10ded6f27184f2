import multiprocessing

import pytest

from sommelier.tracking import sqlite_writer
from sommelier.tracking.store import open_store


@pytest.fixture
def store(workdir):
    return open_store(None)


@pytest.fixture
def through_client(store, monkeypatch):
    """The store is written as a server is, or one of a later MLflow."""
    monkeypatch.setattr(sqlite_writer, "KNOWN_REVISION", "another")


@pytest.fixture
def record():
    """Make a finished run and return its id."""

    def record(store, experiment="task", *, model=None, **tags):
        tags = {f"sommelier.{key}": value for key, value in tags.items()}
        with store.start_run(experiment, "a run", {"model": "nb"}, tags) as run:
            if model is not None:
                run.log_model(model)
        return run.run_id

    return record


@pytest.fixture
def fork():
    """Real processes, without the seconds that each would spend importing MLflow."""
    if "fork" not in multiprocessing.get_all_start_methods():
        pytest.skip("needs fork")
    import mlflow.store.tracking.sqlalchemy_store  # noqa: F401

    yield multiprocessing.get_context("fork")
    for child in multiprocessing.active_children():
        if isinstance(child, multiprocessing.context.ForkProcess):
            child.kill()
            child.join()
