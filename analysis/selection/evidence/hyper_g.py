"""The hyper-g prior, with a = 3."""

import numpy as np

from analysis.arrays import Floats
from analysis.selection.evidence.g_mixture import GMixture


class HyperG(GMixture):
    """The shrinkage g/(1 + g) is Beta(1, ½)."""

    @staticmethod
    def log_density(g: Floats, n: int) -> Floats:
        """Return ln π(`g`), where π(g) = ½ (1 + g)^(−3/2) for any `n`."""
        return -np.log(2) - 1.5 * np.log1p(g)
