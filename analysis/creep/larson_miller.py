"""A table of tests in the variables of Sakurai's Larson–Miller model."""

import numpy as np
import pandas as pd

from analysis.creep.data import lmp


def with_lmp(table: pd.DataFrame, constant: float = lmp.CONVENTIONAL_CONSTANT) -> pd.DataFrame:
    """Return the ruptures of a tidy `table`, without its run-outs, and with two more columns.

    `lmp` is the Larson–Miller parameter in K for C = `constant`, and `log_stress` is log₁₀ MPa.
    """
    if "stopped_h" in table:
        table = table[(table.rupture_h.notna() | table.stopped_h.isna()).to_numpy()]
    return table.assign(
        lmp=lmp.compute_lmp(table.temperature_k, table.rupture_h, constant),
        log_stress=np.log10(table.stress_mpa),
    )
