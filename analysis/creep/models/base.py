"""The interface of every form of life model, and the steps that the forms share."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from analysis.arrays import Floats, Indices
from analysis.creep.data import conditions
from analysis.creep.data.coverage import Coverage
from analysis.creep.data.factors import Factors, fill_blank_levels, find_factors
from analysis.creep.data.training import TrainingData
from analysis.creep.models.curve import Curve
from analysis.creep.models.isotherms import Isotherms, Predictor
from analysis.creep.models.options import FitOptions, flag_unanalysed_heats
from analysis.errors import InputError
from analysis.schema import (
    get_durations,
    list_descriptors,
    normalise_table,
    require_positive,
    validate_tests,
)
from analysis.selection.design import make_design
from analysis.selection.options import validate_search_options
from analysis.selection.posterior import get_tail_probabilities
from analysis.selection.search import SearchResult

CHUNK_SIZE = 4096  # rows that are predicted together
MIN_SEARCH_HEATS = 3  # of different compositions
MIN_SEARCH_RUPTURES = 8  # which leaves a few degrees of freedom beyond the curve's terms


@dataclass(frozen=True, repr=False, eq=False)
class LifeModel(ABC):
    """A model of life, and its searches over composition.

    A form implements `fit_data`, `search`, `curve` and `predictor`, and may set class variables.

    Attributes
    ----------
    table
        The validated tests.
    data
        The tests as they were fitted: without gross outliers, and with suspect contents imputed.
    options
        The options of the fit, which `refit` reuses.
    candidates
        The columns that `search` chooses among, or none.
    no_search
        The reason why `search` is None, or None.
    """

    default_method: ClassVar[str] = "hierarchical"
    default_constant: ClassVar[float | None] = None  # None if C is estimated unless it is given
    uses_run_outs: ClassVar[bool] = False
    imputes_contents: ClassVar[bool] = False  # where they are blank, under the default method

    table: pd.DataFrame
    data: TrainingData
    options: FitOptions
    candidates: tuple[str, ...]
    no_search: str | None

    @classmethod
    def fit(
        cls, table: pd.DataFrame, options: FitOptions, executor: Executor | None = None
    ) -> Self:
        """Validate `table` against `options`, and return the fitted model. See `fit_life`."""
        table = validate_tests(table)
        if not cls.uses_run_outs:
            table = table[table.rupture_h.notna()]
        allow_blanks = cls.imputes_contents and options.method == "hierarchical"
        names = options.resolve_candidates(table, allow_blanks)
        validate_search_options(len(names), executor=executor, **options.search_keywords)
        table = fill_blank_levels(table, list(find_factors(table, names)))
        if names:  # validates their columns now, since a search may run only on first use
            checked = _fill_unanalysed(table) if allow_blanks else table
            checked = checked.assign(rupture_h=get_durations(table))
            make_design(checked, "rupture_h", names, (), options.interactions)
        data = TrainingData.from_table(table, names)
        if no_search := _explain_no_search(data, names):
            # A factor that varies within a heat can be searched on that heat alone.
            has_ruptures = table.rupture_h.count() >= MIN_SEARCH_RUPTURES
            factors = [name for name in names if name in data.materials.factors and has_ruptures]
            names = tuple(n for n in factors if table.groupby("heat")[n].nunique().max() > 1)
        return cls.fit_data(data, names, options, None if names else no_search, executor)

    @classmethod
    @abstractmethod
    def fit_data(
        cls,
        data: TrainingData,
        candidates: tuple[str, ...],
        options: FitOptions,
        no_search: str | None,
        executor: Executor | None,
    ) -> Self:
        """Fit validated `data`. Search `candidates`, if there are any, on `executor`."""

    @property
    @abstractmethod
    def search(self) -> SearchResult | None:
        """The search for what shifts a heat's curve, or None if there are no `candidates`."""

    @property
    @abstractmethod
    def curve(self) -> Curve:
        """The curve that all heats share."""

    @property
    @abstractmethod
    def predictor(self) -> Predictor:
        """The source of the predictive distribution."""

    def refit(self, table: pd.DataFrame) -> Self:
        """Return a model of the same form and `options`, fitted to the tests in `table`."""
        return self.fit(table, self.options)

    def __repr__(self) -> str:
        return (
            f"<{type(self).__name__}: tests={len(self.table)}, heats={self.table.heat.nunique()}, "
            f"method={self.options.method!r}, inputs={self.inputs}>"
        )

    @cached_property
    def inputs(self) -> list[str]:
        """The numeric columns that predictions depend on."""
        varying = (name for name in self.candidates if self.data.table[name].nunique() > 1)
        return [name for name in varying if name not in self.factors]

    @property
    def factors(self) -> Factors:
        """The levels of each text column that predictions depend on, the reference level first."""
        return self.data.materials.factors

    @property
    def level_effects(self) -> pd.DataFrame:
        """For each `factor` and `level`, the `mean` and `sd` of its log₁₀ strength ratio."""
        return pd.DataFrame(columns=["factor", "level", "mean", "sd"])

    @property
    def fixed_constant(self) -> float | None:
        """The Larson–Miller constant if it is fixed. The searches' response is then the LMP."""
        return self.default_constant if self.options.constant is None else self.options.constant

    @property
    def tilt(self) -> SearchResult | None:
        """The search for what tilts a heat's curve, if the form and method have one."""
        return None

    @property
    def findings(self) -> tuple[Any, ...]:
        """`search` and `tilt`, each with its outlier heats, if the form screens for those."""
        return ()

    @property
    def odd_tests(self) -> pd.DataFrame:
        """The outliers of `table`, with `factor`: each one's life over its leave-one-out median.

        For a run-out, that life is its `stopped_h`.
        """
        return self.table[:0].assign(factor=0.0)

    @property
    def early_failures(self) -> pd.DataFrame:
        """As `odd_tests`, for early ruptures at the lowest stress, which keep their weight."""
        return self.table[:0].assign(factor=0.0)

    @property
    def set_aside(self) -> tuple[str, ...]:
        """The descriptors that every test has, but that do not vary."""
        is_constant = self.table[list_descriptors(self.table)].dropna(axis=1).nunique() == 1
        excluded = [n for n in self.search.set_aside if n in self.table] if self.search else []
        return tuple(dict.fromkeys([*is_constant.index[is_constant], *excluded]))

    @property
    def heats(self) -> pd.DataFrame:
        """Each heat's mean of `inputs`."""
        return self.table.groupby("heat")[self.inputs].mean()

    @cached_property
    def fitted(self) -> pd.Series:
        """The median log₁₀ life in hours of each row of `table`, on its own heat's curve."""
        return self._evaluate_isotherms(
            self.table, lambda isotherms, x, i, _: [isotherms.predict_quantile(x, 0.5, i)], ["mean"]
        )["mean"]

    @cached_property
    def coverage(self) -> Coverage:
        """The tests from which extrapolation is measured."""
        return Coverage(self.data, np.ones(len(self.data.table)))

    def log_life(self, new: pd.DataFrame, level: float = 0.9) -> pd.DataFrame:
        """Predict the distribution of a new test's log₁₀ life in hours.

        Parameters
        ----------
        new
            Rows with `temperature_k` and `stress_mpa`, and optionally a tested `heat` or
            descriptors.
        level
            The probability of the central prediction interval.

        Returns
        -------
        The median as `mean`, then `sd`, `lower` and `upper`, on the index of `new`. As in
        `forecast`, a row is NaN if it names an unknown heat and gives none of `inputs`.
        """
        return self.predict_quantiles(new, **get_tail_probabilities(level))

    def predict_quantiles(self, new: pd.DataFrame, **probabilities: float) -> pd.DataFrame:
        """As `log_life`, with a column for each of the named `probabilities` after `sd`."""

        def predict_columns(
            isotherms: Isotherms, x: Floats, indices: Indices, _: slice
        ) -> list[Floats]:
            median, *quantiles = (
                isotherms.predict_quantile(x, p, indices) for p in (0.5, *probabilities.values())
            )
            return [median, isotherms.predict_sd(x, indices), *quantiles]

        return self._evaluate_isotherms(new, predict_columns, ["mean", "sd", *probabilities])

    def predict_failure_probability(self, new: pd.DataFrame, life_h: ArrayLike) -> pd.Series:
        """Return the probability that a new test ruptures within `life_h`.

        Parameters
        ----------
        new
            As in `log_life`, whose distribution this inverts.
        life_h
            The life in hours: one number, or one for each row of `new`, in order.

        Returns
        -------
        The probabilities, on the index of `new`. They are resolved to within 1e-8 of 0 and 1.
        """
        lives = np.ravel(pd.to_numeric(np.ravel(life_h), errors="coerce")).astype(float)
        if len(lives) not in (1, len(new)) or not ((lives > 0) & (lives < np.inf)).all():
            raise InputError(
                f"life_h must be one positive number of hours, or one for each of the {len(new)} "
                f"rows of new; got life_h={np.array2string(np.asarray(life_h), threshold=6)}."
            )
        log_lives = np.broadcast_to(np.log10(lives), len(new))
        return self._evaluate_isotherms(
            new,
            lambda isotherms, x, i, chunk: [isotherms.predict_cdf(x, log_lives[chunk], i)],
            ["failure_probability"],
        ).failure_probability

    def _evaluate_isotherms(
        self,
        new: pd.DataFrame,
        evaluate: Callable[[Isotherms, Floats, Indices, slice], list[Floats]],
        columns: list[str],
    ) -> pd.DataFrame:
        """Tabulate `evaluate(isotherms, log_stress, row_indices, chunk)` over chunks of `new`."""
        rows = normalise_table(new).set_axis(new.index)
        require_positive(rows, ["temperature_k", "stress_mpa"])
        is_name_only = conditions.is_unknown_name_only(rows, self.table, self.inputs)
        rows, values = self.fill_missing_descriptors(rows), np.empty((len(rows), len(columns)))
        log_stress = np.log10(rows.stress_mpa.to_numpy(float))
        for start in range(0, len(rows), CHUNK_SIZE):
            chunk = slice(start, start + CHUNK_SIZE)
            isotherms, x = self.predictor.build_isotherms(rows.iloc[chunk]), log_stress[chunk]
            values[chunk] = np.column_stack(evaluate(isotherms, x, np.arange(len(x)), chunk))
        values[is_name_only] = np.nan
        return pd.DataFrame(values, new.index, columns)

    def fill_missing_descriptors(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Return `rows` with each tested heat's descriptors, and a level of each factor."""
        return conditions.fill_missing_descriptors(rows, self.table, self.data, self.inputs)


def _fill_unanalysed(table: pd.DataFrame) -> pd.DataFrame:
    """Return `table` with 0 for an element that is blank for a minority of whole heats."""
    is_unanalysed = flag_unanalysed_heats(table)
    names = is_unanalysed.columns[is_unanalysed.any()]
    is_allowed = is_unanalysed & (2 * is_unanalysed.mean() < 1)
    return table.assign(**{n: table[n].mask(table.heat.map(is_allowed[n]), 0) for n in names})


def _explain_no_search(data: TrainingData, candidates: tuple[str, ...]) -> str | None:
    """Return the reason why `candidates` cannot be searched on `data`, or None."""
    table, melt_count = data.table, len(data.materials.melts)
    heat_count, rupture_count = table.heat.nunique(), table.rupture_h.count()
    if heat_count < MIN_SEARCH_HEATS:
        return (
            f"Too few heats to compare: the table has {heat_count}, and at least "
            f"{MIN_SEARCH_HEATS} are needed."
        )
    if not (table[list(candidates)].nunique() > 1).any():
        return "No candidate varies, so there is nothing to choose among."
    if melt_count < MIN_SEARCH_HEATS:
        return (
            f"Too few compositions to compare: the {heat_count} heats have {melt_count}, and at "
            f"least {MIN_SEARCH_HEATS} are needed."
        )
    if rupture_count < MIN_SEARCH_RUPTURES:
        return (
            f"A search needs at least {MIN_SEARCH_RUPTURES} ruptures, and there are "
            f"{rupture_count}."
        )
    return None
