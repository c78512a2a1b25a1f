"""The predictive distribution of the default life model, within the tests and past them.

An isotherm's horizon is the log life of the longest test that informs it. At D decades past that:

- the curve moves from the fitted surface to the average of the parametric forms;
- log strength follows a random walk in log life, with a drift of −`strength_loss` · D and an SD of
  `strength_sd` · √(D + `onset_margin`), which adds in quadrature to the fit's SD at the horizon.

The uncertainty is in stress because a flat curve would turn one in life into a strength near 0.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import special

from analysis.arrays import Floats, Indices
from analysis.creep.models.hierarchical.config import ExtrapolationConfig
from analysis.creep.models.hierarchical.lattice import STRESS_STEP
from analysis.creep.models.hierarchical.lattice_curves import CurveEvaluator, LatticeCurves
from analysis.creep.models.isotherms import Isotherms, interpolate_rows

# The SD of the fit is evaluated at these numbers of lattice steps above the horizon's stress.
SD_STEPS = np.array([0, 3, 6, 10, 15, 24, 40, 70])
# Dislocation creep has a stress exponent of at least 3. A flatter curve is not used to convert an
# uncertainty in life into one in stress.
MIN_STRESS_EXPONENT = 3


@dataclass(frozen=True)
class CurvePredictor:
    """The default model's predictor. `dataclasses.replace` changes `config` without a refit."""

    evaluator: CurveEvaluator
    config: ExtrapolationConfig

    def build_isotherms(self, rows: pd.DataFrame) -> "CurveIsotherms":
        """Return the isotherms of `rows`, which have `temperature_k` and complete descriptors."""
        return CurveIsotherms(self.evaluator.evaluate_curves(rows), self.config)


@dataclass(frozen=True)
class CurveIsotherms(Isotherms):
    """Quantiles of life, each tabulated on first use, that fall with stress and temperature."""

    curves: LatticeCurves
    config: ExtrapolationConfig
    _quantiles: dict[float, Floats] = field(default_factory=dict, repr=False)

    def predict_quantile(
        self, log_stress: Floats, probability: float, row_indices: Indices
    ) -> Floats:
        """See `Isotherms.predict_quantile`."""
        x, lives = log_stress - self._origins[row_indices], self._tabulate_quantile(probability)
        return self.curves.lattice.interpolate_life(lives, x, row_indices)

    def predict_strength(
        self, log_life: Floats, probability: float, row_indices: Indices
    ) -> Floats:
        """See `Isotherms.predict_strength`."""
        lives = self._tabulate_quantile(probability)
        x = self.curves.lattice.interpolate_stress(lives, log_life, row_indices)
        return x + self._origins[row_indices]

    def _tabulate_quantile(self, probability: float) -> Floats:
        """Return the quantile of log life on the lattice.

        A lower quantile of life is the curve of that quantile of strength. An upper one is its
        reflection in the median, so that log life is symmetric and has a meaningful SD.
        """
        if probability not in self._quantiles:
            if probability > 0.5:
                reflected = self._compute_lower_quantile(1 - probability, side=1)
                lives = 2 * self._median - reflected
            elif probability < 0.5:
                lives = self._compute_lower_quantile(probability, side=0)
            else:
                lives = self._median
            self._quantiles[probability] = self.curves.lattice.enforce_order(lives)
        return self._quantiles[probability]

    def _compute_lower_quantile(self, probability: float, side: int) -> Floats:
        """Return the curves of the quantile of strength, with the SD of the fit on that `side`."""
        lattice, config, distances = self.curves.lattice, self.config, self._distances
        t_quantiles = special.stdtrit(self.curves.dof, probability)[lattice.materials, None]
        life_margins = -t_quantiles * self._life_sds[side]
        margins = np.minimum(
            lattice.convert_to_stress(self._blend, life_margins), life_margins / MIN_STRESS_EXPONENT
        )
        at_horizon = np.take_along_axis(margins, self._horizon_indices, axis=1)
        walk_lengths = np.maximum(self._measure_distances(self._blend) + config.onset_margin, 0)
        margins = np.hypot(
            np.where(distances > 0, at_horizon, margins),
            special.ndtri(probability) * config.strength_sd * np.sqrt(walk_lengths),
        )
        return lattice.reduce_strength(self._blend, config.strength_loss * distances + margins)

    @cached_property
    def _origins(self) -> Floats:
        lattice = self.curves.lattice
        return self.curves.log_stress_origins[lattice.materials[lattice.row_isotherms]]

    def _measure_distances(self, lives: Floats) -> Floats:
        """Return the decades by which `lives` exceed each isotherm's horizon; negative within it.

        Other heats' tests are discounted. For an untested material the discount begins only past
        those tests, because within them the fit has measured the scatter between heats.
        """
        own = lives - self.curves.batch_durations[:, None]
        others = lives - self.curves.comparable_durations[:, None]
        discount = self.config.other_heat_discount
        return np.minimum(own, others + np.where(own < np.inf, discount, others.clip(0, discount)))

    @cached_property
    def _blend(self) -> Floats:
        """The surface up to the horizon, and increasingly the average of the forms past it."""
        lattice, config = self.curves.lattice, self.config
        surface, average = map(lattice.enforce_stress_order, self.curves.evaluate_means())
        squares = np.maximum(self._measure_distances(surface), 0) ** 2
        scales = np.where(average < surface, config.lowering_distance, config.raising_distance)
        weights = squares / (squares + scales**2)
        return lattice.enforce_stress_order(surface + weights * (average - surface))

    @cached_property
    def _distances(self) -> Floats:
        """D at each point of `_blend`."""
        return np.maximum(self._measure_distances(self._blend), 0)

    @cached_property
    def _median(self) -> Floats:
        reduction = self.config.strength_loss * self._distances
        return self.curves.lattice.reduce_strength(self._blend, reduction)

    @cached_property
    def _horizon_indices(self) -> Indices:
        """The index of each isotherm's lowest stress whose life is within the horizon."""
        return (self._distances[:, :-1] > 0).sum(axis=1, keepdims=True)

    @cached_property
    def _life_sds(self) -> list[Floats]:
        """The fit's SDs of log life, below the curves and above, held past the horizon."""
        x, indices = self.curves.lattice.x, self._horizon_indices + SD_STEPS
        sds = self.curves.evaluate_sds(indices.clip(max=len(x) - 1))
        return [interpolate_rows(x, x[0] + STRESS_STEP * indices, side) for side in sds]
