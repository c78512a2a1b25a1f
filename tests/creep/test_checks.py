"""Each check passes on a sound table, and fails on the fault that it exists for."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from analysis.creep.checks import run_checks
from analysis.creep.classical import ClassicalFit
from analysis.creep.data.temperatures import find_main_temperatures
from analysis.creep.forecast import forecast
from analysis.creep.life import fit_life


def simulate_steel(noise=0.05, knee=0.0):
    """A Larson–Miller line. `knee` flattens it below the second lowest stress of each isotherm."""
    rows = product("ABC", [823.0, 873.0, 923.0], np.linspace(2, 4.3, 8))
    table = pd.DataFrame(rows, columns=["heat", "temperature_k", "life"])
    life = table.pop("life")
    table["stress_mpa"] = 10 ** ((33_000 - table.temperature_k * (life + 20)) / 6000)
    life = life - knee * (life > 4.2) + np.random.default_rng(0).normal(0, noise, len(table))
    return table.assign(rupture_h=10**life)


def run_named_checks(table, **curve):
    return {check.name: check for check in run_checks(fit_life(table, **curve))}


def test_checks_pass_on_well_specified_table():
    checks = run_named_checks(simulate_steel())
    assert [check.passed for check in checks.values()] == [True] * 5
    expected = 10 ** ((33_000 - np.array([823, 873, 923]) * 25) / 6000)
    assert checks["classical"].evidence["Larson–Miller"].to_numpy() == pytest.approx(
        expected, rel=0.04
    )
    assert "Without 6 tests" in checks["low-stress"].finding


def test_checks_fail_on_late_weakening():
    checks = run_named_checks(simulate_steel(knee=0.5))
    assert [checks[name].passed for name in ("low-stress", "held-out", "classical")] == [False] * 3


def test_long_tests_check_fails_on_single_long_test():
    table = simulate_steel().query("heat == 'A' and rupture_h < 1500")
    long = pd.DataFrame(
        {"heat": "A", "temperature_k": 873.0, "stress_mpa": 50.0, "rupture_h": 2e4}, [99]
    )
    assert run_named_checks(pd.concat([table, long]))["long-tests"].passed is False


def test_slope_check_fails_on_noisy_lives():
    assert run_named_checks(simulate_steel(noise=0.8))["slope"].passed is False


def test_unsupported_check_gives_reason():
    checks = run_named_checks(simulate_steel()[:9]).values()
    assert {(check.passed, check.finding) for check in checks} == {
        (None, "It needs at least 10 ruptures.")
    }
    classical = run_named_checks(simulate_steel().query("temperature_k == 873"))["classical"]
    assert classical.passed is None and "needs more temperatures" in classical.finding


def test_main_temperatures_merge_close_values_and_skip_rare_ones():
    readings = [*np.linspace(871, 875, 21), *[823.0] * 10, 1000.0]
    assert find_main_temperatures(pd.DataFrame({"temperature_k": readings})) == [873, 823]


@pytest.mark.parametrize("options", [{"method": "paper"}, {"constant": 25, "degree": 2}, {}])
def test_checks_refit_with_options_of_model(options):
    table = simulate_steel(knee=0.3).assign(Mo=lambda t: t.heat.map({"A": 1, "B": 1.1, "C": 1.3}))
    evidence = run_named_checks(table, **options)["low-stress"].evidence
    rank = table.groupby("temperature_k").stress_mpa.rank(method="first")
    conditions = pd.DataFrame({"temperature_k": evidence.index})
    for column, rows in zip(evidence, (table, table[rank > 2]), strict=True):
        expected = forecast(fit_life(rows, **options), conditions).strength_mpa
        assert evidence[column].to_numpy() == pytest.approx(expected, rel=0.01)


def test_classical_check_states_gap_between_extreme_fits():
    check = run_named_checks(simulate_steel(knee=0.2))["classical"]
    gap = (check.evidence.max(axis=1) / check.evidence.min(axis=1)).max() - 1
    assert f"{gap:.1%} above the lowest" in check.finding


def test_classical_check_fails_if_one_fit_gives_no_strength(monkeypatch):
    strength = ClassicalFit.strength

    def mask_region_splitting(fit, new):
        return strength(fit, new) * (np.nan if len(fit.settings) == 3 else 1)

    monkeypatch.setattr(ClassicalFit, "strength", mask_region_splitting)
    check = run_named_checks(simulate_steel())["classical"]
    assert check.passed is False and "no strength from Region splitting" in check.finding
