"""The classical parameters, against known curves and pycreep."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from analysis.creep.classical import PARAMETERS, fit_classical, list_parameters
from analysis.creep.datasets import load
from analysis.errors import InputError

TRUE_CURVES = {
    "Larson–Miller": lambda x, t: (27_000 - 1000 * x - 900 * x**2) / t - 21,
    "Orr–Sherby–Dorn": lambda x, t: 20_000 / t - 13 - x - x**2,
    "Manson–Haferd": lambda x, t: 17 - (t - 400) * (0.02 + 0.001 * x + 0.0015 * x**2),
    "Region splitting": lambda x, t: np.minimum(30_000 / t - 8 * x - 14.5, 20_000 / t - 3 * x - 13),
}


def simulate_table(name):
    rows = product("AB", [823.0, 873.0, 923.0], np.geomspace(40, 250, 12))
    table = pd.DataFrame(rows, columns=["heat", "temperature_k", "stress_mpa"])
    life = TRUE_CURVES[name](np.log10(table.stress_mpa), table.temperature_k)
    return table.assign(rupture_h=10 ** (life + np.where(table.heat == "A", 0.2, -0.2)))


@pytest.mark.parametrize("name", PARAMETERS)
def test_fit_recovers_true_curve(name):
    table = simulate_table(name)
    run_out = table[:1].assign(rupture_h=np.nan, stopped_h=1.0)
    fit = fit_classical(pd.concat([table, run_out]), name)
    new = pd.DataFrame({"heat": ["A", "B", "new"], "temperature_k": 900.0, "stress_mpa": 30.0})
    expected = TRUE_CURVES[name](np.log10(30), 900) + np.array([0.2, -0.2, 0])
    assert fit.log_life(new) == pytest.approx(expected, abs=0.03)
    assert fit.strength(new, 10**expected) == pytest.approx(30, rel=0.03)
    assert all(fit.rmse <= fit_classical(table, other).rmse + 1e-9 for other in PARAMETERS)


def test_strength_is_nan_past_turning_point():
    table = simulate_table("Orr–Sherby–Dorn")
    table["rupture_h"] = 10 ** (
        20_000 / table.temperature_k - 18 - 4 * np.log10(table.stress_mpa / 30) ** 2
    )
    fit, at = fit_classical(table, "Orr–Sherby–Dorn"), pd.DataFrame({"temperature_k": [1000.0] * 2})
    actual = fit.strength(at, np.array([10.0, 101.0]))  # the curve peaks at 100 h
    assert actual == pytest.approx([30 * 10**0.5, np.nan], rel=1e-3, nan_ok=True)


@pytest.mark.parametrize("name", PARAMETERS)
@pytest.mark.parametrize("rows", ["temperature_k == 873", "stress_mpa == 40"])
def test_too_few_conditions_raise(name, rows):
    with pytest.raises(InputError, match="needs more"):
        fit_classical(simulate_table(name).query(rows), name)


def test_larson_miller_matches_pycreep(oracle):
    tests = oracle("pycreep_quadratic.csv").set_axis(
        ["heat", "c", "stress_mpa", "rupture_h"], axis=1
    )
    fit = fit_classical(tests.assign(temperature_k=tests.c + 273.15), "Larson–Miller")
    assert -fit.intercepts[tests.heat].mean() == pytest.approx(16.2467, abs=1e-4)


@pytest.mark.parametrize("name", ["Larson-Miller", "larson miller", "LARSON_MILLER"])
def test_name_ignores_case_and_dashes(name):
    table = simulate_table("Larson–Miller")
    assert fit_classical(table, name, degree=2.0).rmse == fit_classical(table, "Larson–Miller").rmse


@pytest.mark.parametrize(
    "arguments",
    [{"parameter": "LMP"}, {"parameter": None}, *({"degree": d} for d in (0, 1.5, "2", np.inf))],
)
def test_invalid_argument_is_named(arguments):
    ((name, value),) = arguments.items()
    with pytest.raises(InputError, match=f"got {name}={value!r}"):
        fit_classical(simulate_table("Larson–Miller"), **{"parameter": "Larson–Miller"} | arguments)


def test_missing_column_is_named():
    with pytest.raises(InputError, match="stress_mpa"):
        fit_classical(simulate_table("Larson–Miller").drop(columns="stress_mpa"), "Larson–Miller")


def test_wilshire_matches_pycreep_on_t23():
    # From pycreep 1.2.0's WilshireAnalysis, with the same tensile strengths.
    fit = fit_classical(load("t23").table, "Wilshire")
    actual = fit.strength(pd.DataFrame({"temperature_k": [823.15, 873.15, 923.15]}))
    assert actual == pytest.approx([110.526497, 61.265876, 29.701405], rel=1e-6)
    assert 1 / fit.coefficients[1] == pytest.approx(0.184984, rel=1e-5)  # u


def test_wilshire_recovers_true_curve_and_interpolates_tensile_strength():
    def compute_true_life(rows):
        ratio = rows.stress_mpa / (1200 - rows.temperature_k)
        return np.log10((-np.log(ratio) / 30) ** (1 / 0.15) * np.exp(36_000 / rows.temperature_k))

    table = simulate_table("Larson–Miller").eval("tensile_mpa = 1200 - temperature_k")
    assert "Wilshire" in list_parameters(table)
    fit = fit_classical(table.assign(rupture_h=10 ** compute_true_life(table)), "Wilshire")
    new = pd.DataFrame({"temperature_k": [850.0, 1000.0, 1000.0], "stress_mpa": 50.0})
    actual = fit.log_life(new.assign(tensile_mpa=[np.nan, 200, np.nan]))
    assert actual == pytest.approx([*compute_true_life(new)[:2], np.nan], nan_ok=True)


def test_wilshire_requires_tensile_strength():
    table = simulate_table("Larson–Miller")
    assert list_parameters(table) == list(PARAMETERS)
    with pytest.raises(InputError, match="tensile_mpa"):
        fit_classical(table, "Wilshire")
