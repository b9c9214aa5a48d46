import threading

import pytest

from memex_v1.util.threads import call_with_timeout, run_detached


def test_work_that_hangs_holds_up_no_other():
    release = threading.Event()
    hanging = [run_detached(release.wait) for _ in range(30)]
    assert [run_detached(lambda n=n: n).result(30) for n in range(30)] == list(range(30))
    release.set()
    assert all(each.result(30) for each in hanging)


def test_a_failure_reaches_its_own_caller_alone():
    with pytest.raises(ZeroDivisionError):
        run_detached(lambda: 1 / 0).result(30)
    assert run_detached(lambda: 1).result(30) == 1


def test_threads_are_used_again_and_let_the_process_end():
    threads = {run_detached(threading.current_thread).result(30) for _ in range(200)}
    assert len(threads) < 100
    assert all(thread.daemon for thread in threads)


def test_a_call_past_its_timeout_is_given_up_and_goes_on():
    release, done = threading.Event(), threading.Event()
    with pytest.raises(TimeoutError):
        call_with_timeout(lambda: release.wait() and done.set(), 0.01)
    release.set()
    assert call_with_timeout(done.wait, 30)
