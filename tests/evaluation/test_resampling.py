import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from analysis.evaluation.bootstrap import RmseBootstrap
from analysis.evaluation.splits import assign_group_folds


@given(st.lists(st.sampled_from("cdefghijkl")), st.integers(2, 6))
def test_folds_keep_groups_whole_and_are_balanced(extra_labels, fold_count):
    groups = np.array(["a", "b", *extra_labels])
    folds = pd.Series(assign_group_folds(groups, fold_count, np.random.default_rng(0))).groupby(
        groups
    )
    assert (folds.nunique() == 1).all()
    assert folds.first().nunique() == min(fold_count, folds.ngroups)
    assert np.ptp(np.bincount(folds.first())) <= 1


def bootstrap_two_models(errors, heats):
    """Bootstrap model "a", which has `errors`, and model "b", which has twice those."""
    rows = pd.DataFrame({"heat": heats, "row": range(len(heats)), "observed": 0.0})
    frames = [rows.assign(model="a", mean=errors), rows.assign(model="b", mean=2 * errors)]
    return RmseBootstrap(pd.concat(frames), np.random.default_rng(0))


def test_bootstrap_of_repeated_rows_matches_scipy_over_heats():
    errors, heats = np.random.default_rng(0).normal(size=30), np.repeat(np.arange(30), 9)
    actual = bootstrap_two_models(errors[heats], heats).table.loc["a", ["RMSE 5%", "RMSE 95%"]]
    result = stats.bootstrap([errors**2], np.mean, confidence_level=0.9, method="percentile", rng=1)
    assert actual.to_numpy() == pytest.approx(np.sqrt(result.confidence_interval), rel=0.02)


def test_bootstrap_resamples_whole_heats_and_pairs_models():
    bootstrap = bootstrap_two_models(np.tile([1.0, 3.0], 50), ["A", "B"] * 50)
    assert bootstrap.table.loc["a"].tolist() == pytest.approx([5**0.5, 1, 3])
    assert bootstrap.estimate_difference("b", "a") == pytest.approx((1, 3))


def test_missing_prediction_gives_no_rmse_and_no_interval():
    bootstrap = bootstrap_two_models(np.array([1, 2, np.nan, 4]), list("AABB"))
    assert bootstrap.table.isna().all(axis=None)
