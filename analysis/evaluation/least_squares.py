"""Larson–Miller curves with an intercept for each batch: test D's reference and its baselines."""

import numpy as np
import pandas as pd

from analysis.schema import BATCH, add_batch_column

# The functions of stress in MPa that are divided by temperature, by the name of the curve.
STRESS_TERMS = {
    "quadratic": lambda stress: [np.log10(stress) ** power for power in range(3)],
    "square root": lambda stress: [stress**0, np.sqrt(stress)],
}


def label_batches(table: pd.DataFrame) -> pd.Series:
    """Number the batches of `table`. A batch is one heat with one heat treatment."""
    return add_batch_column(table).groupby(["heat", BATCH]).ngroup()


def predict_least_squares(train: pd.DataFrame, test: pd.DataFrame, curve: str) -> pd.DataFrame:
    """Predict the log₁₀ life in hours of `test`, whose batches must all have ruptures in `train`.

    `curve` is a key of `STRESS_TERMS`. Returns the column `mean`, on the index of `test`.
    """
    train = train.dropna(subset="rupture_h")
    rows = pd.concat([train, test], ignore_index=True)
    terms = [term * 1000 / rows.temperature_k for term in STRESS_TERMS[curve](rows.stress_mpa)]
    design = np.column_stack([pd.get_dummies(label_batches(rows), dtype=float), *terms])
    coefficients = np.linalg.lstsq(design[: len(train)], np.log10(train.rupture_h))[0]
    return pd.DataFrame({"mean": design[len(train) :] @ coefficients}, test.index)
