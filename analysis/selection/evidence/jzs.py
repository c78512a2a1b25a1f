"""The Jeffreys–Zellner–Siow prior, under which the coefficients are Cauchy."""

import numpy as np

from analysis.arrays import Floats
from analysis.selection.evidence.g_mixture import GMixture


class ZellnerSiow(GMixture):
    """g is inverse-gamma(½, n/2)."""

    @staticmethod
    def log_density(g: Floats, n: int) -> Floats:
        """Return ln π(`g`) for `n` rows, where π(g) = √(n/2π) g^(−3/2) exp(−n/2g)."""
        return np.log(n / (2 * np.pi)) / 2 - 1.5 * np.log(g) - n / (2 * g)
