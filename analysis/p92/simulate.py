"""`p92-simulated`: a table with the P92 study's 22 inputs and known true effects.

Write it with `python -m analysis.p92.simulate OUTFILE`.
"""

import sys

import numpy as np
import pandas as pd
from numpy.polynomial import Polynomial

from analysis.creep.data.lmp import compute_lmp, invert_lmp
from analysis.p92.published import P92_ELEMENTS
from analysis.schema import TEST_COLUMNS, TREATMENTS

# Lowest, highest (mass%) and decimals reported. These follow grade P92, which sets no range
# for Co and Cu and only a maximum for Si, Ni, P, S and Al; the other ends are our choice.
RANGES = {
    "C": (0.07, 0.13, 3), "Mn": (0.30, 0.60, 2), "Si": (0.05, 0.50, 2), "Cr": (8.5, 9.5, 2),
    "Ni": (0.05, 0.40, 2), "Mo": (0.30, 0.60, 2), "P": (0.002, 0.020, 3), "S": (0.001, 0.010, 3),
    "W": (1.5, 2.0, 2), "Nb": (0.04, 0.09, 3), "V": (0.15, 0.25, 2), "N": (0.03, 0.07, 3),
    "Al": (0.002, 0.020, 3), "B": (0.001, 0.006, 4), "Co": (0.005, 0.05, 3), "Cu": (0.01, 0.2, 2),
}  # fmt: skip
SETTINGS = {
    "normalising_k": (1313, 1323, 1338, 1353),
    "normalising_h": (0.5, 1.0, 2.0),
    "tempering_k": (1023, 1033, 1043, 1053),
    "tempering_h": (1.0, 2.0, 4.0),
}
TEMPERATURES_K = (823, 873, 898, 923, 948)

# The truth, which is illustrative: LMP as a curve in log₁₀(stress / 100 MPa), shifted in
# decades of life by three elements (per mass% from mid-range), by the heat and by the test.
CONSTANT = 30.0
CURVE = Polynomial([30_900, -6_700, -4_600])
EFFECTS = {"W": 1.2, "B": 150.0, "Al": -30.0}
HEAT_SD, TEST_SD = 0.12, 0.10


def compute_true_log_life(table: pd.DataFrame) -> pd.Series:
    """Return the true median log₁₀ life in hours of each row of `table`, for a random heat."""
    parameter = CURVE(np.log10(table.stress_mpa.to_numpy() / 100))
    shift = sum(
        effect * (table[element] - np.mean(RANGES[element][:2]))
        for element, effect in EFFECTS.items()
    )
    return invert_lmp(parameter, table.temperature_k, CONSTANT) + shift


def simulate_table(rng: np.random.Generator, heat_count: int = 30) -> pd.DataFrame:
    """Draw a tidy table of `heat_count` heats with `rng`.

    Each heat has 6 to 14 tests, at stresses with target lives of 30 to 20,000 h.
    """
    heats = pd.DataFrame({"heat": [f"S{i + 1:02d}" for i in range(heat_count)]})
    for element, (low, high, decimals) in RANGES.items():
        heats[element] = rng.uniform(low, high, heat_count).round(decimals)
    for treatment, settings in SETTINGS.items():
        heats[treatment] = rng.choice(settings, heat_count)
    heat_indices = np.repeat(np.arange(heat_count), rng.integers(6, 15, heat_count))
    table = heats.iloc[heat_indices].reset_index(drop=True)

    table["temperature_k"] = rng.choice(TEMPERATURES_K, len(table))
    target_h = np.geomspace(30, 20_000, 100)[rng.integers(100, size=len(table))]
    target_lmp = compute_lmp(table.temperature_k, target_h, CONSTANT)
    table["stress_mpa"] = [round(100 * 10 ** (CURVE - value).roots().max()) for value in target_lmp]

    scatter = rng.normal(0, HEAT_SD, heat_count)[heat_indices] + rng.normal(0, TEST_SD, len(table))
    table["rupture_h"] = (10 ** (compute_true_log_life(table) + scatter)).round(1)
    tidy = table[[*TEST_COLUMNS, *P92_ELEMENTS, *TREATMENTS]]
    return tidy.sort_values(list(TEST_COLUMNS), ignore_index=True)


if __name__ == "__main__":
    simulate_table(np.random.default_rng(0)).to_csv(sys.argv[1], index=False, lineterminator="\n")
