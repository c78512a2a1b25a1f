"""Batches of small ridge regressions, each as the R factor of its penalised columns."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analysis.arrays import Floats, Indices, compute_r_factor
from analysis.selection.design import EPSILON

# A pivot below this fraction of its column's square has lost too much precision in a Gram matrix.
CANCELLATION_TOLERANCE = 1e-5


@dataclass(frozen=True)
class RidgeRegressions:
    """Regressions on `matrices`, with a penalty on the columns from `first_penalised` on."""

    matrices: Floats
    first_penalised: int

    def factor_by_qr(self, matrix_indices: Indices, penalties: Floats, columns: Indices) -> Floats:
        """Return the regressions' R factors by QR, accurate for singular designs and perfect fits.

        Parameters
        ----------
        matrix_indices, penalties
            Each regression's index in `matrices`, and its λ.
        columns
            (regression, column) indices, with the response last.
        """
        data = self.matrices.mT[matrix_indices[:, None], columns]
        ridge = (
            np.sqrt(penalties)[:, None, None]
            * np.eye(columns.shape[1])[:, self.first_penalised : -1]
        )
        return compute_r_factor(np.concatenate([data, ridge], axis=2).mT)

    def factor_by_cholesky(
        self, matrix_indices: Indices, penalties: Floats, columns: Indices
    ) -> Floats:
        """Return `factor_by_qr`'s result by the faster Cholesky, using QR where that is inexact."""
        (count, width), side = columns.shape, self.matrices.shape[2]
        starts = (matrix_indices[:, None] * side + columns) * side
        grams = self._grams.take(starts[:, :, None] + columns[:, None], mode="clip")
        diagonals = grams.reshape(count, -1)[:, :: width + 1]
        diagonals[:, self.first_penalised : -1] += penalties[:, None]
        diagonals *= 1 + 4 * width * EPSILON  # exceeds the rounding error
        factor = np.linalg.cholesky(grams.mT).mT  # symmetric; LAPACK's column order copies faster
        is_inaccurate = (
            factor.diagonal(axis1=1, axis2=2) ** 2 < CANCELLATION_TOLERANCE * diagonals
        ).any(axis=1)
        if is_inaccurate.any():
            factor[is_inaccurate] = self.factor_by_qr(
                matrix_indices[is_inaccurate], penalties[is_inaccurate], columns[is_inaccurate]
            )
        return factor

    @cached_property
    def _grams(self) -> Floats:
        return self.matrices.mT @ self.matrices
