"""Tasks that wait for each other must end, whatever happens to one of them and whoever else uses the backend."""

import itertools
import threading
from concurrent.futures import Future
from contextlib import suppress

import numpy as np
import pytest
from engines import require

from slabwork import SlabworkError
from slabwork.backends import Local, backend_named
from slabwork.backends.crew import RemoteJob
from slabwork.dsl import local


def aside(function, *arguments):
    future = Future()

    def run():
        try:
            future.set_result(function(*arguments))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


@pytest.mark.parametrize("name", ["local", "processes"])
def test_two_threads_may_use_one_backend(name, monkeypatch):
    require(name)

    def total(number, peers):
        peers.sum(values := np.array([number]))
        return values[0]

    def meet():
        return backend.together(total, numbers)

    def consume():
        return backend.collect(int, backend.consume(sum, range(20)))

    def with_a_pause(job, number, *arguments):
        """The other thread gets its chance between this one's first task and its second."""
        if number and waiting:
            others.append(aside(waiting.pop()))
            with suppress(TimeoutError):
                others[-1].result(0.2)
        return start(job, number, *arguments)

    owner, method = (local._Job, "_submit") if name == "local" else (RemoteJob, "_order")
    start, waiting, others, right = getattr(owner, method), [], [], {meet: [3, 3], consume: [90, 100]}
    with backend_named(name, 2) as backend:
        numbers = backend.scatter([1, 2])
        monkeypatch.setattr(owner, method, with_a_pause)
        for first, second in itertools.product(right, repeat=2):
            waiting.append(second)
            assert (aside(first).result(30), others.pop().result(30)) == (right[first], right[second])


@pytest.mark.parametrize("error", [ValueError, KeyboardInterrupt])
def test_an_error_on_one_thread_frees_the_others(error):
    def lopsided(number, peers):
        if number == 1:
            raise error
        peers.sum(np.ones(3))

    with Local(3) as backend:
        numbers = backend.scatter(range(3))
        assert isinstance(aside(backend.together, lopsided, numbers).exception(30), error)
        assert aside(backend.collect, int, numbers).result(30) == [0, 1, 2]


def test_closing_ends_threads_that_are_summing():
    def endless(_, peers):
        while not given_up.is_set():
            peers.sum(np.zeros(1))
            summing.set()

    backend, summing, given_up = Local(2), threading.Event(), threading.Event()
    running = aside(backend.together, endless, backend.scatter([0, 1]))
    try:
        assert summing.wait(30)
        aside(backend.close).result(5)
        assert isinstance(running.exception(30), SlabworkError)
    finally:
        given_up.set()
