"""Execution of a search's chunks on threads or any executor, with a progress bar."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import islice
from typing import TypeVar

import numpy as np
from threadpoolctl import threadpool_limits
from tqdm import tqdm

Chunk = TypeVar("Chunk")
Result = TypeVar("Result")

# The maximum number of submitted chunks, which bounds the memory of uncollected results.
MAX_PENDING = 256


def map_with_progress(
    function: Callable[[Chunk], Result],
    chunks: Sequence[Chunk],
    sizes: Sequence[int],
    executor: Executor | None,
) -> Iterator[Result]:
    """Yield `function(chunk)` for each of `chunks` in order, with a progress bar.

    Parameters
    ----------
    sizes
        Number of models in each chunk.
    executor
        None uses a thread on every core.
    """
    if executor is None and len(chunks) == 1:
        _set_malloc_threshold()
        yield function(chunks[0])
        return
    with open_executor(executor) as pool, make_progress_bar(sum(sizes), " models") as bar:
        for result, size in zip(map_bounded(function, chunks, pool), sizes, strict=True):
            yield result
            bar.update(size)


@contextmanager
def open_executor(executor: Executor | None) -> Iterator[Executor]:
    """Yield `executor`, or if it is None a thread pool with a thread on every core."""
    _set_malloc_threshold()
    with ExitStack() as stack:
        stack.enter_context(threadpool_limits(1, "blas"))  # the workers already use every core
        if executor is None:
            executor = ThreadPoolExecutor(_count_cores())
            stack.callback(executor.shutdown, cancel_futures=True)
        yield executor


def map_bounded(
    function: Callable[[Chunk], Result], chunks: Iterable[Chunk], pool: Executor
) -> Iterator[Result]:
    """Yield `function(chunk)` for `chunks` in order, with at most `MAX_PENDING` in `pool`."""
    pending = iter(chunks)
    running: deque[Future[Result]] = deque()
    try:
        while True:
            for chunk in islice(pending, MAX_PENDING - len(running)):
                running.append(pool.submit(function, chunk))
            if not running:
                return
            yield running.popleft().result()
    finally:
        for future in running:
            future.cancel()


def make_progress_bar(total: int | None, unit: str) -> tqdm:
    """Return a bar that counts to `total` in `unit`, and appears after two seconds.

    It is drawn only if standard error is a terminal and `TQDM_DISABLE` is not set.
    """
    disable = True if os.environ.get("TQDM_DISABLE") else None
    return tqdm(
        total=total,
        unit=unit,
        unit_scale=True,
        delay=2,
        mininterval=0.5,
        leave=False,
        disable=disable,
    )


def _set_malloc_threshold() -> None:
    """Free one large block, which raises glibc's mmap threshold and avoids repeated page faults."""
    np.empty(31 * 2**20, dtype=np.uint8)


def _count_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
