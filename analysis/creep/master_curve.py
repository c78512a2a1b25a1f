"""Larson–Miller polynomials that approximate a model's strengths, for use in a spreadsheet."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from numpy.polynomial import polynomial

from analysis.arrays import Floats
from analysis.creep.data.lmp import CONVENTIONAL_CONSTANT, compute_lmp
from analysis.creep.forecast import forecast
from analysis.creep.models.base import LifeModel

DEGREE = 3
CONSTANTS = range(5, 61)  # the candidates for the Larson–Miller constant
LIVES_H = (10_000, 15_000, 20_000, 30_000, 50_000, 70_000, 100_000, 140_000, 200_000)
TEMPERATURE_COUNT = 7  # evenly spaced temperatures, in addition to those requested
NEWTON_STEP_COUNT = 6


@dataclass(frozen=True)
class MasterCurve:
    """One relation between stress σ in MPa and LMP = T (`constant` + log₁₀ t), in K and hours.

    Attributes
    ----------
    coefficients
        Of LMP, in ascending powers of log₁₀ σ.
    strength_coefficients
        Of log₁₀ σ, in ascending powers of LMP, so that a strength needs no root finder.
    temperature_range_k, life_range_h, stress_range_mpa
        The ranges of the fit. The polynomials are invalid outside any of them.
    max_stress_error
        The largest relative difference between the model's strength and that of either
        polynomial, over the fitted temperatures and lives.
    isotherms
        If the curve spans several temperatures, a closer fit at each requested one. The model is
        not a Larson–Miller curve, so one polynomial can miss it by several percent.
    """

    constant: float
    coefficients: tuple[float, ...]
    strength_coefficients: tuple[float, ...]
    temperature_range_k: tuple[float, float]
    life_range_h: tuple[float, float]
    stress_range_mpa: tuple[float, float]
    max_stress_error: float
    isotherms: tuple["MasterCurve", ...] = ()

    def format_strength_formula(self, temperature_k: str = "A1", life_h: str = "B1") -> str:
        """Return a spreadsheet formula for the strength in MPa.

        `temperature_k` and `life_h` are the cell references or expressions of those inputs.
        """
        lmp = f"({temperature_k}*({self.constant:g}+LOG10({life_h})))"
        return f"=10^({_format_polynomial(self.strength_coefficients, lmp)})"

    def format_life_formula(self, temperature_k: str = "A1", stress_mpa: str = "B1") -> str:
        """Return a spreadsheet formula for the life in hours.

        `temperature_k` and `stress_mpa` are the cell references or expressions of those inputs.
        """
        lmp = _format_polynomial(self.coefficients, f"LOG10({stress_mpa})")
        return f"=10^(({lmp})/{temperature_k}-{self.constant:g})"


def fit_master_curves(
    model: LifeModel, conditions: pd.DataFrame, level: float = 0.9
) -> tuple[MasterCurve | None, MasterCurve | None]:
    """Fit a cubic master curve to the median strength, and another to its lower bound.

    Parameters
    ----------
    model
        The fitted life model.
    conditions
        The `temperature_k` values that the curves must span. The first row's other columns
        describe the material, as for `forecast`.
    level
        The coverage of the prediction interval whose lower end is the bound.

    Returns
    -------
    The curves of the median and of the bound, for lives of 10,000 to 200,000 h. A curve is None
    where the model gives too few strengths to fit it.
    """
    requested = conditions.temperature_k.to_numpy(float)
    spaced = np.linspace(requested.min(), requested.max(), TEMPERATURE_COUNT)
    grid = pd.MultiIndex.from_product([np.union1d(requested, spaced), LIVES_H])
    rows = conditions.iloc[[0] * len(grid)].reset_index(drop=True)
    rows[["temperature_k", "rupture_h"]] = grid.to_frame().to_numpy(float)
    strengths = forecast(model, rows, level=level).groupby(level=0).head(1)
    median, lower = (
        _fit_curve(strengths[["temperature_k", "target_h", column]].dropna(), np.unique(requested))
        for column in ("strength_mpa", "strength_lower_mpa")
    )
    return median, lower


def _fit_curve(points: pd.DataFrame, requested_k: Floats) -> MasterCurve | None:
    """Fit (temperature, life, strength) `points` with the constant of least maximum error."""
    if points.target_h.nunique() <= DEGREE + 1:
        return None
    temperature_k, life_h, stress_mpa = points.to_numpy(float).T
    fit_at_constant = partial(_fit_at_constant, temperature_k, life_h, stress_mpa)
    if points.temperature_k.nunique() == 1:  # any constant then gives the same curve
        return fit_at_constant(CONVENTIONAL_CONSTANT)
    curves = map(fit_at_constant, CONSTANTS)
    isotherms = (_fit_curve(points[points.temperature_k == t], requested_k) for t in requested_k)
    return replace(
        min(curves, key=lambda curve: curve.max_stress_error),
        isotherms=tuple(filter(None, isotherms)),
    )


def _fit_at_constant(
    temperature_k: Floats, life_h: Floats, stress_mpa: Floats, constant: float
) -> MasterCurve:
    lmp, log_stress = compute_lmp(temperature_k, life_h, constant), np.log10(stress_mpa)
    forward, inverse = (
        polynomial.polyfit(x, y, DEGREE) for x, y in ((log_stress, lmp), (lmp, log_stress))
    )
    root, derivative = log_stress, polynomial.polyder(forward)
    for _ in range(NEWTON_STEP_COUNT):
        step = (polynomial.polyval(root, forward) - lmp) / polynomial.polyval(root, derivative)
        root = root - step.clip(-1, 1)
    error = np.abs(10 ** np.array([root, polynomial.polyval(lmp, inverse)]) / stress_mpa - 1).max()
    ranges = ((float(v.min()), float(v.max())) for v in (temperature_k, life_h, stress_mpa))
    temperature_range, life_range, stress_range = ranges
    return MasterCurve(
        float(constant),
        tuple(forward.tolist()),
        tuple(inverse.tolist()),
        temperature_range,
        life_range,
        stress_range,
        float(error),
    )


def _format_polynomial(coefficients: tuple[float, ...], variable: str) -> str:
    terms = (f"{value:+.10G}*{variable}^{power}" for power, value in enumerate(coefficients[1:], 1))
    return f"{coefficients[0]:.10G}{''.join(terms)}"
