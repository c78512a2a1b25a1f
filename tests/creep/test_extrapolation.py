"""The default model's predictive distribution, within the tests and past them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis import fit_life, read_creep_table
from analysis.creep.datasets import load
from analysis.creep.forecast import forecast
from analysis.creep.models.isotherms import interpolate_rows, solve_log_stress
from analysis.errors import InputError
from analysis.experiments.scenarios import simulate_table

FAULTS = Path(__file__).parent / "faults"
TEMPERATURES = pd.DataFrame({"temperature_k": [823.15, 873.15, 923.15]})
CONDITIONS = pd.DataFrame({"temperature_k": 873.15, "stress_mpa": [170.0, 120, 90, 60]})


def read_fault(name):
    return read_creep_table(FAULTS / f"{name}.csv")


def predict_bounds(table, **material):
    """Return the lower bounds on 100,000 h strength at 550, 600 and 650 °C."""
    return forecast(fit_life(table), TEMPERATURES.assign(**material)).strength_lower_mpa.to_numpy()


@pytest.fixture(scope="module", params=range(3))
def small_table(request):
    """A seeded study of 2, 4 or 6 heats, with no compositions."""
    table = simulate_table(np.random.default_rng(request.param), heats=2 + 2 * request.param)
    return table[["heat", "temperature_k", "stress_mpa", "rupture_h"]]


@pytest.fixture(scope="module")
def small_model(small_table):
    return fit_life(small_table)


@pytest.fixture(scope="module")
def small_forecast(small_model):
    return forecast(small_model, TEMPERATURES)


def test_interpolate_rows_matches_numpy():
    rng = np.random.default_rng(0)
    knots = np.sort(rng.normal(size=(50, 9)), axis=1) * 10 ** rng.uniform(-2, 2, (50, 1))
    x, values = rng.normal(size=(50, 4)), rng.normal(size=(50, 9))
    expected = [np.interp(*row) for row in zip(x, knots, values, strict=True)]
    np.testing.assert_allclose(interpolate_rows(x, knots, values), expected, atol=1e-8)


def test_solve_log_stress_stays_on_decreasing_branch():
    targets = np.array([8.0, 5.0, 9.5, -20.0])
    actual = solve_log_stress(lambda x, _: 9 - x**2, targets, 1.5, (-3, 3))
    np.testing.assert_allclose(actual, [1, 2, np.nan, np.nan], atol=1e-6)


@pytest.mark.parametrize("method", ["hierarchical", "paper"])
@pytest.mark.parametrize("level", [0.9, 0.7, 0.99])
def test_failure_probability_inverts_quantiles(study, model, method, level):
    model = model if method == "hierarchical" else fit_life(study, [], method=method)
    lives = 10 ** model.log_life(CONDITIONS, level)
    for column, expected in {"lower": 1 - level, "mean": 1, "upper": 1 + level}.items():
        actual = model.predict_failure_probability(CONDITIONS, lives[column])
        np.testing.assert_allclose(actual, expected / 2, atol=0.01 if level == 0.7 else 1e-6)


def test_mean_and_sd_agree_with_bounds(small_model):
    lives = small_model.log_life(CONDITIONS)
    for column, expected in {"lower": 0.05, "upper": 0.95}.items():
        actual = stats.norm.cdf(lives[column], lives["mean"], lives.sd)
        np.testing.assert_allclose(actual, expected, atol=0.01)


@pytest.mark.parametrize("life_h", [0, -1, np.nan, np.inf, "long", [1e3, 1e4]])
def test_failure_probability_rejects_invalid_life(model, life_h):
    with pytest.raises(InputError, match="life_h must be"):
        model.predict_failure_probability(CONDITIONS, life_h)


@pytest.mark.parametrize("heat", [None, "H01"])
def test_quantiles_are_ordered_and_fall_with_stress_and_temperature(small_model, heat):
    temperatures, stresses = np.linspace(500, 1400, 45), np.geomspace(0.5, 5000, 45)
    grid = pd.MultiIndex.from_product([temperatures, stresses])
    rows = grid.to_frame(index=False, name=["temperature_k", "stress_mpa"]).assign(heat=heat)
    probabilities = {f"q{p}": p for p in (1e-6, 0.01, 0.05, 0.5, 0.95, 0.999)}
    quantiles = small_model.predict_quantiles(rows, **probabilities)[list(probabilities)]
    values = quantiles.to_numpy().reshape(*grid.levshape, -1)
    assert np.diff(values, axis=0).max() < 1e-8
    assert np.diff(values, axis=1).max() < 0
    assert np.diff(values, axis=2).min() > -1e-6


def test_prediction_does_not_depend_on_other_rows(small_model):
    rows = CONDITIONS.assign(heat=["H01", None, "H02", "H01"], temperature_k=[700, 850, 900, 990])
    expected = pd.concat([small_model.log_life(rows.loc[[label]]) for label in rows.index])
    pd.testing.assert_frame_equal(small_model.log_life(rows), expected, atol=1e-6)


def test_uninformative_run_out_changes_no_bound_or_flag(small_table, small_forecast):
    run_out = {"heat": "H01", "temperature_k": 773.15, "stress_mpa": 60.0, "stopped_h": 2e5}
    table = pd.concat([small_table, pd.DataFrame([run_out])], ignore_index=True)
    actual = forecast(fit_life(table), TEMPERATURES)
    pd.testing.assert_frame_equal(actual, small_forecast, rtol=0.01)


def test_null_columns_change_no_bound(small_table, small_forecast):
    heats, rng = small_table.heat.factorize()[0], np.random.default_rng(0)
    contents = {name: rng.uniform(0.1, 0.2, 6)[heats] for name in ("Mn", "Si", "Ni")}
    actual = predict_bounds(small_table.assign(**contents))
    np.testing.assert_allclose(actual, small_forecast.strength_lower_mpa, rtol=0.02)


def test_one_ordinary_test_fewer_barely_moves_bounds(small_table, small_forecast):
    lives = small_table.rupture_h
    label = lives[lives < lives.median()].sample(random_state=0).index
    actual = predict_bounds(small_table.drop(label))
    np.testing.assert_allclose(actual, small_forecast.strength_lower_mpa, rtol=0.06)


def test_one_flat_heat_does_not_weaken_new_heat(study, model):
    stress_mpa = np.array([70.0, 90, 120, 150, 180, 220])
    flat = pd.DataFrame({"stress_mpa": stress_mpa, "rupture_h": 3e5 / stress_mpa})
    table = pd.concat([study, flat.assign(heat="flat", temperature_k=873.15)], ignore_index=True)
    actual, expected = (forecast(m, TEMPERATURES).strength_mpa for m in (fit_life(table), model))
    assert (actual / expected).between(0.95, 1.2).all()


def test_cold_run_out_fault_matches_its_control():
    actual = predict_bounds(read_fault("short-tests-plus-cold-runout"))
    np.testing.assert_allclose(actual, predict_bounds(read_fault("short-tests")), rtol=0.005)
    assert actual[2] < 33.6  # the true median


def test_drop_one_fault_moves_bounds_by_few_percent():
    table = read_fault("drop-one")
    actual = predict_bounds(table[table.rupture_h.round() != 3043])
    np.testing.assert_allclose(actual, predict_bounds(table), rtol=0.04)


def test_early_failure_at_lowest_stress_lowers_bound():
    table = read_fault("early-failure-at-low-stress")
    bound, control = (predict_bounds(tests, heat="H1")[1] for tests in (table, table.iloc[:-1]))
    assert bound < min(85, 0.9 * control)


def test_bound_is_below_true_median_after_late_breakdown():
    assert 45 < predict_bounds(read_fault("late-break"))[1] < 64.2


def test_one_tested_temperature_gives_usable_bound_at_another():
    assert 20 < predict_bounds(read_fault("one-temperature-3-heats"))[2] < 53  # the true median


def test_t23_bounds_are_usable():
    table = load("t23").table
    result = forecast(fit_life(table), TEMPERATURES.assign(heat=table.heat.iloc[0]))
    assert (result.strength_lower_mpa / result.strength_mpa).between(0.6, 0.9).all()
