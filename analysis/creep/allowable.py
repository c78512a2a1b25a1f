"""Allowable stress by the two rupture criteria of ASME BPVC Section II, Part D, Appendix 1.

The code's tensile and creep-rate criteria are not applied, and the result is no code approval.
"""

import numpy as np
import pandas as pd

from analysis.creep.forecast import DESIGN_LIFE_H, forecast
from analysis.creep.models.base import LifeModel

AVERAGE_FACTOR, MINIMUM_FACTOR = 0.67, 0.8
MAX_FIXED_FACTOR_K = 815 + 273.15  # above this, the factor on the average depends on the slope
SLOPE_STEP = 0.1  # decades of life on each side of 100,000 h


def compute_allowable_stress(
    model: LifeModel, conditions: pd.DataFrame, level: float = 0.9
) -> pd.DataFrame:
    """Return the lesser of F_avg × the median strength and 0.8 × its lower bound, at 100,000 h.

    F_avg is 0.67 up to 815 °C. Above that it is 10^(1/n) if that is smaller, where n is
    d log(life) / d log(stress) at 100,000 h.

    Parameters
    ----------
    model
        The fitted life model.
    conditions
        Rows with a `temperature_k`, and any description of the material, as for `forecast`.
    level
        The coverage of the prediction interval whose lower end is the minimum strength.

    Returns
    -------
    `temperature_k`, `allowable_mpa`, the governing `criterion` ("average rupture strength" or
    "minimum rupture strength"), `average_factor`, and the `strength_mpa`, `strength_lower_mpa` and
    `note` of `forecast`. The allowable stress is blank where either strength is.
    """
    lives_h = DESIGN_LIFE_H * 10.0 ** np.array([0, -SLOPE_STEP, SLOPE_STEP])
    rows = pd.concat(conditions.assign(rupture_h=life_h) for life_h in lives_h)
    strengths = forecast(model, rows, level=level)
    design, shorter, longer = (strengths[strengths.target_h == life_h] for life_h in lives_h)
    slope_factor = (longer.strength_mpa / shorter.strength_mpa) ** (1 / (2 * SLOPE_STEP))
    is_fixed = design.temperature_k.round(6) <= MAX_FIXED_FACTOR_K
    factor = slope_factor.clip(upper=AVERAGE_FACTOR).mask(is_fixed, AVERAGE_FACTOR)
    average, minimum = factor * design.strength_mpa, MINIMUM_FACTOR * design.strength_lower_mpa
    allowable = np.minimum(average, minimum)
    criterion = np.where(average <= minimum, "average rupture strength", "minimum rupture strength")
    return design[["temperature_k"]].assign(
        allowable_mpa=allowable,
        criterion=pd.Series(criterion, design.index).where(allowable.notna()),
        average_factor=factor,
        **design[["strength_mpa", "strength_lower_mpa", "note"]],
    )
