import os
import signal
import subprocess
import time
from collections import Counter
from pathlib import Path

import psutil
import pytest

import sommelier
from tests.programs import COMMAND, SMALL, command, stored_runs, write

MODEL = """
import os, signal, time
from pathlib import Path
from sklearn.dummy import DummyClassifier

def wait_until_the_dead_job_is_noticed():
    while "crash" not in Path("fits.log").read_text():
        time.sleep(0.1)
    time.sleep(3)  # submitit polls once a second

class Scripted(DummyClassifier):
    def __init__(self, act="a", strategy="prior", random_state=None, constant=None):
        super().__init__(strategy=strategy, random_state=random_state, constant=constant)
        self.act = act

    def fit(self, X, y):
        from sommelier.support.parallel import cores
        Path(f"cores-{self.act}").write_text(str(cores()))
        with open("fits.log", "a") as log:
            log.write(self.act + "\\n")
        if self.act == "late":
            wait_until_the_dead_job_is_noticed()
        if self.act == "raise":
            raise RuntimeError("the model broke")
        if self.act == "crash":
            os.kill(os.getpid(), signal.SIGKILL)
        if Path(f"hold-{self.act}").exists():
            Path("waiting").touch()
            time.sleep(120)
        return super().fit(X, y)
"""
SWEEP = ["-m", *SMALL, "features=length", "model=scripted"]
JOBLIB = ["hydra/launcher=joblib", "hydra.launcher.n_jobs=2"]


@pytest.fixture(autouse=True)
def scripted_model(workdir):
    write("scripted.py", MODEL)
    write("conf/model/scripted.yaml", "_target_: scripted.Scripted\nact: a\n")


def statuses():
    return Counter((run.params["model.act"], run.status) for run in stored_runs())


@pytest.mark.parametrize(
    "launcher", [[], pytest.param(JOBLIB, marks=pytest.mark.slow)], ids=["in turn", "joblib"]
)
def test_two_bad_jobs_do_not_stop_two_good_ones(launcher, workdir):
    done = command(*SWEEP, "model.act=raise,a,crash,b", *launcher)
    assert done.returncode == 1
    assert "Traceback" not in done.stdout + done.stderr
    found = statuses()
    assert found["a", "FINISHED"] == found["b", "FINISHED"] == 1
    assert found["raise", "FAILED"] and found["crash", "KILLED"]
    assert "RUNNING" not in {status for _, status in found}
    summary = done.stdout.partition("2 of 4 jobs failed")[2]
    assert "the model broke" in summary and "act=crash: Its process died" in summary
    failed = next(run for run in stored_runs() if run.status == "FAILED")
    assert 'raise RuntimeError("the model broke")' in failed.artifact("traceback.txt").read_text()
    share = max(psutil.cpu_count() // 2, 1) if launcher else psutil.cpu_count()
    assert int(Path("cores-a").read_text()) <= share
    assert not (workdir / "multirun").exists()


@pytest.mark.slow
def test_a_presets_submitit_launcher_runs_each_job_once_though_one_dies(workdir):
    pytest.importorskip("hydra_plugins.hydra_submitit_launcher")
    # The sweep imports this file. By default submitit seeks a dead job's result for 15 seconds.
    write("scripted.py", MODEL + "import submitit\nsubmitit.Job._results_timeout_s = 0\n")
    launcher = "defaults: [override /hydra/launcher: submitit_local]\n"
    write("experiments/far.yaml", launcher + "hydra: {launcher: {submitit_folder: logs/%j}}\n")
    done = command(*SWEEP, "model.act=crash,late", "experiments=far")
    assert "act=crash: Its process died" in done.stdout, done.stdout + done.stderr
    assert statuses() == {("crash", "KILLED"): 1, ("late", "FINISHED"): 1}
    assert sorted(Path("fits.log").read_text().split()) == ["crash", "late"]
    assert len(list(Path("logs").glob("*/*_submitted.pkl"))) == 2


def test_a_bad_config_stops_the_sweep_before_it_starts(workdir):
    with pytest.raises(sommelier.SommelierError, match="Nothing was run"):
        sommelier.sweep([*SMALL, "model=svm", "model.C=1,-1"])
    assert not (workdir / "mlflow.db").exists()


def test_refused_jobs_are_recorded_beside_the_results():
    with pytest.raises(sommelier.SommelierError, match="1 of 2 jobs failed"):
        sommelier.sweep([*SWEEP[1:], "filter.min_rows=99999,20"])
    refused, done = stored_runs()
    assert (refused.status, done.status) == ("FAILED", "FINISHED")
    assert refused.experiment == done.experiment
    assert "no rows remained" in refused.tags["sommelier.error"]
    assert "in load_dataset" in refused.artifact("traceback.txt").read_text()


def interrupt(arguments, act, send):
    """Start the command, and signal it once the job `act` is training."""
    Path(f"hold-{act}").touch()
    process = subprocess.Popen(
        [*COMMAND, *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while not Path("waiting").exists():
        assert process.poll() is None, process.stdout.read()
        time.sleep(0.05)
    send(process.pid)
    output = process.communicate(timeout=60)[0]  # returns once no worker holds the pipe
    Path(f"hold-{act}").unlink()
    Path("waiting").unlink()
    return process.returncode, output


def ctrl_c(pid):
    os.killpg(pid, signal.SIGINT)


def test_a_sweep_resumes_after_ctrl_c():
    sweep = [*SWEEP, "model.act=a,b"]
    status, output = interrupt(sweep, "b", ctrl_c)
    assert status == 130 and "Traceback" not in output
    assert statuses() == {("a", "FINISHED"): 1, ("b", "KILLED"): 1}
    assert [run.reused for run in sommelier.sweep(sweep[1:])] == [True, False]


@pytest.mark.slow
def test_a_sweep_finishes_each_job_once_however_it_is_interrupted():
    sweep = [*SWEEP, "model.act=a,b,c,d"]
    interrupt(sweep, "a", ctrl_c)
    interrupt(sweep, "b", lambda pid: os.kill(pid, signal.SIGKILL))
    interrupt(sweep, "c", lambda pid: os.kill(pid, signal.SIGTERM))
    interrupt([*sweep, *JOBLIB], "d", lambda pid: os.killpg(pid, signal.SIGKILL))
    done = command(*sweep)
    assert done.returncode == 0 and "already done" in done.stdout
    found = statuses()
    assert all(found[act, "FINISHED"] == 1 and found[act, "KILLED"] for act in "abcd")
    assert {status for _, status in found} == {"FINISHED", "KILLED"}
    assert "cannot tell apart" in done.stdout or "same predictions" in done.stdout


def test_sigterm_leaves_a_single_run_killed():
    status, _ = interrupt(SWEEP[1:], "a", lambda pid: os.kill(pid, signal.SIGTERM))
    assert status == 130
    assert statuses() == {("a", "KILLED"): 1}
