"""Censored observations and outliers, as Gaussian observations with an additional variance.

Both conversions start from a row's leave-one-out prediction: a mean, and a variance that includes
the noise variance.
"""

import numpy as np
from scipy import special

from analysis.arrays import Floats

MAX_VARIANCE_RATIO = 1e8  # additional over predictive variance; such a row has no influence


def compute_pseudo_observation(
    limit: Floats, mean: Floats, variance: Floats
) -> tuple[Floats, Floats]:
    """Return the value and additional variance of the Gaussian equivalent of "y > `limit`".

    This is one step of expectation propagation: the posterior mean and variance equal those under
    the censored likelihood.

    Parameters
    ----------
    limit
        Censoring limit of each observation.
    mean, variance
        Leave-one-out predictive moments, including the noise variance.

    >>> value, extra_variance = compute_pseudo_observation(np.zeros(1), np.zeros(1), np.ones(1))
    >>> print((value / (1 + extra_variance)).round(4))  # the mean of a half normal, √(2/π)
    [0.7979]
    """
    sd = np.sqrt(variance)
    z = np.clip((limit - mean) / sd, -30, 1e3)
    hazard = np.sqrt(2 / np.pi) / special.erfcx(z / np.sqrt(2))
    variance_reduction = np.clip(hazard * (hazard - z), 1 / MAX_VARIANCE_RATIO, 1)
    return mean + sd / (hazard - z), variance * (1 / variance_reduction - 1)


def compute_outlier_variance(residual: Floats, variance: Floats, threshold: Floats) -> Floats:
    """Return the additional noise variance that downweights each outlier.

    The result is 0 where `abs(residual) <= threshold`. Above that, the influence of the
    observation decreases as `abs(residual) ** -3`.

    Parameters
    ----------
    residual
        Leave-one-out residual of each observation.
    variance
        Leave-one-out predictive variance, including the noise variance.
    threshold
        Absolute residual at which downweighting starts, in the units of `residual`.

    >>> compute_outlier_variance(np.array([1.0, -6.0]), np.ones(2), np.full(2, 3.0))
    array([ 0., 15.])
    """
    return variance * np.clip((residual / threshold) ** 4 - 1, 0, MAX_VARIANCE_RATIO)
