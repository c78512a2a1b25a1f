"""Checks of a life model on its own table. docs/your-data.md gives each rule.

They are modelled on the post-assessment tests of the European Creep Collaborative Committee, and
claim no compliance with them.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from analysis.creep.classical import PARAMETERS, fit_classical, list_parameters
from analysis.creep.data.temperatures import assign_nominal_temperatures, find_main_temperatures
from analysis.creep.forecast import DESIGN_LIFE_H, forecast
from analysis.creep.models.base import LifeModel
from analysis.creep.verdict import select_material
from analysis.errors import InputError
from analysis.file_units import FileUnits
from analysis.formatting import format_count, format_list
from analysis.schema import TREATMENTS, get_durations, list_elements

MAX_RELATIVE_CHANGE = 0.1  # of a strength
MAX_CLASSICAL_GAP = 0.2  # of the highest strength over the lowest: a band of about ±10%
SLOPE_RANGE = 0.8, 1.2
MAX_BIAS_FACTOR = 2.0  # in life
MIN_RUPTURES, MIN_HOLDOUT_RUPTURES = 10, 3


@dataclass(frozen=True)
class Check:
    """A check and its outcome.

    If the table cannot support the check, `passed` is None and `finding` gives the reason.
    `evidence` holds strengths in MPa by `temperature_k`, or tests with their `predicted_h`.
    """

    name: str
    title: str
    rule: str
    passed: bool | None
    finding: str
    evidence: pd.DataFrame = field(default_factory=pd.DataFrame)

    @property
    def outcome(self) -> str:
        """One of "pass", "fail" and "not run"."""
        return {True: "pass", False: "fail", None: "not run"}[self.passed]


class CheckOutcome(NamedTuple):
    """The last three fields of a `Check` that was run."""

    passed: bool
    finding: str
    evidence: pd.DataFrame


@dataclass(frozen=True)
class CheckContext:
    """The model under test, and the values that its checks share."""

    model: LifeModel

    @cached_property
    def tests(self) -> pd.DataFrame:
        """The tests that are not outliers, with their fitted life as `predicted_h`."""
        tests = self.model.table.assign(predicted_h=10**self.model.fitted)
        return tests.drop(self.model.odd_tests.index)

    @cached_property
    def conditions(self) -> pd.DataFrame:
        """The reported material at each main temperature, indexed by that temperature."""
        temperatures = sorted(find_main_temperatures(self.model.table))
        material = select_material(self.model)
        return pd.DataFrame({"temperature_k": temperatures, **material}, temperatures)

    @cached_property
    def strengths(self) -> pd.Series:
        """The strength at the design life for each of `conditions`, in MPa."""
        return self.compute_strengths(self.model)

    def refit(self, is_dropped: pd.Series) -> LifeModel:
        """Return the model refitted, with its own options, without `tests[is_dropped]`."""
        if self.tests.rupture_h[~is_dropped].count() < MIN_RUPTURES - MIN_HOLDOUT_RUPTURES:
            raise InputError("Too few ruptures would be left to refit.")
        return self.model.refit(self.model.table.drop(self.tests.index[is_dropped]))

    def compute_strengths(self, model: LifeModel) -> pd.Series:
        """Return the strength of `model` for each of `conditions`, in MPa; NaN if none."""
        return forecast(model, self.conditions).strength_mpa.groupby(level=0).first()

    def format_temperatures(self, temperatures_k: Any, conjunction: str = "and") -> str:
        """Return `temperatures_k` as a list with `conjunction`, in the table's unit."""
        units = FileUnits.from_tables(self.model.table)
        return format_list(map(units.format_temperature, temperatures_k), conjunction)


def _check_low_stress(context: CheckContext) -> CheckOutcome:
    isotherms = context.tests.stress_mpa.groupby(assign_nominal_temperatures(context.tests))
    size = isotherms.transform("size")
    is_dropped = (isotherms.rank(method="first") <= np.maximum(size // 10, 1)) & (size >= 3)
    if not is_dropped.any():
        raise InputError("No temperature has three tests.")
    return _compare_refit(context, is_dropped)


def _check_long_tests(context: CheckContext) -> CheckOutcome:
    hours = get_durations(context.tests)
    rank = hours.rank(method="first", ascending=False)
    return _compare_refit(context, (hours >= hours.max() / 10) & (rank % 2 == 1))


def _compare_refit(context: CheckContext, is_dropped: pd.Series) -> CheckOutcome:
    before = context.strengths.dropna()
    if before.empty:
        raise InputError(f"These tests give no strength at {DESIGN_LIFE_H:,.0f} h to compare.")
    after = context.compute_strengths(context.refit(is_dropped))[before.index]
    relative_change = after / before - 1
    if len(missing := after.index[after.isna()]):
        effect = f"there is no strength at {context.format_temperatures(missing)}"
    else:
        worst = relative_change.abs().idxmax()
        temperature = context.format_temperatures([worst])
        effect = f"the strength moves most at {temperature}, by {relative_change[worst]:+.1%}"
    message = f"Without {format_count(is_dropped.sum(), 'test')}, {effect}."
    evidence = pd.DataFrame({"All the tests": before, "Without those tests": after})
    return _apply_tolerance(context, relative_change, MAX_RELATIVE_CHANGE, message, evidence)


def _apply_tolerance(
    context: CheckContext,
    relative_change: pd.Series,
    tolerance: float,
    message: str,
    evidence: pd.DataFrame,
) -> CheckOutcome:
    is_within = relative_change.abs() <= tolerance  # False for NaN, a missing strength
    if is_within.any() and not is_within.all():
        temperatures = context.format_temperatures(relative_change.index[is_within])
        message += f" It is within {tolerance:.0%} at {temperatures}."
    return CheckOutcome(bool(is_within.all()), message, evidence.rename_axis("temperature_k"))


def _check_holdout(context: CheckContext) -> CheckOutcome:
    # Selecting by observed life would favour positive residuals, and so any lower bound.
    tests = context.tests
    is_held_out = tests.predicted_h.rank(method="first", ascending=False) <= max(len(tests) / 5, 3)
    holdout = tests[is_held_out].dropna(subset="rupture_h")
    if len(holdout) < MIN_HOLDOUT_RUPTURES:
        raise InputError(f"Fewer than {MIN_HOLDOUT_RUPTURES} of the longest tests have broken.")
    model = context.refit(is_held_out)
    # As in the report, a heat is a tested one or else a random one: its composition is not used.
    rows = holdout.drop(columns=list_elements(holdout))
    rows.loc[
        ~rows.heat.isin(model.table.heat), rows.columns.intersection(["heat", *TREATMENTS])
    ] = np.nan
    lives = 10 ** model.log_life(rows, 0.9)
    holdout = holdout.assign(predicted_h=lives["mean"], lower_h=lives.lower, upper_h=lives.upper)
    ratio = float(10 ** np.log10(holdout.rupture_h / holdout.predicted_h).median())
    early_count = int((holdout.rupture_h < holdout.lower_h).sum())
    p_value = bdtrc(early_count - 1, len(holdout), 0.05)
    message = (
        f"The {len(holdout):,} ruptures typically lasted {ratio:.2f} times as long as predicted, "
        f"and {early_count:,} broke before the 95% lower bound."
    )
    passed = p_value > 0.05 and 1 / MAX_BIAS_FACTOR <= ratio <= MAX_BIAS_FACTOR
    return CheckOutcome(bool(passed), message, holdout)


def _check_slope(context: CheckContext) -> CheckOutcome:
    ruptures = context.tests.dropna(subset="rupture_h")
    observed, predicted = np.log10(ruptures[["rupture_h", "predicted_h"]].to_numpy().T)
    if np.ptp(observed) < 1:
        raise InputError("The lives span less than a factor of ten.")
    slope = np.polyfit(observed, predicted, 1)[0]
    fraction = np.mean(np.abs(predicted - observed) <= np.log10(2))
    message = (
        f"The slope is {slope:.2f}, and {fraction:.0%} of ruptures lie within a factor of two."
    )
    return CheckOutcome(bool(SLOPE_RANGE[0] <= slope <= SLOPE_RANGE[1]), message, ruptures)


def _check_classical(context: CheckContext) -> CheckOutcome:
    conditions = context.conditions
    fits = {name: fit_classical(context.tests, name) for name in list_parameters(context.tests)}
    strengths = pd.DataFrame(
        {n: fit.strength(conditions) for n, fit in fits.items()}, conditions.index
    )
    gap = (strengths.max(axis=1) / strengths.min(axis=1) - 1)[strengths.count(axis=1) > 1]
    sentences = []
    if len(gap):
        sentences.append(
            f"The gap is widest at {context.format_temperatures([gap.idxmax()])}, where the "
            f"highest strength is {gap.max():.1%} above the lowest."
        )
    is_missing = strengths.isna()
    if is_missing.any(axis=None):
        names = format_list(strengths.columns[is_missing.any()], "or")
        temperatures = context.format_temperatures(strengths.index[is_missing.any(axis=1)], "or")
        sentences.append(f"There is no strength from {names} at {temperatures}.")
    gap = gap.reindex(strengths.index).mask(is_missing.any(axis=1))
    evidence = strengths.dropna(how="all")
    return _apply_tolerance(context, gap, MAX_CLASSICAL_GAP, " ".join(sentences), evidence)


_REFIT_RULE = (
    f"It passes if the strength at {DESIGN_LIFE_H:,.0f} h moves by {MAX_RELATIVE_CHANGE:.0%} or "
    "less at every main temperature."
)
# Each check's function, title and rule.
CHECKS: dict[str, tuple[Callable[[CheckContext], CheckOutcome], str, str]] = {
    "low-stress": (
        _check_low_stress,
        "Refit without the lowest stresses",
        "The tenth of the tests with the lowest stress is left out at each temperature. "
        + _REFIT_RULE,
    ),
    "long-tests": (
        _check_long_tests,
        "Refit without half of the longest tests",
        "Every second test is left out of those within a factor of ten of the longest. "
        + _REFIT_RULE,
    ),
    "held-out": (
        _check_holdout,
        "Predict the longest tests from the rest",
        "The fifth of the tests with the longest fitted life is left out. It passes if they "
        "typically last within a factor of two of the prediction, and no more break before the "
        "lower bound than chance explains.",
    ),
    "slope": (
        _check_slope,
        "Slope of predicted on observed life",
        "It passes if the slope, on log scales, lies between {} and {}.".format(*SLOPE_RANGE),
    ),
    "classical": (
        _check_classical,
        "Spread of the classical parameters",
        f"{format_list(PARAMETERS)} are each fitted to the ruptures, as is Wilshire's equation if "
        f"tensile strengths are given. It passes if each gives a strength at "
        f"{DESIGN_LIFE_H:,.0f} h at every main temperature, and the highest is at most "
        f"{MAX_CLASSICAL_GAP:.0%} above the lowest.",
    ),
}


def run_checks(model: LifeModel) -> list[Check]:
    """Run each of `CHECKS` on `model`, and return the outcomes in that order."""
    context = CheckContext(model)
    return [run_check(context, name) for name in CHECKS]


def run_check(context: CheckContext, name: str) -> Check:
    """Run the check `name` of `CHECKS` on `context.model`, and return its outcome."""
    function, title, rule = CHECKS[name]
    try:
        if context.tests.rupture_h.count() < MIN_RUPTURES:
            raise InputError(f"It needs at least {MIN_RUPTURES} ruptures.")
        return Check(name, title, rule, *function(context))
    except InputError as error:
        return Check(name, title, rule, None, str(error))
