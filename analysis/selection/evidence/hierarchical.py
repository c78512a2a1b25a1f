"""The default evidence: a random effect for each group, with ρ and τ averaged over."""

from functools import cache
from typing import Self

import numpy as np

from analysis.arrays import Floats
from analysis.selection.covariance import Whitener
from analysis.selection.design import Design
from analysis.selection.evidence.base import (
    Evidence,
    compute_min_residual,
    compute_noise_floor,
    whiten_design,
)

# The priors: ln τ is uniform on this range, and √ρ is half-Cauchy with this scale.
EFFECT_RANGE = (0.25, 4.0)
SCATTER_SCALE = 1.0

_gauss_legendre = cache(np.polynomial.legendre.leggauss)


class Hierarchical(Evidence):
    """A coefficient's prior SD is τ times the total noise SD, so λ = 1/(τ²(1 + ρ))."""

    relative_cost = 30.0

    @classmethod
    def build(cls, design: Design, rows: Whitener, max_terms: int, node_density: float) -> Self:
        """See `Evidence.build`: a quadrature grid over ρ and τ."""
        rhos, rho_weights = _compute_rho_nodes(design, rows, node_density)
        # k terms determine ln τ to within 1/√(2k), so the Gauss–Legendre nodes grow as √k.
        terms = min(
            len(design.terms) - design.n_fixed, max(max_terms + sum(design.block_widths), 12)
        )
        points, weights = _gauss_legendre(int(np.ceil(node_density * (4 + 2 * np.sqrt(terms)))))
        taus = np.exp(np.interp(points, [-1, 1], np.log(EFFECT_RANGE)))
        r_factors, offsets = whiten_design(design, rows, rhos)
        return cls(
            r_factors,
            rhos,
            np.indices((len(rhos), len(taus)))[0],
            1 / np.outer(1 + rhos, taus**2),
            offsets[:, None] - np.log(np.outer(rho_weights, weights / 2)),
            design.n_fixed,
            dof=len(design.matrix) - design.n_fixed,
        )


def _compute_rho_nodes(
    design: Design, rows: Whitener, node_density: float
) -> tuple[Floats, Floats]:
    """Return nodes for ρ, spaced by its posterior width, and their prior weights.

    With √ρ = sinh(x)/√m, for the largest gain m, the integrand is smooth and even in x, so the
    midpoint rule converges geometrically.
    """
    n, gains, within = len(design.matrix), rows.gains, rows.within
    if not (count := int((gains > 0).sum())):
        return np.zeros(1), np.ones(1)
    within_dof, varying = max(n - count, 1), within[:, -design.matrix.shape[1] :].any(axis=0).sum()
    log_sd = np.sqrt(2 / (count + varying) + 2 / within_dof)
    step = min(1.25 * log_sd, 0.6) / 2 / node_density
    # ρ cannot be far above the total variance over the least variance within groups.
    residual = compute_min_residual(within, rcond=1e-7) + compute_noise_floor(design) ** 2
    max_rho = np.exp(8) * n * within_dof / residual / count
    unit = 1 / np.sqrt(gains.max())
    x = np.arange(step / 2, np.arcsinh(np.sqrt(max_rho) / unit), step)
    root = unit * np.sinh(x)
    prior = 2 / np.pi * SCATTER_SCALE / (SCATTER_SCALE**2 + root**2)
    return root**2, prior * unit * np.cosh(x) * step
