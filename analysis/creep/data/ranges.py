"""Comparison of rows with the range of the tests."""

import numpy as np
import pandas as pd

RANGE_RTOL = 3e-4  # of a column's largest value, to allow rounding such as 773 K for 500 °C


def is_out_of_range(rows: pd.DataFrame, tested: pd.DataFrame) -> pd.DataFrame:
    """Return, for each column of `tested`, whether each of `rows` is outside its range there.

    >>> is_out_of_range(pd.DataFrame({"Mo": [0.5, 2]}), pd.DataFrame({"Mo": [0, 1]})).Mo.tolist()
    [False, True]
    """
    values, limits = rows.reindex(columns=tested.columns).to_numpy(float), tested.to_numpy(float)
    low, high = (f.reduce(limits, axis=0, initial=np.nan) for f in (np.fmin, np.fmax))
    tolerance = RANGE_RTOL * np.maximum(np.abs(low), np.abs(high))
    is_outside = (values < low - tolerance) | (values > high + tolerance)
    return pd.DataFrame(is_outside, rows.index, tested.columns)
