import multiprocessing

import pytest

from sommelier.tracking.connection import import_mlflow
from sommelier.tracking.store import open_store


@pytest.fixture
def store(workdir):
    return open_store(None)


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
    import_mlflow()
    yield multiprocessing.get_context("fork")
    for child in multiprocessing.active_children():
        if isinstance(child, multiprocessing.context.ForkProcess):
            child.kill()
            child.join()
