"""Zellner's prior: the candidates' coefficients have the precision λG/σ², where λ = 1/g."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from analysis.arrays import Floats, Indices
from analysis.selection.covariance import Whitener
from analysis.selection.design import Design
from analysis.selection.evidence.base import Evidence, whiten_design

JITTER = 1e-32  # a negligible ridge penalty, which prevents 0/0 in the enumeration


@dataclass(frozen=True)
class GPrior(Evidence):
    """One node, at g = n. F is relative to the model with no candidate."""

    null: float  # that model's free energy
    singular: float  # a pivot this small makes a subset singular, and its evidence 0

    @classmethod
    def build(cls, design: Design, rows: Whitener, max_terms: int, node_density: float) -> Self:
        """See `Evidence.build`: whiten at ρ = 0, and score the model with no candidate."""
        n, fixed = len(design.matrix), design.n_fixed
        r_factors, (offset,) = whiten_design(design, rows, np.zeros(1))
        data, dof = r_factors[0], n - fixed
        null = np.log(np.abs(data.diagonal()[:fixed])).sum()
        null += dof * np.log(np.linalg.norm(data[fixed:, -1]))
        singular = (data[:, :-1] ** 2).sum(axis=0).max() * design.resolution**2
        node = np.zeros((1, 1), np.intp), np.array([[1 / n]]), np.array([[-null]])
        return cls(r_factors, np.zeros(1), *node, fixed, dof, null + offset, singular)

    @property
    def baseline(self) -> float:
        """The free energy of the model with no candidate."""
        return self.null

    def compute_entry_energy(self, pivots: Floats) -> Floats | float:
        """Return ln(1 + g), or inf for singular `pivots`."""
        return self._mask_singular(float(np.log1p(1 / self.penalties.item())), pivots)

    def factor_regressions(
        self, rho_index: Indices, penalties: Floats, candidates: Indices
    ) -> Floats:
        """See `Evidence`: the prior equals the data's rows times √λ, with a response of 0."""
        jitter = np.full(len(penalties), JITTER * self.dof)
        factor = super().factor_regressions(rho_index, jitter, candidates)
        rows, stretch = factor[:, self.n_fixed : -1], np.sqrt(1 + penalties)
        added_residual = np.linalg.norm(rows[..., -1], axis=1) * np.sqrt(penalties) / stretch
        factor[:, -1, -1] = np.hypot(factor[:, -1, -1], added_residual)
        rows[..., :-1] *= stretch[:, None, None]
        rows[..., -1] /= stretch[:, None]
        return factor

    def _compute_prior_sds(self, penalties: Floats) -> Floats:
        return np.ones_like(penalties)

    def _mask_singular(self, cost: float, pivots: Floats) -> Floats | float:
        if pivots.min(initial=np.inf) > self.singular:
            return cost
        return np.where(pivots > self.singular, cost, np.inf)
