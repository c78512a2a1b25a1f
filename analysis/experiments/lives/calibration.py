"""Fitting two constants of `ExtrapolationConfig` on test D, and scoring them out of sample.

The rule weights steels equally. `strength_loss` is the grid value with the least RMSE over both
gaps. `strength_sd` is then one grid step above the smallest value that leaves at most `MAX_BELOW`
of the tests below the 5% bound at each gap. Neither affects the fit, so each split is fitted once.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
import pandas as pd

from analysis.creep.life import fit_life
from analysis.creep.models.hierarchical.config import ExtrapolationConfig
from analysis.creep.models.hierarchical.isotherms import CurveIsotherms
from analysis.creep.models.hierarchical.model import HierarchicalModel
from analysis.evaluation.baselines import LIFE_MODEL, predict_with_model
from analysis.evaluation.holdout import attach_observations
from analysis.evaluation.scores import BOUND_PROBABILITY
from analysis.evaluation.splits import GAPS, split_long_lives

STRENGTH_LOSSES = [step / 200 for step in range(7)]
STRENGTH_SDS = [step / 200 for step in range(4, 25)]
MAX_BELOW = 0.04  # one point under the nominal 5%, as a margin for a new steel


@dataclass(frozen=True)
class FittedSplit:
    """The life `model` fitted to one split of test D, and the `test` rows held out from it."""

    steel: str
    gap: str
    model: HierarchicalModel
    test: pd.DataFrame

    @cached_property
    def _isotherms(self) -> CurveIsotherms:
        rows = self.model.fill_missing_descriptors(self.test)
        isotherms = self.model.predictor.build_isotherms(rows)
        assert isinstance(isotherms, CurveIsotherms)  # because every held-out heat was tested
        return isotherms

    def score_config(self, config: ExtrapolationConfig) -> tuple[float, float]:
        """Return the RMSE in decades under `config`, and the fraction below the 5% bound."""
        isotherms = CurveIsotherms(self._isotherms.curves, config)
        stress, life = np.log10(self.test[["stress_mpa", "rupture_h"]].to_numpy(float)).T
        median, bound = (
            isotherms.predict_quantile(stress, probability, np.arange(len(life)))
            for probability in (0.5, BOUND_PROBABILITY)
        )
        return np.sqrt(np.mean((median - life) ** 2)), np.mean(life < bound)

    def predict_test(self, config: ExtrapolationConfig) -> pd.DataFrame:
        """Return the rows of `predict_long_lives` for this split under `config`."""
        model = self.model.replace_extrapolation(config)
        predictions = attach_observations(predict_with_model(model, self.test, True), self.test)
        return predictions.assign(table=self.steel, model=LIFE_MODEL, gap=self.gap)


@dataclass(frozen=True)
class Calibration:
    """The rule, applied to the fitted `splits` of some steels."""

    splits: list[FittedSplit]
    _scores: dict[ExtrapolationConfig, pd.DataFrame] = field(default_factory=dict, repr=False)

    @classmethod
    def from_steels(cls, steels: Mapping[str, pd.DataFrame]) -> Self:
        """Fit the life model to each split of test D on `steels`, the tidy tables by name."""
        splits = []
        for name, table in steels.items():
            for gap_name, gap in GAPS.items():
                for train, test in split_long_lives(table, gap):
                    model = fit_life(train)
                    assert isinstance(model, HierarchicalModel)
                    splits.append(FittedSplit(name, gap_name, model, test))
        return cls(splits)

    def select_config(self, excluded: Collection[str] = ()) -> ExtrapolationConfig:
        """Return the constants that the rule gives without the steels named in `excluded`."""

        def average_scores(config: ExtrapolationConfig) -> pd.DataFrame:
            if config not in self._scores:
                rows = [(s.steel, s.gap, *s.score_config(config)) for s in self.splits]
                self._scores[config] = pd.DataFrame(rows, columns=["steel", "gap", "rmse", "below"])
            scores = self._scores[config]
            return scores[~scores.steel.isin(excluded)].groupby("gap")[["rmse", "below"]].mean()

        configs = [ExtrapolationConfig(strength_loss=loss) for loss in STRENGTH_LOSSES]
        best = min(configs, key=lambda config: average_scores(config).rmse.mean())
        configs = [replace(best, strength_sd=sd) for sd in STRENGTH_SDS]
        for config, wider_config in pairwise(configs):
            if average_scores(config).below.max() <= MAX_BELOW:
                return wider_config
        return configs[-1]

    def predict_left_out(self) -> pd.DataFrame:
        """Predict each steel with the constants that the other steels give.

        Returns the rows of `predict_long_lives`, with their `strength_loss` and `strength_sd`.
        """
        frames = []
        for split in self.splits:
            config = self.select_config([split.steel])
            constants = {"strength_loss": config.strength_loss, "strength_sd": config.strength_sd}
            frames.append(split.predict_test(config).assign(**constants))
        return pd.concat(frames, ignore_index=True)

    def predict_all(self, config: ExtrapolationConfig) -> pd.DataFrame:
        """Return the rows of `predict_long_lives` for every steel under one `config`."""
        return pd.concat([split.predict_test(config) for split in self.splits], ignore_index=True)
