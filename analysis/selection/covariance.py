"""The covariance σ²V(ρ) of the errors, where V(ρ) = V₀ + ρK.

A `Covariance` reads the rows once and returns a `Whitener`, which whitens them at any ρ. A row of a
new group has the predictive noise variance σ²(1 + ρ).
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from analysis.arrays import Floats, compute_r_factor
from analysis.errors import InputError

# At one ρ: rows whose residuals are the posterior means of some random effects, and the effects'
# posterior variances divided by σ².
Effects = tuple[Floats, Floats]


class Whitener(Protocol):
    """Sufficient statistics of a matrix under a covariance, for any ρ."""

    @property
    def within(self) -> Floats:
        """A square root of the part of matrixᵀV⁻¹matrix that does not depend on ρ."""

    @property
    def gains(self) -> Floats:
        """The other directions have variances of about 1 + ρ·gain. Empty if V is free of ρ."""

    def whitened(self, rho: float) -> tuple[Floats, float]:
        """Return the R factor of V^(−½) times the matrix, and ln|V|, at ρ = `rho`."""

    def effects(self, new: pd.DataFrame, rhos: Floats) -> tuple[np.ndarray, list[Effects]] | None:
        """Return the random effect's index for each row of `new`, and `Effects` at each of `rhos`.

        Return None if no row belongs to a training group.
        """


class Covariance(Protocol):
    """The type of the `covariance` parameter of `exhaustive_search`."""

    def split(self, matrix: Floats) -> Whitener:
        """Return the `Whitener` of `matrix`: the standardised terms and response, row by row."""


@dataclass(frozen=True)
class Split:
    """A `Whitener` for any covariance that can be reduced to this diagonal form.

    Parameters
    ----------
    within
        Any rows whose cross-products are the part of matrixᵀV⁻¹matrix that does not depend on ρ.
    between, gains
        The other rows. Row j has the variance 1 + ρ·gains[j].
    n_latent
        Number of additional leading columns, which are integrated out. The rows of their prior are
        in `within`.
    log_determinant
        ln|V₀|, without the latent columns.
    """

    within: Floats
    between: Floats
    gains: Floats
    n_latent: int = 0
    log_determinant: float = 0.0

    def whitened(self, rho: float) -> tuple[Floats, float]:
        """Return the R factor of V^(−½) times the matrix, and ln|V|, at ρ = `rho`."""
        variances, n_latent = 1 + rho * self.gains, self.n_latent
        factor = compute_r_factor(
            np.vstack([self.within, self.between / np.sqrt(variances)[:, None]])
        )
        logs = np.log(variances).sum() + np.log(factor.diagonal()[:n_latent] ** 2).sum()
        return factor[n_latent:, n_latent:], self.log_determinant + logs

    def effects(self, new: pd.DataFrame, rhos: Floats) -> None:
        """Return None: every row of `new` is treated as a new group, at all `rhos`."""


@dataclass(frozen=True)
class Independent:
    """Rows with no random effect. Row i has the variance σ²/weights[i], and a new row σ²."""

    weights: ArrayLike = 1.0

    def split(self, matrix: Floats) -> Split:
        """Return the `Split` of `matrix`, with each row scaled by the square root of its weight."""
        weights = np.asarray(self.weights)
        is_valid = weights.dtype.kind in "biuf" and ((weights > 0) & (weights < np.inf)).all()
        if weights.shape not in [(), (len(matrix),)] or not is_valid:
            raise InputError(
                f"weights must be one positive, finite weight for each of the {len(matrix)} rows."
            )
        weights = np.broadcast_to(weights.astype(float), len(matrix))
        within = compute_r_factor(matrix * np.sqrt(weights)[:, None])
        return Split(within, matrix[:0], np.empty(0), log_determinant=-np.log(weights).sum())
