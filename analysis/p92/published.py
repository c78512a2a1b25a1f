"""The numbers printed in the P92 study (doi:10.1007/978-3-030-33904-3_50)."""

import pandas as pd

from analysis.creep.datasets import DATA_DIRECTORY
from analysis.schema import TREATMENTS

# The paper's inputs, in the order of its Eq. 6. It calls the stress "Strain".
P92_ELEMENTS = (
    "C", "Mn", "Si", "Cr", "Ni", "Mo", "P", "S", "W", "Nb", "V", "N", "Al", "B", "Co", "Cu",
)  # fmt: skip
P92_INPUTS = (*P92_ELEMENTS, *TREATMENTS, "temperature_k", "stress_mpa")

PRINTED = pd.read_csv(DATA_DIRECTORY / "p92_numbers.csv", index_col="name")["value"]
SCORES = {"RMSE": PRINTED["rmse_percent"], "correlation": PRINTED["correlation_percent"]}

# Eq. 6 names neither its link nor its scaling ranges, so it cannot be used to predict.
EQ6 = pd.read_csv(DATA_DIRECTORY / "p92_eq6.csv", index_col="term")["coefficient"]
