"""The hold-out loop."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from analysis.evaluation.splits import Splits

# Maps (training, test) rows to a DataFrame on the index of the test rows. Its column `mean` is the
# predicted log₁₀ life in hours. Optional columns are `lower` and `upper`, a 90% prediction
# interval, and `log_stress` and `log_stress_lower`: the log₁₀ of the strength in MPa at the test's
# observed life, and of its 5% bound. Where a model declines to give a bound, it is −inf.
Predictor = Callable[[pd.DataFrame, pd.DataFrame], pd.DataFrame]


def predict_held_out(
    tables: Mapping[str, pd.DataFrame],
    split: Callable[[pd.DataFrame], Splits],
    predictors: Mapping[str, Predictor],
) -> pd.DataFrame:
    """Predict the test rows of every split of every table with every predictor.

    Parameters
    ----------
    tables
        Tidy tables by name.
    split
        Returns the splits of one table.
    predictors
        The models to evaluate, by name.

    Returns
    -------
    A row for each model and test: `table`, `model`, `fold`, the test's index label `row`, its
    `heat`, `observed` (log₁₀ hours) and `observed_stress` (log₁₀ MPa), and the predictor's columns.
    """
    frames = [
        attach_observations(predict(train, test), test).assign(table=name, model=model, fold=fold)
        for name, table in tables.items()
        for fold, (train, test) in enumerate(split(table))
        for model, predict in predictors.items()
    ]
    return pd.concat(frames, ignore_index=True)


def attach_observations(predictions: pd.DataFrame, test: pd.DataFrame) -> pd.DataFrame:
    """Add `row`, `heat`, `observed` and `observed_stress` from `test` to its `predictions`."""
    return predictions.assign(
        row=test.index,
        heat=test.heat,
        observed=np.log10(test.rupture_h),
        observed_stress=np.log10(test.stress_mpa),
    )
