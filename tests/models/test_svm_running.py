"""How a fit behaves as a process: progress, Ctrl-C, and where compiled code is kept."""

import os
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

import sommelier
from sommelier.models.svm import KernelSVC
from sommelier.support import progress

COMPILE_ONE = """
import numpy as np
from numba.extending import is_jitted
from sommelier.models.svm import kernel_loops, smo

smo.extremes(smo.Dual(*np.zeros((4, 1))))
for module in kernel_loops, smo:
    for function in filter(is_jitted, vars(module).values()):
        print("folder:", function.stats.cache_path)
"""


class RunWriter(progress.Listener):
    def __init__(self, on_advance=lambda: None):
        self.shares = {}
        self.on_advance = on_advance

    @contextmanager
    def task(self, description, total):
        shares = self.shares.setdefault(description, [])

        def advance(amount):
            shares.append(amount / total)
            self.on_advance()

        yield advance


def noise(rows):
    rng = np.random.default_rng(0)
    return rng.normal(size=(rows, 8)).astype(np.float32), rng.integers(2, size=rows)


def test_progress_moves_within_a_single_pair_and_adds_up():
    X, y = noise(3000)
    with progress.listening(writer := RunWriter()):
        KernelSVC().fit(X, y).predict(X)
    assert len(writer.shares["Training the SVM"]) > 1
    assert [sum(shares) for shares in writer.shares.values()] == pytest.approx([1, 1])


@pytest.mark.skipif(sys.platform == "win32", reason="needs pthread_kill")
@pytest.mark.parametrize("cores", ["1", "3"])
def test_ctrl_c_stops_a_pair_midway(cores, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", cores)
    once, threads = threading.Lock(), set(threading.enumerate())

    def press_ctrl_c():
        if once.acquire(blocking=False):
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with (
            progress.listening(writer := RunWriter(press_ctrl_c)),
            pytest.raises(KeyboardInterrupt),
        ):
            KernelSVC(C=100, tol=1e-9).fit(*noise(4000))
    finally:
        signal.signal(signal.SIGINT, handler)
    assert sum(writer.shares["Training the SVM"]) < 0.9
    assert set(threading.enumerate()) <= threads


@pytest.fixture
def read_only(tmp_path):
    """The environment for a copy of the package in `tmp_path`, whose folder can take no cache."""
    if sys.platform != "linux":
        pytest.skip("moves the user's cache by XDG_CACHE_HOME")
    copy = tmp_path / "sommelier"
    shutil.copytree(Path(sommelier.__file__).parent, copy, ignore=lambda *_: ["__pycache__"])
    # Root ignores permissions, but nobody can make a folder where a file is.
    for package in copy.rglob("__init__.py"):
        package.with_name("__pycache__").touch()
    return {key: value for key, value in os.environ.items() if key != "NUMBA_CACHE_DIR"}


def test_compiled_code_runs_where_nothing_can_be_written(tmp_path, read_only):
    environment = read_only | {"HOME": os.devnull, "XDG_CACHE_HOME": os.devnull}
    command = [sys.executable, "-c", COMPILE_ONE]
    printed = subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)
    assert set(printed.splitlines()) == {"folder: None"}


def test_compiled_code_is_cached_when_the_package_folder_cannot_take_it(tmp_path, read_only):
    environment = read_only | {"XDG_CACHE_HOME": str(tmp_path / "cache"), "NUMBA_DEBUG_CACHE": "1"}
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", COMPILE_ONE], cwd=tmp_path, env=environment, text=True
        )
        for _ in range(2)
    )
    assert f"data saved to '{tmp_path / 'cache'}" in first
    assert first.count("folder:") == first.count(f"folder: {tmp_path / 'cache'}") > 0
    assert "data loaded from" in second
    assert "saved" not in second
