"""Least squares and Gaussian GLMs: E[y] = g⁻¹(β₀ + βᵀx), for R's three links g.

Everywhere `x` has a row for each observation and columns of similar scale.
"""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import linalg, stats
from sklearn.linear_model import LinearRegression
from statsmodels.genmod.families import Gaussian, links
from statsmodels.genmod.generalized_linear_model import GLM
from statsmodels.tools.sm_exceptions import PerfectSeparationWarning

from analysis.errors import InputError

LINKS = {"identity": links.Identity(), "log": links.Log(), "inverse": links.InversePower()}


@dataclass(frozen=True)
class LinearModel:
    """A fitted model. `coefficients` starts with the intercept."""

    coefficients: np.ndarray
    link: str = "identity"
    converged: bool = True

    def predict(self, x: np.ndarray) -> np.ndarray:
        """Return the expected response of each row of `x`."""
        linear = self.coefficients[0] + x @ self.coefficients[1:]
        # The cap at e¹⁰⁰ keeps squared errors finite.
        return LINKS[self.link].inverse(np.minimum(linear, 100) if self.link == "log" else linear)


def fit_linear(x: np.ndarray, y: np.ndarray) -> LinearModel:
    """Fit `y` on `x` by least squares, with the minimum-norm slopes if `x` is rank-deficient."""
    result = LinearRegression().fit(x, y)
    return LinearModel(np.r_[result.intercept_, result.coef_])


def fit_glm(x: np.ndarray, y: np.ndarray, link: str, max_steps: int = 2000) -> LinearModel:
    """Fit a Gaussian GLM of `y` on `x`. The optimum may be local.

    Parameters
    ----------
    x, y
        The inputs and the response. `y` may contain zeros, so the fit starts from its mean.
    link
        A key of `LINKS`.
    max_steps
        The iteration limit, after which the current estimate is returned with `converged=False`.
    """
    if link != "identity" and y.mean() <= 0:
        raise InputError(f"link={link!r} requires a positive mean of y; got {y.mean():g}.")
    centred = x - x.mean(axis=0)
    directions = linalg.orth(centred.T, rcond=1e-9)  # drops collinear directions
    design = np.c_[np.ones(len(y)), centred @ directions]
    estimate, converged = np.r_[LINKS[link](y.mean()), np.zeros(directions.shape[1])], True
    if link == "inverse":
        estimate, converged = _run_damped_newton(design, y, estimate, max_steps)
    if converged:
        # "Perfect separation" means an exact fit, which is valid with Gaussian errors.
        with warnings.catch_warnings(action="ignore", category=PerfectSeparationWarning):
            model = GLM(y, design, Gaussian(LINKS[link]))
            result = model.fit(estimate, maxiter=max_steps, tol=1e-11, scale=1.0)
        estimate, converged = result.params, bool(result.converged)
    slopes = directions @ estimate[1:]
    return LinearModel(np.r_[estimate[0] - x.mean(axis=0) @ slopes, slopes], link, converged)


def _run_damped_newton(
    design: np.ndarray, y: np.ndarray, estimate: np.ndarray, max_steps: int
) -> tuple[np.ndarray, bool]:
    """Run Newton's method with step halving: full steps cross the inverse link's pole."""

    def compute_deviance(estimate: np.ndarray) -> float:
        linear = design @ estimate
        return float(np.sum((y - 1 / linear) ** 2)) if linear.min() > 0 else np.inf

    tolerance = 1e-13 * compute_deviance(estimate)
    for _ in range(max_steps):
        mean = 1 / (design @ estimate)
        hessian = design.T * (mean**3 * (3 * mean - 2 * y)) @ design
        if np.linalg.eigvalsh(hessian)[0] <= 0:  # Not positive definite: use Gauss–Newton.
            hessian = design.T * mean**4 @ design
        negative_gradient = (mean**2 * (mean - y)) @ design
        step = np.linalg.lstsq(hessian, negative_gradient)[0]
        if negative_gradient @ step <= tolerance:
            return estimate, True
        while compute_deviance(estimate + step) > compute_deviance(estimate):
            step /= 2
        estimate = estimate + step
    return estimate, False


def estimate_jackknife_intervals(
    x: np.ndarray, y: np.ndarray, groups: np.ndarray, link: str, level: float = 0.9
) -> tuple[pd.DataFrame, int]:
    """Estimate intervals for `fit_glm`'s coefficients by omitting each of G groups in turn.

    The variance is (G − 1)/G Σ (β₋g − β)², with t on G − 1 degrees of freedom.

    Parameters
    ----------
    x, y, link
        As in `fit_glm`.
    groups
        The group label of each row.
    level
        The coverage of the intervals.

    Returns
    -------
    A table with the intercept first, and the number of fits that did not converge. `estimate` is
    NaN where it is not identified. `margin` is half the interval's width, and is infinite where the
    estimate depends on one group.
    """
    subsets = [np.ones(len(y), dtype=bool), *(groups != name for name in np.unique(groups))]
    fits = [fit_glm(x[rows], y[rows], link) for rows in subsets]
    estimate, *replicates = (fit.coefficients for fit in fits)
    null_spaces = [
        linalg.null_space(np.c_[np.ones(len(y)), x][rows], rcond=1e-9) for rows in subsets
    ]
    is_identified = np.array([linalg.norm(directions, axis=1) < 1e-6 for directions in null_spaces])
    standard_error = np.sqrt((len(replicates) - 1) * np.mean((replicates - estimate) ** 2, axis=0))
    margin = stats.t.ppf((1 + level) / 2, len(replicates) - 1) * standard_error
    table = {
        "estimate": np.where(is_identified[0], estimate, np.nan),
        "margin": np.where(is_identified.all(axis=0), margin, np.inf),
    }
    return pd.DataFrame(table), sum(not fit.converged for fit in fits)
