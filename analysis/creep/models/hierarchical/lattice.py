"""A lattice of stress and temperature, on which curves of life are made monotone and interpolated.

Stress is x, the log₁₀ of stress over a material's origin. Temperature is r, the median tested
temperature over T. Values are log₁₀ lives, as (isotherm, stress) arrays.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from analysis.arrays import Floats, Indices
from analysis.creep.models.isotherms import interpolate_rows

STRESS_STEP = 0.02
STRESS_MARGINS = (1.5, 1.5)  # decades below and above the tested stresses
# The nodes are about 13 K apart near the median temperature, and further apart far from it.
CENTRE_NODE = 35
TEMPERATURE_RATIOS = np.exp(0.15 * np.sinh(0.1 * np.arange(-CENTRE_NODE, CENTRE_NODE + 1)))
# Grain boundary sliding, with a stress exponent of 2, is about the least sensitive creep that
# ruptures a test. Life must fall at least this fast with x, and rise at least this fast with r.
MIN_SLOPE = 2.0
MAX_LOG_LIFE = 300


@dataclass(frozen=True)
class Lattice:
    """Each material's isotherms, at consecutive nodes from the centre to its rows' temperatures.

    Attributes
    ----------
    x
        The stresses.
    materials, nodes
        Each isotherm's material, and its index in `TEMPERATURE_RATIOS`.
    row_isotherms, row_fractions
        For each row, the isotherm at the node below its r, and its fraction of the way to the next.
    """

    x: Floats
    materials: Indices
    nodes: Indices
    row_isotherms: Indices
    row_fractions: Floats

    @classmethod
    def from_rows(cls, x: Floats, materials: Indices, temperature_ratio: Floats) -> Self:
        """Cover rows that have these `materials`, numbered from 0, and this `temperature_ratio`."""
        count = len(TEMPERATURE_RATIOS)
        positions = np.interp(temperature_ratio, TEMPERATURE_RATIOS, np.arange(count))
        below = np.minimum(positions.astype(np.intp), count - 2)
        first, last = np.full((2, materials.max() + 1), CENTRE_NODE)
        np.minimum.at(first, materials, below)
        np.maximum.at(last, materials, below + 1)
        sizes = last - first + 1
        origins = np.cumsum(sizes) - sizes - first  # plus a node, the index of its isotherm
        owners = np.repeat(np.arange(len(sizes)), sizes)
        nodes = np.arange(sizes.sum()) - origins[owners]
        return cls(x, owners, nodes, origins[materials] + below, positions - below)

    @staticmethod
    def build_stresses(lowest: float, highest: float) -> Floats:
        """Return the `x` of a lattice for tests between the x values `lowest` and `highest`."""
        ends = np.array([lowest - STRESS_MARGINS[0], highest + STRESS_MARGINS[1]]) // STRESS_STEP
        return STRESS_STEP * np.arange(*ends)

    @property
    def temperature_ratio(self) -> Floats:
        """Each isotherm's r."""
        return TEMPERATURE_RATIOS[self.nodes]

    def enforce_stress_order(self, lives: Floats) -> Floats:
        """Return `lives`, held to `MIN_SLOPE` in stress, outward from the median tested stress."""
        values = lives.clip(-MAX_LOG_LIFE, MAX_LOG_LIFE) + MIN_SLOPE * self.x
        centre = np.abs(self.x).argmin()
        np.minimum.accumulate(values[:, centre:], axis=1, out=values[:, centre:])
        np.maximum.accumulate(values[:, centre::-1], axis=1, out=values[:, centre::-1])
        return values - MIN_SLOPE * self.x

    def enforce_order(self, lives: Floats) -> Floats:
        """Return `lives`, held to `MIN_SLOPE` in stress and then in temperature."""
        trend = MIN_SLOPE * self.temperature_ratio[:, None]
        values = self.enforce_stress_order(lives) - trend
        for node in range(CENTRE_NODE + 1, self.nodes.max() + 1):
            colder = np.flatnonzero(self.nodes == node)
            values[colder] = np.maximum(values[colder], values[colder - 1])
        for node in range(CENTRE_NODE - 1, self.nodes.min() - 1, -1):
            hotter = np.flatnonzero(self.nodes == node)
            values[hotter] = np.minimum(values[hotter], values[hotter + 1])
        return values + trend

    def convert_to_stress(self, lives: Floats, margins: Floats) -> Floats:
        """Return the decades of stress that are equivalent to `margins`, in decades of life.

        Each is the gap, at one of the decreasing `lives`, to the curve `lives - margins`. A bound
        on life at one stress also holds at lower stresses.
        """
        shorter = np.maximum.accumulate((lives - margins)[:, ::-1], axis=1)[:, ::-1]
        return self.x - interpolate_rows(-lives, -shorter, self.x)

    def reduce_strength(self, lives: Floats, reduction: Floats) -> Floats:
        """Return the curves on which each of the decreasing `lives` is at `reduction` less stress.

        The strength for one life also holds for every shorter life.
        """
        return interpolate_rows(self.x, np.maximum.accumulate(self.x - reduction, axis=1), lives)

    def interpolate_life(self, lives: Floats, x: Floats, row_indices: Indices) -> Floats:
        """Return the life of each row at its `x`. Past the lattice the slope is `MIN_SLOPE`."""
        clipped = x.clip(self.x[0], self.x[-1])
        positions = (clipped - self.x[0]) / STRESS_STEP
        cells = np.minimum(positions.astype(np.intp), len(self.x) - 2)
        left, right = self._interpolate_temperature(lives, row_indices, cells[:, None] + [0, 1]).T
        return left + (positions - cells) * (right - left) - MIN_SLOPE * (x - clipped)

    def interpolate_stress(self, lives: Floats, log_life: Floats, row_indices: Indices) -> Floats:
        """Return the x at which each row has `log_life`, or the nearest end of the lattice."""
        curves = self._interpolate_temperature(lives, row_indices, np.arange(len(self.x)))
        return interpolate_rows(-log_life[:, None], -curves, self.x)[:, 0]

    def _interpolate_temperature(self, lives: Floats, rows: Indices, columns: Indices) -> Floats:
        isotherms, fractions = self.row_isotherms[rows, None], self.row_fractions[rows, None]
        hotter, colder = lives[isotherms, columns], lives[isotherms + 1, columns]
        return hotter + fractions * (colder - hotter)
