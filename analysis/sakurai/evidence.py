"""Eqs. 3 to 12 as the paper writes them: the reference implementation for the fast search.

Every array may have leading batch axes, so that one call fits many models or training sets.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import zscore

from analysis.errors import InputError

MAX_ITERATIONS = 2000
PRECISION_RTOL = 1e-7


@dataclass(frozen=True)
class SufficientStatistics:
    """XᵀX, Xᵀy, yᵀy and N of a linear model."""

    gram: np.ndarray
    moment: np.ndarray
    sum_of_squares: Any
    row_count: Any

    def compute_squared_error(self, w: np.ndarray) -> Any:
        """Return |y − Xw|² for the coefficients `w`."""
        return self.sum_of_squares - np.vecdot(w, 2 * self.moment - np.matvec(self.gram, w))


@dataclass(frozen=True)
class CoefficientPosterior:
    """The posterior N(μ, Σ′) of a model's coefficients, and the noise precision β_N."""

    mean: np.ndarray
    covariance: np.ndarray
    noise_precision: Any

    def predict_moments(self, x: np.ndarray) -> tuple[Any, Any]:
        """Return the mean and SD of a new response at each design row `x` (Eq. 12)."""
        variance = np.vecdot(x, np.matvec(self.covariance, x)) + 1 / self.noise_precision
        return np.vecdot(x, self.mean), np.sqrt(variance)


@dataclass(frozen=True)
class RidgeFit(CoefficientPosterior):
    """The posterior under a prior of precision β_d, with the two parts of Eq. 7 in nats."""

    prior_precision: Any
    misfit: Any  # −ln of the likelihood at μ
    occam_penalty: Any  # −ln of the Occam factor

    @property
    def free_energy(self) -> Any:
        """Eq. 7: −ln of the marginal likelihood."""
        return self.misfit + self.occam_penalty


def build_design_matrix(tests: pd.DataFrame, terms: Sequence[str]) -> np.ndarray:
    """Return X of Eq. 3c: ones, then the standardised `log_stress` and `terms` of `tests`."""
    columns = np.column_stack([tests[name] for name in ("log_stress", *terms)])
    return np.column_stack([np.ones(len(tests)), zscore(columns)])


def compute_statistics(x: np.ndarray, y: np.ndarray) -> SufficientStatistics:
    """Return the sufficient statistics of the design matrix `x` and the response `y`."""
    return SufficientStatistics(x.mT @ x, np.matvec(x.mT, y), y @ y, len(y))


def fit_ridge(
    statistics: SufficientStatistics, noise_precision: Any, prior_precision: Any
) -> RidgeFit:
    """Return the posterior and free energy at fixed precisions (Eqs. 6b, 6c and 7).

    Parameters
    ----------
    statistics
        The training data.
    noise_precision, prior_precision
        β_N and β_d, in 1/K².

    Examples
    --------
    With unit noise and prior variances, y = 3 has the marginal likelihood N(3 | 0, 2):

    >>> fit = fit_ridge(compute_statistics(np.ones((1, 1)), np.array([3.0])), 1.0, 1.0)
    >>> print(fit.mean, np.exp(-fit.free_energy).round(4))
    [1.5] 0.0297
    """
    noise, prior = np.asarray(noise_precision), np.asarray(prior_precision)
    d = statistics.moment.shape[-1]
    precision = noise[..., None, None] * statistics.gram + prior[..., None, None] * np.eye(d)
    mean = np.linalg.solve(precision, (noise[..., None] * statistics.moment)[..., None])[..., 0]
    squared_error = statistics.compute_squared_error(mean)
    misfit = noise * squared_error + statistics.row_count * np.log(2 * np.pi / noise)
    log_determinant_ratio = np.linalg.slogdet(precision).logabsdet - d * np.log(prior)
    penalty = prior * np.vecdot(mean, mean) + log_determinant_ratio
    return RidgeFit(mean, np.linalg.inv(precision), noise, prior, misfit / 2, penalty / 2)


def update_precisions(statistics: SufficientStatistics, fit: RidgeFit) -> RidgeFit:
    """Return `fit` after one expectation–maximisation step (Eq. 8) on the data `statistics`."""
    expected_error = statistics.compute_squared_error(fit.mean)
    expected_error += np.linalg.trace(fit.covariance @ statistics.gram)
    expected_norm = np.vecdot(fit.mean, fit.mean) + np.linalg.trace(fit.covariance)
    precisions = statistics.row_count / expected_error, fit.mean.shape[-1] / expected_norm
    return fit_ridge(statistics, *precisions)


def optimise_precisions(
    statistics: SufficientStatistics, initial_fit: RidgeFit | None = None
) -> list[RidgeFit]:
    """Iterate Eq. 8 until both precisions converge, and return every iterate, the optimum last.

    Parameters
    ----------
    statistics
        The training data.
    initial_fit
        The first iterate. By default both variances equal the mean square of the response.
    """
    initial_precision = statistics.row_count / statistics.sum_of_squares
    iterates = [initial_fit or fit_ridge(statistics, initial_precision, initial_precision)]
    for _ in range(MAX_ITERATIONS):
        previous, current = iterates[-1], update_precisions(statistics, iterates[-1])
        iterates.append(current)
        ratios = [
            current.noise_precision / previous.noise_precision,
            current.prior_precision / previous.prior_precision,
        ]
        if np.abs(np.log(ratios)).max() < PRECISION_RTOL:
            return iterates
    raise InputError(
        f"Eq. 8 did not converge in {MAX_ITERATIONS} iterations: {np.min(statistics.row_count):g} "
        f"tests are too few for {statistics.moment.shape[-1]} coefficients."
    )


def fit_terms(tests: pd.DataFrame, terms: Sequence[str]) -> RidgeFit:
    """Return the fit of `tests.lmp` on log stress and the columns `terms`, optimised by Eq. 8."""
    statistics = compute_statistics(build_design_matrix(tests, terms), tests.lmp.to_numpy())
    return optimise_precisions(statistics)[-1]


def split_free_energy(tests: pd.DataFrame, models: Sequence[Sequence[str]]) -> pd.DataFrame:
    """Return `misfit`, `occam_penalty` and `free_energy` in nats, indexed by model size.

    Each of `models` is a list of terms for `fit_terms`, and is fitted to `tests`.
    """
    fits = [fit_terms(tests, terms) for terms in models]
    rows = [(fit.misfit, fit.occam_penalty, fit.free_energy) for fit in fits]
    return pd.DataFrame(rows, list(map(len, models)), ["misfit", "occam_penalty", "free_energy"])
