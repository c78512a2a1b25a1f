"""The eleven steels of test D, and the strengths that a standard gives for three of them."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from analysis.creep.data.catalogue import SUBSETS
from analysis.creep.datasets import load
from analysis.creep.forecast import forecast
from analysis.creep.models.base import LifeModel
from analysis.experiments.scenarios import simulate_table
from analysis.schema import TEST_COLUMNS

ZERO_CELSIUS_K = 273.15

# Each steel's subset, and its rows there. The two grades are selected by their specifications.
MAP_STEELS = {
    "2.25Cr–1Mo": ("map-2.25cr", "Cr > 0"),
    "12Cr": ("map-9-12cr", "'M016' <= heat <= 'M024'"),
    "12CrMoWV": ("map-9-12cr", "'M025' <= heat <= 'M030'"),
    "9Cr–1Mo": ("map-9-12cr", "'M031' <= heat <= 'M038'"),
    "grade 91": (
        "map-9-12cr",
        "0.08 <= C <= 0.12 and 8 <= Cr <= 9.5 and 0.85 <= Mo <= 1.05 and 0.18 <= V <= 0.25"
        " and 0.06 <= Nb <= 0.1 and 0.03 <= N <= 0.07 and Ni <= 0.4 and W < 0.1",
    ),
    "grade 92": (
        "map-9-12cr",
        "0.07 <= C <= 0.13 and 8.5 <= Cr <= 9.5 and 0.3 <= Mo <= 0.6 and 1.5 <= W <= 2"
        " and 0.15 <= V <= 0.25 and 0.03 <= N <= 0.07",
    ),
}
# The steels that ship in data/, with the names of their tables.
EXTRACT_STEELS = {
    "T23": "t23",
    "316L": "type316l",
    "316H, sodium": "type316h-sodium",
    "alloy 617": "alloy617",
    "316H": "type316h",
}

# Mean 100,000 h strengths in MPa by °C, from a second-hand copy of EN 10216-2. Nothing is fitted
# to them.
REFERENCE_STRENGTHS = {
    "2.25Cr–1Mo": {550: 70, 600: 35},
    "grade 91": {550: 164, 600: 90, 650: 48},
    "grade 92": {550: 187, 600: 113, 650: 56},
}


def load_subsets(stand_in: bool = False) -> dict[str, pd.DataFrame]:
    """Return the three MAP subsets by name, or with `stand_in` their simulated substitutes."""
    return {name: load(name, stand_in=stand_in).table for name in SUBSETS}


def load_extract_steels() -> dict[str, pd.DataFrame]:
    """Return the tables of `EXTRACT_STEELS` by name, each as one heat with no composition."""
    columns = [*TEST_COLUMNS, "tensile_mpa"]
    return {
        name: load(source).table.filter(columns).assign(heat=name)
        for name, source in EXTRACT_STEELS.items()
    }


def load_steels(stand_in: bool = False) -> dict[str, pd.DataFrame]:
    """Return the tidy tables of all steels by name. With `stand_in`, `MAP_STEELS` are simulated."""
    if stand_in:
        rng = np.random.default_rng(0)
        tables = {name: simulate_table(rng) for name in MAP_STEELS}
    else:
        subsets = load_subsets()
        tables = {name: subsets[subset].query(rows) for name, (subset, rows) in MAP_STEELS.items()}
    return tables | load_extract_steels()


def predict_design_strength(model: LifeModel, celsius: float) -> pd.Series:
    """Return the 100,000 h strength (MPa) that `model` forecasts for a new heat at `celsius`.

    The Series holds the `median`, the `5% bound`, and 100,000 h over the longest informative test.
    """
    result = forecast(model, pd.DataFrame({"temperature_k": [celsius + ZERO_CELSIUS_K]})).iloc[0]
    labels = {
        "strength_mpa": "median",
        "strength_lower_mpa": "5% bound",
        "strength_beyond_longest": "times the longest test",
    }
    return result[list(labels)].astype(float).rename(labels)


def compare_with_reference(models: Mapping[str, LifeModel]) -> pd.DataFrame:
    """Tabulate `REFERENCE_STRENGTHS` with the design strengths from `models`, by steel."""
    rows = {
        (steel, celsius): {"reference mean": mpa, **predict_design_strength(models[steel], celsius)}
        for steel, strengths in REFERENCE_STRENGTHS.items()
        for celsius, mpa in strengths.items()
    }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis(["steel", "°C"])
