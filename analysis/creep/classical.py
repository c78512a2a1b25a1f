"""The classical time–temperature parameters, each fitted by lot-centred least squares.

Each writes log₁₀ life as an intercept plus a few terms in x = log₁₀ stress (MPa) and T (K).
Lot-centred means that every heat has its own intercept. Least squares cannot use run-outs.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import product
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from analysis.arrays import Floats, normalise_labels
from analysis.creep.models.isotherms import solve_log_stress
from analysis.errors import InputError, format_arguments
from analysis.formatting import format_list
from analysis.schema import require_positive, validate_tests

TermBuilder = Callable[..., list[Floats]]
Grid = Iterable[tuple[float, ...]]
MAX_STRESS_RATIO = 0.99  # of the tensile strength, at which Wilshire's life would be 0
MIN_TEMPERATURE_RANGE_K = 5  # a smaller range is furnace scatter about one temperature


def _build_larson_miller(x: Floats, t: Floats, degree: int) -> list[Floats]:
    """T (log life + C) is a polynomial in x. The intercept is −C."""
    return [x**k / t for k in range(degree + 1)]


def _build_orr_sherby_dorn(x: Floats, t: Floats, degree: int) -> list[Floats]:
    """log life − Q/(2.303 R T) is a polynomial in x."""
    return [1 / t, *(x**k for k in range(1, degree + 1))]


def _build_manson_haferd(x: Floats, t: Floats, degree: int, focus_k: float) -> list[Floats]:
    """(log life − intercept) / (T − `focus_k`) is a polynomial in x."""
    return [(t - focus_k) * x**k for k in range(degree + 1)]


def _build_regions(x: Floats, t: Floats, degree: int, slope: float, offset: float) -> list[Floats]:
    """Two power laws, each with its own exponent and Q, meet where x = `offset` + `slope`/T."""
    return [1 / t, x, np.maximum(offset - (x - slope / t), 0)]


def _list_foci(x: Floats, t: Floats) -> Grid:
    return product(np.linspace(0, t.min() - 50, 60))


def _list_boundaries(x: Floats, t: Floats) -> Grid:
    """Return (slope, offset) of lines that have at least 20% of the tests on each side."""
    fractions, slopes = np.linspace(0.2, 0.8, 13), np.linspace(0, 4000, 9)
    return [(slope, offset) for slope in slopes for offset in np.quantile(x - slope / t, fractions)]


def _build_wilshire(x: Floats, t: Floats, degree: int) -> list[Floats]:
    """σ/σ_TS = exp(−k (life exp(−Q/RT))^u). Here x is log₁₀ of σ/σ_TS, the stress ratio."""
    return [1 / t, np.log10(-np.log(np.minimum(10**x, MAX_STRESS_RATIO)))]


# Each parameter's terms, and the search grid of its nonlinear constants.
PARAMETERS: dict[str, tuple[TermBuilder, Callable[[Floats, Floats], Grid]]] = {
    "Larson–Miller": (_build_larson_miller, lambda x, t: [()]),
    "Orr–Sherby–Dorn": (_build_orr_sherby_dorn, lambda x, t: [()]),
    "Manson–Haferd": (_build_manson_haferd, _list_foci),
    "Region splitting": (_build_regions, _list_boundaries),
}
WILSHIRE = "Wilshire"  # which also needs the column `tensile_mpa`
_EQUATIONS = PARAMETERS | {WILSHIRE: (_build_wilshire, lambda x, t: [()])}


@dataclass(frozen=True)
class ClassicalFit:
    """One fitted parameter. `rmse` is the scatter of the ruptures about it, in decades."""

    build_terms: TermBuilder
    settings: tuple[float, ...]  # the degree, and then the nonlinear constants
    coefficients: Floats
    intercepts: pd.Series  # by heat
    rmse: float
    log_stresses: Floats  # the minimum, median and maximum x of the tests
    tensile_mpa: pd.Series | None  # by temperature in K, for Wilshire's equation only

    def log_life(self, new: pd.DataFrame) -> Floats:
        """Return log₁₀ life in hours at the `temperature_k` and `stress_mpa` of each row of `new`.

        A row whose `heat` was tested takes that heat's intercept, and any other their mean.
        """
        require_positive(new, ["temperature_k", "stress_mpa"])
        x, t = _get_conditions(new)
        return self._get_intercepts(new) + self._evaluate_terms(x - self._get_log_scale(new), t)

    def strength(self, new: pd.DataFrame, life_h: float | Floats = 100_000.0) -> Floats:
        """Return the stress in MPa for `life_h` hours at the `temperature_k` of each row of `new`.

        It is NaN where the polynomial turns back before that life, or where the stress lies below
        a hundredth of the lowest tested stress or above twice the highest.
        """
        require_positive(new, ["temperature_k"])
        low, median, high = self.log_stresses
        t = new.temperature_k.to_numpy(float)
        target = np.log10(life_h) - self._get_intercepts(new)
        log_stress = solve_log_stress(
            lambda x, i: self._evaluate_terms(x, t[i]), target, median, (low - 2, high + 0.3)
        )
        return 10 ** (log_stress + self._get_log_scale(new))

    def _get_log_scale(self, new: pd.DataFrame) -> Floats | float:
        """Return log₁₀ of the stress at x = 0: each row's tensile strength for Wilshire, else 0."""
        if self.tensile_mpa is None:
            return 0.0
        return np.log10(_fill_tensile_strength(new, self.tensile_mpa))

    def _evaluate_terms(self, x: Floats, t: Floats) -> Floats:
        return self.coefficients @ np.array(self.build_terms(x, t, *self.settings))

    def _get_intercepts(self, new: pd.DataFrame) -> Floats:
        heats = normalise_labels(new.heat) if "heat" in new else [None] * len(new)
        return self.intercepts.reindex(heats).fillna(self.intercepts.mean()).to_numpy()


def fit_classical(table: pd.DataFrame, parameter: str, degree: int = 2) -> ClassicalFit:
    """Fit a classical parameter to the ruptures of a table.

    Parameters
    ----------
    table
        A tidy table, in K, MPa and hours.
    parameter
        A key of `PARAMETERS`, or "Wilshire". Letter case, hyphens, dashes and spaces are ignored.
        Wilshire's equation needs `tensile_mpa`, the tensile strength at the test temperature. A
        blank is interpolated between the temperatures that have one, and is NaN outside them.
    degree
        The degree of the polynomial in log stress. Region splitting and Wilshire have none.

    Returns
    -------
    The fit. Tests that cannot determine every coefficient, such as tests at one temperature,
    raise InputError.
    """
    parameter = _resolve_name(parameter)
    if isinstance(degree, bool) or not isinstance(degree, Real) or degree < 1 or degree % 1:
        raise InputError(
            f"degree must be a positive integer; got {format_arguments(degree=degree)}."
        )
    ruptures, degree = validate_tests(table).dropna(subset="rupture_h"), int(degree)
    tensile_mpa = None
    if parameter == WILSHIRE:
        if WILSHIRE not in list_parameters(ruptures):
            raise InputError("Wilshire needs a tensile_mpa at two test temperatures or more.")
        require_positive(ruptures.dropna(subset="tensile_mpa"), ["tensile_mpa"])
        tensile_mpa = ruptures.groupby("temperature_k").tensile_mpa.mean().dropna()
        stress_ratio = ruptures.stress_mpa / _fill_tensile_strength(ruptures, tensile_mpa)
        ruptures = ruptures.assign(stress_mpa=stress_ratio).dropna(subset="stress_mpa")
    build_terms, list_constants = _EQUATIONS[parameter]
    (x, t), life = _get_conditions(ruptures), np.log10(ruptures.rupture_h.to_numpy(float))
    heat_index, heats = pd.factorize(ruptures.heat)

    def fit_linear_terms(constants: tuple[float, ...]) -> ClassicalFit | None:
        columns = np.array([*build_terms(x, t, degree, *constants), life])
        means = np.array([np.bincount(heat_index, c) for c in columns]) / np.bincount(heat_index)
        centred = columns - means[:, heat_index]
        norms = np.linalg.norm(columns, axis=1) + 1e-300
        # By convention, Wilshire's equation takes the stress term as the response, not log life.
        response = len(columns) - (2 if parameter == WILSHIRE else 1)
        design = np.delete(centred / norms[:, None], response, axis=0).T
        solution, _, _, singular_values = np.linalg.lstsq(
            design, centred[response] / norms[response]
        )
        if len(life) <= len(heats) + len(solution) + len(constants) or singular_values.min() < 1e-9:
            return None
        weights = np.insert(solution, response, -1) / norms
        if abs(weights[-1] * norms[-1]) < 1e-9:  # the stress term does not depend on life
            return None
        slopes = -weights[:-1] / weights[-1]
        intercepts = pd.Series(means[-1] - slopes @ means[:-1], heats)
        rmse = float(np.sqrt(np.mean((centred[-1] - slopes @ centred[:-1]) ** 2)))
        span = np.quantile(x, [0, 0.5, 1])
        return ClassicalFit(
            build_terms, (degree, *constants), slopes, intercepts, rmse, span, tensile_mpa
        )

    grid = list_constants(x, t) if np.ptp(t) >= MIN_TEMPERATURE_RANGE_K else []
    if not (fits := list(filter(None, map(fit_linear_terms, grid)))):
        raise InputError(f"{parameter} needs more temperatures, stresses or ruptures per heat.")
    return min(fits, key=lambda fit: fit.rmse)


def list_parameters(table: pd.DataFrame) -> list[str]:
    """Return the names of `PARAMETERS`, and "Wilshire" if `table` has tensile strengths."""
    rows = table.reindex(columns=["temperature_k", "rupture_h", "tensile_mpa"]).dropna()
    return [*PARAMETERS, *[WILSHIRE] * (rows.temperature_k.nunique() > 1)]


def _fill_tensile_strength(rows: pd.DataFrame, by_temperature: pd.Series) -> Floats:
    temperatures = rows.temperature_k.to_numpy(float)
    interpolated = np.interp(temperatures, by_temperature.index, by_temperature, np.nan, np.nan)
    values = rows.reindex(columns=["tensile_mpa"]).tensile_mpa.to_numpy(float)
    return np.where(np.isnan(values), interpolated, values)


def _resolve_name(parameter: object) -> str:
    names = {re.sub(r"[\W_]", "", name).casefold(): name for name in _EQUATIONS}
    if (name := names.get(re.sub(r"[\W_]", "", str(parameter)).casefold())) is None:
        expected = format_list(map(repr, _EQUATIONS), "or")
        raise InputError(f"parameter must be {expected}; got parameter={parameter!r}.")
    return name


def _get_conditions(table: pd.DataFrame) -> tuple[Any, Any]:
    return np.log10(table.stress_mpa.to_numpy(float)), table.temperature_k.to_numpy(float)
