import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

from analysis.sakurai import correlation
from analysis.sakurai.published import load_compositions, load_correlation_bounds


def test_fit_heat_lines_and_f_test_match_statsmodels_formulas(tests):
    separate = smf.ols("lmp ~ 0 + heat + heat:log_stress", tests).fit()
    common = smf.ols("lmp ~ 0 + heat + log_stress", tests).fit()
    lines = correlation.fit_heat_lines(tests)
    np.testing.assert_allclose([*lines.intercept, *lines.slope], separate.params)
    np.testing.assert_allclose(lines[["lower", "upper"]], separate.conf_int()[9:])
    actual = correlation.compare_slopes(tests)
    assert (actual.f_statistic, actual.p_value) == pytest.approx(
        separate.compare_f_test(common)[:2]
    )
    assert actual.common_slope == pytest.approx(common.params["log_stress"])


def test_heat_with_one_test_uses_common_slope_and_does_not_change_f_test(tests):
    single_test = pd.DataFrame({"heat": ["=A1"], "log_stress": [1.0], "lmp": [20_000.0]})
    combined = pd.concat([tests, single_test])
    lines = correlation.fit_heat_lines(combined)
    before = correlation.compare_slopes(tests)
    assert correlation.predict_lmp(lines, 100)["=A1"] == pytest.approx(20_000 + before.common_slope)
    assert correlation.compare_slopes(combined).p_value == pytest.approx(before.p_value)
    assert np.isnan(lines.lower["=A1"])


def test_compare_slopes_returns_nan_without_residual_degrees_of_freedom(tests):
    pairs = tests.groupby("heat").nth([0, -1])
    assert correlation.fit_heat_lines(pairs).has_slope.all()
    assert np.isnan(correlation.compare_slopes(pairs).p_value)


def test_fit_heat_lines_uses_between_heat_slope_with_one_test_per_heat(tests):
    single = tests.groupby("heat").head(1)
    lines = correlation.fit_heat_lines(single)
    np.testing.assert_allclose(lines.slope, np.polyfit(single.log_stress, single.lmp, 1)[0])
    np.testing.assert_allclose(
        correlation.predict_lmp(lines, single.stress_mpa.to_numpy()), single.lmp
    )
    assert np.isnan(correlation.compare_slopes(single).p_value)


@pytest.mark.parametrize("n", [3, 4, 9])
def test_fisher_interval_matches_scipy(n):
    expected = stats.pearsonr(load_compositions().Mo[-n:], load_compositions().Cr[-n:])
    actual = correlation.compute_fisher_interval(pd.Series([expected.statistic]), n).iloc[0]
    assert (actual.lower, actual.upper) == pytest.approx(expected.confidence_interval())


def test_tabulate_correlation_classes_reproduces_table_3():
    classes = correlation.tabulate_correlation_classes(load_correlation_bounds().mean(axis=1))
    assert classes.tolist() == ["Mo, Cr, Al, Mn", "", "C", "N", "S, P", "Si, Cu", ""]
