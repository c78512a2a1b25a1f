"""Each heat's strength as a ratio to that of the other heats of its family.

A test's relative strength is its stress over the stress that gives a typical heat the same life. A
heat's estimate is the mean of the logarithms. It is not shrunk towards the other heats, as the
model's own heat effects are, because shrinkage would hide the weak heat that is being sought.
"""

import numpy as np
import pandas as pd
from scipy import special

from analysis.creep.models.base import CHUNK_SIZE, LifeModel
from analysis.schema import get_durations
from analysis.selection.posterior import get_tail_probabilities

BAND = 0.2  # the usual scatter band: ±20% of the mean strength
CENSORING_ITERATION_COUNT = 30
COLUMNS = ["heat", "strength_ratio", "lower", "upper", "is_below_band", "test_count"]


def compare_heats(model: LifeModel, level: float = 0.9) -> pd.DataFrame:
    """Compare each tested heat with the geometric mean of the other heats of its family.

    Parameters
    ----------
    model
        The fitted life model. The comparison holds at the conditions of each heat's own tests.
    level
        The coverage of the confidence interval. It allows for the scatter of the heat's tests, and
        for the standard error of the other heats' mean.

    Returns
    -------
    One row per heat, the weakest first: `heat`, `strength_ratio`, its interval from `lower` to
    `upper`, `is_below_band` (a ratio under 0.8) and `test_count`. A heat with no rupture, or with
    no other heat in its family, has no row. Nor does any heat if none has two ruptures.
    """
    probability = get_tail_probabilities(level)["upper"]
    if model.table.heat.nunique() < 2 or not model.curve.is_decreasing:
        return pd.DataFrame(columns=COLUMNS)
    tests = _compute_log_ratios(model)
    ruptures = tests[~tests.is_censored].groupby("heat").log_ratio
    if (dof := (ruptures.size() - 1).sum()) < 1:
        return pd.DataFrame(columns=COLUMNS)
    variance = max((ruptures.var() * (ruptures.size() - 1)).sum() / dof, 1e-12)
    means, mean_variances = _estimate_means(tests, np.sqrt(variance)), variance / ruptures.size()

    families = tests.groupby("heat").family.first()
    moments = pd.DataFrame({"n": 1, "sum": means, "squares": means**2, "noise": mean_variances})
    others = moments.groupby(families).transform("sum") - moments
    count = others.n.replace(0, np.nan)
    reference = others["sum"] / count
    between = (others.squares - count * reference**2).clip(lower=0) / (count - 1) / count
    # With one other heat there is no scatter between heats to measure, so its tests' is used.
    reference_width = (special.stdtrit(count - 1, probability) * np.sqrt(between)).where(
        count > 1, special.stdtrit(dof, probability) * np.sqrt(others.noise)
    )
    half_width = np.hypot(special.stdtrit(dof, probability) * mean_variances**0.5, reference_width)
    ratio = np.exp(means - reference)
    heats = pd.DataFrame(
        {
            "strength_ratio": ratio,
            "lower": ratio * np.exp(-half_width),
            "upper": ratio * np.exp(half_width),
            "is_below_band": ratio < 1 - BAND,
            "test_count": tests.groupby("heat").size(),
        }
    )
    return heats.dropna().reset_index().sort_values("strength_ratio", ignore_index=True)


def _compute_log_ratios(model: LifeModel) -> pd.DataFrame:
    """Return `heat`, `family`, `is_censored` and ln(relative strength) for each usable test."""
    table = model.table
    is_outlier = pd.Series(table.index.isin(model.odd_tests.index), table.index)
    # Where half of a heat's tests are outliers, it is the heat that differs.
    table = table[~is_outlier | (is_outlier.groupby(table.heat).transform("mean") >= 0.5)]
    typical = table.filter(["temperature_k", "grade", *model.factors])
    log_lives, log_strengths = np.log10(get_durations(table).to_numpy()), np.empty(len(table))
    for start in range(0, len(table), CHUNK_SIZE):
        chunk = slice(start, start + CHUNK_SIZE)
        rows = model.fill_missing_descriptors(typical.iloc[chunk])
        isotherms = model.predictor.build_isotherms(rows)
        log_strengths[chunk] = isotherms.predict_strength(
            log_lives[chunk], 0.5, np.arange(len(rows))
        )
    tests = pd.DataFrame(
        {
            "heat": table.heat,
            "family": model.data.materials.locate_groups(table).family.to_numpy(),
            "is_censored": table.rupture_h.isna(),
            "log_ratio": np.log(table.stress_mpa / 10**log_strengths),
        }
    ).dropna()
    return tests[~tests.is_censored.groupby(tests.heat).transform("all")]


def _estimate_means(tests: pd.DataFrame, sd: float) -> pd.Series:
    """Return each heat's maximum-likelihood mean `log_ratio`, with run-outs right-censored."""
    values = tests.log_ratio
    for _ in range(CENSORING_ITERATION_COUNT if tests.is_censored.any() else 0):
        means = values.groupby(tests.heat).transform("mean")
        hazard = np.sqrt(2 / np.pi) / special.erfcx((tests.log_ratio - means) / sd / np.sqrt(2))
        values = tests.log_ratio.mask(tests.is_censored, means + sd * hazard)
    return values.groupby(tests.heat).mean()
