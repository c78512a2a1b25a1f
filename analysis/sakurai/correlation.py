"""Kimura's analysis, before any model selection: a line for each heat, then correlations."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.regression.linear_model import OLS, RegressionResults

CLASS_EDGES = (-1, -0.8, -0.5, -0.2, 0.2, 0.5, 0.8, 1)  # of Table 3
CLASS_LABELS = [f"{lower} to {upper}" for lower, upper in pairwise(CLASS_EDGES)]


@dataclass(frozen=True)
class SlopeTest:
    """The common slope of all heats, in K per decade of stress, and the F test of equal slopes."""

    common_slope: float
    f_statistic: float
    p_value: float


def _fit_slopes(tests: pd.DataFrame) -> tuple[np.ndarray, RegressionResults, RegressionResults]:
    """Return the mask of heats tested at two stresses, and the common and separate slope fits.

    If the mask is all False, the common slope is estimated from differences between heats.
    """
    heat_index = pd.factorize(tests.heat, sort=True)[0]
    indicators = heat_index[:, None] == np.arange(heat_index.max() + 1)
    x, y = tests.log_stress.to_numpy()[:, None], tests.lmp.to_numpy()
    centred = indicators * (x - x.T @ indicators / indicators.sum(axis=0))
    has_slope = np.abs(centred).max(axis=0) > 1e-9
    common = OLS(y, np.hstack([indicators if has_slope.any() else np.ones_like(x), x])).fit()
    return has_slope, common, OLS(y, np.hstack([indicators, centred[:, has_slope]])).fit()


def fit_heat_lines(tests: pd.DataFrame) -> pd.DataFrame:
    """Fit each heat's least-squares line of LMP on log stress.

    Parameters
    ----------
    tests
        Rows with `heat`, `log_stress` (log₁₀ MPa) and `lmp` (K).

    Returns
    -------
    DataFrame
        By heat: the number of `tests`, the `intercept` in K, and the `slope` in K per decade with
        its 95% interval from the pooled noise, `lower` to `upper`. For a heat tested at one
        stress, `has_slope` is False, `slope` is the common slope and the interval is NaN.
    """
    has_slope, common, separate = _fit_slopes(tests)
    by_heat, heat_count = tests.groupby("heat"), len(has_slope)
    slopes = np.tile([common.params[-1], np.nan, np.nan], (heat_count, 1))
    slopes[has_slope, 0] = separate.params[heat_count:]
    if separate.df_resid:
        slopes[has_slope, 1:] = separate.conf_int()[heat_count:]
    columns = {
        "tests": by_heat.size(),
        "intercept": by_heat.lmp.mean() - slopes[:, 0] * by_heat.log_stress.mean(),
        "has_slope": has_slope,
    }
    return pd.DataFrame(columns | dict(zip(("slope", "lower", "upper"), slopes.T, strict=True)))


def compare_slopes(tests: pd.DataFrame) -> SlopeTest:
    """Return the F test of separate against common slopes, for `tests` as in `fit_heat_lines`.

    The statistic and p-value are NaN if under two heats have a slope, or no residual remains.
    """
    has_slope, common, separate = _fit_slopes(tests)
    if has_slope.sum() < 2 or not separate.df_resid:
        return SlopeTest(common.params[-1], np.nan, np.nan)
    return SlopeTest(common.params[-1], *separate.compare_f_test(common)[:2])


def predict_lmp(lines: pd.DataFrame, stress_mpa: float) -> pd.Series:
    """Return each heat's LMP in K at `stress_mpa`, from the `lines` of `fit_heat_lines`."""
    return lines.intercept + lines.slope * np.log10(stress_mpa)


def compute_fisher_interval(r: pd.Series, n: int, level: float = 0.95) -> pd.DataFrame:
    """Return `r` with its confidence interval, `lower` to `upper`: artanh r has SD 1/√(n − 3).

    Parameters
    ----------
    r
        Pearson correlations.
    n
        The number of points behind each correlation.
    level
        The confidence level.

    Examples
    --------
    >>> compute_fisher_interval(pd.Series([0.8]), 9).round(2).to_numpy().tolist()
    [[0.8, 0.29, 0.96]]
    """
    half_width = stats.norm.ppf((1 + level) / 2) / np.sqrt(n - 3) if n > 3 else np.inf
    z = np.arctanh(r.clip(-1 + 1e-15, 1 - 1e-15))
    lower, upper = np.tanh(z - half_width), np.tanh(z + half_width)
    return pd.DataFrame({"r": r, "lower": lower, "upper": upper})


def classify_correlation(r: float) -> str:
    """Return the label of the class of Table 3 that contains the correlation `r`.

    >>> classify_correlation(-0.63), classify_correlation(1.0)
    ('-0.8 to -0.5', '0.8 to 1')
    """
    return CLASS_LABELS[np.digitize(r, CLASS_EDGES[1:-1])]


def tabulate_correlation_classes(r: pd.Series) -> pd.Series:
    """Return Table 3 for correlations `r`, indexed by name: each class's names, highest first."""
    ordered = r.sort_values(ascending=False)
    names = ordered.index.to_series().groupby(ordered.map(classify_correlation)).agg(", ".join)
    return names.reindex(CLASS_LABELS[::-1], fill_value="").rename_axis("r")


def get_heat_compositions(tests: pd.DataFrame, candidates: Sequence[str]) -> pd.DataFrame:
    """Return each heat's median of the columns `candidates` of `tests`, indexed by heat."""
    return tests.groupby("heat")[list(candidates)].median()
