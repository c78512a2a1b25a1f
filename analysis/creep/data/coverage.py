"""The durations and conditions that the tests cover, from which extrapolation is measured."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.arrays import Floats, Indices
from analysis.creep.data.training import TrainingData

DECADE_DISTANCE_K = 50.0  # a test this far from a temperature counts for a tenth of its duration
MIN_INFORMATIVE_WEIGHT = 0.05


@dataclass(frozen=True)
class Coverage:
    """The tests of `data`, with the `weights` that they have in a fit.

    An ordinary rupture has a weight of 1. An outlier, or a run-out that does not constrain the
    curve, has a weight near 0.
    """

    data: TrainingData
    weights: Floats

    @cached_property
    def informative_tests(self) -> pd.DataFrame:
        """The rows of `data.table` that constrain the fit."""
        return self.data.table[self.weights >= MIN_INFORMATIVE_WEIGHT]

    def find_comparable_duration(self, rows: pd.DataFrame) -> Floats:
        """Return the log₁₀ hours of the longest test on heats that are comparable to each row.

        `rows` have `temperature_k` and complete descriptors. A test's duration is reduced by its
        distance from that temperature, and in proportion to any weight under 0.5.
        """
        is_comparable = self.data.materials.find_comparable_melts(rows)
        groups, masks = pd.factorize(np.array([mask.tobytes() for mask in is_comparable], object))
        melts, temperatures = (self._tests[name].to_numpy() for name in ("melt", "temperature_k"))
        longest = [np.empty(0, np.intp)]
        for mask in masks:
            indices = np.flatnonzero(np.frombuffer(mask, bool)[melts])
            longest.append(indices[np.unique(temperatures[indices], return_index=True)[1]])
        test_groups = np.repeat(np.arange(-1, len(masks)), list(map(len, longest)))
        return self._find_maxima(np.concatenate(longest), test_groups, rows, groups)

    def find_batch_duration(self, rows: pd.DataFrame, batches: Indices) -> Floats:
        """As `find_comparable_duration`, for each row's own batch. −inf if it was not tested."""
        test_batches = self._tests["batch"].to_numpy()
        indices = np.argsort(test_batches)
        return self._find_maxima(indices, test_batches[indices], rows, batches)

    @cached_property
    def _tests(self) -> pd.DataFrame:
        """The longest test of each batch at each temperature, in descending order of duration."""
        tests = self.data.materials.group_indices[["batch", "melt"]].assign(
            temperature_k=self.data.table.temperature_k.to_numpy(float).round(),
            log_duration=self.data.log_durations + np.log10((2 * self.weights).clip(1e-9, 1)),
        )
        tests = tests.sort_values("log_duration", ascending=False)
        return tests.drop_duplicates(["batch", "temperature_k"])

    def _find_maxima(
        self, test_indices: Indices, test_groups: Indices, rows: pd.DataFrame, row_groups: Indices
    ) -> Floats:
        """Return each row's greatest reduced duration among the tests of its group.

        `test_indices` select from `_tests`, and `test_groups` are their groups, in ascending order.
        """
        starts, ends = (
            np.searchsorted(test_groups, row_groups, side) for side in ("left", "right")
        )
        counts = ends - starts
        owners = np.repeat(np.arange(len(rows)), counts)
        tests = test_indices[np.arange(len(owners)) + (ends - np.cumsum(counts))[owners]]
        temperature_k = rows.temperature_k.to_numpy(float).round()[owners]
        distance = np.abs(self._tests.temperature_k.to_numpy()[tests] - temperature_k)
        distance /= DECADE_DISTANCE_K
        reduced = self._tests.log_duration.to_numpy()[tests] - np.minimum(distance, distance**2)
        maxima = np.full(len(rows), -np.inf)
        np.maximum.at(maxima, owners, reduced)
        return maxima
