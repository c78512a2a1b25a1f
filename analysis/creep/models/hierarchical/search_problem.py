"""The two search problems: which candidates shift a heat's curve, and which tilt it.

For a tilt, each candidate is multiplied by centred log stress, and the melts' stress slopes replace
their intercepts as the random effect.
"""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Literal

import numpy as np
import pandas as pd

from analysis.arrays import Floats
from analysis.creep.data.lmp import compute_lmp
from analysis.creep.data.training import TrainingData
from analysis.creep.models.hierarchical.composition import Composition
from analysis.creep.models.hierarchical.covariance import CurveCovariance
from analysis.creep.models.hierarchical.heat_curves import FACTOR, TABLE, HeatCurves, ModelInputs
from analysis.creep.models.hierarchical.stages import CurveFitter
from analysis.regression.variances import NOISE
from analysis.selection.covariance import Covariance, Independent
from analysis.selection.factors import is_factor
from analysis.selection.search import SearchResult, exhaustive_search

BASIS_NAMES = {"shift": "intercept", "tilt": "stress_slope"}  # that a candidate multiplies


@dataclass(frozen=True)
class SearchProblem:
    """The search for which of `candidates` have an `effect` on the curve.

    `additive` and `basis_values` are the result of `fitter.fit_additive`.
    """

    effect: Literal["shift", "tilt"]
    fitter: CurveFitter
    additive: HeatCurves
    basis_values: dict[str, Floats]
    candidates: tuple[str, ...]

    @property
    def data(self) -> TrainingData:
        """The tests."""
        return self.fitter.data

    @property
    def numeric_candidates(self) -> list[str]:
        """The candidates that are not text."""
        return [name for name in self.candidates if not is_factor(self.data.table[name])]

    def replace_data(self, data: TrainingData) -> "SearchProblem":
        """Return the problem on `data`, which has the same tests with other descriptors."""
        return replace(self, fitter=replace(self.fitter, data=data))

    def run_search(
        self,
        candidates: Sequence[str] | None = None,
        extra_sds: Mapping[int, float] | None = None,
        executor: Executor | None = None,
    ) -> SearchResult:
        """Run the search.

        Parameters
        ----------
        candidates
            A subset of the problem's candidates. The default is all of them.
        extra_sds
            Additional SD of the random effect, in decades, by melt index.
        executor
            As in `exhaustive_search`.
        """
        names, options = candidates or self.candidates, self.fitter.options
        pairs = [p for p in options.interactions if self.effect == "shift" and set(p) <= set(names)]
        keywords: dict[str, Any] = options.search_keywords | {"interactions": pairs}
        # A method with no random effect still weights the run-outs and outliers.
        covariance: Covariance = Independent(self.additive.estimate.weights)
        if options.method == "hierarchical":
            noise = self.additive.estimate.variances[NOISE]
            extra = {melt: sd**2 / noise for melt, sd in (extra_sds or {}).items()}
            covariance = replace(self.covariance, extra_variance=extra)
        return exhaustive_search(
            self.regression_table,
            self.response,
            names,
            list(self._curve_terms),
            executor=executor,
            covariance=covariance,
            **keywords,
        )

    @property
    def response(self) -> str:
        """The response's name. The intercept of log life is −C, so a fixed C needs the LMP."""
        return "log_life" if self.fitter.options.constant is None else "lmp"

    @cached_property
    def regression_table(self) -> pd.DataFrame:
        """The candidates, the terms of the mean curve, and the response."""
        table, response = self.data.table, self.additive.estimate.values
        values = table[list(self.candidates)]
        if self.effect == "tilt":
            log_stress = np.log10(table.stress_mpa)
            values = (values - values.mean()).mul(log_stress - log_stress.mean(), axis=0)
        if (constant := self.fitter.options.constant) is not None:
            response = compute_lmp(table.temperature_k, 10**response, constant)
        others = pd.DataFrame(self._curve_terms | {self.response: response}, table.index)
        return pd.concat([values, others], axis=1)

    @cached_property
    def covariance(self) -> CurveCovariance:
        """The covariance of the tests in the additive fit, without the searched effect."""
        spec, estimate, inputs = self.additive.spec, self.additive.estimate, self._inputs
        basis_name, noise = BASIS_NAMES[self.effect], estimate.variances[NOISE]
        levels = spec.levels[: spec.levels.index("melt") + 1]
        blocks: dict[str, list[Floats]] = {level: [] for level in (*levels, TABLE)}
        features = spec.build_features(inputs, self.basis_values)
        factors = self.data.materials.factors
        unsearched_factors = {FACTOR.format(n) for n in factors if n not in self.candidates}
        for term, block in zip(spec.active_terms, features, strict=True):
            is_searched = term.basis_name == basis_name and term.level in ("melt", TABLE)
            if term.loadings in unsearched_factors:
                is_searched = False
            if term.level == "family":
                family = inputs.group_indices["family"]
                block = np.eye(family.max() + 1)[family] * block
            if term.weight < np.inf and not is_searched:
                block = block * np.sqrt(estimate.variances[term.name] / noise)
                blocks.get(term.level, blocks[TABLE]).append(block)
        loading = self.basis_values[basis_name]
        if self.effect == "shift":
            blocks["melt"].append(loading * self.fitter.config.min_melt_sd / np.sqrt(noise))
        *nested, shared = (np.hstack(level_blocks) for level_blocks in blocks.values())

        is_lmp = self.response == "lmp"
        row_scale = inputs.temperature_ratio if is_lmp else np.ones(len(loading))
        response_unit = spec.basis.median_temperature_k if is_lmp else 1
        solution = self.additive.solution
        deficit = 1 - estimate.precision * (solution.posterior_variance + solution.residuals**2)
        correction = max(deficit[estimate.extra_variance > 1e-9].sum(), 0) * noise
        return CurveCovariance(
            np.hstack(nested),
            [block.shape[1] for block in nested],
            spec.stack_group_indices(inputs)[: len(levels)],
            shared,
            loading[:, 0] * row_scale,
            estimate.weights,
            row_scale,
            correction * response_unit**2 / self.regression_table[self.response].var(ddof=0),
        )

    @cached_property
    def melt_regression(self) -> tuple[pd.DataFrame, Floats, Floats]:
        """The problem reduced to one row per melt, each of about equal precision.

        It has the candidates, a column for each family, and the residual from the mean curve.
        """
        variances, residuals = self.additive.estimate.variances, self._mean_curve_residuals
        values = self.regression_table[self.numeric_candidates]
        standardised = (values - values.mean()) / values.std(ddof=0).replace(0, 1)
        nested_only = replace(
            self.covariance,
            shared_features=np.empty((len(values), 0)),
            row_scale=np.ones(len(values)),
        )
        split = nested_only.split(np.column_stack([standardised, residuals]))
        rho = variances[f"melt {BASIS_NAMES[self.effect]}"] / variances[NOISE]
        scale = 1 / np.sqrt(1 + rho * split.gains)[:, None]
        family = self.data.materials.family_of_melt * ("family" in self.additive.spec.levels)
        families = np.eye(family.max() + 1)[family] * np.sqrt(split.gains)[:, None] * scale
        rows = split.between * scale
        return pd.DataFrame(rows[:, :-1], columns=values.columns), families, rows[:, -1]

    @cached_property
    def melt_sd(self) -> float:
        """The SD in decades between the mean lives of a family's melts, whatever its cause."""
        materials = self.data.materials
        means = pd.Series(self._mean_curve_residuals).groupby(materials.melt_of_test).mean()
        return float((means - means.groupby(materials.family_of_melt).transform("mean")).std())

    @cached_property
    def _inputs(self) -> ModelInputs:
        return self.additive.spec.build_inputs(self.data.table, self.data.materials.group_indices)

    @cached_property
    def _mean_curve_residuals(self) -> Floats:
        x, r = self._inputs.centred_log_stress, self._inputs.temperature_ratio
        return self.additive.estimate.values - self.additive.posterior_mean.evaluate_mean_curve(
            x, r
        )

    @cached_property
    def _curve_terms(self) -> dict[str, Floats]:
        """The parametric terms of the mean curve, which every model of the search has."""
        basis, names = self.additive.spec.basis, ["log_stress", "stress"]
        if basis.degree is not None:
            names[1:] = [f"log_stress^{k}" for k in range(2, basis.degree + 1)]
        terms = basis.compute_stress_terms(self._inputs.centred_log_stress)
        columns = dict(zip(names, terms.T, strict=True))
        if basis.constant is not None:
            return columns
        inverse_temperature = 1 / self.data.table.temperature_k.to_numpy()
        return {f"{n}/T": x * inverse_temperature for n, x in {"1": 1, **columns}.items()}


def build_search_problem(fitter: CurveFitter, candidates: tuple[str, ...]) -> SearchProblem:
    """Fit the additive model with `fitter`, and return the problem of which `candidates` shift."""
    table = fitter.data.table
    even_odds = pd.Series(0.5, [name for name in candidates if not is_factor(table[name])])
    composition = Composition(table[even_odds.index].drop_duplicates())
    loadings = {"descriptors": partial(composition.compute_linear_features, inclusion=even_odds)}
    return SearchProblem("shift", fitter, *fitter.fit_additive(loadings), candidates)
