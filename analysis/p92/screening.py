"""Screening a table before modelling: outliers, collinearity, variance and components."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy import linalg, stats
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale
from statsmodels.regression.linear_model import RegressionResults


def _fit_least_squares(
    x: np.ndarray | pd.DataFrame, y: np.ndarray | pd.Series
) -> RegressionResults:
    """Regress `y` on a constant and the columns of `x`, which may be rank-deficient."""
    design = np.c_[np.ones(len(y)), x]
    return sm.OLS(np.asarray(y), linalg.orth(design / linalg.norm(design, axis=0), 1e-9)).fit()


@dataclass(frozen=True)
class OutlierTest:
    """Each row's leverage and studentised residual, and the critical value `limit`."""

    leverage: np.ndarray
    studentised: np.ndarray
    limit: float

    @property
    def flagged(self) -> np.ndarray:
        """A mask of the outliers."""
        return np.abs(self.studentised) > self.limit


def detect_outliers(x: np.ndarray, y: np.ndarray, level: float = 0.05) -> OutlierTest:
    """Apply Bonferroni's outlier test to the regression of `y` on `x`.

    `level` is the family-wise false positive rate under normal errors. A row with leverage 1
    cannot be tested, and gets a residual of 0.
    """
    fit = _fit_least_squares(x, y)
    leverage, df = fit.get_influence().hat_matrix_diag, fit.df_resid - 1
    # statsmodels' `outlier_test` refits once for each row; this is the same in closed form.
    deleted = fit.resid / np.sqrt(np.where(leverage < 1 - 1e-9, 1 - leverage, np.inf))
    variance = np.maximum(fit.ssr - deleted**2, 1e-12 * (y @ y)) / df
    return OutlierTest(leverage, deleted / np.sqrt(variance), stats.t.isf(level / 2 / len(y), df))


def find_correlated_pairs(table: pd.DataFrame, count: int) -> pd.Series:
    """Return the `count` strongest correlations among the columns of `table`, as "a, b"."""
    matrix = table.corr()
    pairs = matrix.mask(np.tri(len(matrix), dtype=bool)).stack().rename("correlation")
    pairs.index = pairs.index.map(", ".join)
    return pairs[pairs.abs().round(9).nlargest(count).index]


def tabulate_variance(inputs: pd.DataFrame, y: np.ndarray, covariates: list[str]) -> pd.DataFrame:
    """Analyse the variance and covariance of `y`, with a row for each column of `inputs`.

    Returns
    -------
    `alone`, the fraction of the variance of `y` that the input explains; `adjusted`, its partial R²
    given the other `covariates`; and `VIF`, its variance inflation factor.
    """
    rows = {}
    for name, column in inputs.items():
        adjusters = [c for c in inputs if c in covariates and c != name]
        before, after = (
            _fit_least_squares(inputs[c], y).ssr for c in (adjusters, [*adjusters, name])
        )
        tolerance = 1 - _fit_least_squares(inputs.drop(columns=name), column).rsquared
        rows[name] = {
            "alone": _fit_least_squares(column, y).rsquared,
            "adjusted": 1 - after / before,
            "VIF": 1 / tolerance if tolerance > 1e-12 else np.inf,
        }
    return pd.DataFrame(rows).T


def compute_principal_components(table: pd.DataFrame) -> tuple[pd.Series, pd.DataFrame]:
    """Compute the principal components of the standardised columns of `table`.

    Returns
    -------
    Each component's fraction of the variance, and the loadings (column × component), with
    components numbered from 1.
    """
    pca = PCA().fit(scale(table))
    names = pd.RangeIndex(1, pca.n_components_ + 1, name="component")
    variance_fractions = pd.Series(pca.explained_variance_ratio_, names)
    return variance_fractions, pd.DataFrame(pca.components_.T, table.columns, names)
