"""The fits of the default life model, from the least flexible to those that predict."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np
import pandas as pd

from analysis.arrays import Floats, Mask
from analysis.creep.data.slopes import estimate_stress_exponents
from analysis.creep.data.temperatures import assign_nominal_temperatures
from analysis.creep.data.training import TrainingData
from analysis.creep.models.hierarchical.basis import Basis
from analysis.creep.models.hierarchical.config import Config
from analysis.creep.models.hierarchical.heat_curves import (
    ADDITIVE_BASES,
    COMPOSITION_BASES,
    FACTOR,
    PREDICTIVE_BASES,
    SCALE,
    TABLE,
    HeatCurves,
    LoadingFunctions,
    ModelInputs,
    ModelSpec,
    Term,
    fit_curves,
)
from analysis.creep.models.options import FitOptions
from analysis.regression.variances import Estimate, Observations, initialise_estimate
from analysis.selection.factors import encode_levels

MAX_VARIANCE_TESTS = 5000  # the variances of a larger table are estimated from a sample
ITERATION_COUNT = 4  # of Gauss–Newton steps for δ, and of variance updates within each


@dataclass(frozen=True)
class CurveFitter:
    """Fits heat curves to `data`, with the constant and degree of `options`."""

    data: TrainingData
    options: FitOptions
    config: Config

    def detect_gross_outliers(self) -> Floats:
        """Return each gross outlier's residual in decades, and 0 for each other test.

        The curve is parametric: a flexible one would fit a stress that is mistyped tenfold.
        """
        min_residual, sd = self.config.gross_outlier_residual, 2 * self.config.heat_sd
        terms = [Term(level, "intercept", sd) for level in ("batch", "heat", "melt")]
        terms += self._build_factor_terms("intercept")
        fitter = replace(self, options=replace(self.options, degree=None))
        observations = replace(
            self.observations,
            min_shortfall=np.maximum(self.observations.min_shortfall, min_residual),
            min_excess=min_residual,
        )
        start, count = (
            initialise_estimate(observations),
            ITERATION_COUNT * (1 if self._sample else 2),
        )
        estimate = fit_curves(*fitter._build_spec(terms, {}), observations, start, count).estimate
        return np.where(estimate.outlier_variance > min_residual**2, estimate.loo_residuals, 0)

    def fit_additive(self, loadings: LoadingFunctions) -> tuple[HeatCurves, dict[str, Floats]]:
        """Fit the model for the searches, whose `loadings` has the key "descriptors".

        It has no δ, and its smooth deviations are orthogonal to the intercept and stress slope.

        Returns
        -------
        The fit, and its basis values at the tests.
        """
        spec, inputs = self._build_spec(self._build_terms(ADDITIVE_BASES, loadings), loadings)
        values = spec.basis(inputs.centred_log_stress, inputs.temperature_ratio)
        values["stress_slope"] = values["stress_slope"] - values["stress_slope"].mean()
        linear = np.hstack([values[name] for name in ADDITIVE_BASES])
        deviation = values["smooth_deviation"]
        values["smooth_deviation"] = deviation - linear @ np.linalg.lstsq(linear, deviation)[0]
        start, count = initialise_estimate(self.observations), 3 * ITERATION_COUNT
        if self._sample:
            start = start.copy_variances(self._sample.fit_additive(loadings)[0].estimate)
            count = ITERATION_COUNT
        curves = fit_curves(
            spec, inputs, self.observations, start, count, not self._sample, basis_values=values
        )
        # This fit predicts nothing, so it drops the factors, which are most of its memory.
        return replace(curves, solution=replace(curves.solution, factors=[])), values

    def fit_predictive(
        self, loadings: LoadingFunctions, start: Estimate | None = None
    ) -> HeatCurves:
        """Fit a model that predicts, from the estimate `start` if there is one.

        `loadings` is empty for a model without composition. Otherwise it has the descriptors as
        "shifts" and as "tilts", each weighted by its search, and the features of a "kernel".
        """
        terms, observations = self._build_terms(PREDICTIVE_BASES, loadings), self.observations
        if self.flat_heats:
            loadings = {**loadings, "flat": partial(_encode_heats, groups=self.flat_heats)}
            sd, names = self.config.typical_slope, ("intercept", "stress", "constant")
            terms += [Term(TABLE, name, sd, np.inf, "flat") for name in names]
            terms.append(Term(TABLE, "surface", self.config.max_smooth_sd, np.inf, "flat"))
        spec, inputs = self._build_spec([t for t in terms if t.basis_name != SCALE], loadings)
        start, count = start or initialise_estimate(observations), ITERATION_COUNT
        if self._sample:
            start, count = start.copy_variances(self._sample.fit_predictive(loadings).estimate), 1
        curves = fit_curves(spec, inputs, observations, start, count, not self._sample)
        spec = replace(spec, terms=(*spec.terms, *(t for t in terms if t.basis_name == SCALE)))
        for _ in range(2 if self._sample else ITERATION_COUNT):
            estimate, previous = curves.estimate, curves.posterior_mean
            del curves  # frees its factors
            curves = fit_curves(
                spec, inputs, observations, estimate, count, not self._sample, previous
            )
        return curves

    @cached_property
    def observations(self) -> Observations:
        """The log₁₀ lives in hours, with the thresholds for outliers."""
        config = self.config
        return Observations(
            self.data.log_durations,
            self.data.is_censored,
            config.noise_sd,
            np.where(self.data.is_censored, config.suspect_z, config.outlier_z),
            np.where(
                self._is_long_test, 2 * config.gross_outlier_residual, config.outlier_residual
            ),
            config.outlier_residual,
        )

    @cached_property
    def is_lowest_stress(self) -> Mask:
        """Whether each test is a rupture at the lowest stress of any at its temperature."""
        stress = self.data.table.stress_mpa.mask(self.data.is_censored)
        return (stress == stress.groupby(self._temperatures).transform("min")).to_numpy()

    @cached_property
    def flat_heats(self) -> list[list[str]]:
        """The heats of each melt whose life is far less sensitive to stress than its family's.

        Each such melt gets a curve of its own, or it would flatten the mean curve.
        """
        config, materials = self.config, self.data.materials
        exponents, errors = estimate_stress_exponents(self.data, config.noise_sd)
        by_family = pd.Series(exponents).groupby(materials.family_of_melt)
        typical = by_family.transform("median").where(by_family.transform("count") > 2)
        is_flat = exponents + 2 * errors < config.flat_slope_ratio * typical.to_numpy()
        heats = self.data.table.heat
        return [list(heats[materials.melt_of_test == m].unique()) for m in np.flatnonzero(is_flat)]

    @cached_property
    def is_flat(self) -> Mask:
        """Whether each test is on one of `flat_heats`."""
        return self.data.table.heat.isin([h for heats in self.flat_heats for h in heats]).to_numpy()

    @property
    def rank(self) -> int:
        """The number of smooth functions for each melt. Memory grows with it, times the batches."""
        if self.data.materials.group_indices["batch"].max() >= MAX_VARIANCE_TESTS:
            return self.config.rank // 8
        return self.config.rank // (2 if len(self.data.table) > 4 * MAX_VARIANCE_TESTS else 1)

    @cached_property
    def basis(self) -> Basis:
        """The basis functions that cover the ruptures, except those of `flat_heats`."""
        mask = ~self.data.is_censored & ~self.is_flat
        ruptures = self.data.table[["stress_mpa", "temperature_k"]][mask]
        stress, temperature = ruptures.to_numpy(float).T
        constant, degree = self.options.constant, self.options.degree
        rank = min(4 * self.rank, self.config.rank * 3 // 2)
        return Basis(np.log10(stress), temperature, constant, degree, rank, self.config)

    @cached_property
    def _sample(self) -> Self | None:
        """For a large table, the fitter of a fixed random sample, which estimates the variances."""
        materials, size = self.data.materials, MAX_VARIANCE_TESTS
        if len(self.data.table) <= size:
            return None
        rng, melt_count = np.random.default_rng(0), len(materials.melts)
        shuffled = materials.group_indices.sample(frac=1, random_state=rng).groupby("melt")["melt"]
        capped = shuffled.head(max(100, size // melt_count))
        melt_order = rng.permutation(melt_count)[capped]
        rows = np.sort(capped.index[np.argsort(melt_order, kind="stable")[:size]])
        return replace(self, data=self.data.select_rows(rows))

    def _build_spec(
        self, terms: list[Term], loadings: LoadingFunctions
    ) -> tuple[ModelSpec, ModelInputs]:
        """Return the model with the parametric mean curve and `terms`, and its training inputs."""
        config, materials = self.config, self.data.materials
        mean_curve = (
            Term(TABLE, "activation", 30, np.inf),  # a flat prior
            Term(TABLE, "stress", config.typical_slope / 2, np.inf, mean=-config.typical_slope),
            Term(TABLE, "constant", config.constant_sd, np.inf),
        )
        indicators = {
            FACTOR.format(name): partial(_encode_factor, name=name, levels=levels)
            for name, levels in materials.factors.items()
        }
        spec = ModelSpec(self.basis, materials, (*mean_curve, *terms), {**loadings, **indicators})
        return spec, spec.build_inputs(self.data.table, materials.group_indices)

    def _build_terms(self, names: tuple[str, ...], loadings: LoadingFunctions) -> list[Term]:
        """Return the bases `names` at every level, the smooth terms, and those of `loadings`."""
        config, sds, max_sd = self.config, self._prior_sds, self.config.max_smooth_sd
        return [
            *(Term(level, n, sds[n]) for level in ("batch", "heat", "melt") for n in names),
            Term("melt", "temperature_slope", config.heat_sd),
            Term("melt", "smooth_deviation", config.heat_sd, rank=self.rank, max_sd=max_sd),
            *(Term("family", n, sds[n] * config.family_ratio, config.family_weight) for n in names),
            Term(TABLE, "surface", 2 * config.heat_sd, max_sd=max_sd),
            *self._build_factor_terms(*names),
            *(
                Term(TABLE, name, 2 * sds[name], loadings=key)
                for key in loadings
                for name in COMPOSITION_BASES.get(key, ())
            ),
        ]

    def _build_factor_terms(self, *names: str) -> list[Term]:
        """Return the bases `names` for each factor, whose levels may differ as families do."""
        sds, ratio = self._prior_sds, self.config.family_ratio
        return [
            Term(TABLE, name, sds[name] * ratio, loadings=FACTOR.format(factor))
            for factor in self.data.materials.factors
            for name in names
        ]

    @property
    def _prior_sds(self) -> dict[str, float]:
        """The SD between heats of each basis's coefficient, for equal effects on life."""
        sd = self.config.heat_sd
        slopes = dict.fromkeys(["stress_slope", "normalised_stress_slope"], sd / 2)
        return {"intercept": sd, SCALE: sd / self.config.typical_slope, **slopes}

    @cached_property
    def _temperatures(self) -> Floats:
        return assign_nominal_temperatures(self.data.table).to_numpy()

    @cached_property
    def _is_long_test(self) -> Mask:
        """Whether each test may show a late loss of strength, and so is no outlier if it is early.

        It must be the only rupture at the lowest stress of its temperature, or else among the
        longer half of the ruptures, and either at that stress or not outlasted at a higher one.
        """
        life, is_lowest = self.data.log_durations, self.is_lowest_stress
        tests = self.data.materials.group_indices.assign(life=life, kelvin=self._temperatures)
        ordered = tests.iloc[np.argsort(-self.data.table.stress_mpa.to_numpy(), kind="stable")]
        running_max = ordered.groupby(["batch", "kelvin"]).life.cummax().sort_index().to_numpy()
        is_outlasted = life < running_max - self.config.outlier_residual / 2
        is_long = life >= np.median(life[~self.data.is_censored])
        is_only = pd.Series(is_lowest).groupby(self._temperatures).transform("sum").to_numpy() == 1
        return (is_lowest & is_only) | (is_long & (is_lowest | ~is_outlasted))


def _encode_heats(rows: pd.DataFrame, groups: list[list[str]]) -> Floats:
    return np.column_stack([rows.heat.isin(heats) for heats in groups]).astype(float)


def _encode_factor(rows: pd.DataFrame, name: str, levels: tuple[str, ...]) -> Floats:
    return encode_levels(rows[name], levels)
