"""Life models that are one regression: a Larson–Miller polynomial, shifted by composition."""

from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from analysis.arrays import Floats, Indices
from analysis.creep.data.lmp import compute_lmp, invert_lmp
from analysis.creep.data.training import TrainingData
from analysis.creep.models.base import LifeModel
from analysis.creep.models.curve import Curve, compute_powers
from analysis.creep.models.isotherms import STRENGTH_MARGINS, Isotherms, solve_log_stress
from analysis.creep.models.options import FitOptions
from analysis.schema import BATCH, add_batch_column
from analysis.selection.covariance import Independent
from analysis.selection.posterior import Posterior
from analysis.selection.search import SearchResult, exhaustive_search, fit_model


@dataclass(frozen=True)
class Polynomial:
    """The regression's terms in stress and temperature, and its response.

    With a fixed `constant`, the response is the LMP, and the terms are powers of log stress. With
    None, the response is log life, the terms are those powers over T, and the intercept is −C.
    """

    constant: float | None
    degree: int
    log_stress_range: tuple[float, float]

    @property
    def response(self) -> str:
        """The name of the response column."""
        return "log_life" if self.constant is None else "lmp"

    @property
    def terms(self) -> list[str]:
        """The names of the terms. The last `degree` of them depend on stress."""
        powers = [f"log_stress^{k}".removesuffix("^1") for k in range(1, self.degree + 1)]
        return [f"{name}/T" for name in ("1", *powers)] if self.constant is None else powers

    def add_terms(self, rows: pd.DataFrame, log_stress: Floats) -> pd.DataFrame:
        """Return `rows` with `BATCH`, and with the terms at `log_stress` (log₁₀ MPa)."""
        values = list(compute_powers(log_stress, self.log_stress_range, self.degree).T)
        if self.constant is None:
            values = [value / rows.temperature_k.to_numpy() for value in (1, *values)]
        return add_batch_column(rows).assign(**dict(zip(self.terms, values, strict=True)))

    def build_regression_table(self, ruptures: pd.DataFrame) -> pd.DataFrame:
        """Return `ruptures` with the terms and the response."""
        table = self.add_terms(ruptures, np.log10(ruptures.stress_mpa.to_numpy()))
        if self.constant is None:
            return table.assign(log_life=np.log10(table.rupture_h))
        return table.assign(lmp=compute_lmp(table.temperature_k, table.rupture_h, self.constant))

    def is_decreasing(self, posterior: Posterior) -> bool:
        """Return whether the mean life of `posterior` decreases over the tested stresses."""
        names = self.terms[len(self.terms) - self.degree :]
        slopes = posterior.coefficients.original.reindex(names).fillna(0).to_numpy()
        grid = np.linspace(*self.log_stress_range)
        lives = compute_powers(grid, self.log_stress_range, self.degree) @ slopes
        return bool((np.diff(lives) < 0).all())


@dataclass(frozen=True)
class PolynomialPredictor:
    """A posterior of the response. It makes no allowance for extrapolation."""

    polynomial: Polynomial
    posterior: Posterior
    means: pd.Series  # of each input over the heats, which replace blanks

    def build_isotherms(self, rows: pd.DataFrame) -> "PolynomialIsotherms":
        """Return the isotherms of `rows`, which have `temperature_k` and complete descriptors."""
        return PolynomialIsotherms(self, rows.fillna(self.means.to_dict()))


@dataclass(frozen=True)
class PolynomialIsotherms(Isotherms):
    """The isotherms of `rows` under a regression's posterior."""

    predictor: PolynomialPredictor
    rows: pd.DataFrame

    def predict_quantile(
        self, log_stress: Floats, probability: float, row_indices: Indices
    ) -> Floats:
        """See `Isotherms.predict_quantile`."""
        response = self._predict_response(log_stress, row_indices, value=probability).value
        constant, temperature_k = self.predictor.polynomial.constant, self._temperature_k
        if constant is None:
            return response.to_numpy()
        return invert_lmp(response.to_numpy(), temperature_k[row_indices], constant)

    def predict_sd(self, log_stress: Floats, row_indices: Indices) -> Floats:
        """Return the SD of log life, in decades."""
        sd = self._predict_response(log_stress, row_indices).sd.to_numpy()
        is_lmp = self.predictor.polynomial.constant is not None
        return sd / self._temperature_k[row_indices] if is_lmp else sd

    def predict_strength(
        self, log_life: Floats, probability: float, row_indices: Indices
    ) -> Floats:
        """See `Isotherms.predict_strength`."""
        tested = self.predictor.polynomial.log_stress_range
        return solve_log_stress(
            lambda log_stress, i: self.predict_quantile(log_stress, probability, row_indices[i]),
            log_life,
            sum(tested) / 2,
            np.add(tested, STRENGTH_MARGINS),
        )

    @property
    def _temperature_k(self) -> Floats:
        return self.rows.temperature_k.to_numpy(float)

    def _predict_response(
        self, log_stress: Floats, row_indices: Indices, **probabilities: float
    ) -> pd.DataFrame:
        rows = self.predictor.polynomial.add_terms(self.rows.iloc[row_indices], log_stress)
        return self.predictor.posterior.predict_quantiles(rows, **probabilities)


@dataclass(frozen=True, repr=False, eq=False)
class PolynomialModel(LifeModel):
    """A regression on the ruptures, averaged over the search's models."""

    default_degree: ClassVar[int] = 1

    polynomial: Polynomial
    search_result: SearchResult | None

    @classmethod
    def fit_data(
        cls,
        data: TrainingData,
        candidates: tuple[str, ...],
        options: FitOptions,
        no_search: str | None,
        executor: Executor | None,
    ) -> Self:
        """Select the polynomial, and search `candidates`. See `LifeModel.fit_data`."""
        log_stress, search = np.log10(data.table.stress_mpa), None
        polynomial = Polynomial(
            cls.default_constant if options.constant is None else options.constant,
            min(options.degree or cls.default_degree, log_stress.nunique() - 1),
            (float(log_stress.min()), float(log_stress.max())),
        )
        if options.degree is None:
            polynomial = cls.select_degree(polynomial, data.table, options.method)
        # Welds are never pooled with base metal.
        candidates = tuple(dict.fromkeys([*candidates, *data.materials.factors]))
        if candidates:
            no_search = None
            search = exhaustive_search(
                polynomial.build_regression_table(data.table),
                polynomial.response,
                candidates,
                polynomial.terms,
                executor=executor,
                **_describe_groups(data.table, options.method),
                **options.search_keywords,
            )
        return cls(data.table, data, options, candidates, no_search, polynomial, search)

    @staticmethod
    def select_degree(polynomial: Polynomial, ruptures: pd.DataFrame, method: str) -> Polynomial:
        """Return `polynomial`, or one of lower degree that suits `ruptures` under `method`."""
        return polynomial

    @property
    def search(self) -> SearchResult | None:
        """The search for what shifts the curve."""
        return self.search_result

    @cached_property
    def predictor(self) -> PolynomialPredictor:
        """The model-averaged posterior, or that of the polynomial alone without a search."""
        if self.search is None:
            posterior = fit_polynomial(self.polynomial, self.table, self.options.method)
        else:
            posterior = self.search.averaged
        materials = self.table.drop_duplicates(["heat", *self.inputs]).groupby("heat")
        return PolynomialPredictor(self.polynomial, posterior, materials[self.inputs].mean().mean())

    @cached_property
    def curve(self) -> Curve:
        """The polynomial's constant, degree and range."""
        polynomial, posterior = self.polynomial, self.predictor.posterior
        constant, sd, degree = polynomial.constant, None, polynomial.degree
        if constant is None:
            intercept = posterior.coefficients.iloc[0]
            constant, sd = -float(intercept.original), float(intercept.original_sd)
        is_fixed = self.options.degree is not None or self.default_degree == 1
        notes = (
            f"C = {constant:g}, fixed." if sd is None else f"C = {constant:.1f} ± {sd:.1f}.",
            f"Stress curve of degree {degree}, {'fixed' if is_fixed else 'selected'}.",
        )
        is_decreasing = polynomial.is_decreasing(posterior)
        return Curve(constant, sd, degree, polynomial.log_stress_range, is_decreasing, notes)


def fit_polynomial(polynomial: Polynomial, ruptures: pd.DataFrame, method: str) -> Posterior:
    """Return the posterior of `polynomial` on `ruptures` under `method`, with no candidates."""
    table = polynomial.build_regression_table(ruptures)
    grouping = _describe_groups(ruptures, method)
    return fit_model(table, polynomial.response, (), polynomial.terms, method=method, **grouping)


def _describe_groups(ruptures: pd.DataFrame, method: str) -> dict[str, Any]:
    """Return the keywords of a search for the random effects that `method` can estimate."""
    if method == "hierarchical" and ruptures.heat.nunique() > 1:
        return {"groups": "heat", "batches": BATCH}
    return {"covariance": Independent()}
