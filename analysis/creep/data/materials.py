"""The material of each test: its batch, heat, melt and family, each nested in the next.

A batch is a heat with one heat treatment and one level of each factor. A melt is all the heats
with one composition, which are one observation of it however many names they have. A family is a
grade, named or inferred.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.arrays import Floats, Indices, Mask
from analysis.creep.data.factors import Factors
from analysis.creep.data.families import (
    COMPOSITION_TOLERANCE,
    compute_distances,
    find_families,
    scale_compositions,
)
from analysis.regression.mixed import NEW_GROUP
from analysis.schema import BATCH, TREATMENTS, add_batch_column, list_elements
from analysis.selection.factors import is_factor

GROUPING_LEVELS = ("batch", "heat", "melt", "family")
MAX_FAMILY_DISTANCE = 2  # from `compute_distances`: a new heat this near a melt joins its family
MIN_DOMINANT_FRACTION = 0.75  # of the melts, for a family to count as the table's grade
CHUNK_SIZE = 2**22  # distances between compositions that are in memory at one time


@dataclass(frozen=True)
class Materials:
    """The grouping of a table's tests.

    Attributes
    ----------
    group_indices
        Each test's group index at each of `GROUPING_LEVELS`.
    melts
        Each melt's composition and grade.
    keys
        Each test's `heat` and `BATCH`.
    factors
        The levels of each factor, the reference level first.
    """

    group_indices: pd.DataFrame
    melts: pd.DataFrame
    keys: pd.DataFrame
    factors: Factors

    @cached_property
    def levels(self) -> tuple[str, ...]:
        """The grouping levels that have random effects: the melt, and those that refine another.

        Names that each have a single test identify specimens, whose effect is the noise. Batches
        must outnumber the heats by more than the factors' effects, or they are confounded.
        """
        counts, test_count = self.group_indices.max() + 1, len(self.group_indices)
        factor_effect_count = sum(len(levels) - 1 for levels in self.factors.values())
        has_effect = {
            "batch": counts["heat"] + factor_effect_count < counts["batch"] < test_count,
            "heat": counts["melt"] < counts["heat"] < test_count,
            "melt": True,
            "family": 1 < counts["family"] < counts["melt"],
        }
        return tuple(level for level in GROUPING_LEVELS if has_effect[level])

    @property
    def composition_columns(self) -> list[str]:
        """The columns that distinguish melts."""
        return [name for name in self.melts if name != "grade"]

    @cached_property
    def melt_of_test(self) -> Indices:
        """Each test's melt index."""
        return self.group_indices["melt"].to_numpy()

    @cached_property
    def family_of_melt(self) -> Indices:
        """Each melt's family index."""
        return self.group_indices.groupby("melt").family.first().to_numpy()

    def locate_groups(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Return `group_indices` for `rows`, with `NEW_GROUP` where the group was not tested.

        A new heat is in the family of the nearest melt within `MAX_FAMILY_DISTANCE`, if any. If its
        composition is incomplete, it is in the family that dominates the comparable melts, if any.
        """
        keys, tested = _build_keys(rows, self.factors), self.group_indices.to_numpy()
        pairs = list(zip(keys.heat.tolist(), keys[BATCH].tolist(), strict=True))
        heat_rows = np.array([self._test_indices.get(heat, -1) for heat, _ in pairs], np.intp)
        batch_rows = np.array([self._test_indices.get(pair, -1) for pair in pairs], np.intp)
        groups = np.where(heat_rows[:, None] < 0, NEW_GROUP, tested[heat_rows])
        groups[:, 0] = np.where(batch_rows < 0, NEW_GROUP, tested[batch_rows, 0])
        is_new = heat_rows < 0
        if "family" in self.levels and is_new.any():
            nearest, dominant = self._reduce_distances(rows[is_new], self._find_family).T
            columns = [
                n for n in COMPOSITION_TOLERANCE if n in self.melts and self.melts[n].count()
            ]
            is_complete = rows[is_new].reindex(columns=columns).notna().to_numpy().all(axis=1)
            groups[is_new, -1] = np.where(is_complete & bool(columns), nearest, dominant)
        return pd.DataFrame(groups, columns=GROUPING_LEVELS)

    def find_comparable_melts(self, rows: pd.DataFrame) -> Mask:
        """Return the (row, melt) mask of melts of each row's grade, or else of the nearest melt."""
        return self._reduce_distances(rows, lambda d: d <= np.maximum(d.min(1), 1)[:, None])

    @cached_property
    def _test_indices(self) -> dict[Hashable, int]:
        """The index of one test of each heat, and of each pair of heat and `BATCH`."""
        heats, batches = self.keys.heat.tolist(), self.keys[BATCH].tolist()
        pairs = enumerate(zip(heats, batches, strict=True))
        return {key: index for index, pair in pairs for key in (pair[0], pair)}

    def _find_family(self, distances: Floats) -> Indices:
        """Return each row's nearest family, and the dominant one among its comparable melts."""
        family, minimum = self.family_of_melt, distances.min(axis=1, keepdims=True)
        counts = (distances <= np.maximum(minimum, 1)) @ np.eye(family.max() + 1)[family]
        is_dominant = counts.max(axis=1) >= MIN_DOMINANT_FRACTION * counts.sum(axis=1)
        dominant = np.where(is_dominant, counts.argmax(axis=1), NEW_GROUP)
        families = np.column_stack([family[distances.argmin(axis=1)], dominant])
        return np.where(minimum <= MAX_FAMILY_DISTANCE, families, NEW_GROUP)

    def _reduce_distances(
        self, rows: pd.DataFrame, reduce: Callable[[Floats], np.ndarray]
    ) -> np.ndarray:
        """Apply `reduce` to the (row, melt) distances in composition, in chunks of rows."""
        scaled, tested = self._scale_rows(rows), self._scale_rows(self.melts)
        _, unique_rows, inverse = np.unique(
            np.nan_to_num(scaled, nan=-1), axis=0, return_index=True, return_inverse=True
        )
        chunks = np.array_split(unique_rows, len(unique_rows) * len(tested) // CHUNK_SIZE + 1)
        return np.concatenate([reduce(compute_distances(scaled[c], tested)) for c in chunks])[
            inverse
        ]

    def _scale_rows(self, rows: pd.DataFrame) -> Floats:
        """Return `scale_compositions` of `rows`, and a last column that separates named grades."""
        grade = np.full(len(rows), np.nan)
        if "grade" in rows and "grade" in self.melts and "family" in self.levels:
            index = pd.Index(self.melts.grade.dropna().unique()).get_indexer(rows.grade)
            grade = np.where(index < 0, np.nan, 2.0 * MAX_FAMILY_DISTANCE * index)
        return np.column_stack(
            [scale_compositions(rows.reindex(columns=list_elements(self.melts))), grade]
        )


def find_materials(table: pd.DataFrame, candidates: Sequence[str], factors: Factors) -> Materials:
    """Return the grouping of `table`, whose batches depend on `factors`.

    If it has no elements, the numeric `candidates` define the melts.
    """
    keys = _build_keys(table, factors)
    heat = keys.heat.factorize()[0]
    numeric = [n for n in candidates if n not in TREATMENTS and not is_factor(table[n])]
    columns = list_elements(table) or numeric
    heats = table[[*columns, *table.columns.intersection(["grade"])]].groupby(heat).first()
    contents = heats[columns].to_numpy(float)
    grade = heats["grade"].factorize()[0] if "grade" in heats else np.zeros(len(heats))
    # A heat with no composition is a melt of its own.
    unanalysed_index = np.where(np.isnan(contents).all(axis=1), heats.index, -1)
    melt = _factorise_rows(np.nan_to_num(contents, nan=-np.inf), grade, unanalysed_index)
    melts = heats.iloc[np.unique(melt, return_index=True)[1]].reset_index(drop=True)
    group_indices = {
        "batch": _factorise_rows(heat, keys[BATCH].factorize()[0]),
        "heat": heat,
        "melt": melt[heat],
        "family": find_families(melts)[melt[heat]],
    }
    return Materials(pd.DataFrame(group_indices), melts, keys, factors)


def _factorise_rows(*columns: np.ndarray) -> Indices:
    """Number the distinct rows of `columns`, in order of first appearance."""
    return pd.factorize(np.unique(np.column_stack(columns), axis=0, return_inverse=True)[1])[0]


def _build_keys(rows: pd.DataFrame, factors: Factors) -> pd.DataFrame:
    """Return the `heat` of each of `rows`, and a `BATCH` that identifies its batch within that."""
    keys = add_batch_column(rows).reindex(columns=["heat", BATCH]).reset_index(drop=True)
    for name, levels in factors.items():
        level_indices = pd.Index(levels).get_indexer(rows[name]).astype(np.uint64)
        keys[BATCH] = pd.util.hash_array(keys[BATCH].to_numpy() + level_indices)
    return keys
