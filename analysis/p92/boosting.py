"""Componentwise L2 boosting, as in R's mboost, and its tuning by cross-validation.

Starting from the mean, each step finds the one centred column that best fits the residuals and
adds a fraction (the shrinkage) of that fit. Only XᵀX and Xᵀy are needed, so a step's cost does not
depend on the number of rows, and all folds and shrinkages take their steps together.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.p92.glm import LinearModel


@dataclass(frozen=True)
class BoostingPaths:
    """Boosting paths. The first three axes are the step, the subset of rows and the shrinkage."""

    selected: np.ndarray  # the column that each step changed
    coefficients: np.ndarray  # last axis: the intercept, offset included, then the slopes
    rss: np.ndarray
    shrinkages: np.ndarray
    grams: np.ndarray  # subset × column × column, with a diagonal of ones
    row_counts: np.ndarray  # per subset

    def compute_degrees_of_freedom(self) -> np.ndarray:
        """Return the trace of the hat matrix after each step. The offset is not counted."""
        subset, shrinkage = np.indices(self.selected.shape[1:])
        # The hat matrix has the same trace as the map from true slopes to fitted slopes.
        slope_map = np.zeros((*subset.shape, *self.grams.shape[1:]))
        increments = np.empty(self.selected.shape)
        for step, column in enumerate(self.selected):
            row = self.grams[subset, column]
            change = self.shrinkages[:, None] * (row - np.vecmat(row, slope_map))
            slope_map[subset, shrinkage, column] += change
            increments[step] = change[subset, shrinkage, column]
        return increments.cumsum(axis=0)

    def compute_corrected_aic(self) -> np.ndarray:
        """Return ln(RSS/n) + (n + df) / (n − df − 2) after each step, or inf if df ≥ n − 2."""
        n, df = self.row_counts[:, None], self.compute_degrees_of_freedom()
        penalty = np.divide(n + df, n - df - 2, out=np.full(df.shape, np.inf), where=df < n - 2)
        return np.log(np.maximum(self.rss / n, np.finfo(float).tiny)) + penalty


def compute_boosting_paths(
    x: np.ndarray, y: np.ndarray, subsets: np.ndarray, shrinkages: Sequence[float], step_count: int
) -> BoostingPaths:
    """Boost `y` on the columns of `x`, with a path for each subset and shrinkage.

    Parameters
    ----------
    subsets
        A row mask for each subset.
    shrinkages
        The fractions of each step's fit to add.
    step_count
        The number of steps in each path.
    """
    augmented = np.column_stack([x, y])
    means = np.array([augmented[rows].mean(axis=0) for rows in subsets])
    # Rounding in the mean must not make a constant column non-zero.
    centred = [
        (augmented[rows] - mean) * (np.ptp(augmented[rows], axis=0) > 0)
        for rows, mean in zip(subsets, means, strict=True)
    ]
    products = np.array([block.T @ block for block in centred])
    norms = np.sqrt(np.diagonal(products, axis1=1, axis2=2)[:, :-1])
    norms[norms == 0] = 1
    grams = products[:, :-1, :-1] / norms[:, :, None] / norms[:, None, :]

    step_sizes = np.array(shrinkages, dtype=float)
    subset, shrinkage = np.indices((len(subsets), len(step_sizes)))
    projections = (products[:, :-1, -1] / norms)[subset]  # of residuals on unit columns
    selected = np.empty((step_count, *subset.shape), dtype=int)
    selected_projections = np.empty(selected.shape)
    for step in range(step_count):
        # Ties between collinear columns go to the first, regardless of rounding.
        magnitudes = np.abs(projections)
        is_maximal = magnitudes >= (1 - 1e-10) * magnitudes.max(axis=-1, keepdims=True)
        column = selected[step] = is_maximal.argmax(axis=-1)
        selected_projections[step] = projections[subset, shrinkage, column]
        projections -= (step_sizes * selected_projections[step])[..., None] * grams[subset, column]

    changes = step_sizes * selected_projections / norms[subset, selected]
    coefficients = np.zeros((*selected.shape, augmented.shape[1]))
    np.put_along_axis(coefficients, selected[..., None] + 1, changes[..., None], axis=-1)
    coefficients[..., 0] = -changes * means[subset, selected]
    coefficients[0, ..., 0] += means[:, -1:]
    rss = products[:, -1:, -1] - np.cumsum(
        step_sizes * (2 - step_sizes) * selected_projections**2, axis=0
    )
    return BoostingPaths(
        selected, coefficients.cumsum(axis=0), rss, step_sizes, grams, subsets.sum(axis=1)
    )


@dataclass(frozen=True)
class TuningResult:
    """The boosted model with the least cross-validated error, refitted on all rows."""

    fit: LinearModel
    iterations: int
    shrinkage: float
    retained_steps: int  # fewer than `iterations` where AIC stopped earlier
    errors: pd.DataFrame  # cross-validated RMSE: iterations × shrinkage
    held_out: np.ndarray  # each row's prediction from the other folds


def tune_boosting(
    x: np.ndarray,
    y: np.ndarray,
    folds: np.ndarray,
    iterations: Sequence[int],
    shrinkages: Sequence[float],
    *,
    prune: bool = False,
) -> TuningResult:
    """Boost `y` on `x` with the setting that has the least cross-validated RMSE.

    Parameters
    ----------
    folds
        The fold label of each row.
    iterations, shrinkages
        The grid of settings.
    prune
        Truncate each path at its step of least corrected AIC.
    """
    labels = np.unique(folds)
    subsets = np.vstack([folds != labels[:, None], np.ones(len(y), dtype=bool)])
    paths = compute_boosting_paths(x, y, subsets, shrinkages, max(iterations))
    if prune:
        aic = paths.compute_corrected_aic()
        last_steps = np.array([aic[:count].argmin(axis=0) for count in iterations])
    else:
        last_steps = np.array([np.full(paths.rss.shape[1:], count - 1) for count in iterations])
    coefficients = np.take_along_axis(paths.coefficients, last_steps[..., None], axis=0)

    design = np.column_stack([np.ones(len(y)), x])
    held_out = np.empty((len(iterations), len(shrinkages), len(y)))
    for fold, rows in enumerate(~subsets[:-1]):
        held_out[..., rows] = coefficients[:, fold] @ design[rows].T
    errors = np.sqrt(np.mean((held_out - y) ** 2, axis=-1))
    i, j = np.argwhere(errors <= (1 + 1e-10) * errors.min())[0]
    grid = pd.DataFrame(errors, list(iterations), list(shrinkages))
    return TuningResult(
        fit=LinearModel(coefficients[i, -1, j]),
        iterations=iterations[i],
        shrinkage=shrinkages[j],
        retained_steps=int(last_steps[i, -1, j]) + 1,
        errors=grid.rename_axis(index="iterations", columns="shrinkage"),
        held_out=held_out[i, j],
    )
