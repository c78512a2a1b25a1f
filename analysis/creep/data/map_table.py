"""The measured MAP table (Brun and Yoshida) as a tidy table. data/README.md explains each step."""

from pathlib import Path

import numpy as np
import pandas as pd

from analysis.schema import TEST_COLUMNS, TREATMENTS

ELEMENTS = ["C", "Si", "Mn", "P", "S", "Cr", "Mo", "W", "Ni", "Cu", "V", "Nb", "N", "Al", "B", "Co"]
FILE_COLUMNS = [
    "rupture_h", "stress_mpa", "temperature_k", *ELEMENTS, "Ta", "O",
    "normalising_k", "normalising_h", "normalising_cooling",
    "tempering_k", "tempering_h", "tempering_cooling",
    "annealing_k", "annealing_h", "annealing_cooling", "Re",
]  # fmt: skip
ANNEALING = ["annealing_k", "annealing_h"]

# Copies of one analysis agree in these six to the last digit, and two melts almost never do.
FINGERPRINT = ["C", "Si", "Mn", "Cr", "Mo", "W"]

# These lines repeat the tests of lines 1265–1273, with transcription errors.
REPEATED_LINES = range(1685, 1694)

# The values that the file appears to hold where its source reported nothing.
FILL_VALUES = {"B": 0.0003, "Co": 0.015, "Cu": 0.05, "Nb": 0.005, "W": 0.01}


def read_map(path: Path) -> pd.DataFrame:
    """Return the MAP file at `path` unchanged, indexed by line number."""
    raw = pd.read_csv(path, sep=r"\s+", header=None, names=FILE_COLUMNS, dtype=float)
    return raw.set_axis(raw.index + 1)


def clean_map(raw: pd.DataFrame) -> pd.DataFrame:
    """Return `raw` as a tidy table: heats named, repeated tests dropped, one composition each."""
    number = raw.groupby(FINGERPRINT, sort=False).ngroup() + 1
    table = raw.assign(heat=number.map("M{:03d}".format)).drop(REPEATED_LINES, errors="ignore")
    modal_analyses = table.value_counts(["heat", *ELEMENTS]).reset_index().drop_duplicates("heat")
    table[ELEMENTS] = modal_analyses.set_index("heat").loc[table.heat, ELEMENTS].to_numpy()
    table.loc[table.annealing_k == 0, ANNEALING] = np.nan
    return table[[*TEST_COLUMNS, *ELEMENTS, *TREATMENTS, *ANNEALING]]
