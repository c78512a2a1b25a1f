import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from statsmodels.stats.outliers_influence import variance_inflation_factor

from analysis.p92.screening import (
    compute_principal_components,
    detect_outliers,
    find_correlated_pairs,
    tabulate_variance,
)


def test_outlier_test_matches_statsmodels_and_detects_typo(linear_data):
    x, y = linear_data
    y[7] += 8
    result, expected = detect_outliers(x, y), sm.OLS(y, sm.add_constant(x)).fit()
    np.testing.assert_allclose(result.leverage, expected.get_influence().hat_matrix_diag)
    np.testing.assert_allclose(result.studentised, expected.outlier_test()[:, 0])
    assert list(np.flatnonzero(result.flagged)) == [7]
    bonferroni = expected.outlier_test()[7, 2]
    assert detect_outliers(x, y, bonferroni).limit == pytest.approx(result.studentised[7])


def test_row_with_unit_leverage_is_not_flagged(linear_data):
    x, y = linear_data
    y[0] += 100
    result = detect_outliers(np.column_stack([x, np.arange(len(y)) == 0]), y)
    assert result.leverage[0] == pytest.approx(1)
    assert not result.flagged.any()


def test_exact_fit_has_no_outliers(linear_data):
    assert not detect_outliers(linear_data[0], linear_data[0].sum(axis=1)).flagged.any()


def test_variance_table_matches_statsmodels(linear_data):
    x, y = linear_data
    row = tabulate_variance(pd.DataFrame(x, columns=list("abcde")), y, ["a", "b"]).loc["c"]
    design = sm.add_constant(x)
    before, after = (sm.OLS(y, design[:, :k]).fit().ssr for k in (3, 4))
    assert row.alone == pytest.approx(np.corrcoef(x[:, 2], y)[0, 1] ** 2)
    assert row.adjusted == pytest.approx(1 - after / before)
    assert pytest.approx(variance_inflation_factor(design, 3)) == row.VIF


def test_collinear_columns_are_strongest_pair_with_infinite_vif(linear_data):
    table = pd.DataFrame(linear_data[0], columns=list("abcde")).assign(collinear=lambda t: -2 * t.b)
    assert find_correlated_pairs(table, 1).to_dict() == {"b, collinear": pytest.approx(-1)}
    inflation = tabulate_variance(table, linear_data[1], []).VIF
    assert list(inflation.index[np.isinf(inflation)]) == ["b", "collinear"]


def test_components_are_eigenvectors_of_correlation_matrix(linear_data):
    table = pd.DataFrame(linear_data[0] * [1, 10, 100, 1, 1])
    fractions, loadings = compute_principal_components(table)
    np.testing.assert_allclose(table.corr() @ loadings, loadings * fractions * 5, atol=1e-12)
    assert fractions.is_monotonic_decreasing
