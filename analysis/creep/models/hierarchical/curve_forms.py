"""Three-parameter forms of the creep curve, whose average replaces the surface at long lives.

The surface interpolates well, but past the tests it continues the slope of its last few tests.
Each form is fitted to a material's surface at all the tested conditions instead:

    log₁₀ t = a + b r + c rᵖ f(s),   f(s) = log s, √s or s,

where r is the median temperature over T, and s is the stress relative to the hot strength.
p = 1 is a Larson–Miller curve, and p = 0 an Orr–Sherby–Dorn curve, which a fixed C excludes.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special

from analysis.arrays import Floats, compute_r_factor
from analysis.creep.models.hierarchical.basis import Basis

MAX_CONDITIONS = 500  # of the tests, at which the forms are fitted
# The likelihood of all the tests would select one form, on the evidence of short tests alone.
EFFECTIVE_TEST_COUNT = 16
# Each condition is repeated at these offsets in x and r, so that the surface supplies both slopes
# even if all the tests share a temperature or a stress.
OFFSETS = np.array([[-0.01, 0.01, -0.01, 0.01], [-0.005, -0.005, 0.005, 0.005]])


@dataclass(frozen=True)
class CurveForms:
    """The least-squares fit of each form to each basis function of the surface.

    A material's surface is a weighted sum of those functions, so its fit is the same sum of theirs.

    Attributes
    ----------
    coefficients
        The (form, term, function) coefficients.
    residual_factors
        For each form, the square matrix that maps a surface's weights to a vector whose norm is
        the form's root mean square residual in decades.
    """

    basis: Basis
    coefficients: Floats
    residual_factors: Floats

    @classmethod
    def from_conditions(
        cls,
        basis: Basis,
        evaluate_functions: Callable[[Floats, Floats], Floats],
        conditions: Floats,
        weights: Floats,
    ) -> Self:
        """Fit the forms at `conditions`, the (2, test) values of x and r, with their `weights`.

        `evaluate_functions` returns the (row, function) values of the surface's basis at x and r.
        """
        stride = len(weights) // MAX_CONDITIONS + 1
        x, r = (conditions[:, ::stride, None] + OFFSETS[:, None]).reshape(2, -1)
        weights = weights[::stride].repeat(OFFSETS.shape[1])
        scale = np.sqrt(weights / weights.sum())[:, None]
        terms, functions = compute_terms(basis, x, r) * scale, evaluate_functions(x, r) * scale
        coefficients = np.linalg.pinv(terms) @ functions
        factors = [compute_r_factor(residuals) for residuals in functions - terms @ coefficients]
        return cls(basis, coefficients, np.array(factors))

    def average_forms(self, weights: Floats, noise_variance: float) -> Floats:
        """Return the (material, form × term) coefficients of each material's average curve.

        `weights` are the materials' (material, function) surfaces. A form's weight is its Gaussian
        likelihood on `EFFECTIVE_TEST_COUNT` tests, whose noise has `noise_variance`, in decades².
        """
        errors = ((self.residual_factors @ weights.T) ** 2).sum(axis=1) + noise_variance
        fractions = special.softmax(-EFFECTIVE_TEST_COUNT / 2 * np.log(errors), axis=0)
        return (fractions[:, None] * (self.coefficients @ weights.T)).reshape(-1, len(weights)).T

    def evaluate_terms(self, centred_log_stress: Floats, temperature_ratio: Floats) -> Floats:
        """Return the (row, form × term) values that the result of `average_forms` multiplies."""
        return np.hstack([*compute_terms(self.basis, centred_log_stress, temperature_ratio)])


def compute_terms(basis: Basis, centred_log_stress: Floats, temperature_ratio: Floats) -> Floats:
    """Return the (form, row, term) values of the forms' terms, in the variables of `basis`."""
    r = temperature_ratio
    log_s = basis.compute_coordinates(centred_log_stress, r)[:, 0]
    log_s = log_s * basis.config.stress_length_scale * basis.config.stress_unit
    powers = (0, 1) if basis.constant is None else (1,)
    stress_terms = [f * r**p for f in (log_s, 10 ** (log_s / 2), 10**log_s) for p in powers]
    return np.array([np.column_stack([np.ones_like(r), r, term]) for term in stress_terms])
