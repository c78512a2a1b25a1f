"""Independent calls on several cores."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from typing import Any

from threadpoolctl import threadpool_limits

MAX_WORKERS = 4
_worker_calls: list[Callable[[], Any]] = []


@contextmanager
def start_calls(calls: Sequence[Callable[[], Any]]) -> Iterator[Iterator[Any]]:
    """Start `calls` in forked processes, and yield an iterator over their results, in order.

    Forked workers inherit `calls`, so only the results are pickled. Off Linux, a worker would
    take longer to import pandas than the calls take, so the iterator runs them itself.
    """
    worker_count = min(len(calls), os.cpu_count() or 1, MAX_WORKERS)
    if sys.platform != "linux" or worker_count < 2:
        yield (call() for call in calls)
        return
    context = multiprocessing.get_context("fork")
    pool = ProcessPoolExecutor(worker_count, context, _initialise_worker, (calls,))
    try:
        with threadpool_limits(1, "blas"):
            yield pool.map(_run_call, range(len(calls)))
    finally:
        pool.shutdown(cancel_futures=True)


def _initialise_worker(calls: Sequence[Callable[[], Any]]) -> None:
    _worker_calls[:] = calls
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # exit silently: the parent reports an interrupt
    threading.Thread(target=_wait_for_parent, daemon=True).start()


def _wait_for_parent() -> None:
    """Exit if the parent is killed, which would otherwise leave this worker waiting forever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run_call(index: int) -> Any:
    return _worker_calls[index]()
