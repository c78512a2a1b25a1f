import numpy as np
import pytest

from analysis import fit_life
from analysis.experiments.scenarios import simulate_table


@pytest.fixture(scope="session")
def study():
    """96 simulated tests on 12 heats, in which only Mo acts and C is 30."""
    return simulate_table(np.random.default_rng(0))


@pytest.fixture(scope="session")
def model(study):
    return fit_life(study)
