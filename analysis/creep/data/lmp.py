"""The Larson–Miller parameter, LMP = T (log₁₀ t + C), with T in K and t in hours."""

from typing import Any

import numpy as np

CONVENTIONAL_CONSTANT = 20.0


def compute_lmp(temperature_k: Any, rupture_h: Any, constant: float = CONVENTIONAL_CONSTANT) -> Any:
    """Return the LMP in K (Sakurai's Eq. 1) of numbers, arrays or Series, with C = `constant`.

    >>> float(compute_lmp(773, 10_000))
    18552.0
    """
    return temperature_k * (np.log10(rupture_h) + constant)


def invert_lmp(lmp: Any, temperature_k: Any, constant: float = CONVENTIONAL_CONSTANT) -> Any:
    """Return the log₁₀ life in hours for `lmp` (K) at `temperature_k`, with C = `constant`.

    >>> invert_lmp(18_552, 773)
    4.0
    """
    return lmp / temperature_k - constant
