"""A linear model whose coefficients vary over nested groups, at a cost linear in the groups.

    y = Σ over levels of (features · the coefficients of the row's group) + noise

Every coefficient has a standard normal prior, so the caller scales each feature by its prior SD.
Levels are ordered from the innermost to the outermost, which has a single group. Marginalising
one level leaves a model of the same form on the other levels, with residualised features.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from analysis.arrays import Floats, Indices

NEW_GROUP = -1  # the group index of a row whose group is not in the training data
CHUNK_SIZE = 2**15  # rows per product, which bounds the working memory
MAX_DENSE_SIZE = 2**13  # entries, below which a sparse matrix costs more to build than it saves


@dataclass(frozen=True)
class LevelFactor:
    """One marginalised level. Each array ends with an empty group, which `NEW_GROUP` indexes.

    Attributes
    ----------
    inverse_cholesky
        Shape (group, feature, feature). With this as L, the coefficients' conditional covariance
        is LᵀL.
    regression_coefficients
        Shape (group, feature, later column): the regression of the later columns on the features.
    """

    inverse_cholesky: Floats
    regression_coefficients: Floats


@dataclass(frozen=True)
class Solution:
    """The posterior of the coefficients, for given variances."""

    factors: list[LevelFactor]
    group_indices: Indices  # (level, row)
    residuals: Floats
    posterior_variance: Floats  # of each row's fitted value

    def predict(
        self, features: Floats, group_indices: Indices, first_level: int = 0
    ) -> tuple[Floats, Floats]:
        """Return the posterior mean and variance of `features` · coefficients for each row.

        Parameters
        ----------
        features
            Shape (row, feature), scaled by the prior SDs, for the levels from `first_level` on.
        group_indices
            Shape (level, row), for the same levels.
        first_level
            Index of the innermost level to include.
        """
        columns = np.column_stack([features, np.zeros(len(features))])
        variance = np.zeros(len(features))
        for factor, groups in zip(self.factors[first_level:], group_indices, strict=True):
            variance += _subtract_level(factor, groups, columns)
            columns = columns[:, factor.inverse_cholesky.shape[1] :]
        return -columns[:, 0], variance

    @cached_property
    def means(self) -> list[Floats]:
        """For each level, the (group, feature) posterior means of its coefficients."""
        means: list[Floats] = []
        for level in reversed(range(len(self.factors))):
            coefficients = self.factors[level].regression_coefficients
            parents = self._find_parent_groups(level)
            outer = [-mean[groups] for mean, groups in zip(means, parents, strict=True)]
            later = np.column_stack([*outer, np.ones(len(coefficients))])
            means.insert(0, np.einsum("gfc,gc->gf", coefficients, later))
        return means

    @property
    def variances(self) -> list[Floats]:
        """For each level, the (group, feature) posterior variances of its coefficients."""
        variances = []
        for level, factor in enumerate(self.factors):
            group_count, width, _ = factor.regression_coefficients.shape
            features = factor.regression_coefficients.reshape(group_count * width, -1)[:, :-1]
            parents = self._find_parent_groups(level).repeat(width, axis=1)
            _, outer = self.predict(features, parents, level + 1)
            conditional = (factor.inverse_cholesky**2).sum(axis=1)
            variances.append(outer.reshape(group_count, width) + conditional)
        return variances

    def _find_parent_groups(self, level: int) -> Indices:
        """Return the (outer level, group) indices of the groups that contain those of `level`."""
        member_row = np.zeros(len(self.factors[level].inverse_cholesky), dtype=np.intp)
        member_row[self.group_indices[level]] = np.arange(self.group_indices.shape[1])
        return self.group_indices[level + 1 :, member_row]


def solve_mixed_model(
    features: Floats,
    widths: Sequence[int],
    group_indices: Indices,
    response: Floats,
    precision: Floats,
) -> Solution:
    """Return the posterior of the coefficients.

    Parameters
    ----------
    features
        Shape (row, feature), in order of level and scaled by the prior SDs.
    widths
        Number of features of each level.
    group_indices
        Shape (level, row): each row's group at each level.
    response, precision
        Each row's observed value, and the reciprocal of its noise variance.
    """
    factors, residuals, variance = marginalise_levels(
        features, response[:, None], widths, group_indices, precision
    )
    return Solution(factors, group_indices, residuals[:, 0].copy(), variance)


def marginalise_levels(
    features: Floats,
    targets: Floats,
    widths: Sequence[int],
    group_indices: Indices,
    precision: Floats,
) -> tuple[list[LevelFactor], Floats, Floats]:
    """Integrate out the coefficients of `features`, one level at a time.

    Parameters
    ----------
    targets
        Shape (row, column): the columns to regress on `features`.
    features, widths, group_indices, precision
        As in `solve_mixed_model`.

    Returns
    -------
    The factor of each level, the residuals R of `targets`, and the posterior variance of each
    row's fitted value. With V the covariance of the rows, V⁻¹·`targets` is `precision` times R.
    """
    factors, columns, variance = [], np.hstack([features, targets]), np.zeros(len(features))
    for width, groups in zip(widths, group_indices, strict=True):
        group_count = groups.max() + 2
        products = np.zeros((group_count * width, columns.shape[1]))
        for chunk in _split_rows(len(columns)):
            weighted = features[chunk, :width] * precision[chunk, None]
            design = _expand_by_group(weighted, groups[chunk], group_count)
            products[: design.shape[1]] += design.T @ columns[chunk]
        gram = products.reshape(group_count, width, -1)
        inverse = np.linalg.inv(np.linalg.cholesky(gram[..., :width] + np.eye(width)))
        factors.append(LevelFactor(inverse, inverse.mT @ inverse @ gram[..., width:]))
        variance += _subtract_level(factors[-1], groups, columns)
        features, columns = features[:, width:], columns[:, width:]
    return factors, columns, variance


def _subtract_level(factor: LevelFactor, groups: Indices, columns: Floats) -> Floats:
    """Residualise the columns after the level's own, in place. Return each row's added variance."""
    group_count, width, _ = factor.regression_coefficients.shape
    whitener = factor.inverse_cholesky.mT.reshape(group_count * width, width)
    coefficients = factor.regression_coefficients.reshape(group_count * width, -1)
    variance = np.empty(len(columns))
    for chunk in _split_rows(len(columns)):
        design = _expand_by_group(columns[chunk, :width], groups[chunk], group_count)
        whitened = design @ whitener[: design.shape[1]]
        variance[chunk] = np.einsum("ij,ij->i", whitened, whitened)
        columns[chunk, width:] -= design @ coefficients[: design.shape[1]]
    return variance


def _split_rows(row_count: int) -> list[slice]:
    return [slice(start, start + CHUNK_SIZE) for start in range(0, row_count, CHUNK_SIZE)]


def _expand_by_group(
    features: Floats, groups: Indices, group_count: int
) -> Floats | sparse.csr_array:
    """Return the design matrix that has each row's features in the columns of its group."""
    if not groups.any():  # a dense product is faster
        return features
    row_count, width = features.shape
    column_indices = (groups % group_count)[:, None] * width + np.arange(width)
    if row_count * group_count * width < MAX_DENSE_SIZE:
        design = np.zeros((row_count, group_count * width))
        np.put_along_axis(design, column_indices, features, axis=1)
        return design
    csr = features.ravel(), column_indices.ravel(), np.arange(row_count + 1) * width
    return sparse.csr_array(csr, shape=(row_count, group_count * width))
