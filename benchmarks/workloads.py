"""Simulated data for the benchmarks, and measurement of time and memory."""

import resource
import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pandas as pd


def simulate_regression(p, rows=200, heats=None, effects=(1.0, 0.5, 0.25), seed=1):
    """Return a table with response `y`, and the names of its `p` correlated candidates.

    Parameters
    ----------
    rows, heats
        Numbers of rows and of heats; None makes each row a heat. Candidates are constant in a heat.
    effects, seed
        Coefficients of the first candidates, and the random seed.
    """
    rng = np.random.default_rng(seed)
    heat = np.arange(rows) % (heats or rows)
    x = (rng.normal(size=(heat.max() + 1, p)) + 0.7 * rng.normal(size=(heat.max() + 1, 1)))[heat]
    noise = 0.5 * rng.normal(size=heat.max() + 1)[heat] + rng.normal(size=rows)
    names = [f"x{j:02d}" for j in range(p)]
    response = 100 + x[:, : len(effects)] @ np.array(effects) + noise
    return pd.DataFrame(x, columns=names).assign(y=response, heat=heat), names


def measure_seconds(call, repeats=3):
    """Return the median wall time in seconds of `repeats` runs of `call()`."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def get_peak_megabytes():
    """Return the peak resident memory of this process in MB, libraries included."""
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / 1e6 * (1 if sys.platform == "darwin" else 1024)


def run_in_subprocess(function, *arguments):
    """Return `function(*arguments)` from a new process, to isolate its peak memory."""
    context = get_context("forkserver")
    with ProcessPoolExecutor(1, context) as pool:
        return pool.submit(function, *arguments).result()
