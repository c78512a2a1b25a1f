"""The input and the output of an engine."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from analysis.arrays import Floats, Mask
from analysis.selection.components import MixtureComponents
from analysis.selection.evidence import Evidence
from analysis.selection.space import ModelSpace
from analysis.selection.subsets import Subsets


@dataclass(frozen=True)
class Plan:
    """What to score. A model's score is its free energy plus −ln of its prior."""

    evidence: Evidence
    space: ModelSpace
    cutoff: float = np.inf  # the nodes must be accurate only for scores below this

    def scores(self, subsets: Subsets) -> Floats:
        """Return the (tail, head) scores of `subsets`; infinite where a subset is not a model."""
        negative_log_prior = self.space.compute_negative_log_prior(subsets)
        scores = self.evidence.combine(subsets, self.cutoff - np.minimum(negative_log_prior, 1e3))
        if np.ndim(negative_log_prior):
            scores += negative_log_prior
        return scores

    @cached_property
    def affinities(self) -> Floats:
        """For each pair of candidates, the log weight for sampling them in the same block."""
        fixed, middle = self.evidence.n_fixed, len(self.evidence.r_factors) // 4
        columns = self.evidence.r_factors[middle, fixed:, fixed:-1]
        columns = columns / (np.linalg.norm(columns, axis=0) + 1e-100)
        r_squared = (columns.T @ columns) ** 2
        starts = self.evidence.widths.cumsum() - self.evidence.widths
        r_squared = np.maximum.reduceat(np.maximum.reduceat(r_squared, starts), starts, axis=1)
        for product, parents in self.space.products.items():
            r_squared[product, parents] = r_squared[parents, product] = 0.6
        return 2 * np.log(0.1 + r_squared / (1.01 - r_squared))


class Survey(Protocol):
    """An engine's summary of the posterior. Candidates are in the design's order."""

    @property
    def exact(self) -> bool:
        """Whether every subset was scored."""

    @property
    def inclusion(self) -> Floats:
        """Each candidate's inclusion probability."""

    @property
    def inclusion_error(self) -> Floats:
        """The standard error of each inclusion probability."""

    @property
    def sizes(self) -> Floats:
        """The probability of each number of candidates, from none to all."""

    @property
    def log_total(self) -> float:
        """ln Σ exp(−score) over all the models."""

    def get_top_models(self, n: int) -> tuple[Floats, Mask]:
        """Return the scores and the (model, candidate) mask of up to `n` models, best first."""

    def draw_components(self) -> MixtureComponents:
        """Return weighted draws of models and their hyperparameters."""
