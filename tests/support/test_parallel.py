import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import sklearn.cluster  # noqa: F401  (loads BLAS and OpenMP)
from threadpoolctl import threadpool_info, threadpool_limits

from sommelier.support.parallel import single_threaded_blas, thread_map


def threads(api=None):
    return {each["num_threads"] for each in threadpool_info() if api in (None, each["user_api"])}


@pytest.fixture(autouse=True)
def three_threads():
    with threadpool_limits(3):
        yield


def test_the_limit_nests_and_is_lifted_after_an_error():
    with pytest.raises(KeyError), single_threaded_blas():
        with single_threaded_blas():
            assert threads() == {1}
        assert threads() == {1}
        raise KeyError
    assert threads() == {3}


def test_the_limit_lasts_until_the_last_thread_leaves():
    first, second = single_threaded_blas(), single_threaded_blas()
    with ThreadPoolExecutor(1) as one, ThreadPoolExecutor(1) as other:
        one.submit(first.__enter__).result()
        other.submit(second.__enter__).result()
        one.submit(first.__exit__, None, None, None).result()
        assert other.submit(threads).result() == {1}
        other.submit(second.__exit__, None, None, None).result()
        assert threads() == {3}


def test_a_library_loaded_later_is_limited_too():
    program = """
from threadpoolctl import threadpool_info
from sommelier.support.parallel import single_threaded_blas
with single_threaded_blas():
    import numpy
    before = threadpool_info()
    with single_threaded_blas():
        assert {each["num_threads"] for each in threadpool_info()} <= {1}
assert threadpool_info() == before
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_one_item_runs_inline_and_many_keep_their_order():
    def seen(item):
        return item, threading.current_thread() is threading.main_thread(), threads()

    assert thread_map(seen, [7]) == [(7, True, {1})]
    assert thread_map(seen, range(5)) == [(item, False, {1}) for item in range(5)]
    assert threads() == {3}
