"""The sizes of the candidates' effects on life."""

from collections.abc import Iterator
from functools import cache

import numpy as np
import pandas as pd
from scipy import special

from analysis.creep.models.base import LifeModel
from analysis.creep.models.support import LIKELY, rank_by_support
from analysis.selection.posterior import get_tail_probabilities
from analysis.selection.search import SearchResult

COLUMNS = ["effect", "candidate", "probability", "support", "step", "factor", "lower", "upper"]


def effects(model: LifeModel, level: float = 0.9, min_support: float = LIKELY) -> pd.DataFrame:
    """Return the size of each shift and tilt, the best supported of each kind first.

    `compute_strength_ratios` gives those of factors.

    Parameters
    ----------
    model
        A fitted life model.
    level
        Probability of the intervals.
    min_support
        The support below which a candidate is omitted.

    Returns
    -------
    A row for each: `effect` ("shift" or "tilt"), `candidate`, its inclusion `probability` and its
    `support`. An increase of `step`, in the candidate's own unit, multiplies life by `factor`,
    within `lower` to `upper`. For a tilt, that is the factor at the lower of the two
    `select_reference_stresses` over the factor at the higher. For an interaction, the step is one
    SD of the product. Each size is from the most probable model that has the candidate.
    """
    low, high = select_reference_stresses(model)
    upper_probability, rows = get_tail_probabilities(level)["upper"], []
    for effect, result, multiplier in (
        ("shift", model.search, 1),
        ("tilt", model.tilt, np.log10(low / high)),
    ):
        if result is not None:
            sizes = _estimate_sizes(model, result, multiplier, upper_probability, min_support)
            rows += [(effect, *size) for size in sizes]
    return pd.DataFrame(rows, columns=COLUMNS)


def compute_strength_ratios(model: LifeModel, level: float = 0.9) -> pd.DataFrame:
    """Return the strength of each level of each factor of `model`, relative to its reference.

    Parameters
    ----------
    model
        A fitted life model. Only the default form estimates these ratios.
    level
        Probability of the intervals.

    Returns
    -------
    A row for each `factor` and `level`, with the `reference` level, and the `strength_ratio` within
    `lower` to `upper`. It is the ratio of stresses for equal life, averaged over the conditions of
    the ruptures. For a weld, that is its strength reduction factor.
    """
    estimates, z = model.level_effects, special.ndtri(get_tail_probabilities(level)["upper"])
    return estimates[["factor", "level"]].assign(
        reference=[model.factors[name][0] for name in estimates.factor],
        strength_ratio=10 ** estimates["mean"],
        lower=10 ** (estimates["mean"] - z * estimates.sd),
        upper=10 ** (estimates["mean"] + z * estimates.sd),
    )


def select_reference_stresses(model: LifeModel) -> tuple[float, float]:
    """Return the tested stresses of `model`, in MPa, at the 10th and 90th percentiles."""
    stress = model.data.table.stress_mpa
    low, high = stress.quantile([0.1, 0.9], interpolation="nearest")
    return (low, high) if low < high else (stress.min(), stress.max())


def _estimate_sizes(
    model: LifeModel,
    result: SearchResult,
    multiplier: float,
    upper_probability: float,
    min_support: float,
) -> Iterator[tuple]:
    """Yield the rows of one search. `multiplier` converts a coefficient to a change in response."""
    top_models = result.top(50).terms
    table = model.findings[0].problem.data.table if model.findings else model.data.table
    if model.fixed_constant is not None:
        multiplier /= table.temperature_k.median()  # from LMP to decades
    fit_coefficients = cache(lambda terms: result.model(terms).coefficients)
    for name, support in (
        rank_by_support(result, min_support).drop(list(model.factors), errors="ignore").items()
    ):
        terms = next((t for t in top_models if name in t), tuple({name, *name.split("×")}))
        fit, sd = fit_coefficients(terms).loc[name], table[name].std(ddof=0) if name in table else 1
        # With products in the model, only a standardised slope is the one at the others' means.
        slope = fit.standardised / sd if result is model.search else fit.original
        dof = max(len(model.data.materials.melts) - len(terms) - 1, 2)
        half_width = special.stdtrit(dof, upper_probability) * fit.standardised_sd
        step = _round_step(sd)
        relative = 1 + np.array([0, -half_width, half_width]) / fit.standardised
        factor, *bounds = 10 ** (multiplier * step * slope * relative)
        yield name, result.inclusion[name], support, step, factor, *sorted(bounds)


def _round_step(sd: float) -> float:
    """Return the number nearest to `sd` that is 1, 2 or 5 times a power of ten."""
    steps = 10 ** np.floor(np.log10(sd)) * np.array([1, 2, 5, 10])
    return float(f"{steps[np.abs(np.log(steps / sd)).argmin()]:.1g}")
