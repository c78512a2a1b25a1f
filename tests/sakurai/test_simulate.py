import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from analysis.creep.datasets import DATA_DIRECTORY
from analysis.creep.larson_miller import with_lmp
from analysis.errors import InputError
from analysis.sakurai.equation import published_equation
from analysis.sakurai.published import load_compositions, load_printed_values
from analysis.sakurai.simulate import simulate_study

PAPER = load_printed_values()


def test_shipped_table_matches_regenerated_table(tmp_path):
    output_path = tmp_path / "fresh.csv"
    command = [sys.executable, "-m", "analysis.sakurai.simulate", output_path]
    subprocess.run(command, check=True, cwd=DATA_DIRECTORY.parent)
    assert output_path.read_text() == (DATA_DIRECTORY / "stb410-simulated.csv").read_text()


def test_shipped_table_has_published_counts_and_ranges(data):
    table = data.all_tests
    assert (len(table), len(data.tests)) == (PAPER.n_tests, PAPER.n_low_stress)
    assert len(table.query("temperature_k == 723 and stress_mpa == 137.2")) == PAPER.n_example
    assert set(table.temperature_k) == {673, 723, 773}
    assert (table.stress_mpa.min(), table.stress_mpa.max()) == (68.6, 372.6)
    compositions = table[["heat", *load_compositions()]].drop_duplicates().set_index("heat")
    pd.testing.assert_frame_equal(compositions, load_compositions())


def test_design_has_printed_moments_of_equation_15(tests):
    columns = tests[["log_stress", "Mo"]]
    moments = [float(f"{value:.3g}") for value in (*columns.mean(), *columns.std(ddof=0))]
    assert moments == PAPER[["log_stress_mean", "mo_mean", "log_stress_sd", "mo_sd"]].tolist()
    correlation = -PAPER.covariance_12 / PAPER.covariance_11
    assert tests.log_stress.corr(tests.Mo) == pytest.approx(correlation, abs=0.002)


def test_simulated_residuals_have_noise_sd_of_equation_15():
    rng = np.random.default_rng(0)
    tests = with_lmp(pd.concat([simulate_study(rng) for _ in range(100)], ignore_index=True))
    residuals = tests.lmp - published_equation().predict(tests).lmp
    assert residuals.mean() == pytest.approx(0, abs=3)
    assert residuals.std() == pytest.approx(90.9, rel=0.025)


@pytest.mark.parametrize(("element", "effect"), [("Cr", 315), ("Al", 315), (None, 0)])
def test_active_element_has_standardised_effect_of_mo(element, effect):
    tests = with_lmp(simulate_study(np.random.default_rng(0), element, noise_sd=0))
    column = tests[element or "Mo"]
    x = np.column_stack([np.ones(80), tests.log_stress, column / column.std(ddof=0), tests.N])
    assert np.linalg.lstsq(x, tests.lmp)[0][2:] == pytest.approx([effect, 0], abs=1e-5)


def test_heat_effect_is_constant_within_heat():
    unshifted, shifted = (
        with_lmp(simulate_study(np.random.default_rng(0), noise_sd=0, heat_sd=sd)) for sd in (0, 50)
    )
    shifts = (shifted.lmp - unshifted.lmp).groupby(unshifted.heat)
    assert shifts.std().max() < 1e-6
    assert 20 < shifts.mean().std() < 100


def test_simulate_study_rejects_element_outside_table_1():
    with pytest.raises(InputError, match="'W'"):
        simulate_study(np.random.default_rng(0), "W")
