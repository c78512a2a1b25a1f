"""Factors: text columns, each of which is one candidate with an indicator column per level."""

import numpy as np
import pandas as pd

from analysis.arrays import Floats, normalise_labels
from analysis.errors import InputError

MAX_LEVELS = 20


def is_factor(column: pd.Series) -> bool:
    """Return whether `column` is categorical, or is text in which no value is a number.

    A numeric column with a typo, or with values such as "0,5" and "<0.01", is not a factor.
    """
    if isinstance(column.dtype, pd.CategoricalDtype):
        return True
    if column.dtype.kind != "O":
        return False
    is_numeric = column.astype("str").str.fullmatch(r"[\W\d]*\d[\W\d]*")
    return not (is_numeric | pd.to_numeric(column, errors="coerce").notna()).any()


def find_levels(column: pd.Series) -> tuple[str, ...]:
    """Return the levels of `column` by descending frequency. The first is the reference level."""
    counts = normalise_labels(column).value_counts().sort_index()
    if len(counts) > MAX_LEVELS:
        raise InputError(
            f"Column {column.name!r} has {len(counts)} levels; a text candidate may have at most "
            f"{MAX_LEVELS}."
        )
    return tuple(counts.sort_values(ascending=False, kind="stable").index)


def encode_levels(column: pd.Series, levels: tuple[str, ...]) -> Floats:
    """Return the (row, level) indicators of `column` for all `levels` but the reference."""
    labels = normalise_labels(column)
    codes = pd.Index(levels).get_indexer(labels)
    if (codes < 0).any():
        label, row = labels.iloc[codes.argmin()], column.index[codes.argmin()]
        value = "a missing value" if pd.isna(label) else f"the unknown level {label!r}"
        raise InputError(
            f"Column {column.name!r} has {value} in row {row}; its levels are {list(levels)}."
        )
    return (codes[:, None] == np.arange(1, len(levels))).astype(float)


def compute_decorrelation(indicators: Floats) -> Floats:
    """Return the symmetric matrix that makes the standardised `indicators` uncorrelated.

    The coefficients' prior is then the same for every choice of reference level.
    """
    values, vectors = np.linalg.eigh(indicators.T @ indicators / len(indicators))
    # A level that is absent from a training fold leaves an eigenvalue of 0.
    return vectors / np.sqrt(np.where(values > 1e-12, values, np.inf)) @ vectors.T
