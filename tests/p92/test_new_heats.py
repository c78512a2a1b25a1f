import numpy as np
import pandas as pd
import pytest

from analysis.creep.datasets import load
from analysis.evaluation.baselines import CONSTANT, CURVE, LIFE_MODEL, TREES
from analysis.evaluation.bootstrap import RmseBootstrap
from analysis.p92.inputs import validate_study_table
from analysis.p92.new_heats import (
    MODELS,
    predict_log_least_squares,
    predict_new_heats,
    tabulate_errors,
)
from analysis.p92.protocol import LINEAR, LOG_GLM
from analysis.p92.published import P92_INPUTS


@pytest.fixture(scope="module")
def predictions():
    return predict_new_heats(load("p92-simulated").table, np.random.default_rng(0), fold_count=3)


@pytest.fixture(scope="module")
def errors(predictions):
    return RmseBootstrap(predictions, np.random.default_rng(0))


def test_each_heat_is_predicted_once_from_other_heats(predictions, ruptures):
    assert (predictions.groupby("model").size() == len(ruptures)).all()
    assert (predictions.groupby("heat").fold.nunique() == 1).all()
    for _, rows in predictions[predictions.model == CONSTANT].groupby("fold"):
        train = ruptures[~ruptures.heat.isin(rows.heat)]
        np.testing.assert_allclose(rows["mean"], np.log10(train.rupture_h).mean())


def test_life_model_beats_baselines_with_calibrated_intervals(predictions, errors):
    for baseline in (CONSTANT, LOG_GLM, CURVE):
        assert errors.describe_difference(LIFE_MODEL, baseline) == "better than"
    coverage = tabulate_errors(predictions, errors)["inside (%)"]
    assert 80 < coverage[LIFE_MODEL] < 97
    assert list(coverage.dropna().index) == [CONSTANT, CURVE, LIFE_MODEL]


def test_out_of_range_lives_are_clipped_and_counted(predictions, errors):
    linear = predictions[predictions.model == LINEAR]
    assert linear["mean"].min() == pytest.approx(linear.observed.min())
    assert tabulate_errors(predictions, errors)["clipped (%)"][LINEAR] > 10


def test_run_outs_inform_only_the_curve_and_are_not_scored(ruptures):
    is_long = ruptures.rupture_h > 3000
    censored = ruptures.assign(
        rupture_h=ruptures.rupture_h.mask(is_long), stopped_h=np.where(is_long, 3000, np.nan)
    )
    models = [LOG_GLM, TREES, CURVE]
    with_run_outs, without = (
        predict_new_heats(validate_study_table(t), np.random.default_rng(0), models, 2).set_index(
            "model"
        )
        for t in (censored, ruptures[~is_long])
    )
    pd.testing.assert_series_equal(with_run_outs.observed, without.observed)
    pd.testing.assert_frame_equal(with_run_outs.drop(CURVE), without.drop(CURVE))
    assert with_run_outs["mean"][CURVE].mean() > without["mean"][CURVE].mean()


@pytest.mark.parametrize(
    "constant", [["Co", "tempering_h"], ["temperature_k"], list(P92_INPUTS[1:-2])]
)
def test_constant_inputs_and_few_heats_give_finite_predictions(constant, ruptures):
    table = ruptures.assign(**ruptures[constant].median()).query("heat <= 'S08'")
    predictions = predict_new_heats(table, np.random.default_rng(0), fold_count=2)
    assert set(predictions.model) == set(MODELS)
    assert np.isfinite(predictions["mean"]).all()


def test_log_least_squares_recovers_and_clips_log_linear_lives(ruptures):
    table = ruptures.assign(rupture_h=10 ** (3 + ruptures.W - ruptures.stress_mpa / 100))
    test = table.head(5).assign(W=[1.7, 1.7, 1.7, 1.7, 50])
    expected = (3 + test.W - test.stress_mpa / 100).clip(upper=np.log10(table.rupture_h.max()))
    np.testing.assert_allclose(predict_log_least_squares(table, test)["mean"], expected)
