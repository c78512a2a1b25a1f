"""The covariance of groups and batches, in closed form from the batch means.

A row's random effect has the variance ρσ²: half for its group, and half for its batch within the
group. Where each group is one batch, V = I + ρHHᵀ for the group indicator matrix H.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.arrays import Floats, Indices, Mask, compute_r_factor, normalise_labels
from analysis.errors import InputError
from analysis.selection.arguments import require_name
from analysis.selection.covariance import Effects
from analysis.selection.design import Design, get_column


@dataclass(frozen=True)
class Groups:
    """Batches and groups, numbered from 0. Without a batch column, each group is one batch."""

    batch_of_row: Indices
    group_of_batch: Indices
    columns: tuple[str, ...]  # the group column and then the batch column, if specified
    keys: list[np.ndarray]  # each batch's normalised labels in those columns

    def split(self, matrix: Floats) -> "_GroupedMatrix":
        """Return the `Whitener` of `matrix`, based on batch means and deviations from them."""
        return _GroupedMatrix(self, matrix)

    def get_effect_indices(self, new: pd.DataFrame) -> Indices:
        """Return the index of the random effect of each row of `new`.

        That is the batch index for a training batch; the number of batches plus the group index for
        a new batch of a training group; and −1 otherwise.
        """
        if not self.columns or self.columns[0] not in new:
            return np.full(len(new), -1)
        missing = pd.Series(None, new.index)
        keys = [
            normalise_labels(get_column(new, name) if name in new else missing)
            for name in self.columns
        ]
        batch = self._batch_index.get_indexer(pd.MultiIndex.from_arrays(keys))
        group = self._batch_index.unique(level=0).get_indexer(keys[0])
        return np.where((batch >= 0) | (group < 0), batch, len(self._batch_index) + group)

    @cached_property
    def _batch_index(self) -> pd.MultiIndex:
        return pd.MultiIndex.from_arrays(self.keys)


def make_groups(
    data: pd.DataFrame, design: Design, groups: str | None, batches: str | None
) -> Groups:
    """Return the groups of the rows of `data`.

    Parameters
    ----------
    design
        If `groups` is None, rows with identical candidate values in it form one group.
    groups, batches
        Column names, as in `exhaustive_search`.
    """
    require_name("groups", groups)
    require_name("batches", batches)
    if batches is not None and groups is None:
        raise InputError(f"batches={batches!r} requires groups, within which batches are nested.")
    columns = tuple(name for name in (groups, batches) if name is not None)
    keys = [normalise_labels(get_column(data, name)) for name in columns]
    for key in keys:
        if key.hasnans:
            raise InputError(
                f"Column {key.name!r} has a missing value in row {key.isna().idxmax()}."
            )
    if not keys:
        candidates = design.values[:, len(design.always) : -1] + 0.0  # converts −0 to 0
        row_keys = [row.tobytes() for row in candidates] if candidates.size else range(len(data))
        keys = [pd.Series(row_keys)]
    codes = [key.factorize()[0] for key in keys]
    combined = codes[0] * len(data) + codes[-1]
    _, first, batch_of_row = np.unique(combined, return_index=True, return_inverse=True)
    return Groups(batch_of_row, codes[0][first], columns, [key.to_numpy()[first] for key in keys])


@dataclass(frozen=True)
class _Batches:
    """Complete groups, as the sizes and mean rows of their batches, ordered by group."""

    sizes: Indices
    means: Floats
    group: Indices

    def pool_means(self, half_rho: float) -> tuple[Floats, Floats, Floats]:
        """Return each batch mean's weight, and each group's total weight and weighted mean.

        The mean of m rows has the variance 1/m + `half_rho` about its group's intercept.
        """
        weights = self.sizes / (1 + half_rho * self.sizes)
        starts = np.flatnonzero(np.diff(self.group, prepend=-1))
        totals = np.add.reduceat(weights, starts)
        return (
            weights,
            totals,
            np.add.reduceat(weights[:, None] * self.means, starts) / totals[:, None],
        )


@dataclass(frozen=True)
class _GroupedMatrix:
    """The `Whitener` of `Groups`. It decomposes the matrix only when ρ > 0 is requested."""

    groups: Groups
    matrix: Floats

    @property
    def within(self) -> Floats:
        return self._decomposition[1]

    @property
    def gains(self) -> Floats:
        n_groups, sizes = self.groups.group_of_batch.max() + 1, self._decomposition[0].sizes
        if n_groups < 2:
            raise InputError(
                f"Every row has the same {self.groups.columns[0]!r}; groups needs 2 labels."
            )
        # With one row in each group, ρ is not identifiable.
        return sizes.astype(float) if n_groups < len(self.matrix) else np.empty(0)

    def whitened(self, rho: float) -> tuple[Floats, float]:
        """See `Whitener`. Deviations within a batch keep their weight; means are downweighted."""
        if rho == 0:
            return compute_r_factor(self.matrix), 0.0
        blocks, block_sizes, single_sizes, repeats = self._single_batch_groups
        rows = [self.within, blocks * np.sqrt(block_sizes / (1 + rho * block_sizes))]
        log_determinant = np.log1p(rho * single_sizes) @ repeats
        if len((multi_batch := self._multi_batch_groups).sizes):
            weights, totals, centres = multi_batch.pool_means(rho / 2)
            rows.append(
                (multi_batch.means - centres[multi_batch.group]) * np.sqrt(weights)[:, None]
            )
            rows.append(centres * np.sqrt(totals / (1 + rho / 2 * totals))[:, None])
            log_determinant += np.log1p(rho / 2 * np.concatenate([multi_batch.sizes, totals])).sum()
        return compute_r_factor(np.vstack(rows)), log_determinant

    def effects(self, new: pd.DataFrame, rhos: Floats) -> tuple[Indices, list[Effects]] | None:
        effect_indices, inverse = np.unique(
            self.groups.get_effect_indices(new), return_inverse=True
        )
        if not (rhos.any() and (effect_indices >= 0).any()):
            return None
        return inverse, [self._compute_effects(rho, effect_indices) for rho in rhos]

    def _compute_effects(self, rho: float, effect_indices: Indices) -> Effects:
        half_rho, batches = rho / 2, self._decomposition[0]
        weights, totals, centres = batches.pool_means(half_rho)
        group_variance = half_rho / (1 + half_rho * totals)
        group_rows = centres * (group_variance * totals)[:, None]
        shrinkage = weights / batches.sizes  # of a batch's residual towards its group's
        batch_rows = batches.means - shrinkage[:, None] * (
            batches.means - group_rows[batches.group]
        )
        batch_variance = half_rho * shrinkage + shrinkage**2 * group_variance[batches.group]
        rows = np.vstack([batch_rows, group_rows, np.zeros(self.matrix.shape[1])])
        return rows[effect_indices], np.concatenate(
            [batch_variance, half_rho + group_variance, [rho]]
        )[effect_indices]

    @cached_property
    def _decomposition(self) -> tuple[_Batches, Floats]:
        """Batch means and the R factor of the deviations, exactly 0 for batch-level columns."""
        matrix, batch = self.matrix, self.groups.batch_of_row
        _, first, sizes = np.unique(batch, return_index=True, return_counts=True)
        offsets = matrix - matrix[first][batch]
        shifts = np.column_stack([np.bincount(batch, column) / sizes for column in offsets.T])
        batches = _Batches(sizes, matrix[first] + shifts, self.groups.group_of_batch)
        return batches, compute_r_factor(offsets - shifts[batch])

    @cached_property
    def _is_single_batch(self) -> Mask:
        return np.bincount(self.groups.group_of_batch)[self.groups.group_of_batch] == 1

    @cached_property
    def _single_batch_groups(self) -> tuple[Floats, Indices, Indices, Indices]:
        """One R factor per batch size, since such groups have equal weights at every ρ."""
        all_batches, is_single = self._decomposition[0], self._is_single_batch
        sizes, repeats = np.unique(all_batches.sizes[is_single], return_counts=True)
        blocks = [
            np.linalg.qr(all_batches.means[is_single & (all_batches.sizes == m)], "r")
            for m in sizes
        ]
        block_sizes = np.repeat(sizes, [len(block) for block in blocks])[:, None]
        return np.vstack([all_batches.means[:0], *blocks]), block_sizes, sizes, repeats

    @cached_property
    def _multi_batch_groups(self) -> _Batches:
        all_batches, mask = self._decomposition[0], ~self._is_single_batch
        group = np.unique(all_batches.group[mask], return_inverse=True)[1]
        return _Batches(all_batches.sizes[mask], all_batches.means[mask], group)
