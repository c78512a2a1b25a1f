"""The posterior as a mixture whose components are each one model at one node."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from analysis.arrays import Floats, Indices, Mask, iter_subsets_by_size
from analysis.selection.evidence import Evidence

# Above this many components, those of small weight are resampled systematically.
MAX_COMPONENTS = 2**15


@dataclass(frozen=True)
class MixtureComponents:
    """Weighted models, each with one ρ from `Evidence.rhos` and one penalty λ."""

    weights: Floats
    members: Mask  # (component, candidate)
    rho_index: Indices
    penalties: Floats

    def select_components(self, indices: Indices, weights: Floats) -> Self:
        """Return the components at `indices`, with the new `weights`."""
        return type(self)(
            weights, self.members[indices], self.rho_index[indices], self.penalties[indices]
        )


def resample_weights(weights: Floats, step: float, phase: float = 0.5) -> tuple[Indices, Floats]:
    """Keep the weights above `step`, and resample the others systematically.

    Parameters
    ----------
    weights
        Non-negative weights.
    step
        Weight of one resampled entry; 0 disables resampling.
    phase
        Offset of the systematic sample, from 0 to 1.

    Returns
    -------
    indices, weights
        The retained entries and their new weights.

    Examples
    --------
    >>> resample_weights(np.array([0.6, 0.1, 0.1, 0.1, 0.1]), step=0.2, phase=0.25)
    (array([0, 2, 4]), array([0.6, 0.2, 0.2]))
    """
    if step:
        is_small = weights < step
        sample_counts = np.floor(np.cumsum(np.where(is_small, weights, 0)) / step + phase)
        weights = np.where(is_small, step * np.diff(sample_counts, prepend=0), weights)
    indices = np.flatnonzero(weights > 1e-18)
    return indices, weights[indices]


def concatenate_components(chunks: Iterable[MixtureComponents]) -> MixtureComponents:
    """Return the components of all `chunks`, with weights normalised to sum to 1."""
    fields = zip(*(vars(chunk).values() for chunk in chunks), strict=True)
    weights, members, rho_index, penalties = map(np.concatenate, fields)
    return MixtureComponents(weights / weights.sum(), members, rho_index, penalties)


def build_components(
    evidence: Evidence,
    members: Mask,
    energies: Floats,
    weights: Floats,
    step: float = 0,
    phase: float = 0.5,
) -> MixtureComponents:
    """Return the components that divide each model's weight among its hyperparameter settings.

    Parameters
    ----------
    evidence
        Supplies the settings and their posterior probabilities.
    members, energies, weights
        The models' (model, candidate) mask, (node, model) energies and weights.
    step, phase
        As in `resample_weights`.
    """
    rho_index, penalties, probabilities = evidence.hyperparameters(members, energies)
    # Ordered by setting, so that models of equal weight do not all draw the same setting.
    indices, weights = resample_weights((probabilities.T * weights).ravel(), step, phase)
    setting, model = np.divmod(indices, len(members))
    return MixtureComponents(
        weights, members[model], rho_index[model, setting], penalties[model, setting]
    )


def iter_r_factors(
    evidence: Evidence, components: MixtureComponents
) -> Iterator[tuple[Indices, Indices, Floats]]:
    """Fit `components` under `evidence`, in chunks of equal model size.

    Returns
    -------
    indices, terms, r_factors
        The chunk's component indices, their columns in the design, and their R factors.
    """
    for indices, candidates in iter_subsets_by_size(
        evidence.to_column_mask(components.members), 2**19 // evidence.r_factors[0].size
    ):
        fixed = np.tile(np.arange(evidence.n_fixed), (len(indices), 1))
        factor = evidence.factor_regressions(
            components.rho_index[indices], components.penalties[indices], candidates
        )
        yield indices, np.hstack([fixed, evidence.n_fixed + candidates]), factor


def solve_coefficients(r_factors: Floats) -> Floats:
    """Return each ridge regression's coefficients, by back substitution in its `r_factors`."""
    coefficients = r_factors[:, :-1, -1].copy()
    for i in reversed(range(coefficients.shape[1])):
        coefficients[:, i] /= r_factors[:, i, i]
        coefficients[:, :i] -= r_factors[:, :i, i] * coefficients[:, i, None]
    return coefficients
