"""Array types, and array operations that several packages share."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Indices = NDArray[np.intp]


def compute_r_factor(rows: Floats) -> Floats:
    """Return the square upper-triangular R of a QR decomposition: RᵀR = rowsᵀrows.

    Parameters
    ----------
    rows
        One (row, column) matrix, or a stack of matrices with at least as many rows as columns.
    """
    factor, missing_rows = np.asarray(np.linalg.qr(rows, mode="r")), rows.shape[-1] - rows.shape[-2]
    return np.pad(factor, [(0, missing_rows), (0, 0)]) if missing_rows > 0 else factor


def iter_subsets_by_size(members: Mask, max_count: int) -> Iterator[tuple[Indices, Indices]]:
    """Iterate over subsets in chunks of equal subset size.

    Parameters
    ----------
    members
        (subset, candidate) membership mask.
    max_count
        Maximum number of subsets in a chunk.

    Returns
    -------
    indices, candidates
        The chunk's row indices in `members`, and its (subset, size) candidate indices.
    """
    sizes = members.sum(axis=1)
    for size in np.unique(sizes):
        equal_size = np.flatnonzero(sizes == size)
        for indices in np.array_split(equal_size, (len(equal_size) - 1) // max(max_count, 1) + 1):
            yield indices, members[indices].nonzero()[1].reshape(len(indices), size)


def log_sum_exp(logs: Floats) -> Floats:
    """Return ln Σ exp(`logs`) along the last axis, several times faster than SciPy's version."""
    maximum = logs.max(axis=-1, keepdims=True)
    return maximum[..., 0] + np.log(np.exp(np.maximum(logs - maximum, -100)).sum(axis=-1))


def normalise_labels(labels: pd.Series) -> pd.Series:
    """Return `labels` as text that does not depend on their type. Missing values stay missing.

    >>> normalise_labels(pd.Series([1, 1.0, "1", "1.0", "007", "1.10", None])).tolist()
    ['1', '1', '1', '1', '007', '1.10', nan]
    """
    codes, unique = labels.factorize()
    texts = [re.sub(r"^(-?\d+)\.0$", r"\1", str(label)) for label in unique]
    values = np.array([*texts, np.nan], dtype=object)[codes]
    return pd.Series(values, labels.index, dtype="str", name=labels.name)
