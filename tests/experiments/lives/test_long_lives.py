"""The life model's forecasts of long lives, on simulated studies and on measured steels."""

from dataclasses import replace

import numpy as np
import pytest

from analysis import fit_life
from analysis.creep.models.hierarchical.config import ExtrapolationConfig
from analysis.evaluation.baselines import (
    LEAST_SQUARES,
    LIFE_MODEL,
    QUADRATIC,
    SHIFTED,
    SQUARE_ROOT,
    build_predictors,
)
from analysis.evaluation.holdout import predict_held_out
from analysis.evaluation.scores import BELOW, USELESS, WORST, average_over_tables, score_predictions
from analysis.evaluation.splits import split_low_stress
from analysis.experiments.lives import long_lives, run_outs, steels
from analysis.experiments.lives.calibration import Calibration


@pytest.fixture(scope="module")
def measured_steels(map_path):
    return steels.load_steels()


@pytest.fixture(scope="module")
def calibration(measured_steels):
    return Calibration.from_steels(measured_steels)


@pytest.fixture(scope="module")
def extract_calibration():
    tables = steels.load_extract_steels()
    return Calibration.from_steels({name: tables[name] for name in ("T23", "316H")})


def test_dropping_run_outs_shrinks_effect_and_keeping_them_does_not():
    effects = run_outs.simulate_censoring(np.random.default_rng(0), study_count=8)
    percent = effects["of the uncensored (%)"]
    assert percent[run_outs.CENSORED] == pytest.approx(100, abs=10)
    assert percent[run_outs.DROPPED] < 80


def test_interval_from_one_temperature_covers_only_with_prior_on_c():
    predictions = run_outs.simulate_one_temperature(np.random.default_rng(0), study_count=10)
    coverage = score_predictions(predictions)["inside (%)"]
    assert coverage["C has a prior"] >= 80
    assert coverage["C = 20, taken as exact"] <= 20


def test_long_life_splits_match_independent_implementation(measured_steels):
    predictions = long_lives.predict_long_lives(measured_steels, LEAST_SQUARES)
    assert predictions.groupby("gap").table.nunique().to_dict() == {"near": 11, "far": 10}
    rmse = score_predictions(predictions, ["model", "gap", "table"]).RMSE
    means = rmse.groupby(["model", "gap"], sort=False).mean()
    assert means[QUADRATIC].tolist() == pytest.approx([0.38, 0.50], abs=0.03)
    assert means[SQUARE_ROOT].tolist() == pytest.approx([0.38, 0.36], abs=0.03)


def test_shipped_constants_match_rule(calibration):
    assert ExtrapolationConfig() == calibration.select_config()


def test_left_out_bounds_are_safe_and_medians_beat_baselines(calibration):
    scores = average_over_tables(calibration.predict_left_out(), ["gap"])
    assert (scores[[BELOW, WORST, USELESS, "RMSE"]] <= [5, 30, 2, 0.33]).all(axis=None)
    assert (scores.pinball < 2).all()


def test_calibration_scores_match_public_predictions(extract_calibration):
    config = ExtrapolationConfig(strength_loss=0.03, strength_sd=0.02)
    for split in extract_calibration.splits:
        scores = score_predictions(split.predict_test(config)).loc[LIFE_MODEL]
        assert split.score_config(config) == pytest.approx((scores.RMSE, scores[BELOW] / 100))


def test_excluded_steel_does_not_affect_its_constants(extract_calibration):
    weakened = Calibration(
        [
            replace(s, test=s.test.assign(rupture_h=s.test.rupture_h / 5))
            if s.steel == "T23"
            else s
            for s in extract_calibration.splits
        ]
    )
    assert weakened.select_config(["T23"]) == extract_calibration.select_config(["T23"])
    assert weakened.select_config().strength_sd > extract_calibration.select_config().strength_sd


def test_heat_curves_halve_error_at_low_stress(map_path):
    subsets = steels.load_subsets()
    del subsets["map-9-12cr"]  # slow, and covered by the benchmark
    predictors = {name: build_predictors()[name] for name in (LIFE_MODEL, SHIFTED)}
    predictions = predict_held_out(subsets, split_low_stress, predictors)
    rmse = score_predictions(predictions, ["model", "table"]).RMSE
    assert (rmse[LIFE_MODEL] < rmse[SHIFTED] / 2).all()


def test_grade_92_bound_is_below_reference_mean(measured_steels):
    strength = steels.predict_design_strength(fit_life(measured_steels["grade 92"]), 600)
    reference = steels.REFERENCE_STRENGTHS["grade 92"][600]
    assert reference / 2 < strength["5% bound"] < reference


def test_scores_by_gap_format_models_without_bounds():
    tables = steels.load_extract_steels()
    cells = long_lives.format_by_gap(long_lives.predict_long_lives(tables, LEAST_SQUARES), "table")
    assert cells.RMSE.str.count("/").to_dict() == {name: name != "alloy 617" for name in tables}
    assert (cells[BELOW] == "–").all()
