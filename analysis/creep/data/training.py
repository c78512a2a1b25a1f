"""A validated table of tests, with the materials that they were made on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from analysis.arrays import Floats, Indices, Mask
from analysis.creep.data.factors import find_factors
from analysis.creep.data.materials import Materials, find_materials
from analysis.schema import get_durations


@dataclass(frozen=True)
class TrainingData:
    """The tests that a model is fitted to. A run-out's life is censored at its `stopped_h`."""

    table: pd.DataFrame
    materials: Materials

    @classmethod
    def from_table(cls, table: pd.DataFrame, candidates: Sequence[str] = ()) -> Self:
        """Group `table`, whose factors have no blanks. `candidates` are as in `find_materials`."""
        return cls(table, find_materials(table, candidates, find_factors(table, candidates)))

    def select_rows(self, row_indices: Indices) -> Self:
        """Return the tests at `row_indices`, regrouped by the same columns and factor levels."""
        table, materials = self.table.iloc[row_indices], self.materials
        columns = materials.composition_columns
        return type(self)(table, find_materials(table, columns, materials.factors))

    @cached_property
    def log_durations(self) -> Floats:
        """The log₁₀ of each test's hours to rupture, or to its interruption."""
        return np.log10(get_durations(self.table).to_numpy(float))

    @property
    def is_censored(self) -> Mask:
        """Whether each test is a run-out."""
        return self.table.rupture_h.isna().to_numpy()
