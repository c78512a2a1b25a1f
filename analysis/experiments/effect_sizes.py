"""Effect sizes that are comparable between sets of tests."""

import numpy as np
import pandas as pd

from analysis.creep.life import fit_life
from analysis.selection.search import SearchResult


def estimate_effect_sizes(search: SearchResult, steps: pd.Series) -> pd.DataFrame:
    """Return the `mean` and `sd` of the change in the response per step of each candidate.

    Parameters
    ----------
    search
        Supplies the single model with all the candidates in `steps`, so selection shrinks none.
    steps
        Increment of each candidate, in its own units. A constant candidate gets NaN.
    """
    names = steps.index.intersection(search.inclusion.index)
    coefficients = search.model(names).coefficients.reindex(steps.index)
    return pd.DataFrame(
        {"mean": coefficients.original * steps, "sd": coefficients.original_sd * steps}
    )


def estimate_main_effects(table: pd.DataFrame, steps: pd.Series) -> pd.DataFrame:
    """Return `estimate_effect_sizes` for `steps` on the tests in `table`, in decades of life."""
    model = fit_life(table, steps.index)
    if model.search is None:
        return pd.DataFrame(np.nan, steps.index, ["mean", "sd"])
    return estimate_effect_sizes(model.search, steps)


def estimate_effects_by_stress(
    table: pd.DataFrame, steps: pd.Series, bands: int = 3
) -> pd.DataFrame:
    """Return `estimate_main_effects(table, steps)` within each of `bands` stress quantile bands.

    The index is the candidate, and `stress_mpa` is the band's geometric mean.
    """
    subsets = table.groupby(pd.qcut(table.stress_mpa, bands, duplicates="drop"), observed=True)
    return pd.concat(
        estimate_main_effects(subset, steps).assign(
            stress_mpa=np.exp(np.log(subset.stress_mpa).mean())
        )
        for _, subset in subsets
    )
