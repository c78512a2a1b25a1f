"""The basis functions of stress and temperature for curves of log₁₀ life.

With x the log₁₀ of stress over its median, and r the median temperature over T, the mean curve is

    r · (a + b x + c (10ˣ − 1)) + C (r − 1) + a smooth surface.

Without the surface, that is a Larson–Miller curve with constant C. docs/methods.md has the reasons.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist

from analysis.arrays import Floats
from analysis.creep.models.curve import compute_powers
from analysis.creep.models.hierarchical.config import Config


def compute_matern(first: Floats, second: Floats) -> Floats:
    """Return the Matérn-3/2 correlations of two (point, coordinate) arrays, at length scale 1."""
    distance = np.sqrt(3) * cdist(first, second)
    return (1 + distance) * np.exp(-distance)


@dataclass(frozen=True)
class NystromBasis:
    """The leading `rank` eigenfunctions of a Matérn process, estimated at `inducing_points`."""

    inducing_points: Floats
    rank: int

    @cached_property
    def _projection(self) -> Floats:
        values, vectors = np.linalg.eigh(compute_matern(self.inducing_points, self.inducing_points))
        leading = np.flatnonzero(values > 1e-9 * values[-1])[::-1][: self.rank]
        return vectors[:, leading] / np.sqrt(values[leading])

    def __call__(self, points: Floats) -> Floats:
        """Return the (point, function) values at a (point, coordinate) array."""
        chunks = np.array_split(points, len(points) // 512 + 1)  # which fit the CPU cache
        return np.vstack(
            [compute_matern(c, self.inducing_points) @ self._projection for c in chunks]
        )


@dataclass(frozen=True)
class Basis:
    """The basis functions for one table.

    A fixed `degree` makes the mean curve a polynomial in x. A fixed `constant` makes its surface a
    function of stress alone, times r. `rank` is the number of smooth functions.
    """

    log_stress: Floats  # of the tests, in log₁₀ MPa
    temperature_k: Floats
    constant: float | None
    degree: int | None
    rank: int
    config: Config

    @cached_property
    def median_log_stress(self) -> float:
        """The origin of x, in log₁₀ MPa."""
        return float(np.median(self.log_stress))

    @cached_property
    def median_temperature_k(self) -> float:
        """The temperature at which r is 1."""
        return float(np.median(self.temperature_k))

    @cached_property
    def centred_log_stress_range(self) -> tuple[float, float]:
        """The lowest and highest x of the tests."""
        x = self.log_stress - self.median_log_stress
        return x.min(), x.max()

    def __call__(self, centred_log_stress: Floats, temperature_ratio: Floats) -> dict[str, Floats]:
        """Return the (row, function) values of each basis, by name, at each x and r.

        The first four make the mean curve, and the others a material's deviation from it.
        `normalised_stress_slope` is linear in the log of stress over the hot strength.
        """
        config, x, r = self.config, centred_log_stress[:, None], temperature_ratio[:, None]
        coordinates = self.compute_coordinates(centred_log_stress, temperature_ratio)
        smooth = self._smooth_basis(coordinates)
        if self.degree is not None:
            surface = smooth[:, :0]
        elif self.constant is not None:
            isothermal = self.compute_coordinates(centred_log_stress, np.ones(len(x)))
            surface = r * self._smooth_basis(isothermal)
        else:
            surface = smooth
        return {
            "stress": r * self.compute_stress_terms(centred_log_stress),
            "activation": r,
            "constant": r - 1,
            "surface": surface,
            "intercept": np.ones_like(x),
            "stress_slope": x / config.stress_unit,
            "normalised_stress_slope": coordinates[:, :1] * config.stress_length_scale,
            "temperature_slope": coordinates[:, 1:],
            "smooth_deviation": smooth - self._planes[0] - coordinates @ self._planes[1:],
        }

    def compute_stress_terms(self, centred_log_stress: Floats) -> Floats:
        """Return the (row, term) functions of x in which the Larson–Miller parameter is linear."""
        if self.degree is None:
            return np.column_stack([centred_log_stress, 10**centred_log_stress - 1])
        return compute_powers(centred_log_stress, self.centred_log_stress_range, self.degree)

    def compute_coordinates(self, centred_log_stress: Floats, temperature_ratio: Floats) -> Floats:
        """Return the log of stress over the hot strength, and 1/T, each in length scales."""
        config, cooling_k = self.config, (temperature_ratio - 1) * self.median_temperature_k
        stress = (centred_log_stress - config.softening * cooling_k) / config.stress_unit
        length_scales = config.stress_length_scale, config.temperature_length_scale_k
        return np.column_stack([stress, cooling_k]) / length_scales

    @cached_property
    def _bounding_box(self) -> tuple[Floats, Floats]:
        coordinates = self.compute_coordinates(
            self.log_stress - self.median_log_stress, self.median_temperature_k / self.temperature_k
        )
        return coordinates.min(axis=0), coordinates.max(axis=0)

    @cached_property
    def _planes(self) -> Floats:
        """The least-squares plane of each smooth function over the tests' bounding box.

        A smooth deviation excludes them, so that it adds no variance to a heat's level or slope.
        """
        grid = _build_grid(*self._bounding_box, (9, 9))
        design = np.column_stack([np.ones(len(grid)), grid])
        return np.linalg.lstsq(design, self._smooth_basis(grid))[0]

    @cached_property
    def _smooth_basis(self) -> NystromBasis:
        # Most forecasts are at lower stresses, so the inducing points extend further that way.
        low, high = self._bounding_box
        return NystromBasis(_build_grid(low - 0.5, high + 0.25, (16, 7)), self.rank)


def _build_grid(low: Floats, high: Floats, counts: tuple[int, int]) -> Floats:
    axes = np.meshgrid(*map(np.linspace, low, high, counts))
    return np.column_stack([axis.ravel() for axis in axes])
