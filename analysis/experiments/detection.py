"""Power and false-positive rate of each evidence, as the variance between heats grows."""

import numpy as np
import pandas as pd

from analysis.creep.life import fit_life
from analysis.creep.models.support import compute_support
from analysis.experiments import COMPARED_METHODS
from analysis.sakurai.simulate import simulate_study

HEAT_SDS = (0, 40, 90, 150)  # K of LMP


def run_detection_studies(
    heat_sd: float, rng: np.random.Generator, study_count: int
) -> pd.DataFrame:
    """Search simulated studies in which only Mo is active, under each of `COMPARED_METHODS`.

    Parameters
    ----------
    heat_sd
        SD of the heats' random effect, in K of LMP.
    rng, study_count
        Source of the lives, and the number of studies.

    Returns
    -------
    DataFrame
        A row for each study and `method`, with the support for Mo as a main effect, `mo_support`,
        and the highest support for an inactive element, `null_support`.
    """
    rows = []
    for _ in range(study_count):
        table = simulate_study(rng, heat_sd=heat_sd)
        for method in COMPARED_METHODS:
            search = fit_life(table, method=method).search
            assert search is not None
            support = compute_support(search)
            rows.append((method, support["Mo"], support.drop("Mo").max()))
    return pd.DataFrame(rows, columns=["method", "mo_support", "null_support"])


def compute_roc(studies: pd.DataFrame) -> pd.DataFrame:
    """Return the ROC curve of some rows of `run_detection_studies`.

    Returns
    -------
    DataFrame
        Indexed by descending threshold: the fraction of `studies` in which any inactive element
        reaches it, `false_positive_rate`, and the fraction in which Mo does, `power`.
    """
    supports = studies[["null_support", "mo_support"]].to_numpy()
    thresholds = np.unique([*supports.ravel(), np.inf])[::-1]
    rates = (supports >= thresholds[:, None, None]).mean(axis=1)
    return pd.DataFrame(rates, thresholds, ["false_positive_rate", "power"])
