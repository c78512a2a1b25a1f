import numpy as np
import pytest

from analysis.creep.datasets import load
from analysis.p92.inputs import validate_study_table


@pytest.fixture
def ruptures():
    return validate_study_table(load("p92-simulated").table)


@pytest.fixture(scope="session")
def bodyfat(oracle):
    table = oracle("bodyfat.csv")
    inputs = table.drop(columns="DEXfat")
    return inputs.to_numpy(float), table.DEXfat.to_numpy(), list(inputs)


@pytest.fixture
def linear_data():
    """Five correlated columns far from the origin, of which three are active."""
    rng = np.random.default_rng(0)
    x = 10 + rng.normal(size=(80, 5)) + 0.5 * rng.normal(size=(80, 1))
    return x, 3 + x @ [2, 0, -1, 0, 0.5] + rng.normal(size=80)
