import subprocess
import sys

import numpy as np
import pytest

from analysis.creep.datasets import load
from analysis.p92.published import P92_INPUTS
from analysis.p92.simulate import HEAT_SD, TEST_SD, compute_true_log_life, simulate_table


def test_committed_table_matches_command_output(tmp_path):
    fresh = tmp_path / "fresh.csv"
    subprocess.run([sys.executable, "-m", "analysis.p92.simulate", fresh], check=True)
    assert fresh.read_text() == load("p92-simulated").path.read_text()


def test_every_input_varies_and_is_constant_within_heat():
    table = load("p92-simulated").table
    assert (table[list(P92_INPUTS)].nunique() > 1).all()
    assert len(table.drop_duplicates(["heat", *P92_INPUTS[:-2]])) == table.heat.nunique() == 30


def test_residual_variances_match_constants():
    table = simulate_table(np.random.default_rng(0), heat_count=300)
    residual = (np.log10(table.rupture_h) - compute_true_log_life(table)).groupby(table.heat)
    assert residual.var().mean() == pytest.approx(TEST_SD**2, rel=0.1)
    assert residual.mean().var() == pytest.approx(HEAT_SD**2 + TEST_SD**2 / 10, rel=0.25)
