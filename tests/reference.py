"""Direct, slow implementations of three evidences, and simulated data for the search's tests."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy import optimize, special, stats


def list_subsets(names, smallest=0, largest=None):
    largest = len(names) if largest is None else largest
    return [s for k in range(smallest, largest + 1) for s in combinations(names, k)]


def build_matrix(data, names, training=None):
    """A column of ones and the named columns, standardised as in `training`."""
    training = (data if training is None else training)[list(names)]
    scaled = (data[list(names)] - training.mean()) / training.std(ddof=0)
    return np.column_stack([np.ones(len(data)), scaled.to_numpy(float)])


def compute_inclusion(energies, names):
    weights = special.softmax(-np.array(list(energies.values())))
    return [sum(w for w, s in zip(weights, energies, strict=True) if name in s) for name in names]


def get_free_energies(result):
    top = result.top(result.n_models)
    return dict(zip(top.terms, top.free_energy, strict=True))


def compute_paper_energy(x, y):
    """The least free energy over both precisions, from the singular values of X."""
    n = len(y)
    u, singular, _ = np.linalg.svd(x)
    spectrum, squares = np.pad(singular**2, (0, n - len(singular))), (u.T @ y) ** 2

    def compute_energy(log_penalty):
        variances = 1 + spectrum / np.exp(log_penalty)
        noise = (squares / variances).mean()
        return (np.log(variances).sum() + n * np.log(2 * np.pi * np.e * noise)) / 2

    grid = np.arange(-40.0, 30.0)
    best_grid_point = grid[np.argmin([compute_energy(t) for t in grid])]
    return optimize.minimize_scalar(
        compute_energy, bounds=(best_grid_point - 1, best_grid_point + 1)
    ).fun


def compute_g_prior_energy(fixed, candidates, y):
    x = np.column_stack([fixed, candidates])
    if np.linalg.matrix_rank(x, tol=1e-9) < x.shape[1]:
        return np.inf
    null, fitted = (((y - a @ np.linalg.lstsq(a, y)[0]) ** 2).sum() for a in (fixed, x))
    n, dof = len(y), len(y) - fixed.shape[1]
    return (dof * np.log1p(n * fitted / null) - (dof - candidates.shape[1]) * np.log1p(n)) / 2


def fit_dense_hierarchical(fixed, candidates, y, heat, n_train=None, batch=None):
    """F and the predictive distribution from full covariance matrices, on nodes of its own.

    Rows from `n_train` on are predicted. Returns F, and the nodes' shares and t distributions.
    """
    n, same = n_train or len(y), (heat[:, None] == heat).astype(float)
    if batch is not None:
        same *= (1 + (batch[:, None] == batch)) / 2
    x, y, dof = fixed[:n], y[:n], n - fixed.shape[1]
    angles, angle_weights = special.roots_sh_legendre(120)  # √ρ = tan(πu/2) is half-Cauchy
    steps, step_weights = special.roots_sh_legendre(14)
    ratio = np.repeat(np.tan(np.pi / 2 * angles) ** 2, 14)[:, None, None]
    effect = np.tile(0.25 * 16**steps, 120)[:, None, None]
    v = np.eye(len(heat)) + ratio * same + effect**2 * (1 + ratio) * (candidates @ candidates.T)
    inverse = np.linalg.inv(v[:, :n, :n])
    information = x.T @ inverse @ x
    alpha = np.linalg.solve(information, x.T @ inverse @ y[:, None])
    residuals = y[:, None] - x @ alpha
    residual = (residuals.mT @ inverse @ residuals)[:, 0, 0]
    determinants = np.linalg.slogdet(v[:, :n, :n])[1] + np.linalg.slogdet(information)[1]
    logs = np.log(np.outer(angle_weights, step_weights)).ravel()
    logs -= (determinants + dof * np.log(residual)) / 2
    gain = v[:, n:, :n] @ inverse
    adjusted_fixed = fixed[n:] - gain @ x
    spread = (
        v[:, n:, n:]
        - gain @ v[:, :n, n:]
        + adjusted_fixed @ np.linalg.solve(information, adjusted_fixed.mT)
    )
    scale = np.sqrt(np.abs(spread.diagonal(axis1=1, axis2=2)) * residual[:, None] / dof)
    predictive = stats.t(dof, (fixed[n:] @ alpha + gain @ residuals)[..., 0], scale)
    return -special.logsumexp(logs), special.softmax(logs), predictive


def simulate_grouped(seed=0, heats=8, tests=4, p=4, scatter=0.5, effects=(1.0,)):
    """Candidates x0… fixed within heats, a column `s` that is not, and a response `y`."""
    rng = np.random.default_rng(seed)
    heat = np.repeat(np.arange(heats), rng.integers(1, 2 * tests, heats))
    names = [f"x{j}" for j in range(p)]
    data = pd.DataFrame(rng.normal(size=(heats, p))[heat], columns=names)
    data["heat"], data["s"] = heat, rng.normal(size=len(heat))
    noise = scatter * rng.normal(size=heats)[heat] + rng.normal(size=len(heat))
    data["y"] = 30 - 2 * data.s + data[names[: len(effects)]] @ np.array(effects) + noise
    return data, names


def simulate_edge_case(kind):
    """Return a numerically difficult design of the given `kind`, and its candidates."""
    data, names = simulate_grouped(1, heats=20, tests=1, p=6)
    jitter = np.random.default_rng(2).normal(size=len(data))
    if kind == "duplicate columns":
        data["x3"] = data.x0
    elif kind == "collinear":
        data["x3"] = 2 * data.x0 - 3 * data.x1 + 1
    elif kind == "nearly collinear":
        data["x3"] = data.x1 + 1e-5 * jitter
        data["y"] += 2 * jitter
    elif kind == "more terms than rows":
        data = data.head(6)
    elif kind == "large column offset":
        data[names] += 1e7
    elif kind == "large response offset":
        data["x3"] = data.x0
        data["y"] += 1e6
    elif kind == "perfect fit":
        data["y"] = 3 + data.s + 2 * data.x0 - data.x4
    elif kind == "centred noise":
        data["y"] = jitter - jitter.mean()
    return data, names


EDGE_CASES = [
    "regular",
    "duplicate columns",
    "collinear",
    "nearly collinear",
    "more terms than rows",
    "large column offset",
    "large response offset",
    "centred noise",
]
