"""The summary of a model's mean curve, and polynomials in log stress."""

from dataclasses import dataclass

import numpy as np

from analysis.arrays import Floats


@dataclass(frozen=True)
class Curve:
    """The curve that all heats share.

    Attributes
    ----------
    constant, constant_sd
        The Larson–Miller constant C, and its posterior SD. The SD is None if C is fixed.
    degree
        The degree of the polynomial in log stress. It is 1 under the default form's smooth terms.
    log_stress_range
        The lowest and highest tested stresses, in log₁₀ MPa.
    is_decreasing
        Whether the tests show that life decreases with stress.
    notes
        Sentences that describe the curve.
    """

    constant: float
    constant_sd: float | None
    degree: int
    log_stress_range: tuple[float, float]
    is_decreasing: bool
    notes: tuple[str, ...]

    @property
    def unit(self) -> str:
        """The display name of the searches' response."""
        return "LMP (K)" if self.constant_sd is None else "log₁₀ life"


def compute_powers(x: Floats, tested_range: tuple[float, float], degree: int) -> Floats:
    """Return the (row, power) array of `x`, `x`² … up to `degree`.

    Outside `tested_range` each power follows its tangent, because a polynomial has turning points.

    >>> compute_powers(np.array([1.0, 3.0]), (0, 2), 2)
    array([[1., 1.],
           [3., 8.]])
    """
    clipped, k = x.clip(*tested_range)[:, None], np.arange(1, degree + 1)
    return clipped**k + k * clipped ** (k - 1) * (x[:, None] - clipped)
