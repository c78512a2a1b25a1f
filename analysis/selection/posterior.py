"""Coefficients and predictions, for one model or averaged over many."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from numbers import Real

import numpy as np
import pandas as pd

from analysis.arrays import Floats, Indices
from analysis.errors import InputError
from analysis.selection.arguments import require_frame
from analysis.selection.components import (
    MixtureComponents,
    iter_r_factors,
    resample_weights,
    solve_coefficients,
)
from analysis.selection.covariance import Effects, Whitener
from analysis.selection.design import Design, encode_columns
from analysis.selection.evidence import Evidence

# Means and SDs use every component. Quantiles, which cost more per row, use at most this many.
MAX_INTERVAL_COMPONENTS = 1024

_Effects = dict[float, Effects]


def get_tail_probabilities(level: float) -> dict[str, float]:
    """Return the probabilities of the `lower` and `upper` ends of a central `level` interval."""
    if not (isinstance(level, Real) and 0 < level < 1):
        raise InputError(f"level must be between 0 and 1; got level={level!r}.")
    return {"lower": (1 - level) / 2, "upper": (1 + level) / 2}


@dataclass(frozen=True)
class _CoefficientMixture:
    """Distributions of the coefficients, for the standardised response."""

    weights: Floats
    means: Floats  # (component, term)
    covariances: Floats  # (component, term, term)
    noise: Floats  # the mean of σ²
    rhos: Floats

    def predict(self, rows: Floats, effects: _Effects) -> tuple[Floats, Floats]:
        """Return the (row, component) predictive means and variances at standardised `rows`.

        `effects` maps each ρ to the rows' `Effects`. If it is empty, every row is from a new group.
        """
        if not effects:
            return rows @ self.means.T, self._compute_mean_variance(rows) + self.noise * (
                1 + self.rhos
            )
        means, variances = np.empty((2, len(rows), len(self.weights)))
        for chunk in _find_runs(self.rhos):
            group_effects, effect_variance = effects[self.rhos[chunk.start]]
            adjusted_rows = rows - group_effects[:, :-1]
            means[:, chunk] = adjusted_rows @ self.means[chunk].T + group_effects[:, -1:]
            variances[:, chunk] = self._compute_mean_variance(adjusted_rows, chunk) + np.outer(
                1 + effect_variance, self.noise[chunk]
            )
        return means, variances

    def _compute_mean_variance(self, rows: Floats, chunk: slice = slice(None)) -> Floats:
        """Return xΣxᵀ for each row and component, as one matrix product."""
        pairs = (rows[:, :, None] * rows[:, None, :]).reshape(len(rows), -1)
        return np.maximum(pairs @ self.covariances[chunk].reshape(-1, pairs.shape[1]).T, 0)


def _find_runs(values: Floats) -> list[slice]:
    """Return the slices over which `values` is constant."""
    starts = [0, *(np.flatnonzero(np.diff(values)) + 1), len(values)]
    return [slice(*ends) for ends in pairwise(starts)]


@dataclass(frozen=True, repr=False)
class Posterior:
    """The posterior of the coefficients, and the predictive distribution of new observations."""

    design: Design
    evidence: Evidence
    whitener: Whitener
    components: MixtureComponents

    def __repr__(self) -> str:
        return f"<Posterior of {', '.join(map(str, self._order))}>"

    @property
    def mean(self) -> pd.Series:
        """Coefficients of the standardised terms, in the response's units (the paper's μ)."""
        return self.coefficients.standardised

    @property
    def covariance(self) -> pd.DataFrame:
        """Their covariance (the paper's Σ′)."""
        terms, scale = list(self.design.terms), self.design.response_scaling[1]
        return pd.DataFrame(self._moments[1] * scale**2, terms, terms).loc[self._order, self._order]

    @property
    def coefficients(self) -> pd.DataFrame:
        """Each term's mean and SD, per SD of the term and per unit of it."""
        mean, covariance = self._moments
        scale = self.design.response_scaling[1]
        mean = mean * scale + self._origin * (np.arange(len(mean)) == 0)
        unscaling = self.design.compute_unscaling_matrix()
        columns = {
            "standardised": mean,
            "standardised_sd": scale * np.sqrt(covariance.diagonal().clip(0)),
            "original": unscaling @ mean,
            "original_sd": scale
            * np.sqrt((unscaling @ covariance * unscaling).sum(axis=1).clip(0)),
        }
        return pd.DataFrame(columns, pd.Index(self.design.terms, name="term")).loc[self._order]

    @property
    def noise_variance(self) -> float:
        """σ², the variance between rows of one group (the paper's 1/β_N)."""
        by_rho = self._by_rho
        return float(by_rho.weights @ by_rho.noise) * self.design.response_scaling[1] ** 2

    @property
    def heat_variance(self) -> float:
        """ρσ², the variance between groups that the terms do not explain."""
        by_rho, scale = self._by_rho, self.design.response_scaling[1]
        return float(by_rho.weights @ (by_rho.noise * by_rho.rhos)) * scale**2

    @property
    def penalty(self) -> float:
        """The geometric mean of λ: the paper's β_d/β_N, or 1/g under a g-prior."""
        return float(np.exp(self.components.weights @ np.log(self.components.penalties)))

    def predict(self, new: pd.DataFrame, level: float = 0.9) -> pd.DataFrame:
        """Return the predictive distribution of a new observation at each row of `new`.

        Parameters
        ----------
        new
            A column for each term. A row of a training group or batch gets its random effect; for
            any other, the interval includes the variance between groups.
        level
            Probability of the central prediction interval.

        Returns
        -------
        DataFrame
            `mean`, `sd`, `lower` and `upper`, in the response's units.
        """
        return self.predict_quantiles(new, **get_tail_probabilities(level))

    def predict_quantiles(self, new: pd.DataFrame, **probabilities: float) -> pd.DataFrame:
        """Return `mean` and `sd` for `new` as `predict` does, and a quantile for each keyword."""
        from analysis.selection.mixture import compute_mixture_quantile  # SciPy is slow to import

        require_frame("new", new)
        rows = self.design.standardise_inputs(
            encode_columns(new, self.design.inputs, self.design.levels)
        )
        by_rho, resampled = self._by_rho, self._resampled
        no_effects: tuple[Indices, list[Effects]] = np.empty(0, np.intp), []
        effect_indices, group_effects = self.whitener.effects(new, by_rho.rhos) or no_effects
        dof = self.evidence.predictive_dof
        predictions = np.empty((len(rows), 2 + len(probabilities)))
        step = 2**15 // max(len(resampled.weights), len(self.design.terms) ** 2 // 8) + 1
        for first in range(0, len(rows), step):
            chunk = slice(first, first + step)
            effects = {
                rho: (a[effect_indices[chunk]], b[effect_indices[chunk]])
                for rho, (a, b) in zip(by_rho.rhos, group_effects, strict=False)
            }
            means, variances = by_rho.predict(rows[chunk], effects)
            mean = means @ by_rho.weights
            sd = np.sqrt((variances + (means - mean[:, None]) ** 2) @ by_rho.weights)
            means, variances = resampled.predict(rows[chunk], effects)
            means += (mean - means @ resampled.weights)[:, None]
            bounds = (
                compute_mixture_quantile(p, resampled.weights, means, variances, dof)
                for p in probabilities.values()
            )
            predictions[chunk] = np.column_stack([mean, sd, *bounds])
        predictions *= self.design.response_scaling[1]
        predictions[:, [0, *range(2, predictions.shape[1])]] += self._origin
        return pd.DataFrame(predictions, new.index, ["mean", "sd", *probabilities])

    @property
    def _origin(self) -> float:
        return self.evidence.get_response_origin(self.design)

    @property
    def _order(self) -> list[str]:
        return [
            *self.design.terms[: self.design.n_fixed],
            *self.design.list_columns(self.design.requested),
        ]

    @cached_property
    def _by_rho(self) -> _CoefficientMixture:
        return self._merge_components(
            self.components, np.unique(self.components.rho_index, return_inverse=True)[1]
        )

    @cached_property
    def _resampled(self) -> _CoefficientMixture:
        order = np.argsort(self.components.rho_index, kind="stable")
        memory_limit = 2**23 // len(self.design.terms) ** 2
        max_count = min(MAX_INTERVAL_COMPONENTS, memory_limit)
        step = (len(order) > max_count) / max_count
        indices, weights = resample_weights(self.components.weights[order], step)
        resampled = self.components.select_components(order[indices], weights / weights.sum())
        return self._merge_components(resampled, np.arange(len(indices)))

    @cached_property
    def _moments(self) -> tuple[Floats, Floats]:
        by_rho = self._by_rho
        mean = by_rho.weights @ by_rho.means
        deviations = by_rho.means - mean
        within = np.tensordot(by_rho.weights, by_rho.covariances, axes=1)
        return mean, within + deviations.T * by_rho.weights @ deviations

    def _merge_components(
        self, components: MixtureComponents, merged_index: Indices
    ) -> _CoefficientMixture:
        """Fit `components`, and merge those of equal `merged_index` by matching two moments."""
        evidence, count, width = self.evidence, merged_index.max() + 1, len(self.design.terms)
        totals = np.bincount(merged_index, components.weights).astype(float)
        fractions = components.weights / totals[merged_index]
        coefficients = np.zeros((len(merged_index), width))
        means, covariances = np.zeros((count, width)), np.zeros((count, width, width))
        noise, rhos = np.zeros(count), np.zeros(count)
        rhos[merged_index] = evidence.rhos[components.rho_index]
        for indices, terms, factor in iter_r_factors(evidence, components):
            coefficients[indices[:, None], terms] = solve_coefficients(factor)
            variance = evidence.estimate_noise_variance(factor[:, -1, -1] ** 2) * fractions[indices]
            inverse = np.linalg.inv(factor[:, :-1, :-1])
            row_offsets = merged_index[indices, None, None] * width + terms[:, :, None]
            cells = row_offsets * width + terms[:, None]
            contributions = variance[:, None, None] * (inverse @ inverse.mT)
            np.add.at(covariances.ravel(), cells.ravel(), contributions.ravel())
            np.add.at(noise, merged_index[indices], variance)
        np.add.at(means, merged_index, fractions[:, None] * coefficients)
        deviations = (coefficients - means[merged_index]) * np.sqrt(fractions)[:, None]
        for index in np.flatnonzero(np.bincount(merged_index) > 1):
            covariances[index] += (
                deviations[merged_index == index].T @ deviations[merged_index == index]
            )
        return _CoefficientMixture(totals, means, covariances, noise, rhos)
