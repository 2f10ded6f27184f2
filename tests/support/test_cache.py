import os
import subprocess
import sys

import pytest

from sommelier.support import cache
from tests.programs import command


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SOMMELIER_CACHE", str(tmp_path / "cache"))


def test_a_value_is_computed_once_per_key():
    assert [cache.cached("s", key, lambda v=v: v) for v, key in enumerate("aab")] == [0, 0, 2]


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[:-5], lambda b: b.replace(b"old", b"odd")]
)
def test_a_damaged_entry_is_recomputed(damage):
    cache.cached("s", "key", lambda: "the old value")
    (entry,) = cache.entries()
    entry.write_bytes(damage(entry.read_bytes()))
    assert cache.cached("s", "key", lambda: "new") == "new"
    assert cache.cached("s", "key", lambda: "newer") == "new"


def test_the_least_recently_used_entry_goes_at_the_cap(monkeypatch):
    monkeypatch.setenv("SOMMELIER_CACHE_GB", "2.5e-6")
    for key in "ab":
        cache.cached("s", key, lambda key=key: key * 1000)
    for entry in cache.entries():
        os.utime(entry, (1, 1))
    cache.cached("s", "a", str)
    cache.cached("s", "c", lambda: "c" * 1000)
    assert [cache.cached("s", key, str)[:1] for key in "acb"] == ["a", "c", ""]


def test_a_cache_that_cannot_be_written_costs_no_result(tmp_path):
    (tmp_path / "cache").write_text("a file where the folder should be")
    assert cache.cached("s", "key", lambda: 1) == 1


def test_parallel_jobs_compute_an_entry_once(tmp_path):
    script = (
        "import time; from sommelier.support import cache\n"
        "print(cache.cached('s', 'key', lambda: print('computed') or time.sleep(1) or 'value'))"
    )
    jobs = [
        subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) for _ in range(3)
    ]
    printed = b"".join(job.communicate()[0] for job in jobs)
    assert (printed.count(b"computed"), printed.count(b"value")) == (1, 3)


def test_the_command_shows_and_clears():
    cache.cached("tokens", "key", lambda: "x" * 5000)
    assert command("cache").stdout.splitlines()[1].split() == [
        "tokens",
        "1",
        "entries",
        "5.0",
        "kB",
    ]
    assert "Cleared 5.0 kB" in command("cache", "--clear").stdout
    assert not cache.entries()
