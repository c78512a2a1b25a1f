"""Enumeration of subsets at constant cost each, vectorised over subsets and nodes.

Hold the undecided candidates and the response as an upper-triangular R, with RᵀR the bordered
matrix [[G + λI, b], [bᵀ, c]]. Then

- including the first candidate drops R's first row and column. What remains is the R factor of
  the Schur complement, and the determinant gains the pivot R₀₀²;
- excluding it drops only the column, and Givens rotations merge the extra row into the others.

Once no candidate is left, R² is the penalised residual. Working on R and never on G doubles the
precision, which singular designs and perfect fits need.

Each row of R is stored as its pivot (the diagonal entry squared) followed by its other entries
over the diagonal one, so the rotations need no square roots (Gentleman's form).
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from analysis.arrays import Floats, Indices, Mask, compute_r_factor
from analysis.selection.evidence import Evidence
from analysis.selection.subsets import Subsets

Rows = list[Floats]  # each (entry, node, subset)

# A batch grows to this many (node, subset) pairs: enough to amortise a NumPy call, and few
# enough to stay in the cache. The second bound is on its element count, for wide R factors.
BATCH_WIDTH = 2**15
MAX_BATCH_ELEMENTS = 2**20
# The last few candidates are decided depth first, which copies nothing.
TAIL_DEPTH = 5
# A difference below this fraction of its minuend has lost too much precision.
CANCELLATION_TOLERANCE = 1e-4


@dataclass(frozen=True)
class _Batch:
    """Subsets whose choices are made up to the same candidate."""

    rows: Rows
    partial_energies: Floats  # (node, subset): 2F so far, less the residual term
    members: Mask  # (candidate, subset)

    def __getitem__(self, mask: Mask) -> Self:
        rows = [np.ascontiguousarray(row[..., mask]) for row in self.rows]
        return type(self)(rows, self.partial_energies[:, mask].copy(), self.members[:, mask])

    def __add__(self, other: Self) -> Self:
        return type(self)(
            [np.concatenate(pair, axis=-1) for pair in zip(self.rows, other.rows, strict=True)],
            np.hstack([self.partial_energies, other.partial_energies]),
            np.hstack([self.members, other.members]),
        )


def drop_first_column(rows: Rows) -> Rows:
    """Return the R factor `rows` without its first column, restored to triangular form."""
    weight, extra_row = rows[0][0], rows[0][1:]
    result = []
    for row in rows[1:]:
        leading, extra_row = extra_row[0], extra_row[1:]
        new = np.empty_like(row)
        rotation = weight * leading
        np.multiply(rotation, leading, out=new[0])
        new[0] += row[0]
        if len(extra_row):
            retention = row[0] / new[0]
            rotation /= new[0]
            np.multiply(retention, row[1:], out=new[1:])
            scratch = rotation * extra_row
            new[1:] += scratch
            extra_row = np.subtract(
                extra_row, np.multiply(leading, row[1:], out=scratch), out=scratch
            )
            weight = weight * retention
        result.append(new)
    return result


def enumerate_subsets(
    evidence: Evidence, n_candidates: int, prefix: tuple[bool, ...], max_terms: int
) -> Iterator[Subsets]:
    """Yield all subsets of one chunk of the model space, with their energies.

    Parameters
    ----------
    evidence
        Supplies the R factors and the nodes.
    n_candidates, max_terms
        Number of candidates, and maximum size of a subset.
    prefix
        The membership of the first candidates, which defines the chunk.
    """
    if len(prefix) < len(evidence.block_widths):
        # Multi-column candidates are decided here, so the loop below sees single columns only.
        for is_included in (False, True) if sum(prefix) < max_terms else (False,):
            yield from enumerate_subsets(evidence, n_candidates, (*prefix, is_included), max_terms)
        return
    pending = [_start_batch(evidence, n_candidates, prefix, max_terms)]
    while pending:
        batch = pending.pop()
        undecided = len(batch.rows) - 1
        capacity = max_terms - batch.members.sum(axis=0, dtype=np.int16)
        if undecided <= min(TAIL_DEPTH, capacity.min()):
            yield _enumerate_tails(evidence, batch)
        elif capacity.max() <= 2:
            yield _enumerate_pairs(evidence, batch, capacity.max())
        else:
            members = batch.members.copy()
            members[-undecided] = True
            included = _Batch(
                batch.rows[1:],
                batch.partial_energies + evidence.compute_entry_energy(batch.rows[0][0]),
                members,
            )
            excluded = _Batch(drop_first_column(batch.rows), batch.partial_energies, batch.members)
            if capacity.min() == 3 and undecided > 3:
                # Separate the subsets whose remaining capacity is 2, to keep the batch narrow.
                pending.append(included[capacity == 3])
                included = included[capacity > 3]
            width = included.partial_energies.size + excluded.partial_energies.size
            if width <= min(BATCH_WIDTH, 2 * MAX_BATCH_ELEMENTS // undecided**2):
                pending.append(excluded + included if included.partial_energies.size else excluded)
            else:
                pending += [part for part in (excluded, included) if part.partial_energies.size]


def enumerate_block(
    evidence: Evidence, block: Indices, partial_energies: Floats, factor: Floats
) -> Floats:
    """Return the (subset, R factor) energies of all subsets of a few candidates.

    Parameters
    ----------
    evidence, block
        The evidence, and the candidates. Bit i of a subset's index is the membership of block[i].
    partial_energies, factor
        The result of `evidence.factor_conditional` for `block`.
    """
    rows, energies = [row[:, None] for row in _to_gentleman_rows(factor)], partial_energies[None]
    for width in evidence.widths[block]:
        excluded_rows, included_energies = rows, energies
        for row in rows[:width]:
            excluded_rows = drop_first_column(excluded_rows)
            included_energies = included_energies + evidence.compute_entry_energy(row[0])
        energies = np.concatenate([energies, included_energies])
        rows = [np.concatenate(pair, 1) for pair in zip(excluded_rows, rows[width:], strict=True)]
    return energies + evidence.dof * np.log(rows[0][0])


def _to_gentleman_rows(factor: Floats) -> Rows:
    """Convert a stack of R factors to Gentleman's form."""
    factor = np.ascontiguousarray(factor.transpose(1, 2, 0))
    rows = [factor[i, i:] / factor[i, i] for i in range(len(factor))]
    for i, row in enumerate(rows):
        row[0] = factor[i, i] ** 2
    return rows


def _start_batch(
    evidence: Evidence, n_candidates: int, prefix: tuple[bool, ...], max_terms: int
) -> _Batch:
    included = np.flatnonzero(prefix)
    undecided = np.arange(len(prefix) if len(included) < max_terms else n_candidates, n_candidates)
    columns = evidence.to_column_indices(np.concatenate([included, undecided]))
    partial_energies, factor = evidence.factor_nodes(np.arange(evidence.n_nodes), columns)
    rows = [row[..., None] for row in _to_gentleman_rows(factor)]
    members = np.zeros((n_candidates, 1), dtype=bool)
    members[included] = True
    n_columns = evidence.widths[included].sum()
    entry_energy = sum(evidence.compute_entry_energy(row[0]) for row in rows[:n_columns])
    return _Batch(rows[n_columns:], partial_energies[:, None] + entry_energy, members)


def _enumerate_tails(evidence: Evidence, batch: _Batch) -> Subsets:
    """Finish a batch with every choice among its undecided candidates."""
    depth, (nodes, heads) = len(batch.rows) - 1, batch.partial_energies.shape
    energies = np.empty((2**depth, nodes, heads))
    pending = [(batch.rows, batch.partial_energies, 0)]
    while pending:
        rows, partial_energies, tail = pending.pop()
        if len(rows) == 1:
            energy = np.log(rows[0][0], out=energies[tail])
            energy *= evidence.dof
            energy += partial_energies
        else:
            entry_energy = evidence.compute_entry_energy(rows[0][0])
            pending.append((rows[1:], partial_energies + entry_energy, 2 * tail + 1))
            pending.append((drop_first_column(rows), partial_energies, 2 * tail))
    tails = np.zeros((len(batch.members), 2**depth), dtype=bool)
    tails[len(tails) - depth :] = np.arange(2**depth) >> np.arange(depth)[::-1, None] & 1
    return Subsets(tails, batch.members, energies.transpose(1, 0, 2))


def _enumerate_pairs(evidence: Evidence, batch: _Batch, capacity: int) -> Subsets:
    """Finish a batch with every choice of up to `capacity` ≤ 2 of its undecided candidates.

    Rotations would cost a full R factor per subset, so the energies come from RᵀR in closed form.
    Those that suffer cancellation are recomputed from R.
    """
    m = len(batch.rows) - 1
    factor = np.zeros((*batch.partial_energies.shape, m + 1, m + 1))
    for i, row in enumerate(batch.rows):
        factor[..., i, i:] = np.moveaxis(row, 0, -1)
    scales = np.sqrt(factor.diagonal(axis1=2, axis2=3))
    factor[..., range(m + 1), range(m + 1)] = 1
    factor *= scales[..., None]
    gram = factor.mT @ factor
    pivots, b, c = gram.diagonal(axis1=2, axis2=3)[..., :m], gram[..., m, :m], gram[..., m, m:]

    def compute_energy(
        pivot: Floats, residual: Floats, full: Floats, *column_indices: Indices
    ) -> Floats:
        is_inaccurate = pivot < CANCELLATION_TOLERANCE * full
        is_inaccurate |= residual < CANCELLATION_TOLERANCE * c
        if is_inaccurate.any():
            node, head, choice = is_inaccurate.nonzero()
            columns = np.column_stack(
                [*(j[choice] for j in column_indices), np.full_like(choice, m)]
            )
            refactored = compute_r_factor(factor.mT[node[:, None], head[:, None], columns].mT)
            pivot[is_inaccurate], residual[is_inaccurate] = (
                refactored[:, -2, -2] ** 2,
                refactored[:, -1, -1] ** 2,
            )
        return evidence.dof * np.log(residual) + evidence.compute_entry_energy(pivot)

    single_residuals = c - b * b / pivots
    parts = [
        evidence.dof * np.log(c),
        compute_energy(pivots.copy(), single_residuals, pivots, np.arange(m)),
    ]
    first, second = np.triu_indices(m if capacity == 2 else 0, 1)
    if len(first):
        cross = gram.reshape(*c.shape[:2], -1).take(first * (m + 1) + second, axis=2)
        full, slope = pivots.take(second, axis=2), cross / pivots.take(first, axis=2)
        pivot = np.maximum(full - slope * cross, CANCELLATION_TOLERANCE / 2 * full)
        projection = b.take(second, axis=2) - slope * b.take(first, axis=2)
        residual = single_residuals.take(first, axis=2) - projection * projection / pivot
        entry_energies = np.broadcast_to(evidence.compute_entry_energy(pivots), pivots.shape)
        entry_energy = entry_energies.take(first, axis=2)
        parts.append(compute_energy(pivot, residual, full, first, second) + entry_energy)
    energies = np.concatenate(parts, axis=2)
    energies += batch.partial_energies[..., None]
    single = np.eye(len(batch.members), m, m - len(batch.members), dtype=bool)
    tails = np.hstack([single[:, :1] & False, single, single[:, first] | single[:, second]])
    return Subsets(tails, batch.members, energies.mT)
