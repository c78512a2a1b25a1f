"""The stress exponent of each melt, from its own isotherms alone."""

import numpy as np
import pandas as pd

from analysis.arrays import Floats
from analysis.creep.data.temperatures import assign_nominal_temperatures
from analysis.creep.data.training import TrainingData


def estimate_stress_exponents(data: TrainingData, min_noise_sd: float) -> tuple[Floats, Floats]:
    """Regress log life on log stress within the isotherms of each melt of `data`.

    Parameters
    ----------
    data
        The tests, of which only the ruptures are used.
    min_noise_sd
        A lower limit, in decades, on each melt's residual SD.

    Returns
    -------
    Each melt's exponent −d log t / d log σ, and its standard error. Both are NaN for a melt with
    under two residual degrees of freedom.
    """
    is_rupture, materials = ~data.is_censored, data.materials
    temperatures = assign_nominal_temperatures(data.table).factorize()[0]
    keys = materials.group_indices["batch"].to_numpy() * (temperatures.max() + 1) + temperatures
    isotherms, melts = pd.factorize(keys[is_rupture])[0], materials.melt_of_test[is_rupture]
    sizes = np.bincount(isotherms)[isotherms]
    x, y = (
        values[is_rupture] - np.bincount(isotherms, values[is_rupture])[isotherms] / sizes
        for values in (np.log10(data.table.stress_mpa.to_numpy()), data.log_durations)
    )
    xx, xy, yy, dof = (
        np.bincount(melts, values, len(materials.melts))
        for values in (x * x, x * y, y * y, 1 - 1 / sizes)
    )
    xx = np.where((xx > 1e-9) & (dof.round() > 2), xx, np.nan)
    variance = np.maximum((yy - xy**2 / xx) / np.maximum(dof - 1, 1), min_noise_sd**2)
    return -xy / xx, np.sqrt(variance / xx)
