"""The default life model: a curve for each heat. Its parts are fitted on first use.

It has two predictive fits. The marginal fit omits composition, so its random effects include the
scatter that composition causes. It predicts the tested materials, and a random heat. The
conditional fit predicts an untested material from its descriptors, and needs the searches.
"""

from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from analysis.arrays import Mask
from analysis.creep.data.coverage import Coverage
from analysis.creep.data.training import TrainingData
from analysis.creep.models.base import LifeModel
from analysis.creep.models.curve import Curve
from analysis.creep.models.hierarchical.composition import Composition
from analysis.creep.models.hierarchical.config import CONFIG, Config, ExtrapolationConfig
from analysis.creep.models.hierarchical.heat_curves import BLANKS, HeatCurves, LoadingFunctions
from analysis.creep.models.hierarchical.isotherms import CurvePredictor
from analysis.creep.models.hierarchical.lattice_curves import CurveEvaluator
from analysis.creep.models.hierarchical.outlier_heats import find_suspect_contents, impute_contents
from analysis.creep.models.hierarchical.screened_search import (
    ScreenedSearch,
    search_shifts,
    search_tilts,
)
from analysis.creep.models.hierarchical.stages import CurveFitter
from analysis.creep.models.hierarchical.summary import estimate_level_effects, summarise_curve
from analysis.creep.models.isotherms import Isotherms, MergedIsotherms
from analysis.creep.models.options import FitOptions
from analysis.selection.search import SearchResult


@dataclass(frozen=True, repr=False, eq=False)
class HierarchicalModel(LifeModel):
    """Heat curves about a smooth mean curve. A subclass may set another `config`.

    Attributes
    ----------
    fitter
        The fitter of the tests without gross outliers, with their contents as given.
    gross_residuals
        The residual in decades of each gross outlier, by its label in `table`.
    """

    uses_run_outs = imputes_contents = True
    config: ClassVar[Config] = CONFIG

    fitter: CurveFitter
    gross_residuals: pd.Series

    @classmethod
    def fit_data(
        cls,
        data: TrainingData,
        candidates: tuple[str, ...],
        options: FitOptions,
        no_search: str | None,
        executor: Executor | None,
    ) -> Self:
        """Remove the gross outliers, and impute suspect contents. See `LifeModel.fit_data`."""
        table, fitter = data.table, CurveFitter(data, options, cls.config)
        residuals = pd.Series(fitter.detect_gross_outliers(), table.index)
        if residuals.any():
            fitter = replace(fitter, data=data.select_rows(np.flatnonzero(residuals == 0)))
        data = impute_contents(fitter.data, find_suspect_contents(fitter, candidates))
        model = cls(table, data, options, candidates, no_search, fitter, residuals[residuals != 0])
        if executor is not None and candidates:  # it may be shut down before the first use
            shifts = search_shifts(fitter, candidates, executor)
            vars(model).update(_shifts=shifts, _tilts=search_tilts(shifts, executor))
        return model

    @property
    def search(self) -> SearchResult | None:
        """The search for what shifts a heat's curve."""
        return self._shifts.result if self._shifts else None

    @property
    def tilt(self) -> SearchResult | None:
        """The search for tilts, which needs three melts with more than one stress each."""
        return self._tilts.result if self._tilts else None

    @property
    def findings(self) -> tuple[ScreenedSearch, ...]:
        """The screened searches for shifts and for tilts. Only the default method has them."""
        searches = (self._shifts, self._tilts) if self.options.method == "hierarchical" else ()
        return tuple(search for search in searches if search)

    @cached_property
    def curves(self) -> HeatCurves:
        """The marginal fit."""
        return self.fitter.fit_predictive({})

    @cached_property
    def coverage(self) -> Coverage:
        """The tests from which extrapolation is measured, with their weights in `curves`."""
        return Coverage(self.data, self.curves.estimate.weights * ~self.fitter.is_flat)

    @cached_property
    def predictor(self) -> "HierarchicalPredictor":
        """The source of the predictive distribution."""
        return HierarchicalPredictor(self, self.config.extrapolation)

    @cached_property
    def curve(self) -> Curve:
        """The curve that all heats share."""
        return summarise_curve(self.fitter, self.curves)

    @cached_property
    def level_effects(self) -> pd.DataFrame:
        """See `LifeModel.level_effects`."""
        return estimate_level_effects(self.fitter, self.curves)

    @cached_property
    def odd_tests(self) -> pd.DataFrame:
        """The removed tests, and the outliers of under half weight, the largest residual first."""
        return self._tabulate_tests(self.curves.estimate.is_outlier, self.gross_residuals)

    @cached_property
    def early_failures(self) -> pd.DataFrame:
        """See `LifeModel.early_failures`."""
        estimate, config = self.curves.estimate, self.config
        limit = np.maximum(
            config.suspect_z * np.sqrt(estimate.loo_variance), config.outlier_residual
        )
        is_early = self.fitter.is_lowest_stress & (estimate.loo_residuals < -limit)
        return self._tabulate_tests(is_early & ~estimate.is_outlier)

    @cached_property
    def marginal_evaluator(self) -> CurveEvaluator:
        """The evaluator of `curves`."""
        return CurveEvaluator(self.curves, pd.DataFrame(), self.coverage)

    @cached_property
    def conditional_evaluator(self) -> CurveEvaluator:
        """The evaluator of the conditional fit, whose priors come from the searches."""
        assert self._shifts is not None
        problem, shifts = self._shifts.problem, self._shifts.result.inclusion
        tested = problem.data.table[self.inputs].drop_duplicates()
        composition = Composition(tested, self.options.interactions, 2 * self.fitter.rank)
        tilts = pd.Series(0.5, self.inputs) if self.tilt is None else self.tilt.inclusion
        loadings: LoadingFunctions = {
            "shifts": partial(composition.compute_linear_features, inclusion=shifts),
            "tilts": partial(composition.compute_linear_features, inclusion=tilts),
            "kernel": composition.compute_kernel_features,
            BLANKS: composition.flag_blanks,
        }
        curves = problem.fitter.fit_predictive(loadings, problem.additive.estimate)
        coverage = Coverage(problem.data, curves.estimate.weights * ~self.fitter.is_flat)
        return CurveEvaluator(replace(curves, composition=composition), tested, coverage)

    def replace_extrapolation(self, config: ExtrapolationConfig) -> Self:
        """Return a model that shares this one's fits, and extrapolates them by `config`."""
        model = replace(self)
        vars(model).update(
            predictor=HierarchicalPredictor(self, config), curves=self.curves, curve=self.curve
        )
        return model

    def flag_conditional_rows(self, rows: pd.DataFrame) -> Mask:
        """Return whether each of `rows` gives descriptors that its random effects do not imply."""
        values, materials = rows[self.inputs].to_numpy(float), self.data.materials
        is_described = ~np.isnan(values).all(axis=1)
        if not is_described.any():
            return is_described
        level = materials.levels[0]
        groups = self.data.table[self.inputs].groupby(materials.group_indices[level].to_numpy())
        indices = materials.locate_groups(rows)[level]
        ends = np.array([end.reindex(indices) for end in (groups.min(), groups.max())], float)
        return is_described & ~np.isclose(ends, values).all(axis=(0, 2))

    @cached_property
    def _shifts(self) -> ScreenedSearch | None:
        return search_shifts(self.fitter, self.candidates) if self.candidates else None

    @cached_property
    def _tilts(self) -> ScreenedSearch | None:
        return search_tilts(self._shifts)

    def _tabulate_tests(self, mask: Mask, *other_residuals: pd.Series) -> pd.DataFrame:
        """Return the rows of `table` for `mask` and `other_residuals`, with their `factor`."""
        residuals = pd.Series(self.curves.estimate.loo_residuals, self.data.table.index)[mask]
        residuals = pd.concat([*other_residuals, residuals])
        residuals = residuals.sort_values(key=lambda values: -values.abs().round(6))
        return self.table.loc[residuals.index].assign(factor=10 ** residuals.clip(-300, 300))


@dataclass(frozen=True)
class HierarchicalPredictor:
    """Predicts each row from the fit that suits it."""

    model: HierarchicalModel
    config: ExtrapolationConfig

    def build_isotherms(self, rows: pd.DataFrame) -> Isotherms:
        """Return the isotherms of `rows`, which come from `LifeModel.fill_missing_descriptors`."""
        mask = self.model.flag_conditional_rows(rows)

        def build_subset(is_conditional: bool) -> Isotherms:
            model = self.model
            evaluator = model.conditional_evaluator if is_conditional else model.marginal_evaluator
            predictor = CurvePredictor(evaluator, self.config)
            return predictor.build_isotherms(rows[mask == is_conditional])

        if mask.all() or not mask.any():
            return build_subset(bool(mask.any()))
        return MergedIsotherms([build_subset(False), build_subset(True)], mask.astype(np.intp))
