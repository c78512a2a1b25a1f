"""The shifted curve: one Larson–Miller polynomial, which each heat and its composition only shift.

log₁₀ t = (a₀ + a₁x + … + a_d x^d) / T − C + composition + heat's level + noise,   x = log₁₀ σ
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.creep.models.options import MAX_DEGREE
from analysis.creep.models.polynomial import Polynomial, PolynomialModel, fit_polynomial


class ShiftedModel(PolynomialModel):
    """A polynomial with an estimated C and a random intercept for each heat."""

    default_degree = MAX_DEGREE

    @staticmethod
    def select_degree(polynomial: Polynomial, ruptures: pd.DataFrame, method: str) -> Polynomial:
        """Return the highest degree whose life decreases and whose last term passes a BIC test."""
        while polynomial.degree > 1:
            posterior = fit_polynomial(polynomial, ruptures, method)
            last = posterior.coefficients.reindex(polynomial.terms).iloc[-1]
            is_significant = (last.original / last.original_sd) ** 2 > np.log(len(ruptures))
            if is_significant and polynomial.is_decreasing(posterior):
                break
            polynomial = replace(polynomial, degree=polynomial.degree - 1)
        return polynomial
