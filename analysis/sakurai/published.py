"""The tables and numbers that Sakurai et al. print, read from data/."""

from functools import cache

import pandas as pd

from analysis.creep.datasets import DATA_DIRECTORY


@cache
def _read_table(name: str) -> pd.DataFrame:
    return pd.read_csv(DATA_DIRECTORY / f"sakurai_{name}.csv", index_col=0)


def load_compositions() -> pd.DataFrame:
    """Return Table 1: the compositions of the nine heats in mass%, indexed by heat."""
    return _read_table("table1").copy()


def load_correlation_bounds() -> pd.DataFrame:
    """Return Table 3: the `lower` and `upper` bound of each element's correlation with log life."""
    return _read_table("table3").copy()


def load_printed_values() -> pd.Series:
    """Return the numbers of the text and Eq. 15; data/sakurai_printed.csv gives names and units.

    >>> float(load_printed_values().mo_probability)
    0.7976
    """
    return _read_table("printed").value.copy()
