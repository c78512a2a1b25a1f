"""The predictive distribution of life that every model form offers, and the solver for stress.

Stresses are log₁₀ MPa, and lives log₁₀ hours.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd
from scipy import special
from scipy.optimize import elementwise

from analysis.arrays import Floats, Indices

BRACKET_STEP = 0.05  # decades of stress
STRENGTH_MARGINS = (-1, 0.3)  # decades of stress, below the lowest test and above the highest
# The quantiles that represent a distribution. Between them it is linear in the normal score.
_TAIL = np.array([1e-8, 1e-4, 0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25])
PROBABILITIES = np.r_[_TAIL, 0.5, 1 - _TAIL[::-1]]
NORMAL_SCORES = special.ndtri(PROBABILITIES)


class Isotherms(ABC):
    """The distribution of a new test's life against stress, for some materials and temperatures.

    Each isotherm is a row of the table that it was built from. The methods are elementwise over
    1-D arrays of one length, in which `row_indices` selects each element's isotherm and may repeat.
    """

    @abstractmethod
    def predict_quantile(
        self, log_stress: Floats, probability: float, row_indices: Indices
    ) -> Floats:
        """Return the log life before which a test at `log_stress` fails with `probability`."""

    def predict_sd(self, log_stress: Floats, row_indices: Indices) -> Floats:
        """Return the SD, in decades, of a normal distribution with an equally wide 90% interval."""
        lower, upper = (self.predict_quantile(log_stress, p, row_indices) for p in (0.05, 0.95))
        return (upper - lower) / (2 * special.ndtri(0.95))

    def predict_cdf(self, log_stress: Floats, log_life: Floats, row_indices: Indices) -> Floats:
        """Return the probability that a test at `log_stress` fails before `log_life`."""
        quantiles = [self.predict_quantile(log_stress, p, row_indices) for p in PROBABILITIES]
        scores = interpolate_rows(log_life[:, None], np.transpose(quantiles), NORMAL_SCORES)
        return special.ndtr(scores[:, 0])

    @abstractmethod
    def predict_strength(
        self, log_life: Floats, probability: float, row_indices: Indices
    ) -> Floats:
        """Return the log stress at which a test fails before `log_life` with `probability`.

        The result is valid only within `STRENGTH_MARGINS` of the tested stresses, and may be NaN
        outside them.
        """


@dataclass(frozen=True)
class MergedIsotherms(Isotherms):
    """The isotherms of rows that were divided among `subsets`, by their `subset_indices`."""

    subsets: Sequence[Isotherms]
    subset_indices: Indices

    def predict_quantile(
        self, log_stress: Floats, probability: float, row_indices: Indices
    ) -> Floats:
        """See `Isotherms.predict_quantile`."""
        methods = [subset.predict_quantile for subset in self.subsets]
        return self._dispatch_rows(methods, log_stress, probability, row_indices)

    def predict_strength(
        self, log_life: Floats, probability: float, row_indices: Indices
    ) -> Floats:
        """See `Isotherms.predict_strength`."""
        methods = [subset.predict_strength for subset in self.subsets]
        return self._dispatch_rows(methods, log_life, probability, row_indices)

    def _dispatch_rows(
        self, methods: list[Callable], values: Floats, probability: float, row_indices: Indices
    ) -> Floats:
        result = np.empty(len(values))
        for index, method in enumerate(methods):
            is_member = self.subset_indices == index
            if (mask := is_member[row_indices]).any():
                positions = is_member.cumsum()[row_indices[mask]] - 1
                result[mask] = method(values[mask], probability, positions)
        return result


class Predictor(Protocol):
    """The source of a life model's predictive distribution."""

    def build_isotherms(self, rows: pd.DataFrame) -> Isotherms:
        """Return the isotherms of `rows`, which have `temperature_k` and complete descriptors."""


def interpolate_rows(x: Floats, knots: Floats, values: Floats) -> Floats:
    """Return `np.interp(x, knots, values)` of each row, in one call.

    Each argument is a 2-D array, or one row for all. `knots` must not decrease along a row.

    >>> interpolate_rows(np.array([1.0, 3.0]), np.array([[0, 2], [0, 4]]), np.array([0, 10]))
    array([[ 5. , 10. ],
           [ 2.5,  7.5]])
    """
    knots, values = np.broadcast_arrays(knots, values)
    if not len(knots):
        return np.empty((0, x.shape[-1]))
    first, last = knots[:, :1], knots[:, -1:]
    span = last - first + 1
    shift = np.cumsum(span, axis=0) - span - first  # puts the rows end to end
    return np.interp(x.clip(first, last) + shift, (knots + shift).ravel(), values.ravel())


def solve_log_stress(
    predict_log_life: Callable[[Floats, Indices], Floats],
    target: Floats,
    start: float,
    limits: Floats | tuple[float, float],
) -> Floats:
    """Solve curves of life for stress, on the decreasing branch that contains `start`.

    Parameters
    ----------
    predict_log_life
        Maps log₁₀ stresses in MPa, and the index in `target` of each, to log₁₀ lives in hours.
    target
        The log₁₀ life in hours to solve each curve for.
    start, limits
        The log₁₀ stress at which the search starts, and the lowest and highest that it tries.

    Returns
    -------
    The log₁₀ stresses. NaN where a curve reaches a turning point or a limit before its target.

    >>> solve_log_stress(lambda x, i: 9 - x**2, np.array([5.0, 10.0]), 1, (-3, 3)).round(4)
    array([ 2., nan])
    """
    active = np.arange(len(target))
    inner, outer = np.full(len(target), float(start)), np.full(len(target), np.nan)
    if not len(target):
        return outer
    excess = predict_log_life(inner, active) - target
    direction = np.where(excess > 0, 1, -1)
    while len(active):
        trial = (inner[active] + BRACKET_STEP * direction[active]).clip(*limits)
        trial_excess = predict_log_life(trial, active) - target[active]
        is_bracketed = direction[active] * trial_excess <= 0
        outer[active[is_bracketed]] = trial[is_bracketed]
        continues = ~is_bracketed & (np.abs(trial_excess) < np.abs(excess[active]))
        active = active[continues]
        inner[active], excess[active] = trial[continues], trial_excess[continues]

    def compute_excess(log_stress: Floats, indices: Floats) -> Floats:
        return (
            predict_log_life(log_stress, indices.astype(np.intp)) - target[indices.astype(np.intp)]
        )

    if len(bracketed := np.flatnonzero(~np.isnan(outer))):
        bracket = np.sort([inner[bracketed], outer[bracketed]], axis=0)
        outer[bracketed] = elementwise.find_root(
            compute_excess, tuple(bracket), args=(bracketed,), tolerances={"fatol": 1e-8}
        ).x
    return outer
