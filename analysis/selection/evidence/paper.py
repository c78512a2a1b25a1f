"""Sakurai's Eqs. 3–12, with β_N profiled out, which leaves λ = β_d/β_N to optimise."""

from typing import Self

import numpy as np

from analysis.arrays import Floats, Indices, Mask
from analysis.selection.covariance import Whitener
from analysis.selection.design import Design
from analysis.selection.evidence import interpolate
from analysis.selection.evidence.base import Evidence, compute_min_residual, whiten_design
from analysis.selection.subsets import Subsets


class Paper(Evidence):
    """Every term is penalised, the intercept too, and each model takes its own best λ."""

    has_null = False
    relative_cost = 30.0
    margin = interpolate.HALF_WIDTH

    @classmethod
    def build(cls, design: Design, rows: Whitener, max_terms: int, node_density: float) -> Self:
        """See `Evidence.build`: equally spaced nodes in ln λ, covering every model's optimum."""
        n, d = len(design.matrix), len(design.terms)
        centre, scale = design.response_scaling
        (data,), (offset,) = whiten_design(design, rows, np.zeros(1))
        mean, residual, total = centre / scale, compute_min_residual(data), (data[:, -1] ** 2).sum()
        data[:, -1] += mean * data[:, 0]

        # Every model's F falls while λ < RSS / (2n|w|²), and is flat to 1e-7 once λ > 1e7·tr G.
        spectrum = np.linalg.svd(data[:-1, :-1], compute_uv=False) ** 2
        nonzero = spectrum[spectrum > 1e-26 * spectrum.mean()]
        min_eigenvalue = nonzero.min() * (1 if len(nonzero) == d else 1e-6)
        lowest = np.log(residual / (2 * n * (mean**2 + total / min_eigenvalue)))
        lowest -= interpolate.HALF_WIDTH * interpolate.SPACING
        penalties = np.exp(np.arange(lowest, np.log(1e7 * spectrum.sum()), interpolate.SPACING))
        # No optimum lies where the best conceivable energy exceeds the least of the worst.
        intercept_square, shrinkage = (
            data[0, -1] ** 2,
            penalties / ((data[0] ** 2)[:-1].sum() + penalties),
        )
        best = n * np.log(residual + intercept_square * shrinkage)
        shrinkage = penalties / (data[0, 0] ** 2 + penalties)
        worst = n * np.log((data[1:, -1] ** 2).sum() + intercept_square * shrinkage)
        worst += d * np.log1p(spectrum.mean() / penalties)
        count = (
            max((best <= worst.min()).sum(), interpolate.HALF_WIDTH) + interpolate.HALF_WIDTH + 1
        )
        penalties = penalties[:count, None]

        offset += n / 2 * (1 + np.log(2 * np.pi / n)) + n * np.log(scale)
        nodes = np.zeros(penalties.shape, np.intp), penalties, np.full_like(penalties, offset)
        return cls(data[None], np.zeros(1), *nodes, design.n_fixed, dof=n)

    @classmethod
    def drop_redundant_terms(cls, design: Design) -> Design:
        """Return `design` unchanged: a proper prior can fit collinear terms."""
        return design

    def combine(self, subsets: Subsets, cutoff: Floats | float = np.inf) -> Floats:
        """See `Evidence.combine`: interpolate the optimum over λ, for models below `cutoff`."""
        minima = subsets.energies.min(axis=0)
        if len(subsets.energies) == 1:
            return minima / 2
        needs_interpolation = minima < 2 * cutoff
        minima[needs_interpolation] = interpolate.find_minima(
            subsets.energies[:, needs_interpolation]
        )[0]
        return minima / 2

    def compute_importance_weights(self, members: Mask) -> Floats:
        """Return, for `members`, the evidence at the best λ over its sum on the nodes, times 5."""
        subsets = self.on_every_node(members)
        return 5 * np.exp(super().combine(subsets) - self.combine(subsets))[0]

    def compress_nodes(self, subsets: Subsets) -> Self:
        """Return the evidence on one contiguous run of nodes around the optima of `subsets`."""
        best = subsets.energies.argmin(axis=0)
        half_width, last = self.margin + 3, self.n_nodes - 1
        run = np.arange(
            min(best.min(), last - half_width) - half_width,
            max(best.max(), half_width) + half_width + 1,
        )
        return self.restrict_nodes(run[(run >= 0) & (run <= last), None])

    @property
    def n_settings(self) -> int:
        """Each model has one λ."""
        return 1

    def hyperparameters(self, members: Mask, energies: Floats) -> tuple[Indices, Floats, Floats]:
        """See `Evidence.hyperparameters`: each model's optimal λ."""
        position = interpolate.find_minima(energies)[1][:, None]
        penalties = self.penalties[0, 0] * np.exp(interpolate.SPACING * position)
        return np.zeros(position.shape, np.intp), penalties, np.ones(position.shape)

    def estimate_noise_variance(self, residuals: Floats) -> Floats:
        """Return 1/β_N at its optimum, from the penalised sums of squares `residuals`."""
        return residuals / self.dof

    @property
    def predictive_dof(self) -> float:
        """With σ² taken as known, a new observation is normal."""
        return np.inf

    def get_response_origin(self, design: Design) -> float:
        """Return 0 for any `design`: the paper does not centre the response."""
        return 0.0

    @property
    def _first_penalised(self) -> int:
        return 0
