"""The base class of evidences: a ridge regression at each node, and a rule to combine them.

A node is one setting of the hyperparameters ρ and λ. There a subset S of k candidates has

    F = offset + ½ ln|G_S + λI| − ½ k ln λ + ½ dof · ln(penalised residual),

and the code calls 2F its energy. As written here, the fixed terms have flat priors and exp(−F) is
summed over the nodes. An evidence supplies `build`, and overrides whatever else differs.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from analysis.arrays import Floats, Indices, Mask, compute_r_factor
from analysis.errors import InputError
from analysis.selection.covariance import Whitener
from analysis.selection.design import Design
from analysis.selection.evidence.quadrature import compress_quadrature
from analysis.selection.evidence.ridge import RidgeRegressions
from analysis.selection.subsets import Subsets

# The residual never falls below this fraction of the response's SD, so a perfect fit stays finite.
NOISE_FLOOR = 1e-10


@dataclass(frozen=True)
class Evidence(ABC):
    """The nodes form a grid, along whose rows and columns the energies change smoothly."""

    r_factors: Floats  # (ρ, row, column): the whitened design
    rhos: Floats
    rho_index: Indices  # this and the next two have the grid's shape
    penalties: Floats  # λ
    offsets: Floats  # with −ln of the node's prior weight
    n_fixed: int
    dof: int
    block_widths: tuple[int, ...] = field(default=(), kw_only=True)  # as in `Design`

    has_null: ClassVar[bool] = True  # whether the subset with no candidate is a model
    margin: ClassVar[int] = 1  # rows of the grid that `combine` needs on each side of the best
    relative_cost: ClassVar[float] = 1.0  # enumeration time per subset (g-prior: 1)

    @classmethod
    @abstractmethod
    def build(cls, design: Design, rows: Whitener, max_terms: int, node_density: float) -> Self:
        """Return the evidence for the models of a design.

        Parameters
        ----------
        design, rows
            The design, and the `Whitener` of its matrix.
        max_terms
            Maximum number of candidates in a model.
        node_density
            Multiplier of the number of quadrature nodes.
        """

    @classmethod
    def from_design(
        cls, design: Design, rows: Whitener, max_terms: int, node_density: float
    ) -> Self:
        """Return the result of `build`, with the column count of each candidate attached."""
        evidence = cls.build(design, rows, max_terms, node_density)
        return replace(evidence, block_widths=design.block_widths)

    @classmethod
    def drop_redundant_terms(cls, design: Design) -> Design:
        """Return `design` without the fixed terms that earlier ones span, for a flat prior."""
        pivots = np.abs(compute_r_factor(design.matrix[:, : design.n_fixed]).diagonal())
        if (redundant := pivots < design.resolution * pivots[0]).any():
            return cls.drop_redundant_terms(design.drop_terms([design.terms[redundant.argmax()]]))
        n_rows, min_rows = len(design.matrix), design.n_fixed + 3
        if n_rows < min_rows:
            raise InputError(
                f"data must have at least {min_rows} rows for this model; got {n_rows}."
            )
        return design

    # Scoring, for the engines.

    @property
    def n_nodes(self) -> int:
        """The size of the grid. Nodes are numbered along its rows."""
        return self.penalties.size

    @cached_property
    def widths(self) -> Indices:
        """The number of columns of each candidate."""
        n_single = self.r_factors.shape[2] - self.n_fixed - 1 - sum(self.block_widths)
        return np.array([*self.block_widths, *[1] * n_single], dtype=np.intp)

    def to_column_mask(self, members: Mask) -> Mask:
        """Return the (subset, column) mask for the (subset, candidate) mask `members`."""
        return members.repeat(self.widths, axis=1) if self.block_widths else members

    def to_column_indices(self, candidates: Indices) -> Indices:
        """Return the indices of the columns of `candidates`, counted after the fixed terms."""
        if not self.block_widths:
            return candidates
        owners = np.arange(len(self.widths)).repeat(self.widths)
        return (candidates[:, None] == owners).nonzero()[1]

    @property
    def baseline(self) -> float:
        """The free energy relative to which the models' free energies are given."""
        return 0.0

    def factor_nodes(self, nodes: Indices, candidates: Indices) -> tuple[Floats, Floats]:
        """Project out the fixed terms at each of `nodes`.

        Returns
        -------
        partial_energies, r_factors
            The energy of the fixed terms without its residual term, and the remaining R factor of
            the columns `candidates`, from `to_column_indices`, and the response.
        """
        penalties, fixed = self.penalties.ravel()[nodes], self.n_fixed
        factor = self.factor_regressions(self.rho_index.ravel()[nodes], penalties, candidates)
        prior_sds = self._compute_prior_sds(penalties)
        factor[:, :, self._first_penalised : -1] *= prior_sds[:, None, None]
        pivots = factor.diagonal(axis1=1, axis2=2)[:, :fixed] ** 2
        partial_energies = 2 * self.offsets.ravel()[nodes] + np.log(pivots).sum(axis=1)
        return partial_energies, factor[:, fixed:, fixed:]

    def compute_entry_energy(self, pivots: Floats) -> Floats | float:
        """Return the energy that including a column with `pivots` adds, residual term excepted."""
        return np.log(pivots)

    def factor_conditional(
        self, members: Mask, nodes: Indices, block: Indices
    ) -> tuple[Floats, Floats]:
        """Return `factor_nodes(nodes, block)`, with each row of `members` already included."""
        members, block = self.to_column_mask(members), self.to_column_indices(block)
        sizes = members.sum(axis=1)
        size = sizes.max(initial=0)
        is_member = np.arange(size) < sizes[:, None]
        included = np.full(is_member.shape, members.shape[1] + 1)  # padded with the zero column
        included[is_member] = members.nonzero()[1]
        columns = np.hstack([included, np.tile(block, (len(included), 1))])
        repeats = len(nodes) // len(members)
        partial_energies, factor = self.factor_nodes(nodes, np.tile(columns, (repeats, 1)))
        pivots = factor.diagonal(axis1=1, axis2=2)[:, :size] ** 2
        entry_energy = np.where(
            np.tile(is_member, (repeats, 1)), self.compute_entry_energy(pivots), 0
        ).sum(axis=1)
        return partial_energies + entry_energy, factor[:, size:, size:]

    def compute_energies(self, members: Mask, nodes: Indices) -> Floats:
        """Return the (node, subset) energies of `members`, each at its own column of `nodes`."""
        nodes = np.broadcast_to(nodes, (len(nodes), len(members)))
        energies, sizes = np.empty(nodes.shape), self.to_column_mask(members).sum(axis=1)
        pending = np.argsort(-sizes, kind="stable")
        while len(pending):
            count = 2**18 // (sizes[pending[0]] + self.n_fixed + 1) ** 2 // len(nodes) + 1
            indices, pending = pending[:count], pending[count:]
            partial_energies, factor = self.factor_conditional(
                members[indices], nodes[:, indices].ravel(), pending[:0]
            )
            partial_energies += self.dof * np.log(factor[:, 0, 0] ** 2)
            energies[:, indices] = partial_energies.reshape(len(nodes), -1)
        return energies

    def on_every_node(self, members: Mask) -> Subsets:
        """Return the rows of the mask `members` as `Subsets`, with their energies at every node."""
        return Subsets.from_members(
            members, self.compute_energies(members, np.arange(self.n_nodes)[:, None])
        )

    def combine(self, subsets: Subsets, cutoff: Floats | float = np.inf) -> Floats:
        """Return the (tail, head) free energies of `subsets`; approximate above `cutoff`."""
        energies = subsets.energies
        if len(energies) == 1:
            return energies[0] / 2
        minima = energies.min(axis=0)
        weights = minima - energies
        weights /= 2
        # Clipping avoids the slow path of exp for negligible results.
        np.exp(np.maximum(weights, -100, out=weights), out=weights)
        return minima / 2 - np.log(weights.sum(axis=0))

    def compute_importance_weights(self, members: Mask) -> Floats:
        """Return weights for `members` that correct the chains' sum over nodes to `combine`."""
        return np.ones(len(members))

    def restrict_nodes(self, grid: Indices, factors: Floats | float = 1.0) -> Self:
        """Return the evidence on the nodes in `grid`, with their weights times `factors`."""
        return replace(
            self,
            rho_index=self.rho_index.ravel()[grid],
            penalties=self.penalties.ravel()[grid],
            offsets=self.offsets.ravel()[grid] - np.log(factors),
        )

    def compress_nodes(self, subsets: Subsets) -> Self:
        """Return the evidence on the fewest nodes that reproduce the free energies of `subsets`."""
        probabilities = self._compute_node_probabilities(subsets.energies[:, 0])
        nodes, factors = compress_quadrature(
            probabilities, np.indices(self.penalties.shape, float).reshape(2, -1)
        )
        return self.restrict_nodes(nodes[:, None], factors[:, None])

    # Fitting, for the posterior.

    @property
    def n_settings(self) -> int:
        """The number of settings that `hyperparameters` gives each model."""
        return self.n_nodes

    def hyperparameters(self, members: Mask, energies: Floats) -> tuple[Indices, Floats, Floats]:
        """Return the hyperparameter settings of `members`, given their (node, model) `energies`.

        Returns
        -------
        rho_index, penalties, probabilities
            The index of ρ, the value of λ and the posterior probability of each (model, setting).
        """
        nodes = self.rho_index.ravel(), self.penalties.ravel()
        return np.broadcast_arrays(*nodes, self._compute_node_probabilities(energies))  # type: ignore[return-value]

    def factor_regressions(
        self, rho_index: Indices, penalties: Floats, candidates: Indices
    ) -> Floats:
        """Return the R factors of ridge regressions of the response on fixed terms and candidates.

        Parameters
        ----------
        rho_index, penalties
            The index of ρ and the value of λ in each regression.
        candidates
            Indices of candidate columns: one array for all regressions, or a row for each.
        """
        width = self.n_fixed + candidates.shape[-1] + 1
        columns = np.empty((len(rho_index), width), dtype=np.intp)
        columns[:] = [*range(width - 1), self.r_factors.shape[2] - 1]
        columns[:, self.n_fixed : -1] = self.n_fixed + candidates
        factorise = (
            self._ridges.factor_by_cholesky if candidates.ndim > 1 else self._ridges.factor_by_qr
        )
        return factorise(rho_index, penalties, columns)

    def estimate_noise_variance(self, residuals: Floats) -> Floats:
        """Return the estimate of σ² from the penalised sums of squares `residuals`."""
        return residuals / (self.dof - 2)

    @property
    def predictive_dof(self) -> float:
        """The degrees of freedom of Student's t for a new observation."""
        return self.dof

    def get_response_origin(self, design: Design) -> float:
        """Return the value subtracted from the response of `design` in `r_factors`."""
        return design.response_scaling[0]

    @cached_property
    def _ridges(self) -> RidgeRegressions:
        zero_column = np.zeros((*self.r_factors.shape[:2], 1))
        return RidgeRegressions(
            np.concatenate([self.r_factors, zero_column], axis=2), self._first_penalised
        )

    @staticmethod
    def _compute_node_probabilities(energies: Floats) -> Floats:
        """Return (model, node) posterior probabilities from (node, model) `energies`."""
        probabilities = np.exp((energies.min(axis=0) - energies) / 2).T
        return probabilities / probabilities.sum(axis=1, keepdims=True)

    @property
    def _first_penalised(self) -> int:
        return self.n_fixed

    def _compute_prior_sds(self, penalties: Floats) -> Floats:
        """Scaling the penalised columns by these moves −k ln λ into their pivots."""
        return 1 / np.sqrt(penalties)


def whiten_design(design: Design, rows: Whitener, rhos: Floats) -> tuple[Floats, Floats]:
    """Return the R factor of `design`, with the noise floor, and ½ ln|V| at each of `rhos`.

    `rows` is the `Whitener` of the design's matrix.
    """
    r_factors, log_determinants = map(np.array, zip(*map(rows.whitened, rhos), strict=True))
    r_factors[:, -1, -1] = np.hypot(r_factors[:, -1, -1], compute_noise_floor(design))
    return r_factors, log_determinants / 2


def compute_noise_floor(design: Design) -> float:
    """Return the minimum residual norm for `design`; larger if the response's mean is large."""
    centre, scale = design.response_scaling
    return max(NOISE_FLOOR, 1e-14 * abs(centre) / scale) * np.sqrt(len(design.matrix))


def compute_min_residual(data: Floats, rcond: float = 1e-13) -> float:
    """Return the residual sum of squares of the last column of `data` on all the others.

    Singular values below `rcond` times the largest are treated as 0.
    """
    fitted = data[:, :-1] @ np.linalg.lstsq(data[:, :-1], data[:, -1], rcond=rcond)[0]
    return float(((data[:, -1] - fitted) ** 2).sum())
