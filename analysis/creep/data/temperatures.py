"""The nominal test temperatures of a table."""

import numpy as np
import pandas as pd

ISOTHERM_TOLERANCE_K = 3  # a furnace holds its set point to within about this
MIN_MAIN_FRACTION, MAX_MAIN_TEMPERATURES = 0.05, 6


def assign_nominal_temperatures(table: pd.DataFrame) -> pd.Series:
    """Return each test's isotherm in K: the median `temperature_k` of those at its set point.

    >>> table = pd.DataFrame({"temperature_k": [873, 872, 874.5, 923]})
    >>> assign_nominal_temperatures(table).tolist()
    [873.0, 873.0, 873.0, 923.0]
    """
    temperatures = table.temperature_k.to_numpy(float)
    remaining, nominal = np.sort(temperatures), np.empty(len(table))
    while len(remaining):
        starts = np.searchsorted(remaining, remaining - ISOTHERM_TOLERANCE_K)
        ends = np.searchsorted(remaining, remaining + ISOTHERM_TOLERANCE_K, "right")
        is_near = np.abs(remaining - remaining[(ends - starts).argmax()]) <= ISOTHERM_TOLERANCE_K
        members = remaining[is_near]
        nominal[np.isin(temperatures, members)] = members[(len(members) - 1) // 2]
        remaining = remaining[~is_near]
    return pd.Series(nominal, table.index)


def find_main_temperatures(table: pd.DataFrame) -> list[float]:
    """Return up to six isotherms of `table` in K, the most tested first.

    Each holds at least a twentieth of the tests, unless none does.
    """
    fractions = assign_nominal_temperatures(table).value_counts(normalize=True, sort=False)
    fractions = fractions.sort_index().sort_values(ascending=False, kind="stable")
    if fractions.iloc[0] >= MIN_MAIN_FRACTION:
        fractions = fractions[fractions >= MIN_MAIN_FRACTION]
    return list(fractions.index[:MAX_MAIN_TEMPERATURES])
