"""Distances between compositions, and the families of steel that a table contains."""

import numpy as np
import pandas as pd

from analysis.arrays import Floats, Indices, Mask

# Two contents are comparable if they differ by under about a quarter, plus this much in mass%.
# That is roughly the width of a grade's specification. Other elements count as impurities.
COMPOSITION_TOLERANCE = (
    dict.fromkeys(["Si", "Mn", "Ni", "Cu", "Co", "Cr"], 0.4)
    | dict.fromkeys(["Mo", "W", "Re"], 0.15)
    | dict.fromkeys(["C", "V", "Nb", "Ta", "Ti", "Al", "N"], 0.04)
    | {"B": 0.006}
)
MAX_TRACE_CONTENT = 0.1  # mass%, or the element's tolerance if that is less
MIN_FAMILY_GAP = 0.4  # fraction of an element's range that a gap between two families spans


def scale_compositions(compositions: pd.DataFrame) -> Floats:
    """Return the alloying elements of `compositions` (mass%) on a scale for distances.

    The result has shape (row, element). Comparable contents differ by 1 or less on it.

    >>> steels = pd.DataFrame({"Mo": [0.85, 1.05], "W": [0, 1.8]})
    >>> np.ptp(scale_compositions(steels), axis=0).round(1)
    array([0.5, 5.5])
    """
    names = [name for name in COMPOSITION_TOLERANCE if name in compositions]
    contents = compositions[names].to_numpy(float).clip(0)
    return 4 * np.log1p(contents / 4 / [COMPOSITION_TOLERANCE[name] for name in names])


def compute_distances(new: Floats, tested: Floats) -> Floats:
    """Return the (new, tested) Chebyshev distances between scaled compositions, ignoring NaN."""
    distances = np.zeros((len(new), len(tested)))
    for new_contents, tested_contents in zip(new.T, tested.T, strict=True):
        np.fmax(distances, np.abs(new_contents[:, None] - tested_contents), out=distances)
    return distances


def find_families(melts: pd.DataFrame) -> Indices:
    """Return a family index for each of `melts`: its `grade`, split at gaps in composition.

    A family is split where a wide gap in one element also separates the melts in another. Grades
    with fewer than two melts each, on average, are only heat names, and are ignored.
    """
    scaled = scale_compositions(melts)
    grades = melts.get("grade", pd.Series(0, melts.index)).factorize(use_na_sentinel=False)[0]
    if 2 * (grades.max() + 1) > len(melts):
        grades[:] = 0
    pending = [np.flatnonzero(grades == grade) for grade in range(grades.max() + 1)]
    family = np.zeros(len(melts), dtype=np.intp)
    while pending:
        members = pending.pop()
        is_above = _find_split(scaled[members])
        if is_above is None:
            family[members] = members[0]
        else:
            pending += [members[is_above], members[~is_above]]
    return pd.factorize(family)[0]


def _find_split(scaled: Floats) -> Mask | None:
    """Return which compositions lie above a gap that separates two families, if there is one."""
    scaled = scaled[:, ~np.isnan(scaled).any(axis=0)]
    if len(scaled) < 2:
        return None
    ordered = np.sort(scaled, axis=0)
    gaps = np.diff(ordered, axis=0)
    for element in np.argsort(-gaps.max(axis=0), kind="stable"):
        gap = gaps[:, element]
        if gap.max() > max(1, MIN_FAMILY_GAP * gap.sum()):
            is_above = scaled[:, element] > ordered[gap.argmax(), element]
            upper, lower = scaled[is_above], scaled[~is_above]
            is_disjoint = (upper.min(0) > lower.max(0)) | (lower.min(0) > upper.max(0))
            if (is_disjoint & (np.abs(upper.mean(0) - lower.mean(0)) > 1)).sum() >= 2:
                return is_above
    return None
