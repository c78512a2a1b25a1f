"""Validation and summary of the P92 study's inputs."""

import pandas as pd

from analysis.errors import InputError
from analysis.p92.published import P92_INPUTS
from analysis.schema import TEST_COLUMNS, get_display_name, list_default_candidates

CONDITIONS = ["temperature_k", "stress_mpa"]
MIN_TESTS, MIN_HEATS = 50, 5


def validate_study_table(table: pd.DataFrame) -> pd.DataFrame:
    """Return the heat, life, run-out time and 22 inputs of the tidy `table`.

    Raises InputError if a column or value is missing, or the table is too small for the study.
    """
    required = list(dict.fromkeys([*TEST_COLUMNS, *P92_INPUTS]))
    if missing := [get_display_name(column) for column in required if column not in table]:
        raise InputError(f"The P92 study needs columns that the table lacks: {', '.join(missing)}.")
    for column in P92_INPUTS:
        for heat in table.heat[table[column].isna()]:
            raise InputError(
                f"The P92 study needs {get_display_name(column)} for every test, "
                f"and heat {heat} lacks it."
            )
    filtered = table.filter([*required, "stopped_h"])
    ruptures = select_ruptures(filtered)
    if len(ruptures) < MIN_TESTS or ruptures.heat.nunique() < MIN_HEATS:
        raise InputError(
            f"The P92 study needs at least {MIN_TESTS} ruptures on {MIN_HEATS} heats, "
            f"and the table has {len(ruptures)} on {ruptures.heat.nunique()}."
        )
    for column in ("stress_mpa", "rupture_h"):
        if ruptures[column].nunique() == 1:
            raise InputError(
                f"The P92 study needs {get_display_name(column)} to vary, and it is constant."
            )
    if not list_default_candidates(ruptures):
        raise InputError("The P92 study needs an element or a heat treatment that varies.")
    return filtered


def select_ruptures(table: pd.DataFrame) -> pd.DataFrame:
    """Return the uncensored rows of `table`. The paper's models cannot use run-outs."""
    return table[table.rupture_h.notna()]


def list_varying_inputs(ruptures: pd.DataFrame) -> list[str]:
    """Return the inputs that are not constant in `ruptures`, in the order of Eq. 6."""
    return [column for column in P92_INPUTS if ruptures[column].nunique() > 1]


def summarise_inputs(ruptures: pd.DataFrame) -> pd.DataFrame:
    """Return the range (mass%, K, h, MPa) and value count of each column of `ruptures`."""
    columns = ruptures[[*P92_INPUTS, "rupture_h"]].rename(columns=get_display_name)
    table = columns.agg(["min", "median", "max", "nunique"]).T
    table.columns = ["minimum", "median", "maximum", "distinct values"]
    table["at the mode (%)"] = 100 * columns.eq(columns.mode().iloc[0]).mean()
    return table
