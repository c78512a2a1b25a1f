"""Calibration of inclusion probabilities, on data drawn from the hierarchical prior."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.experiments import COMPARED_METHODS
from analysis.selection.evidence import EFFECT_RANGE, SCATTER_SCALE
from analysis.selection.search import exhaustive_search


def draw_from_prior(
    descriptors: pd.DataFrame, heats: pd.Series, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return a mask of the active descriptors and a response, with σ = 1 and intercept 0.

    Parameters
    ----------
    descriptors, heats
        Each test's candidate values and heat label.
    rng
        Source of the parameters and the noise.
    """
    heat, names = pd.factorize(heats)
    heat_sd = SCATTER_SCALE * abs(rng.standard_cauchy())
    effect_sd = np.exp(rng.uniform(*np.log(EFFECT_RANGE))) * np.hypot(1, heat_sd)
    is_active = rng.random(descriptors.shape[1]) < 0.5
    standardised = ((descriptors - descriptors.mean()) / descriptors.std(ddof=0)).to_numpy()
    effect = standardised @ (is_active * rng.normal(0, effect_sd, len(is_active)))
    return is_active, effect + rng.normal(0, heat_sd, len(names))[heat] + rng.normal(size=len(heat))


def run_calibration_studies(
    table: pd.DataFrame,
    candidates: list[str],
    study_count: int,
    rng: np.random.Generator,
    methods: Sequence[str] = COMPARED_METHODS,
) -> pd.DataFrame:
    """Return, per study and candidate, `is_active` and each method's inclusion probability.

    The response has the magnitude of a real LMP in K, on which the paper's evidence depends.

    Parameters
    ----------
    table, candidates
        The tests, with `heat`, and the names of the candidate columns.
    study_count, rng
        Number of studies, and the generator that draws them.
    methods
        The evidences to compare.
    """
    results = []
    for _ in range(study_count):
        is_active, response = draw_from_prior(table[candidates], table.heat, rng)
        data = table.assign(drawn=18_000 + 90 * response)
        probability = {
            method: exhaustive_search(data, "drawn", candidates, (), "heat", method).inclusion
            for method in methods
        }
        results.append(pd.DataFrame(probability).assign(is_active=is_active))
    return pd.concat(results, ignore_index=True)


def compute_reliability(
    probability: pd.Series, is_active: pd.Series, bins: int = 8
) -> pd.DataFrame:
    """Return a reliability table over `bins` equal intervals of inclusion `probability`.

    Returns
    -------
    DataFrame
        Each bin's mean `probability`, the `frequency` of `is_active`, and the count `n`.
    """
    band = np.minimum(probability * bins // 1, bins - 1)
    return pd.DataFrame(
        {
            "probability": probability.groupby(band).mean(),
            "frequency": is_active.groupby(band).mean(),
            "n": band.value_counts(),
        }
    ).sort_index()
