import pytest

from analysis.sakurai.low_stress import load_low_stress


@pytest.fixture(scope="session")
def data():
    return load_low_stress("stb410-simulated", 150, 20)


@pytest.fixture(scope="session")
def tests(data):
    """The 80 low-stress tests of the shipped table."""
    return data.tests
