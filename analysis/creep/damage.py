"""Creep damage over a service history, by Robinson's rule: failure when Σ duration / life = 1.

The periods share one piece of one heat, so each period's life is taken at the same quantile of its
predictive distribution. A constant history then has exactly the failure probability of one test,
however it is divided into rows.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special
from scipy.interpolate import RegularGridInterpolator

from analysis.arrays import Floats
from analysis.creep.forecast import forecast
from analysis.creep.models.base import LifeModel
from analysis.errors import InputError
from analysis.schema import normalise_table
from analysis.selection.design import to_finite_array
from analysis.selection.posterior import get_tail_probabilities
from analysis.units import get_valid_range

HISTORY_COLUMNS = ["temperature_k", "stress_mpa", "duration_h"]
# Standard normal scores of the quantiles between which the failure probability is interpolated.
SCORES = np.linspace(-4.75, 4.75, 39)
MAX_GRID_SIZE = 40  # distinct temperatures or stresses, above which lives are interpolated
TIMELINE_SIZE = 200
MIN_REPORTED_FRACTION = 0.01  # of the damage, for a period's extrapolation to be reported


@dataclass(frozen=True)
class Damage:
    """The state of a component at the end of its history.

    Attributes
    ----------
    life_fraction, life_fraction_upper
        The median of Σ duration / life, and its upper bound.
    failure_probability
        The probability that the sum has reached 1. Like the remaining life, it is not conditional
        on the component's survival so far.
    remaining_h, remaining_lower_h
        The median further life at the last condition, and its lower bound. Neither is below 0.
    service_h
        The total duration of the history.
    temperature_k, stress_mpa
        The last condition: that of the last period under stress at 200 °C or more.
    timeline
        `time_h`, `life_fraction`, `life_fraction_upper` and `failure_probability`, through the
        history and then at the last condition until the median life ends.
    extrapolates, note
        As from `forecast`, for the periods that cause most of the damage and the last condition.
    """

    life_fraction: float
    life_fraction_upper: float
    failure_probability: float
    remaining_h: float
    remaining_lower_h: float
    service_h: float
    temperature_k: float
    stress_mpa: float
    timeline: pd.DataFrame
    extrapolates: str
    note: str


def compute_damage(model: LifeModel, history: pd.DataFrame, level: float = 0.9) -> Damage:
    """Sum the life fractions of a service history.

    Parameters
    ----------
    model
        The fitted life model.
    history
        One row per period, in order: `temperature_k`, `stress_mpa` and `duration_h`. A period at
        zero stress or below 200 °C causes no damage. Columns that describe the material, as for
        `forecast`, must have one value. Without them the component is of a random heat.
    level
        The coverage of the prediction interval, so that 0.9 gives one-sided 95% bounds.

    Returns
    -------
    The life fraction, the failure probability and the remaining life, with their bounds.
    """
    history = normalise_table(history)
    periods, material = _validate_periods(history), _extract_material(model, history)
    is_loaded = (periods > 0).all(axis=1) & (periods[:, 0] >= get_valid_range("temperature_k")[0])
    if not is_loaded.any():
        raise InputError("history has no period under stress at 200 °C or more.")
    loaded, end_h = periods[is_loaded], periods[:, 2].cumsum()
    probabilities = [0.5, get_tail_probabilities(level)["lower"], *special.ndtr(SCORES)]
    rates = 10 ** -_predict_log_lives(model, material, loaded[:, :2], probabilities).clip(-30, 30)
    extrapolates, note = _describe_extrapolation(model, material, loaded, rates[:, 0])

    fractions = np.zeros((len(periods) + 1, len(probabilities)))
    fractions[1:][is_loaded] = loaded[:, 2:] * rates
    fractions.cumsum(axis=0, out=fractions)
    remaining_h = (1 - fractions[-1, :2]).clip(min=0) / rates[-1, :2]
    service_h = float(end_h[-1])
    past_h = np.linspace(0, service_h, TIMELINE_SIZE)
    growth = np.geomspace(1, 1 + remaining_h[0] / service_h, TIMELINE_SIZE)
    future_h = service_h * (growth[growth > 1] - 1)
    past = np.column_stack([np.interp(past_h, np.r_[0, end_h], column) for column in fractions.T])
    path = np.vstack([past, fractions[-1] + future_h[:, None] * rates[-1]])
    timeline = pd.DataFrame(
        {
            "time_h": np.r_[past_h, service_h + future_h],
            "life_fraction": path[:, 0],
            "life_fraction_upper": path[:, 1],
            "failure_probability": [_interpolate_probability(row) for row in path[:, 2:]],
        }
    )
    now = timeline.iloc[TIMELINE_SIZE - 1]
    return Damage(
        life_fraction=float(now.life_fraction),
        life_fraction_upper=float(now.life_fraction_upper),
        failure_probability=float(now.failure_probability),
        remaining_h=float(remaining_h[0]),
        remaining_lower_h=float(remaining_h[1]),
        service_h=service_h,
        temperature_k=float(loaded[-1, 0]),
        stress_mpa=float(loaded[-1, 1]),
        timeline=timeline,
        extrapolates=extrapolates,
        note=note,
    )


def _validate_periods(history: pd.DataFrame) -> Floats:
    periods = to_finite_array(history, HISTORY_COLUMNS)
    for row, column in zip(*(periods < 0).nonzero(), strict=True):
        raise InputError(
            f"{HISTORY_COLUMNS[column]} must not be negative; got {periods[row, column]:g} in row "
            f"{history.index[row]} of history."
        )
    return periods


def _extract_material(model: LifeModel, history: pd.DataFrame) -> dict[str, object]:
    """Return the one value of each column of `history` that describes the material."""
    material = {}
    for name in history.columns.intersection(["heat", "grade", *model.inputs, *model.factors]):
        values = history[name].dropna().unique()
        if len(values) > 1:
            raise InputError(
                f"history must describe one component, but column {name!r} has both {values[0]} "
                f"and {values[1]}."
            )
        if len(values):
            material[name] = values[0]
    return material


def _predict_log_lives(
    model: LifeModel, material: dict[str, object], conditions: Floats, probabilities: list[float]
) -> Floats:
    """Return (period, probability) quantiles of log₁₀ life at (temperature_k, stress_mpa) rows."""
    coordinates = np.column_stack([1 / conditions[:, 0], np.log10(conditions[:, 1])])
    axes = [_build_axis(values) for values in coordinates.T]
    inverse_temperature, log_stress = (grid.ravel() for grid in np.meshgrid(*axes, indexing="ij"))
    rows = pd.DataFrame({"temperature_k": 1 / inverse_temperature, "stress_mpa": 10**log_stress})
    names = {f"quantile_{index}": value for index, value in enumerate(probabilities)}
    quantiles = model.predict_quantiles(rows.assign(**material), **names)[list(names)].to_numpy()
    return RegularGridInterpolator(axes, quantiles.reshape(*map(len, axes), -1))(coordinates)


def _build_axis(values: Floats) -> Floats:
    """Return the distinct values or, if they are many, a grid that is dense where they are."""
    if len(distinct := np.unique(values)) <= MAX_GRID_SIZE:
        return distinct
    fractions = np.linspace(0, 1, MAX_GRID_SIZE // 2)
    return np.union1d(np.quantile(values, fractions), np.quantile(distinct[[0, -1]], fractions))


def _interpolate_probability(fractions: Floats) -> float:
    """Return the probability of the quantile at which `fractions`, one per score, cross 1."""
    if not fractions.any():
        return 0.0
    return float(special.ndtr(np.interp(0, -np.log(fractions), SCORES)))


def _describe_extrapolation(
    model: LifeModel, material: dict[str, object], periods: Floats, rates: Floats
) -> tuple[str, str]:
    """Return the flags and notes of `forecast` for the last period, and for one period in each
    `MIN_REPORTED_FRACTION` of the cumulative damage."""
    cumulative = (periods[:, 2] * rates).cumsum()
    targets = cumulative[-1] * np.arange(0.5 * MIN_REPORTED_FRACTION, 1, MIN_REPORTED_FRACTION)
    indices = np.unique([*cumulative.searchsorted(targets), len(periods) - 1])
    rows = pd.DataFrame(periods[indices, :2], columns=HISTORY_COLUMNS[:2]).assign(**material)
    forecasts = forecast(model, rows)
    if forecasts.median_h.hasnans:
        raise InputError(f"The model gives no life for history. {forecasts.note.max()}")
    flags = (flag for text in forecasts.extrapolates for flag in text.split("; ") if flag)
    return "; ".join(dict.fromkeys(flags)), forecasts.note.iloc[-1]
