"""The covariance of the tests under the heat curves, in the form by which a search whitens.

The search averages over the variance ρ of one random effect of the melts: their intercept or
their stress slope. Every other variance is fixed at its estimate in the additive fit.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.arrays import Floats, Indices
from analysis.regression.mixed import marginalise_levels
from analysis.selection.covariance import Split

MAX_UNBINNED_MELTS = 500  # above this, melts of nearly equal gain are pooled
BIN_WIDTH = 0.01  # in ln gain


@dataclass(frozen=True)
class _BinnedSplit(Split):
    """Whitens at a cost that does not grow with the melts, since the number of nodes for ρ does."""

    @cached_property
    def _bins(self) -> tuple[Floats, Indices, Floats]:
        steps, bin_index, counts = np.unique(
            np.round(np.log(self.gains) / BIN_WIDTH), return_inverse=True, return_counts=True
        )
        ordered = self.between[np.argsort(bin_index, kind="stable")]
        grams = [block.T @ block for block in np.split(ordered, counts.cumsum()[:-1])]
        return np.exp(BIN_WIDTH * steps), counts, np.array(grams)

    def whitened(self, rho: float) -> tuple[Floats, float]:
        gains, counts, grams = self._bins
        gram = self.within.T @ self.within + np.tensordot(1 / (1 + rho * gains), grams, axes=1)
        gram[np.diag_indices_from(gram)] *= 1 + 1e-11  # so that duplicate columns can be factored
        factor, latent = np.linalg.cholesky(gram).T.astype(float), self.n_latent
        logs = counts @ np.log1p(rho * gains) + np.log(factor.diagonal()[:latent] ** 2).sum()
        return factor[latent:, latent:], self.log_determinant + logs


@dataclass(frozen=True)
class CurveCovariance:
    """A covariance relative to the noise variance: features are scaled by their SD over its SD.

    Attributes
    ----------
    nested_features, widths, group_indices
        The features of the melts and of the levels within them, as in `solve_mixed_model`.
    shared_features
        The features whose coefficients are shared between melts.
    loading
        The feature of the random effect whose variance is ρ.
    weights
        Each test's relative precision.
    row_scale
        Converts the response to log life, up to a constant factor.
    censoring_correction
        The sum of squares, of the standardised response, that the run-outs' pseudo-observations
        lack. They scatter less than tests do, so the search would underestimate the noise.
    extra_variance
        Additional variance of the random effect, by melt index.
    """

    nested_features: Floats
    widths: list[int]
    group_indices: Indices
    shared_features: Floats
    loading: Floats
    weights: Floats
    row_scale: Floats
    censoring_correction: float
    extra_variance: dict[int, float] = field(default_factory=dict)

    def split(self, matrix: Floats) -> Split:
        """Split the (test, column) `matrix` into what each melt's effect explains, and the rest."""
        raw = np.column_stack(
            [self.loading, self.shared_features, matrix * self.row_scale[:, None]]
        )
        _, solved, _ = marginalise_levels(
            self.nested_features, raw, self.widths, self.group_indices, self.weights
        )
        solved *= self.weights[:, None]
        melt = self.group_indices[-1]
        cross = pd.DataFrame(solved * self.loading[:, None]).groupby(melt).sum().to_numpy()
        gains = np.maximum(cross[:, 0], 1e-12)
        effects = (cross[:, 1:] / gains[:, None])[melt]
        gram = (raw[:, 1:] - raw[:, :1] * effects).T @ (solved[:, 1:] - solved[:, :1] * effects)
        latent = np.arange(self.shared_features.shape[1])
        gram[latent, latent] += 1
        gram[-1, -1] += self.censoring_correction
        eigenvalues, eigenvectors = np.linalg.eigh((gram + gram.T) / 2)
        inflation, inflated = np.ones(len(gains)), list(self.extra_variance)
        inflation[inflated] += gains[inflated] * list(self.extra_variance.values())
        return (Split if len(gains) <= MAX_UNBINNED_MELTS else _BinnedSplit)(
            np.sqrt(eigenvalues.clip(0))[:, None] * eigenvectors.T,
            cross[:, 1:] / np.sqrt(gains * inflation)[:, None],
            gains / inflation,
            n_latent=len(latent),
            log_determinant=float(np.log(inflation).sum()),
        )
