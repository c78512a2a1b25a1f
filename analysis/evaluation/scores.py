"""Scores of the predictions that `holdout.predict_held_out` returns."""

import numpy as np
import pandas as pd

INTERVAL_PENALTY = 20  # 2 / (1 − 0.9), which makes the interval score proper for 90% intervals
BOUND_PROBABILITY = 0.05
BELOW, WORST, USELESS = "below the bound (%)", "worst steel (%)", "under half the median (%)"


def compute_interval_score(predictions: pd.DataFrame) -> pd.Series:
    """Return the interval score of each row of `predictions`, in decades. Lower is better.

    It is the width of the 90% interval, plus 20 times the observation's distance outside it.

    >>> predictions = pd.DataFrame({"lower": 3, "upper": 4, "observed": [3.2, 2.5]})
    >>> compute_interval_score(predictions).tolist()
    [1.0, 11.0]
    """
    observed, lower, upper = predictions.observed, predictions.lower, predictions.upper
    return upper - lower + INTERVAL_PENALTY * (observed - observed.clip(lower, upper)).abs()


def compute_pinball_loss(predictions: pd.DataFrame) -> pd.Series:
    """Return the pinball loss of the 5% bound on strength in each row of `predictions`.

    With m = ln(stress / bound) at the test's own life, it is 100 max(0.05 m, −0.95 m), which
    penalises unsafe and useless bounds alike. A bound under 1 MPa counts as 1.
    """
    bound = predictions.log_stress_lower.clip(lower=0)
    margin = np.log(10) * (predictions.observed_stress - bound)
    return 100 * margin * (BOUND_PROBABILITY - (margin < 0))


def score_predictions(predictions: pd.DataFrame, by: str | list[str] = "model") -> pd.DataFrame:
    """Score each group of `predictions`, grouped by the columns `by`.

    Returns
    -------
    The RMSE and bias in decades. A model with intervals adds their coverage, the percentage of
    tests below them and the interval score. One with bounds on strength adds their pinball loss,
    and the percentage that are under half the median strength.
    """
    groups = predictions.groupby(by, sort=False)
    return pd.DataFrame([_score_group(rows) for _, rows in groups], groups.size().index)


def _score_group(rows: pd.DataFrame) -> dict[str, float]:
    error, columns = rows["mean"] - rows.observed, rows.dropna(axis=1, how="all").columns
    scores = {"RMSE": np.sqrt((error**2).mean(skipna=False)), "bias": error.mean(skipna=False)}
    if "lower" in columns:
        scores["inside (%)"] = 100 * rows.observed.between(rows.lower, rows.upper).mean()
        scores[BELOW] = 100 * (rows.observed < rows.lower).mean()
        scores["interval score"] = compute_interval_score(rows).mean(skipna=False)
    if "log_stress_lower" in columns:
        scores.setdefault(BELOW, 100 * (rows.observed_stress < rows.log_stress_lower).mean())
        scores["pinball"] = compute_pinball_loss(rows).mean()
        scores[USELESS] = 100 * (~(rows.log_stress - rows.log_stress_lower <= np.log10(2))).mean()
    return scores


def average_over_tables(predictions: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Score each table in each group `by` of `predictions`, and average with equal weights.

    The column `WORST` is added: the largest percentage of one table's tests below the bound.
    """
    scores = score_predictions(predictions, list(dict.fromkeys([*by, "table"])))
    groups = scores.assign(**{BELOW: scores.get(BELOW, np.nan)}).groupby(by, sort=False)
    return groups.mean(skipna=False).assign(**{WORST: groups[BELOW].max()})


def round_scores(scores: pd.DataFrame) -> pd.DataFrame:
    """Round the percentages in `scores` to whole numbers, and the other columns to 0.01."""
    return scores.round({name: 0 if "(%)" in name else 2 for name in scores})
