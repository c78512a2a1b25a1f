"""Predictions of held-out tests (Fig. 7), and the coverage of their intervals."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import ndtri

from analysis.sakurai.evidence import (
    SufficientStatistics,
    build_design_matrix,
    optimise_precisions,
)


def predict_held_out(
    tests: pd.DataFrame, terms: Sequence[str], by: str | None = None
) -> pd.DataFrame:
    """Predict each test's LMP from the other tests, refitting both precisions in every fold.

    The columns are standardised once, on all tests, which does not use the held-out lives.

    Parameters
    ----------
    tests
        Ruptures, with `lmp` (K) and `log_stress`.
    terms
        The columns in the model, besides the intercept and `log_stress`.
    by
        The column whose values define the folds. By default each test is a fold.

    Returns
    -------
    DataFrame
        The predictive `mean` and `sd` in K and the standardised error `z`, indexed like `tests`.
    """
    x, y = build_design_matrix(tests, terms), tests.lmp.to_numpy()
    fold = pd.factorize(tests[by])[0] if by else np.arange(len(y))
    # A training set's statistics are those of all tests minus those of the held-out fold.
    row_statistics = x[:, :, None] * x[:, None, :], x * y[:, None], y * y, np.ones(len(y))
    order = np.argsort(fold)
    starts = np.unique(fold[order], return_index=True)[1]
    training = SufficientStatistics(
        *(rows.sum(axis=0) - np.add.reduceat(rows[order], starts)[fold] for rows in row_statistics)
    )
    mean, sd = optimise_precisions(training)[-1].predict_moments(x)
    return pd.DataFrame({"mean": mean, "sd": sd, "z": (y - mean) / sd}, index=tests.index)


def compute_coverage(z: pd.Series, levels: Sequence[float] | np.ndarray) -> pd.Series:
    """Return the fraction of standardised errors `z` inside the central interval of each level.

    >>> compute_coverage(pd.Series([0.1, -1.0, 1.5, -3.0]), levels=[0.5, 0.9]).tolist()
    [0.25, 0.75]
    """
    half_widths = ndtri((1 + np.asarray(levels)) / 2)
    return pd.Series((np.abs(z.to_numpy())[:, None] <= half_widths).mean(axis=0), index=levels)
