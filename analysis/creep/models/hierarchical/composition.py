"""A row's descriptors, as the loadings of the life model's terms."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.arrays import Floats
from analysis.creep.models.hierarchical.basis import NystromBasis

MAX_INDUCING_POINTS = 200


@dataclass(frozen=True)
class Composition:
    """The descriptors of the tested materials.

    Attributes
    ----------
    tested
        The descriptors of each material, once.
    interactions
        Pairs of descriptors. An interaction is the product of its standardised parents.
    rank
        The number of functions that `compute_kernel_features` returns.
    """

    tested: pd.DataFrame
    interactions: tuple[tuple[str, str], ...] = ()
    rank: int = 0

    def compute_linear_features(self, rows: pd.DataFrame, inclusion: pd.Series) -> Floats:
        """Return loadings of `rows` whose prior variances are proportional to `inclusion`.

        That is their prior variance on average over the models of a search.
        """
        values, names = self._standardise_rows(rows), self.tested.columns
        pairs = [pair for pair in self.interactions if set(pair) <= set(names)]
        products = [values[:, names.get_indexer(list(pair))].prod(axis=1) for pair in pairs]
        weights = inclusion.reindex([*names, *map("×".join, pairs)], fill_value=0).to_numpy()
        return np.column_stack([values, *products]) * np.sqrt(weights / max(weights.sum(), 1))

    def compute_kernel_features(self, rows: pd.DataFrame) -> Floats:
        """Return smooth functions of the descriptors of `rows`, which correlate similar heats."""
        if self.tested.empty or not self.rank:
            return np.empty((len(rows), 0))
        return self._kernel_basis(self._compute_coordinates(rows))

    def flag_blanks(self, rows: pd.DataFrame) -> Floats:
        """Return 1 for each descriptor that is blank in each of `rows`, and otherwise 0."""
        return np.isnan(rows[self.tested.columns].to_numpy(float)).astype(float)

    def build_axial_rows(self, sd_count: float) -> pd.DataFrame:
        """Return a row for each descriptor: the mean material, plus `sd_count` SDs of that one."""
        steps = sd_count * np.diag(self.tested.std(ddof=0))
        return pd.DataFrame(self._mean + steps, columns=self.tested.columns)

    @cached_property
    def correlation(self) -> Floats:
        """The correlation matrix of the descriptors over the tested materials."""
        values = self._standardise_rows(self.tested)
        return values.T @ values / len(values)

    @cached_property
    def _mean(self) -> Floats:
        return self.tested.mean().to_numpy(float)

    @cached_property
    def _sd(self) -> Floats:
        return self.tested.std(ddof=0).replace(0, np.inf).to_numpy(float)

    @cached_property
    def _kernel_basis(self) -> NystromBasis:
        points = np.unique(self._compute_coordinates(self.tested), axis=0)
        return NystromBasis(points[:: len(points) // MAX_INDUCING_POINTS + 1], self.rank)

    def _standardise_rows(self, rows: pd.DataFrame) -> Floats:
        """Return each descriptor of `rows` in SDs from the materials' mean. A blank is 0."""
        return np.nan_to_num((rows[self.tested.columns].to_numpy(float) - self._mean) / self._sd)

    def _compute_coordinates(self, rows: pd.DataFrame) -> Floats:
        """Scale `rows` so that one length scale is an SD in every descriptor at once."""
        return self._standardise_rows(rows) / np.sqrt(self.tested.shape[1])
