"""A curve for each heat: the mean curve, plus the effects of its composition and of the heat.

    log₁₀ t = mean curve + intercept + slopes + smooth deviation + noise,   at the stress σ / 10^δ

δ is the stress scaling. Each effect is a sum over the nested levels of `materials.py` and over the
descriptors. The model is linear except in δ, which Gauss–Newton steps estimate.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from analysis.arrays import Floats, Indices
from analysis.creep.data.materials import Materials
from analysis.creep.models.hierarchical.basis import Basis
from analysis.creep.models.hierarchical.composition import Composition
from analysis.regression.mixed import Solution
from analysis.regression.variances import (
    Component,
    Estimate,
    Observations,
    fit_variance_components,
    scale_features,
)

TABLE = "table"  # the outermost grouping level, which all tests share
SCALE = "scale"  # the basis of a change in δ: minus the slope of the mean curve
BLANKS = "blanks"  # the loadings that flag blank descriptors, which no term uses
DIFFERENCE_STEP = 1e-4  # decades of stress, for that slope

ADDITIVE_BASES = ("intercept", "stress_slope")
PREDICTIVE_BASES = ("intercept", "normalised_stress_slope", SCALE)
# The bases that each named loading of the composition multiplies.
COMPOSITION_BASES = {
    "descriptors": ADDITIVE_BASES,
    "shifts": ("intercept", SCALE),
    "tilts": ("normalised_stress_slope",),
    "kernel": PREDICTIVE_BASES,
}
FACTOR = "factor {}"  # the name of a factor's loadings

LoadingFunctions = Mapping[str, Callable[[pd.DataFrame], Floats]]


@dataclass(frozen=True)
class Term:
    """The first `rank` functions of a basis, with coefficients for each group of a level.

    With `loadings`, there is a set of coefficients for each column of those, which multiplies it.
    `sd`, `weight` and `max_sd` are as in `Component`. `mean` is the prior mean of the first
    coefficient.
    """

    level: str
    basis_name: str
    sd: float
    weight: float = 0.3
    loadings: str | None = None
    rank: int | None = None
    max_sd: float = np.inf
    mean: float = 0

    @property
    def name(self) -> str:
        """The key of the term's variance."""
        return f"{self.loadings or self.level} {self.basis_name}"


@dataclass(frozen=True)
class ModelInputs:
    """Rows of a table, in the model's variables."""

    centred_log_stress: Floats  # x, the log₁₀ of stress over its median
    temperature_ratio: Floats  # r, the median temperature over T
    group_indices: dict[str, Indices]
    loadings: dict[str, Floats]

    def __getitem__(self, rows: Indices | slice) -> Self:
        return type(self)(
            self.centred_log_stress[rows],
            self.temperature_ratio[rows],
            {level: groups[rows] for level, groups in self.group_indices.items()},
            {name: values[rows] for name, values in self.loadings.items()},
        )


@dataclass(frozen=True)
class ModelSpec:
    """The terms of a model. `loading_functions` compute the named loadings of a table's rows."""

    basis: Basis
    materials: Materials
    terms: tuple[Term, ...]
    loading_functions: LoadingFunctions = field(default_factory=dict)

    @cached_property
    def levels(self) -> list[str]:
        """The grouping levels that have terms, the innermost first."""
        used = {term.level for term in self.terms}
        return [level for level in (*self.materials.levels, TABLE) if level in used]

    @cached_property
    def active_terms(self) -> list[Term]:
        """The terms that apply to this table, in order of level."""
        fixed = "constant" if self.basis.constant is not None else None
        terms = (t for t in self.terms if t.level in self.levels and t.basis_name != fixed)
        return sorted(terms, key=lambda term: self.levels.index(term.level))

    @cached_property
    def components(self) -> list[Component]:
        """The variance component of each active term."""
        return [
            Component(t.name, self.levels.index(t.level), t.sd, t.weight, t.max_sd)
            for t in self.active_terms
        ]

    def build_inputs(self, rows: pd.DataFrame, group_indices: pd.DataFrame) -> ModelInputs:
        """Convert `rows`, which have `stress_mpa`, `temperature_k` and these `group_indices`."""
        return ModelInputs(
            np.log10(rows.stress_mpa.to_numpy(float)) - self.basis.median_log_stress,
            self.basis.median_temperature_k / rows.temperature_k.to_numpy(float),
            {level: group_indices[level].to_numpy() for level in group_indices}
            | {TABLE: np.zeros(len(rows), dtype=np.intp)},
            {name: function(rows) for name, function in self.loading_functions.items()},
        )

    def stack_group_indices(self, inputs: ModelInputs) -> Indices:
        """Return the (level, row) group indices of `inputs`."""
        return np.array([inputs.group_indices[level] for level in self.levels])

    def build_features(self, inputs: ModelInputs, basis_values: dict[str, Floats]) -> list[Floats]:
        """Return each active term's (row, feature) array, given `basis_values` at `inputs`."""
        features = []
        for term in self.active_terms:
            values = basis_values[term.basis_name][:, : term.rank]
            if term.loadings:
                loadings = inputs.loadings[term.loadings]
                width = loadings.shape[1] * values.shape[1]
                values = (loadings[:, :, None] * values[:, None]).reshape(len(values), width)
            features.append(values)
        return features

    def compute_offset(self, temperature_ratio: Floats) -> Floats:
        """Return the decades of life due to the fixed constant, or to its prior mean."""
        fixed, prior_mean = self.basis.constant, self.basis.config.constant_mean
        return (prior_mean if fixed is None else fixed) * (temperature_ratio - 1)


@dataclass(frozen=True)
class PosteriorMean:
    """The posterior mean of each term's (group, loading, function) coefficients."""

    spec: ModelSpec
    coefficients: dict[Term, Floats]

    def compute_weights(self, inputs: ModelInputs) -> dict[str, Floats]:
        """Return the (row, function) weights of each basis, for the materials of `inputs`."""
        weights: dict[str, Floats] = {}
        for term, values in self.coefficients.items():
            if term.loadings:
                contribution = inputs.loadings[term.loadings] @ values[0]
            else:
                contribution = values[inputs.group_indices[term.level], 0]
            weights[term.basis_name] = weights.get(term.basis_name, 0) + contribution
        return weights

    def compute_scaling(self, inputs: ModelInputs) -> Floats:
        """Return δ for `inputs`: the log₁₀ of each row's strength over the mean curve's."""
        zeros, limit = (
            np.zeros((len(inputs.temperature_ratio), 1)),
            self.spec.basis.config.max_scaling,
        )
        return self.compute_weights(inputs).get(SCALE, zeros)[:, 0].clip(-limit, limit)

    def evaluate_mean_curve(self, centred_log_stress: Floats, temperature_ratio: Floats) -> Floats:
        """Return the log₁₀ life in hours on the curve that all heats share."""
        basis_values = self.spec.basis(centred_log_stress, temperature_ratio)
        return self._sum_shared_terms(basis_values, temperature_ratio)

    def evaluate_basis(
        self, centred_log_stress: Floats, temperature_ratio: Floats
    ) -> dict[str, Floats]:
        """Return the values of `Basis`, and of `SCALE`.

        Heats scatter by a fraction of stress, so the smooth deviation of life is proportional to
        the slope of the mean curve.
        """
        values = self.spec.basis(centred_log_stress, temperature_ratio)
        shifted = self.evaluate_mean_curve(centred_log_stress + DIFFERENCE_STEP, temperature_ratio)
        slope = (shifted - self._sum_shared_terms(values, temperature_ratio)) / DIFFERENCE_STEP
        relative_slope = np.maximum(-slope[:, None], 1) / self.spec.basis.config.typical_slope
        deviation = values["smooth_deviation"] * relative_slope
        return values | {SCALE: -slope[:, None], "smooth_deviation": deviation}

    def _sum_shared_terms(self, values: dict[str, Floats], temperature_ratio: Floats) -> Floats:
        shared = (t for t in self.coefficients if t.level == TABLE and not t.loadings)
        terms = (values[t.basis_name][:, : t.rank] @ self.coefficients[t][0, 0] for t in shared)
        return self.spec.compute_offset(temperature_ratio) + sum(terms)


@dataclass(frozen=True)
class HeatCurves:
    """A fitted model. It is linear in δ about `linearisation_point`, an earlier fit, if any.

    A fit with terms in `composition` allows for the variance that blank descriptors cause.
    """

    posterior_mean: PosteriorMean
    estimate: Estimate
    solution: Solution
    linearisation_point: PosteriorMean | None
    composition: Composition | None = None

    @property
    def spec(self) -> ModelSpec:
        """The terms of the model."""
        return self.posterior_mean.spec

    def predict_variance(self, inputs: ModelInputs, basis_values: dict[str, Floats]) -> Floats:
        """Return the posterior variance of the curves at `inputs`, in decades², without noise."""
        spec = self.spec
        features = spec.build_features(inputs, basis_values)
        scaled = scale_features(spec.components, features, self.estimate.variances)
        variance = self.solution.predict(scaled, spec.stack_group_indices(inputs))[1]
        if self.composition is None or not inputs.loadings[BLANKS].any():
            return variance
        effects = sum(basis_values[name] * effect for name, effect in self._descriptor_effects)
        effects *= inputs.loadings[BLANKS]
        return variance + (effects @ self.composition.correlation * effects).sum(axis=1)

    @cached_property
    def _descriptor_effects(self) -> list[tuple[str, Floats]]:
        """For each term in composition, its basis and its weight per SD of each descriptor."""
        assert self.composition is not None
        high, low = map(self.composition.build_axial_rows, (1, -1))
        effects = []
        for term, coefficients in self.posterior_mean.coefficients.items():
            if term.loadings in COMPOSITION_BASES:
                compute_loadings = self.spec.loading_functions[term.loadings]
                difference = compute_loadings(high) - compute_loadings(low)
                effects.append((term.basis_name, difference @ coefficients[0, :, 0] / 2))
        return effects


def fit_curves(
    spec: ModelSpec,
    inputs: ModelInputs,
    observations: Observations,
    start: Estimate,
    iteration_count: int,
    update_variances: bool = True,
    linearisation_point: PosteriorMean | None = None,
    basis_values: dict[str, Floats] | None = None,
) -> HeatCurves:
    """Fit `spec` to the `observations` at `inputs`.

    Parameters
    ----------
    start, iteration_count, update_variances
        As in `fit_variance_components`.
    linearisation_point
        An earlier fit, which is required if `spec` has terms in δ.
    basis_values
        Values that replace those of `spec.basis` at `inputs`.
    """
    x, r = inputs.centred_log_stress, inputs.temperature_ratio
    offset = spec.compute_offset(r)
    if linearisation_point is not None:
        scaling = linearisation_point.compute_scaling(inputs)
        basis_values = linearisation_point.evaluate_basis(x - scaling, r)
        offset = offset - basis_values[SCALE][:, 0] * scaling
    features = spec.build_features(inputs, basis_values or spec.basis(x, r))
    for term, block in zip(spec.active_terms, features, strict=True):
        offset = offset + term.mean * block[:, :1].sum(axis=1)
    estimate, solution = fit_variance_components(
        start,
        spec.components,
        features,
        spec.stack_group_indices(inputs),
        observations,
        offset,
        iteration_count,
        update_variances,
    )
    coefficients, first_column = {}, dict.fromkeys(spec.levels, 0)
    for term, block in zip(spec.active_terms, features, strict=True):
        level_means = solution.means[spec.levels.index(term.level)]
        means = level_means[:, first_column[term.level] :][:, : block.shape[1]]
        first_column[term.level] += block.shape[1]
        if means.size:
            loading_count = inputs.loadings[term.loadings].shape[1] if term.loadings else 1
            sd = np.sqrt(estimate.variances[term.name])
            coefficients[term] = sd * means.reshape(len(means), loading_count, -1)
            coefficients[term][..., 0] += term.mean
    return HeatCurves(PosteriorMean(spec, coefficients), estimate, solution, linearisation_point)
