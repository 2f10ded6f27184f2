import os
import shutil
import signal
import time

import pytest
from mlflow import MlflowClient

from sommelier import SommelierError
from sommelier.tracking import claims
from sommelier.tracking.store import open_store


def statuses(store):
    return {run.name: run.status for run in store.runs("task")}


@pytest.fixture
def long_run(fork):
    """Start a process that stays in the middle of a run."""

    def start(name):
        started = fork.Event()

        def work():
            signal.signal(signal.SIGINT, signal.default_int_handler)
            with open_store(None).start_run("task", name, {}, {}):
                started.set()
                time.sleep(600)

        process = fork.Process(target=work)
        process.start()
        assert started.wait(120)
        return process

    return start


def kill(process):
    process.kill()
    process.join()


def test_an_exception_leaves_failed_and_its_traceback(store):
    with pytest.raises(RuntimeError), store.start_run("task", "bad", {}, {}):
        raise RuntimeError("no luck at http://ann:" + "hunter2@host")
    (run,) = store.runs("task")
    report = run.artifact("traceback.txt").read_text()
    assert run.status == "FAILED"
    assert "test_an_exception_leaves_failed_and_its_traceback" in report
    assert "RuntimeError: no luck at http://***@host" in report
    assert run.tags["sommelier.error"].startswith("RuntimeError: no luck at http://***@host")


def test_ctrl_c_leaves_killed(store, long_run):
    process = long_run("stopped")
    os.kill(process.pid, signal.SIGINT)
    process.join()
    assert statuses(store) == {"stopped": "KILLED"}


@pytest.mark.parametrize(
    ("call", "status"), [("create_run", "KILLED"), ("set_terminated", "FINISHED")]
)
def test_ctrl_c_just_after_a_write_leaves_the_true_status(store, record, monkeypatch, call, status):
    original = getattr(MlflowClient, call)

    def interrupted(*args, **kwargs):
        original(*args, **kwargs)
        raise KeyboardInterrupt

    monkeypatch.setattr(MlflowClient, call, interrupted)
    with pytest.raises(KeyboardInterrupt):
        record(store)
    assert statuses(store) == {"a run": status}


@pytest.mark.parametrize("call", ["create_logged_model", "log_inputs", "finalize_logged_model"])
def test_a_kill_while_the_results_are_written_never_leaves_finished(
    store, fork, model_folder, call
):
    def work():
        setattr(MlflowClient, call, lambda *_, **__: os.kill(os.getpid(), signal.SIGKILL))
        with store.start_run("task", "late", {}, {}) as run:
            run.log_metrics({"f1_macro": 0.5})
            run.log_dataset("demo", "a" * 32, "demo.csv")
            run.log_model(model_folder)

    (process := fork.Process(target=work)).start()
    process.join()
    assert statuses(open_store(None)) == {"late": "KILLED"}


def test_a_second_ctrl_c_is_made_good_at_the_next_start(store, monkeypatch):
    def interrupt(*args):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(MlflowClient, "set_terminated", interrupt)
        with pytest.raises(KeyboardInterrupt), store.start_run("task", "twice", {}, {}):
            interrupt()
    assert statuses(store) == {"twice": "RUNNING"}
    assert statuses(open_store(None)) == {"twice": "KILLED"}


def test_a_killed_run_ends_when_it_died_and_not_when_that_was_noticed(store, long_run, monkeypatch):
    monkeypatch.setattr(claims, "TOUCH_SECONDS", 0.02)
    process = long_run("dead")
    alive = time.time()
    time.sleep(0.5)
    kill(process)
    dead = time.time()
    time.sleep(0.1)
    (run,) = open_store(None).runs("task")
    assert alive < MlflowClient(store.uri).get_run(run.run_id).info.end_time / 1000 <= dead


def test_only_the_orphan_is_marked(store, long_run):
    long_run("live")
    kill(long_run("orphan"))
    with store.start_run("task", "own", {}, {}):
        assert set(statuses(store).values()) == {"RUNNING"}
        assert statuses(open_store(None)) == {
            "live": "RUNNING",
            "orphan": "KILLED",
            "own": "RUNNING",
        }


@pytest.mark.parametrize(
    ("machine", "status"),
    [
        (("other-host", "other-boot"), "RUNNING"),
        (("this-host", "later-boot"), "KILLED"),
        (("container", "this-boot"), "KILLED"),
    ],
)
def test_a_free_lock_counts_only_on_its_own_machine(store, long_run, monkeypatch, machine, status):
    monkeypatch.setattr(claims, "_machine", lambda: ("this-host", "this-boot"))
    kill(long_run("run"))
    monkeypatch.setattr(claims, "_machine", lambda: machine)
    assert statuses(open_store(None)) == {"run": status}


def test_opening_a_copy_leaves_the_original_run_alive(store, workdir, long_run):
    long_run("live")
    copy = shutil.copytree(workdir, workdir.with_name("copy"))
    assert statuses(open_store(str(copy))) == {"live": "KILLED"}
    assert statuses(open_store(None)) == {"live": "RUNNING"}


def test_the_cause_opens_the_description_and_the_note_is_kept(store, long_run):
    noted = {"mlflow.note.content": "try *two*"}
    with pytest.raises(SommelierError), store.start_run("task", "bad", {}, noted):
        raise SommelierError("No column <b>.")
    kill(long_run("dead"))
    dead, bad = (run.tags["mlflow.note.content"] for run in open_store(None).runs("task"))
    assert bad == "<p><b>Failed.</b> No column &lt;b&gt;.</p>\n\n<p>try *two*</p>"
    assert dead.startswith("<p><b>Killed.</b> The run's process died")
