"""The minimum of many smooth curves, each known at evenly spaced nodes."""

import numpy as np
from numpy.polynomial import polynomial

from analysis.arrays import Floats

# Thirteen nodes a third apart in ln λ give the paper's free energy to better than 1e-7.
SPACING = 1 / 3
HALF_WIDTH = 6

_STENCIL = np.arange(-HALF_WIDTH, HALF_WIDTH + 1)
_OTHERS = [np.delete(_STENCIL, i) for i in range(len(_STENCIL))]
_LAGRANGE = np.column_stack(
    [polynomial.polyfromroots(o) / np.prod(x - o) for x, o in zip(_STENCIL, _OTHERS, strict=True)]
)


def find_minima(curves: Floats) -> tuple[Floats, Floats]:
    """Return the minimum of each column of `curves`, and its position in units of nodes.

    Applies Newton's method to the polynomial through the nodes around the lowest one.

    >>> value, position = find_minima(np.cosh((np.arange(20.0)[:, None] - 8.3) / 3))
    >>> print(value.round(7), position.round(5))
    [1.] [8.3]
    """
    lowest, column = curves.argmin(axis=0), np.arange(curves.shape[1])
    minima = curves[lowest, column]
    centre = lowest.clip(HALF_WIDTH, len(curves) - 1 - HALF_WIDTH)
    coefficients = _LAGRANGE @ (curves[centre + _STENCIL[:, None], column] - minima)
    powers = np.arange(1, len(_STENCIL))[:, None]
    slope = coefficients[1:] * powers
    curvature = slope[1:] * powers[:-1]
    x = (lowest - centre).astype(float)
    left, right = np.maximum(x - 1, -HALF_WIDTH), np.minimum(x + 1, HALF_WIDTH)
    for _ in range(3):
        x = (
            x
            - _evaluate_polynomial(slope, x) / np.maximum(_evaluate_polynomial(curvature, x), 1e-9)
        ).clip(left, right)
    gain = _evaluate_polynomial(coefficients, x)
    return minima + np.minimum(gain, 0), np.where(gain < 0, centre + x, lowest)


def _evaluate_polynomial(coefficients: Floats, x: Floats) -> Floats:
    value = coefficients[-1].copy()
    for coefficient in coefficients[-2::-1]:
        value *= x
        value += coefficient
    return value
