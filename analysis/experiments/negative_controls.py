"""Negative controls: random numbers assigned to heats, whose selection is a false positive."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.creep.life import fit_life
from analysis.experiments import COMPARED_METHODS

CONTROLS_PER_SEARCH = 5


def score_negative_controls(
    table: pd.DataFrame,
    rng: np.random.Generator,
    search_count: int,
    methods: Sequence[str] = COMPARED_METHODS,
    other_candidates: Sequence[str] = (),
    group_columns: Sequence[str] = ("heat",),
) -> pd.DataFrame:
    """Return the inclusion probability of each negative control (row) under each method (column).

    Parameters
    ----------
    table
        The tests.
    rng, search_count
        Source of the controls, and the number of searches, each with `CONTROLS_PER_SEARCH` new
        ones.
    methods
        The evidences. "hierarchical" adds the column `tilt`, for interactions with stress.
    other_candidates
        Real columns to search together with the controls.
    group_columns
        Tests that agree in these columns get the same random numbers.
    """
    group_indices = table.groupby(list(group_columns), sort=False).ngroup().to_numpy()
    names = [f"control {number + 1}" for number in range(CONTROLS_PER_SEARCH)]
    results = []
    for _ in range(search_count):
        controls = rng.normal(size=(CONTROLS_PER_SEARCH, group_indices.max() + 1))[:, group_indices]
        data, columns = table.assign(**dict(zip(names, controls, strict=True))), {}
        for method in methods:
            model = fit_life(data, [*other_candidates, *names], method=method)
            for label, result in {method: model.search, "tilt": model.tilt}.items():
                if result is not None:
                    columns[label] = result.inclusion[names]
        results.append(pd.DataFrame(columns))
    return pd.concat(results, ignore_index=True)
