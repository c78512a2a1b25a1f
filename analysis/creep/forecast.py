"""Life at a stress, and stress for a life, for tested heats and new ones."""

import numpy as np
import pandas as pd

from analysis.arrays import Floats
from analysis.creep.data.conditions import (
    describe_assumptions,
    expand_treatments,
    flag_untested_elements,
    is_tested_heat,
)
from analysis.creep.data.ranges import is_out_of_range
from analysis.creep.models.base import CHUNK_SIZE, LifeModel
from analysis.creep.models.isotherms import STRENGTH_MARGINS, Isotherms
from analysis.errors import InputError, format_arguments, format_parameter
from analysis.schema import TEST_COLUMNS, TREATMENTS, list_descriptors, normalise_table
from analysis.selection.posterior import get_tail_probabilities

DESIGN_LIFE_H = 100_000.0
MIN_BOUND_RATIO = 0.25  # of the median strength: a lower bound under this is not reported
NO_STRENGTH = (
    "The tests cannot support a strength: it would be under a tenth of the lowest tested stress, "
    "or over twice the highest."
)
NO_BOUND = (
    "The tests cannot support a lower bound: it would be under a quarter of the median strength, "
    "or a tenth of the lowest tested stress. Test nearer to this temperature and life."
)


def forecast(
    model: LifeModel, conditions: pd.DataFrame, life_h: float = DESIGN_LIFE_H, level: float = 0.9
) -> pd.DataFrame:
    """Predict life and strength, with their bounds and extrapolation flags.

    Parameters
    ----------
    model
        A fitted model, from `fit_life`.
    conditions
        Rows with a `temperature_k`, and any of `stress_mpa`, a tested `heat`, contents in mass%
        and heat-treatment settings. A row with no heat is a new heat of the table's grade.
    life_h
        The life in hours at which strength is predicted, unless a row has its own `rupture_h`.
    level
        The probability of the central prediction interval.

    Returns
    -------
    The columns that docs/your-data.md lists, on the index of `conditions`. A tested heat gets a
    row for each of its treatments. A value that the tests cannot support is NaN, and `note` gives
    the reason.
    """
    if not 0 < life_h < np.inf:
        raise InputError(
            f"{format_parameter('life_h')} must be a positive number of hours; "
            f"got {format_arguments(life_h=life_h)}."
        )
    tails = get_tail_probabilities(level)
    rows, treatments = expand_treatments(
        normalise_table(conditions).set_axis(conditions.index), model.table, model.factors
    )
    index, rows = rows.index, rows.reset_index(drop=True)
    request = rows.reindex(columns=TEST_COLUMNS).rename(columns={"rupture_h": "target_h"})
    request = request.fillna({"target_h": life_h})
    request.insert(1, "tested_heat", is_tested_heat(rows, model.table))

    notes, is_name_only = describe_assumptions(rows, model.table, model.inputs, model.factors)
    quantities = request[["temperature_k", "stress_mpa", "target_h"]]
    checked = quantities.fillna({"stress_mpa": 1})
    is_valid = ((checked > 0) & (checked < np.inf)).all(axis=1).to_numpy()
    valid = model.fill_missing_descriptors(rows.assign(**quantities)[is_valid & ~is_name_only])
    chunks = [
        _predict_chunk(model, valid[start : start + CHUNK_SIZE], tails)
        for start in range(0, max(len(valid), 1), CHUNK_SIZE)
    ]
    result = pd.concat([request, pd.concat(chunks).reindex(rows.index)], axis=1)
    result.insert(len(result.columns) - 1, "treatment", treatments)
    reasons = result.note.fillna("").where(
        is_valid, "The row needs a temperature, and any stress or life must be positive."
    )
    result["note"] = (pd.Series(notes, dtype=str) + " " + reasons.astype(str)).str.strip()
    return result.set_axis(index)


def _predict_chunk(model: LifeModel, rows: pd.DataFrame, tails: dict[str, float]) -> pd.DataFrame:
    """Return the forecast's columns for `rows`, which are valid and have complete descriptors."""
    log_stress, log_target = np.log10(rows[["stress_mpa", "target_h"]].to_numpy(float)).T
    log_lives, log_strengths = np.full((3, len(rows)), np.nan), np.full((2, len(rows)), np.nan)
    notes, has_life = np.full(len(rows), "", dtype=object), ~np.isnan(log_stress)
    isotherms = model.predictor.build_isotherms(rows) if len(rows) else None
    lowest, highest = model.curve.log_stress_range

    if not model.curve.is_decreasing:
        has_life &= (log_stress > lowest - 1e-3) & (log_stress < highest + 1e-3)
        cause = (
            "Life does not fall with stress in these tests"
            if highest > lowest
            else "All the tests were at one stress"
        )
        notes[:] = f"{cause}, so there is no strength, and no life at an untested stress."
    elif isotherms:
        log_strengths = _predict_strengths(isotherms, log_target, tails["lower"], lowest, highest)
        notes = np.select(np.isnan(log_strengths), [NO_STRENGTH, NO_BOUND], "").astype(object)
    if isotherms and len(indices := np.flatnonzero(has_life)):
        log_lives[:, indices] = [
            isotherms.predict_quantile(log_stress[indices], probability, indices)
            for probability in (0.5, tails["lower"], tails["upper"])
        ]

    median_h, lower_h, upper_h = 10 ** log_lives.clip(-300, 300)
    strength_mpa, strength_lower_mpa = 10**log_strengths
    longest_h = 10 ** model.coverage.find_comparable_duration(rows).clip(min=-3)
    target_h = np.where(np.isnan(strength_mpa), np.nan, 10**log_target)
    return pd.DataFrame(
        {
            "median_h": median_h,
            "lower_h": lower_h,
            "upper_h": upper_h,
            "extrapolates": _describe_extrapolation(model, rows, median_h, longest_h),
            "strength_mpa": strength_mpa,
            "strength_lower_mpa": strength_lower_mpa,
            "strength_extrapolates": _describe_extrapolation(
                model, rows.assign(stress_mpa=strength_mpa), target_h, longest_h
            ),
            "beyond_longest": median_h / longest_h,
            "strength_beyond_longest": target_h / longest_h,
            "note": notes,
        },
        rows.index,
    )


def _predict_strengths(
    isotherms: Isotherms, log_life: Floats, probability: float, lowest: float, highest: float
) -> Floats:
    """Return the (2, row) log₁₀ median strength and its `probability` quantile, where supported.

    `lowest` and `highest` are the log₁₀ stresses of the tests.
    """
    indices = np.arange(len(log_life))
    median, bound = (isotherms.predict_strength(log_life, p, indices) for p in (0.5, probability))
    minimum, maximum = np.add((lowest, highest), STRENGTH_MARGINS)
    median = np.where((median > minimum) & (median < maximum), median, np.nan)
    has_bound = bound > np.maximum(minimum, median + np.log10(MIN_BOUND_RATIO))
    return np.array([median, np.where(has_bound, bound, np.nan)])


def _describe_extrapolation(
    model: LifeModel, rows: pd.DataFrame, life_h: Floats, longest_h: Floats
) -> list[str | None]:
    """List what lies outside the informative tests, for each row. None where `life_h` is NaN."""
    names = list(dict.fromkeys([*list_descriptors(model.table), *model.inputs]))
    tests = model.coverage.informative_tests
    flags = is_out_of_range(rows, tests[[*names, "stress_mpa", "temperature_k"]])
    settings = [name for name in names if name in TREATMENTS]
    contents = flags[[name for name in names if name not in settings]]
    contents = contents.join(flag_untested_elements(rows, model.table))
    kinds = {
        "heat treatment": flags[settings].any(axis=1),
        "stress": flags.stress_mpa,
        "temperature": flags.temperature_k,
        "time": (life_h > longest_h) | (life_h < tests.rupture_h.min()),
    }
    all_flags = np.column_stack([contents, *kinds.values()]).astype(bool)
    patterns, pattern_indices = np.unique(all_flags, axis=0, return_inverse=True)
    texts = []
    for pattern in patterns:
        content_flags, kind_flags = np.split(pattern, [contents.shape[1]])
        elements = ", ".join(contents.columns[content_flags])
        composition = [f"composition ({elements})"] if elements else []
        texts.append("; ".join([*composition, *np.array(list(kinds))[kind_flags]]))
    return [
        None if np.isnan(life) else texts[i]
        for life, i in zip(life_h, pattern_indices.ravel(), strict=True)
    ]
