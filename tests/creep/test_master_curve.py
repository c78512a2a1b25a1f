import math

import numpy as np
import pandas as pd
import pytest

from analysis import fit_life
from analysis.creep.datasets import load
from analysis.creep.forecast import forecast
from analysis.creep.master_curve import fit_master_curves


def evaluate_formula(formula, a1, b1):
    return eval(formula[1:].replace("^", "**"), {"LOG10": math.log10, "A1": a1, "B1": b1})


@pytest.mark.parametrize("temperatures_k", [[873.15], [823.15, 873.15, 923.15]])
def test_formulas_reproduce_forecast_within_stated_error(temperatures_k):
    model = fit_life(load("t23").table)
    curves = fit_master_curves(model, pd.DataFrame({"temperature_k": temperatures_k}))
    rows = pd.DataFrame({"temperature_k": temperatures_k})
    expected = forecast(model, rows.merge(pd.DataFrame({"rupture_h": [1e4, 1e5]}), "cross"))
    for curve, column in zip(curves, ["strength_mpa", "strength_lower_mpa"], strict=True):
        isotherms = curve.isotherms or [curve]
        assert [each.temperature_range_k[0] for each in isotherms] == temperatures_k
        assert max(each.max_stress_error for each in isotherms) < 0.02
        tolerance = curve.max_stress_error + 1e-6
        for temperature_k, life_h, strength in expected[
            ["temperature_k", "target_h", column]
        ].values:
            actual = evaluate_formula(curve.format_strength_formula(), temperature_k, life_h)
            assert actual == pytest.approx(strength, rel=tolerance)
            shorter, longer = (
                evaluate_formula(curve.format_life_formula(), temperature_k, strength * factor)
                for factor in (1 + tolerance, 1 - tolerance)
            )
            assert shorter < life_h < longer


def test_master_curve_recovers_planted_line(study):
    lmp = 36_000 - 7_000 * np.log10(study.stress_mpa)
    noise = np.random.default_rng(0).normal(0, 0.001, len(study))
    table = study.assign(rupture_h=10 ** (lmp / study.temperature_k - 20 + noise))
    median, _ = fit_master_curves(fit_life(table, [], method="paper"), table[["temperature_k"]])
    assert median.constant == 20
    actual = np.polynomial.polynomial.polyval([1.9, 2.2], median.coefficients)
    assert actual == pytest.approx([36_000 - 7_000 * 1.9, 36_000 - 7_000 * 2.2], abs=3)


def test_table_at_one_stress_has_no_master_curve(study):
    model = fit_life(study[study.stress_mpa == 120], [])
    assert fit_master_curves(model, pd.DataFrame({"temperature_k": [873.0]})) == (None, None)
