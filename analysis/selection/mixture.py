"""Quantiles of mixtures of Student's t distributions, for many rows at once."""

from functools import lru_cache

import numpy as np
from scipy import special

from analysis.arrays import Floats

_HALF_TABLE_SIZE = 2**14  # table entries on each side of zero


@lru_cache(maxsize=8)
def _tabulate_cdf(dof: float) -> tuple[Floats, Floats]:
    """Tabulate the CDF at equal steps of z / (1 + |z|): accurate to 1e-8, faster than `stdtr`."""
    u = np.arange(-_HALF_TABLE_SIZE + 1, _HALF_TABLE_SIZE) / _HALF_TABLE_SIZE
    cdf = np.concatenate([[0], special.stdtr(dof, u / (1 - np.abs(u))), [1]])
    return cdf, np.diff(cdf, append=1)


def compute_mixture_quantile(
    probability: float, weights: Floats, means: Floats, variances: Floats, dof: float
) -> Floats:
    """Return one quantile of each row's mixture of t distributions.

    Parameters
    ----------
    probability
        Cumulative probability of the quantile.
    weights
        Weight of each component; they sum to 1.
    means, variances
        (row, component) moments.
    dof
        Degrees of freedom of every component; infinite for normal components.

    Examples
    --------
    >>> moments = np.zeros((1, 1)), np.ones((1, 1))
    >>> compute_mixture_quantile(0.95, np.ones(1), *moments, np.inf).round(4)
    array([1.6449])
    """
    scales = np.sqrt(variances * (1 - 2 / dof))
    component_quantiles = means + scales * special.stdtrit(dof, probability)
    low, high, quantiles = (
        component_quantiles.min(axis=1),
        component_quantiles.max(axis=1),
        component_quantiles @ weights,
    )
    tolerance = 1e-4 * (scales @ weights)  # error ≈ last step squared
    cdf, increments = _tabulate_cdf(dof)
    rows = np.flatnonzero(high > low)
    while len(rows):
        x, scale = quantiles[rows], scales[rows]
        offset = x[:, None] - means[rows]
        shrink = 1 / (scale + np.abs(offset))
        position = (offset * shrink + 1) * _HALF_TABLE_SIZE
        cell = position.astype(np.intp)
        slope = increments.take(cell)
        excess = (cdf.take(cell) + slope * (position - cell)) @ weights - probability
        density = (slope * scale * shrink * shrink) @ weights * _HALF_TABLE_SIZE
        low[rows], high[rows] = np.where(excess < 0, (x, high[rows]), (low[rows], x))
        # Newton's step where it stays well inside the bracket, and bisection elsewhere.
        step = excess / np.maximum(density, 1e-300)
        use_newton = np.abs(step) <= 0.9 * (high[rows] - low[rows])
        quantiles[rows] = np.where(use_newton, x - step, (low[rows] + high[rows]) / 2)
        rows = rows[np.abs(quantiles[rows] - x) > tolerance[rows]]
    return quantiles
