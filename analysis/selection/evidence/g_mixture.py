"""Zellner's prior with g averaged over, after Liang, Paulo, Molina, Clyde and Berger (2008).

A model's F then depends only on its size k and on u = −dof · ln(1 − R²):

    exp(−F) = exp(u/2) ∫ (1 + g)^(−k/2) · (1 + (exp(u/dof) − 1)/(1 + g))^(−dof/2) π(g) dg.

The enumeration computes u with no penalty, and the integral's logarithm is read from a table.
"""

from abc import abstractmethod
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from analysis.arrays import Floats, Indices, Mask, log_sum_exp
from analysis.selection.covariance import Whitener
from analysis.selection.design import Design
from analysis.selection.evidence.g_prior import GPrior
from analysis.selection.subsets import Subsets

STEPS = 48  # of the table, per unit of ln(1 + u). Cubics between them are good to 1e-6.
_CUBIC = np.linalg.inv(np.vander(np.arange(-1.0, 3)))


class GMixture(GPrior):
    """A mixture of g-priors. A subclass supplies `log_density`."""

    relative_cost = 2.0

    @staticmethod
    @abstractmethod
    def log_density(g: Floats, n: int) -> Floats:
        """Return the log prior density of `g`, for `n` rows."""

    @classmethod
    def build(cls, design: Design, rows: Whitener, max_terms: int, node_density: float) -> Self:
        """See `Evidence.build`: the g-prior's single node, with no penalty."""
        g_prior = super().build(design, rows, max_terms, node_density)
        return replace(g_prior, penalties=np.zeros((1, 1)))

    def compute_entry_energy(self, pivots: Floats) -> Floats | float:
        """Return 0, or inf for singular `pivots`: the Occam penalty is in the table."""
        return self._mask_singular(0.0, pivots)

    def combine(self, subsets: Subsets, cutoff: Floats | float = np.inf) -> Floats:
        """See `Evidence.combine`: interpolate the tabulated integral."""
        energies, (cubed, *lower) = subsets.energies[0], self._table
        position = 1 - energies
        np.log(np.maximum(position, 1, out=position), out=position)
        position *= STEPS
        cell = position.astype(np.intp)
        position -= cell
        sizes = subsets.sizes
        if self.block_widths:
            sizes = np.add.outer(self.widths @ subsets.tails, self.widths @ subsets.heads)
        cell += sizes * np.intp(cubed.shape[1])
        value = cubed.take(cell, mode="clip")
        for coefficients in lower:
            value *= position
            value += coefficients.take(cell, mode="clip")
        return np.subtract(energies / 2, value, out=value)

    @property
    def n_settings(self) -> int:
        """The number of nodes for g."""
        return len(self._quadrature[0])

    def hyperparameters(self, members: Mask, energies: Floats) -> tuple[Indices, Floats, Floats]:
        """See `Evidence.hyperparameters`: each model's posterior over the nodes for g."""
        g, sizes = self._quadrature[0], (members @ self.widths)[:, None]
        logs = self._compute_log_terms(-energies[0]) - sizes / 2 * np.log1p(g)
        probabilities = np.exp(logs - log_sum_exp(logs)[:, None])
        return np.broadcast_arrays(np.intp(0), 1 / g, probabilities)  # type: ignore[return-value]

    @property
    def _n_columns(self) -> int:
        return self.r_factors.shape[2] - self.n_fixed - 1

    @property
    def _largest_u(self) -> float:
        response = self.r_factors[0, self.n_fixed :, -1] ** 2
        return self.dof * np.log(response.sum() / response[-1])

    @cached_property
    def _quadrature(self) -> tuple[Floats, Floats]:
        """Nodes for g and their log weights: the trapezium rule in ln g, out to tails of 1e-8."""
        n, step = self.dof + self.n_fixed, min(0.5, np.sqrt(2 / (self._n_columns + 1)))
        g = np.exp(np.arange(-22, np.log(n) + self._largest_u / self.dof + 36, step))
        return g, self.log_density(g, n) + np.log(g * step)

    def _compute_log_terms(self, u: Floats) -> Floats:
        """ln of the (u, g) terms of the integral, for k = 0."""
        g, log_weights = self._quadrature
        return log_weights - self.dof / 2 * np.log1p(np.expm1(u / self.dof)[:, None] / (1 + g))

    @cached_property
    def _table(self) -> Floats:
        """(Power, k, cell): the cubic in each cell, highest power first."""
        positions = np.arange(-1, np.log1p(self._largest_u) * STEPS + 4)
        terms, per_term = (
            self._compute_log_terms(np.expm1(positions / STEPS)),
            np.log1p(self._quadrature[0]),
        )
        values = [log_sum_exp(terms - k / 2 * per_term) for k in range(self._n_columns + 1)]
        windows = np.lib.stride_tricks.sliding_window_view(np.array(values), 4, axis=1)
        return np.ascontiguousarray(np.moveaxis(windows @ _CUBIC.T, 2, 0))
