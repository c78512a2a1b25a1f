"""Other programs, on the same data.

R's BMS is used if `Rscript` has it. millipede needs PyTorch, so it lives in an environment of its
own, whose interpreter `MILLIPEDE_PYTHON` names.
"""

import os
import shutil
import subprocess
from tempfile import NamedTemporaryFile

import numpy as np
from sklearn.linear_model import BayesianRidge

from analysis import exhaustive_search
from benchmarks.workloads import measure_seconds

BMS_CANDIDATES = 16  # as many as it finishes in a few seconds
TOLERANCE = (
    0.01  # a sampler has converged once no inclusion probability is further from the exact one
)

# Each script reads a table, a number of steps and a seed. It prints its own time, which leaves out
# starting and reading, and then the inclusion probabilities under the g-prior with g = n. BMS
# takes its seed from the clock.
BMS = """
library(BMS); given <- commandArgs(TRUE); d <- read.csv(given[1]); steps <- as.numeric(given[2])
took <- system.time(fit <- bms(
    d, mcmc = if (steps) "bd" else "enumerate", burn = 1000, iter = if (steps) steps else NA,
    nmodel = if (steps) 0 else 500, g = "UIP", mprior = "uniform", user.int = FALSE,
    g.stats = FALSE
))
cat(took[["elapsed"]], coef(fit, order.by.pip = FALSE)[, 1])
"""
MILLIPEDE = """
import sys, time, millipede, pandas
d = pandas.read_csv(sys.argv[1]); d = (d - d.mean()) / d.std(); start = time.perf_counter()
fit = millipede.NormalLikelihoodVariableSelector(
    d, "y", S=(d.shape[1] - 1) / 2, prior="gprior", c=float(len(d)), include_intercept=False,
    precompute_XX=True,
)
fit.run(T=int(sys.argv[2]), T_burnin=100, verbosity=None, seed=int(sys.argv[3]))
print(time.perf_counter() - start, *fit.pip)
"""


def measure_ridge_rate(data, names, folds=None, sample=500):
    """Return the fits per second of `BayesianRidge` on `sample` random subsets of `names`.

    `data` has the response `y`. With `folds` labels, each fit omits one fold and predicts it.
    """
    rng = np.random.default_rng(0)
    x = data[names].to_numpy()
    x = np.column_stack([np.ones(len(x)), (x - x.mean(axis=0)) / x.std(axis=0)])
    y, flat_priors = (
        data.y.to_numpy(),
        dict.fromkeys(["alpha_1", "alpha_2", "lambda_1", "lambda_2"], 0),
    )
    subsets = np.column_stack([np.ones(sample, bool), rng.random((sample, len(names))) < 0.5])

    def fit_subsets():
        for number, subset in enumerate(subsets):
            ridge = BayesianRidge(fit_intercept=False, compute_score=folds is None, **flat_priors)
            if folds is None:
                ridge.fit(x[:, subset], y)
            else:
                test_mask = folds == number % (folds.max() + 1)
                ridge.fit(x[~test_mask][:, subset], y[~test_mask]).predict(x[test_mask][:, subset])

    return sample / measure_seconds(fit_subsets)


def find_bms():
    """Return the command that runs BMS, or None if it is not installed."""
    probe = ["Rscript", "-e", "library(BMS)"]
    if shutil.which("Rscript") and not subprocess.run(probe, capture_output=True).returncode:
        return ["Rscript", "-e", BMS.strip()]
    return None


def find_millipede():
    """Return the command that runs millipede, or None if it is not installed."""
    python = os.environ.get("MILLIPEDE_PYTHON")
    return [python, "-W", "ignore::UserWarning", "-c", MILLIPEDE] if python else None


def run_peer(command, data, names, steps=0, seed=0):
    """Return the seconds and inclusion probabilities of `command` on the columns `names` of `data`.

    The sampler runs `steps` steps from `seed`. With 0 steps, BMS enumerates.
    """
    with NamedTemporaryFile(suffix=".csv") as file:
        data[["y", *names]].to_csv(file.name, index=False)
        output = subprocess.check_output([*command, file.name, str(steps), str(seed)], text=True)
    seconds, *inclusion = map(float, output.split())
    return seconds, np.array(inclusion)


def measure_bms_rate(data, names):
    """Return the models per second of BMS enumerating the first of `names` in `data`."""
    names = names[:BMS_CANDIDATES]
    seconds, inclusion = run_peer(find_bms(), data, names)
    # The comparison is valid only if both programs compute the same posterior.
    inclusion_here = exhaustive_search(data, "y", names, method="g-prior").inclusion
    np.testing.assert_allclose(inclusion_here, inclusion, atol=1e-6)
    return 2 ** len(names) / seconds


def time_convergence(command, data, names, exact, steps):
    """Increase `steps` by half until two of three runs are within `TOLERANCE` of `exact`.

    Return the steps, and the median seconds and largest error of those runs. `command`, `data` and
    `names` go to `run_peer`.
    """
    for _ in range(10):
        converged = []
        for seed in range(3):
            if seed == 2 and len(converged) != 1:
                break
            seconds, inclusion = run_peer(command, data, names, steps, seed)
            if (gap := np.abs(inclusion - exact).max()) <= TOLERANCE:
                converged.append((seconds, gap))
        if len(converged) == 2:
            return steps, *np.median(converged, axis=0)
        steps = steps * 3 // 2
    raise RuntimeError(f"{command[0]} does not approach the exact answer.")
