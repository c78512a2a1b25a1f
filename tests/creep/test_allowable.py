from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from analysis import fit_life
from analysis.creep.allowable import compute_allowable_stress
from analysis.creep.forecast import forecast

CONDITIONS = pd.DataFrame({"temperature_k": [1000, 1088.15, 1150]})


def fit_line(noise_sd, slope=5_000):
    """Fit the paper's model to simulated tests on LMP = 34,000 − slope × log₁₀ stress."""
    table = CONDITIONS.merge(pd.DataFrame({"stress_mpa": np.geomspace(20, 200, 40)}), "cross")
    log_life = (34_000 - slope * np.log10(table.stress_mpa)) / table.temperature_k - 20
    noise = np.random.default_rng(0).normal(0, noise_sd, len(table))
    return fit_life(table.assign(rupture_h=10 ** (log_life + noise)), method="paper")


def test_average_criterion_matches_closed_form():
    temperature_k = CONDITIONS.temperature_k.to_numpy()
    strength = 10 ** ((34_000 - 25 * temperature_k) / 5_000)
    expected = strength * [0.67, 0.67, 10 ** (-1150 / 5_000)]
    actual = compute_allowable_stress(fit_line(0.001), CONDITIONS)
    assert actual.allowable_mpa.to_numpy() == pytest.approx(expected, rel=0.002)
    assert set(actual.criterion) == {"average rupture strength"}


def test_minimum_criterion_governs_when_scatter_is_large():
    model = fit_line(0.8)
    actual = compute_allowable_stress(model, CONDITIONS)
    expected = 0.8 * forecast(model, CONDITIONS).strength_lower_mpa
    assert actual.allowable_mpa.to_numpy() == pytest.approx(expected)
    assert set(actual.criterion) == {"minimum rupture strength"}


def test_allowable_is_blank_with_reason_without_strength(study):
    model = fit_life(study[study.stress_mpa == 120], [])
    actual = compute_allowable_stress(model, pd.DataFrame({"temperature_k": [873.0]})).iloc[0]
    assert np.isnan(actual.allowable_mpa)
    assert pd.isna(actual.criterion)
    assert "one stress" in actual.note


@pytest.mark.parametrize("noise_sd", [0.05, 0.8])
def test_criteria_match_pycreep_on_same_strengths(noise_sd):
    allowables = pytest.importorskip("pycreep.allowables")
    model = fit_line(noise_sd)

    def predict_stress(life_h, temperature_k, confidence=None):
        rows = pd.DataFrame({"temperature_k": temperature_k, "rupture_h": life_h})
        return forecast(model, rows)["strength_lower_mpa" if confidence else "strength_mpa"].values

    rupture = SimpleNamespace(predict_stress=predict_stress, analysis_temp_units="K")
    no_rate_limit = SimpleNamespace(predict_stress=lambda rates, temperatures: np.inf)
    conditions = CONDITIONS.drop(1)  # at exactly 815 °C, pycreep already uses the slope
    temperatures = conditions.temperature_k.to_numpy()
    expected = allowables.Sc_SectionII_1A_1B(rupture, no_rate_limit, temperatures, dt=0.1)
    actual = compute_allowable_stress(model, conditions).allowable_mpa.to_numpy()
    assert actual == pytest.approx(expected, rel=0.005)
