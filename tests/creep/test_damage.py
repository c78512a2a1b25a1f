import numpy as np
import pandas as pd
import pytest

from analysis import fit_life
from analysis.creep.damage import compute_damage
from analysis.errors import InputError
from analysis.experiments.scenarios import compute_true_log_life, simulate_table


def make_history(*periods, **material):
    columns = ["temperature_k", "stress_mpa", "duration_h"]
    return pd.DataFrame(periods, columns=columns).assign(**material)


@pytest.mark.parametrize("material", [{}, {"heat": "H03"}, {"Mo": 1.0}])
def test_constant_history_matches_single_test(model, material):
    condition = make_history((873.15, 130, 0), **material).drop(columns="duration_h")
    lives = 10 ** model.log_life(condition).iloc[0]
    service_h = 0.8 * lives.lower
    damage = compute_damage(model, make_history(*[(873.15, 130, service_h / 7)] * 7, **material))
    assert damage.life_fraction == pytest.approx(service_h / lives["mean"])
    assert damage.life_fraction_upper == pytest.approx(0.8)
    assert damage.remaining_h == pytest.approx(lives["mean"] - service_h)
    assert damage.remaining_lower_h == pytest.approx(lives.lower - service_h)
    expected = model.predict_failure_probability(condition, service_h).item()
    assert damage.failure_probability == pytest.approx(expected, rel=0.02)
    assert damage.timeline.failure_probability.is_monotonic_increasing
    assert damage.timeline.failure_probability.iloc[[0, -1]].tolist() == pytest.approx([0, 0.5])


def test_failure_probability_matches_simulated_frequency():
    """Each study forecasts 2,000 new heats, with independent scatter in level and in slope."""
    history = make_history((823.15, 210, 1.0), (873.15, 140, 1.0), (923.15, 80, 1.0))
    true_log_life = compute_true_log_life(history.stress_mpa, history.temperature_k).to_numpy()
    history["duration_h"] = 10**true_log_life / 3
    slope_loading = np.log10(history.stress_mpa.to_numpy() / 130)
    rng, predicted, observed = np.random.default_rng(0), [], []
    for _ in range(8):
        table = simulate_table(rng, effect=lambda stress_mpa: 0)
        heat_index = table.heat.factorize()[0]
        table["rupture_h"] *= (table.stress_mpa / 130) ** rng.normal(0, 0.3, 12)[heat_index]
        timeline = compute_damage(fit_life(table, []), history).timeline
        levels, slopes = rng.normal(0, [[np.hypot(0.08, 0.1)], [0.3]], (2, 2000))
        lives = 10 ** (true_log_life + levels[:, None] + slopes[:, None] * slope_loading)
        end_h = history.duration_h.cumsum().to_numpy()
        for time_h in end_h[1] + history.duration_h[2] * np.array([0, 0.5, 1]):
            durations = np.diff(end_h.clip(max=time_h), prepend=0)
            observed.append(((durations / lives).sum(axis=1) >= 1).mean())
            predicted.append(np.interp(time_h, timeline.time_h, timeline.failure_probability))
    predicted, observed = (np.reshape(p, (-1, 3)).mean(axis=0) for p in (predicted, observed))
    assert predicted == pytest.approx(observed, abs=0.08)


def test_interpolated_log_matches_direct_sum(model):
    rng = np.random.default_rng(0)
    periods = np.column_stack([rng.normal(860, 8, 500), rng.normal(120, 10, 500), np.ones(500)])
    history = make_history(*periods)
    expected = (10 ** -model.log_life(history[["temperature_k", "stress_mpa"]])).sum()
    damage = compute_damage(model, history)
    assert damage.life_fraction == pytest.approx(expected["mean"], rel=0.005)
    assert damage.life_fraction_upper == pytest.approx(expected["lower"], rel=0.005)


def test_shutdowns_add_time_but_no_damage(model):
    expected = compute_damage(model, make_history((873.15, 130, 1000)))
    history = make_history((873.15, 0, 50), (873.15, 130, 1000), (293.15, 10, 50))
    actual = compute_damage(model, history)
    assert (actual.service_h, actual.stress_mpa) == (1100, 130)
    assert actual.life_fraction == pytest.approx(expected.life_fraction)
    assert actual.remaining_lower_h == pytest.approx(expected.remaining_lower_h)


def test_exhausted_component_has_no_remaining_life(model):
    damage = compute_damage(model, make_history((973.15, 110, 1e5)))
    assert (damage.remaining_h, damage.remaining_lower_h) == (0, 0)
    assert damage.failure_probability > 0.99
    assert "temperature" in damage.extrapolates


@pytest.mark.parametrize(
    ("history", "message"),
    [
        (make_history((873, 100, -1)), "duration_h must not be negative"),
        (make_history((873, 100, np.nan)), "duration_h"),
        (make_history((873, 100, 1)).drop(columns="stress_mpa"), "stress_mpa"),
        (make_history((293, 100, 1), (873, 0, 1)), "no period under stress"),
        (make_history((873, 100, 1), (873, 90, 1), heat=["H01", "H02"]), "one component"),
        (make_history((873, 100, 1), heat="H99"), "H99"),
    ],
)
def test_invalid_history_is_rejected(model, history, message):
    with pytest.raises(InputError, match=message):
        compute_damage(model, history)
