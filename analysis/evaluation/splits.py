"""Hold-out splits of a tidy table. Each function returns pairs of (training, test) rows."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.model_selection import GroupKFold

from analysis.evaluation.least_squares import label_batches, predict_least_squares

Splits = list[tuple[pd.DataFrame, pd.DataFrame]]

# Test D, in decades of fitted life below the 95th percentile.
GAPS = {"near": 0.7, "far": 1.2}
TEST_DEPTH = 0.4
MIN_TRAINING_ROWS, MIN_TEST_ROWS = 12, 3


def assign_group_folds(groups: ArrayLike, fold_count: int, rng: np.random.Generator) -> np.ndarray:
    """Assign rows to random folds, keeping each group in one fold.

    Parameters
    ----------
    groups
        The group label of each row.
    fold_count
        The number of folds, which is reduced to the number of groups if that is smaller.
    rng
        Shuffles the groups.

    Returns
    -------
    The fold index of each row.
    """
    labels, codes = np.unique(np.asarray(groups), return_inverse=True)
    seed = rng.integers(2**32)
    splitter = GroupKFold(min(fold_count, len(labels)), shuffle=True, random_state=seed)
    folds = np.empty(len(codes), dtype=int)
    for fold, (_, row_indices) in enumerate(splitter.split(codes, groups=codes)):
        folds[row_indices] = fold
    return folds


def split_low_stress(table: pd.DataFrame) -> Splits:
    """Test A: hold out the lowest ⌊m/3⌋ of the m stresses of each isotherm of `table`.

    An isotherm is one heat, heat treatment and temperature. Returns one split.
    """
    stresses = table.groupby([label_batches(table), "temperature_k"]).stress_mpa
    is_test = stresses.rank(method="dense") <= stresses.transform("nunique") // 3
    return [(table[~is_test], table[is_test])]


def split_new_heats(table: pd.DataFrame, rng: np.random.Generator, fold_count: int = 10) -> Splits:
    """Test C: hold out whole heats of `table`, in `fold_count` folds that `rng` assigns.

    Returns a split for each fold. Run-outs appear only in the training rows.
    """
    ruptures = table.dropna(subset="rupture_h")
    folds = ruptures.groupby(assign_group_folds(ruptures.heat, fold_count, rng))
    return [(table[~table.heat.isin(test.heat)], test) for _, test in folds]


def split_long_lives(table: pd.DataFrame, gap: float) -> Splits:
    """Test D: hold out the ruptures of `table` whose conditions give the longest lives.

    Rows are ranked by a quadratic Larson–Miller fit to the whole table. Ranking them by their own
    lives would keep each early failure in training.

    Parameters
    ----------
    table
        A tidy table of one steel.
    gap
        Training rows lie more than this many decades below the 95th percentile of fitted life.
        Test rows lie above `TEST_DEPTH` decades below it, and their batch is in training.

    Returns
    -------
    One split, or none if it would have too few rows or one training temperature.
    """
    ruptures = table.dropna(subset="rupture_h")
    fitted = predict_least_squares(ruptures, ruptures, "quadratic")["mean"]
    depth, batches = fitted.quantile(0.95) - fitted, label_batches(ruptures)
    train = ruptures[depth > gap]
    test = ruptures[(depth < TEST_DEPTH) & batches.isin(batches[depth > gap])]
    has_enough_rows = len(train) >= MIN_TRAINING_ROWS and len(test) >= MIN_TEST_ROWS
    return [(train, test)] if has_enough_rows and train.temperature_k.nunique() > 1 else []
