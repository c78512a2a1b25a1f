"""Factors: text columns, such as weld or base metal, whose levels have curves of their own."""

from collections.abc import Mapping, Sequence

import pandas as pd

from analysis.arrays import normalise_labels
from analysis.schema import is_weld, list_weld_factors
from analysis.selection.factors import find_levels, is_factor

BLANK_LEVEL = "(blank)"

Factors = Mapping[str, tuple[str, ...]]  # the levels of each column, the reference level first


def find_factors(table: pd.DataFrame, candidates: Sequence[str]) -> Factors:
    """Return the text columns of `table` that vary, and are `candidates` or identify welds.

    The reference level is the most frequent one that is not a weld.
    """
    names = [name for name in candidates if name in table and is_factor(table[name])]
    factors = {}
    for name in dict.fromkeys([*names, *list_weld_factors(table)]):
        levels = pd.Series(
            find_levels(normalise_labels(table[name]).fillna(BLANK_LEVEL)), name=name
        )
        if len(levels) > 1:
            factors[name] = tuple(levels.iloc[is_weld(levels).argsort(kind="stable")])
    return factors


def fill_blank_levels(table: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """Return `table` with each column in `names` as categories, of which blank is one."""
    if not names:
        return table
    labels = {n: normalise_labels(table[n]).fillna(BLANK_LEVEL).astype("category") for n in names}
    return table.assign(**labels)
