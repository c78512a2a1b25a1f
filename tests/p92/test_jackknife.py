import numpy as np
import pytest
from scipy import stats

from analysis.p92.glm import estimate_jackknife_intervals


def test_jackknife_of_equal_groups_matches_t_interval():
    rng = np.random.default_rng(0)
    slopes, x = rng.normal(2, 1, 8), np.array([-1.0, 0, 1])
    y, groups = np.outer(slopes, x).ravel(), np.repeat(np.arange(8), 3)
    result, failure_count = estimate_jackknife_intervals(
        np.tile(x, 8)[:, None], y, groups, "identity"
    )
    low, high = stats.ttest_1samp(slopes, 0).confidence_interval(0.9)
    assert result.estimate[1] == pytest.approx(slopes.mean())
    assert result.margin[1] == pytest.approx((high - low) / 2)
    assert failure_count == 0


def test_jackknife_flags_unidentified_coefficients(linear_data):
    x, y = linear_data
    groups = np.arange(len(y)) % 8
    result, _ = estimate_jackknife_intervals(
        np.c_[x[:, :2], x[:, 1], groups == 0], y, groups, "identity"
    )
    assert np.isnan(result.estimate[1:]).tolist() == [False, True, True, False]
    assert np.isinf(result.margin[1:]).tolist() == [False, True, True, True]
