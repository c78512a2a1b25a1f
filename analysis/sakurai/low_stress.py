"""The input of the paper's analysis: a table's low-stress ruptures and its candidates."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import comb
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from analysis.creep.datasets import Dataset, load
from analysis.creep.larson_miller import with_lmp
from analysis.errors import InputError
from analysis.notebook.claims import Claim
from analysis.notebook.display import escape_markdown
from analysis.sakurai.published import load_compositions, load_printed_values
from analysis.schema import get_display_name, list_default_candidates
from analysis.selection.cross_validation import cross_validate
from analysis.selection.search import SearchResult, exhaustive_search

MIN_HEATS = 3  # with two heats, all candidates are exactly collinear
MAX_MODELS = 2500  # for default candidates: notebook 05 fits each model 100 times


@dataclass(frozen=True)
class LowStressTable:
    """A table and the settings of the paper's analysis. Both frames have `lmp` and `log_stress`."""

    dataset: Dataset
    all_tests: pd.DataFrame
    tests: pd.DataFrame  # the ruptures at `max_stress` or less
    candidates: list[str]
    max_stress: float  # MPa
    constant: float
    max_terms: int | None = None  # the most candidates in one model
    covariates: tuple[str, ...] = ()  # in every model, besides the intercept and log stress

    @property
    def kind(self) -> str:
        """Whether the lives are "simulated", "measured" or "user-supplied"."""
        return self.dataset.kind

    @property
    def has_paper_heats(self) -> bool:
        """Whether the table's heats, identified by their Mo, are the nine of the paper."""
        if "Mo" not in self.all_tests:
            return False
        mo = self.all_tests.groupby("heat").Mo.first().round(3)
        return sorted(mo) == sorted(load_compositions().Mo)

    @property
    def is_like_paper(self) -> bool:
        """Whether both the heats and the settings are those of the paper."""
        paper = load_printed_values()
        has_paper_settings = (self.max_stress, self.constant) == (paper.max_stress, paper.constant)
        return has_paper_settings and self.has_paper_heats

    @property
    def is_teaching_table(self) -> bool:
        """Whether this is the table simulated from Eq. 15, with the paper's settings."""
        return self.dataset.name == "stb410-simulated" and self.is_like_paper

    def run_search(self, **options: Any) -> SearchResult:
        """Return `run_paper_search` on these tests; `options` override its arguments."""
        defaults: dict[str, Any] = {
            "tests": self.tests,
            "candidates": self.candidates,
            "covariates": self.covariates,
            "max_terms": self.max_terms,
        }
        return run_paper_search(**defaults | options)

    def cross_validate(self, folds: ArrayLike) -> pd.DataFrame:
        """Return `terms`, `cve` and `cve_sd` (K²) of every model of `run_search`.

        `folds` holds a fold label for each test, or a row of such labels for each repeat.
        """
        always = ["log_stress", *self.covariates]
        return cross_validate(self.tests, "lmp", self.candidates, folds, always, self.max_terms)

    def find_best_candidate(self) -> str:
        """Return the candidate of the most probable one-candidate model: Mo, in the paper."""
        return self.run_search(max_terms=1).top(1).terms.iloc[0][0]

    def choose_condition(self, temperature_k: float, stress_mpa: float) -> tuple[float, float]:
        """Return the temperature (K) and stress (MPa) at which to compare the heats.

        These are `temperature_k` and `stress_mpa` for the paper's heats, and otherwise those of
        the test with the median stress.
        """
        if self.has_paper_heats:
            return temperature_k, stress_mpa
        median = self.tests.sort_values("stress_mpa", kind="stable").iloc[len(self.tests) // 2]
        return median.temperature_k, median.stress_mpa

    def describe_data(self) -> str:
        """Return a Markdown paragraph on the data and the settings."""
        text = (
            f"**Data: {escape_markdown(self.dataset.name)}, {self.kind}.** We use the "
            f"{len(self.tests):,} tests at {self.max_stress:g} MPa or less, on "
            f"{self.tests.heat.nunique()} heats, "
            f"with a Larson–Miller constant of {self.constant:g}. The candidates, which may or "
            f"may not affect life, are {', '.join(map(get_display_name, self.candidates))}."
        )
        if self.max_terms:
            text += f" To bound the cost, a model holds at most {self.max_terms} of them."
        if run_out_count := self.dataset.table.rupture_h.isna().sum():
            text += (
                f" The paper's method cannot use run-outs (tests stopped before rupture), so we "
                f"leave out the table's {run_out_count:,}. **That makes long lives look too "
                "short**; `creep-select` uses such tests."
            )
        if self.dataset.name == "stb410-simulated":
            text += (
                " The compositions are the paper's, but **we drew the lives from its model, in "
                "which only Mo acts**. Finding Mo in them is circular, and says nothing new "
                "about steel."
            )
        return text

    def make_claim(self, claim: str, published: str, computed: str, agrees: bool) -> Claim:
        """Return a `Claim` whose verdict reflects what this table can show.

        Parameters
        ----------
        claim
            The paper's statement.
        published, computed
            The paper's value and this table's, formatted.
        agrees
            Whether the two values match.
        """
        verdict = "agrees" if agrees else "differs"
        if not self.is_like_paper:
            verdict = "no test of it: other heats or settings"
        elif self.kind == "simulated":
            verdict += ", but circular" if agrees else ", on simulated lives"
        return Claim(claim, published, computed, self.kind, verdict)


def format_model_name(terms: Sequence[str]) -> str:
    """Return the display name of the model with the candidates `terms`.

    >>> format_model_name(["Mo", "tempering_k"]), format_model_name([])
    ('Mo + tempering temperature', 'none')
    """
    return " + ".join(map(get_display_name, terms)) or "none"


def compute_max_terms(candidate_count: int) -> int | None:
    """Return the largest model size within `MAX_MODELS`, or None if all subsets are within it."""
    counts = np.cumsum([comb(candidate_count, size) for size in range(1, candidate_count + 1)])
    return None if counts[-1] <= MAX_MODELS else int((counts <= MAX_MODELS).sum())


def run_paper_search(
    tests: pd.DataFrame, candidates: Sequence[str], covariates: Sequence[str] = (), **options: Any
) -> SearchResult:
    """Score every model of Eq. 2 by the paper's marginal likelihood, and return the result.

    Parameters
    ----------
    tests
        Ruptures, with `lmp` (K) and `log_stress`.
    candidates
        The columns whose subsets are the models.
    covariates
        The columns in every model, besides the intercept and `log_stress`.
    **options
        Passed to `exhaustive_search`.
    """
    always = ["log_stress", *covariates]
    return exhaustive_search(tests, "lmp", candidates, always, method="paper", **options)


def load_low_stress(
    table: str, max_stress: float, constant: float, **reader_options: Any
) -> LowStressTable:
    """Return `select_low_stress` of the named table or file `table`, read with `reader_options`."""
    return select_low_stress(load(table, **reader_options), max_stress, constant)


def select_low_stress(
    dataset: Dataset,
    max_stress: float,
    constant: float,
    candidates: Sequence[str] | None = None,
    covariates: Sequence[str] = (),
) -> LowStressTable:
    """Return the ruptures of a table that the paper's analysis uses, with its settings.

    Parameters
    ----------
    dataset
        The loaded table.
    max_stress
        The highest stress to keep, in MPa.
    constant
        The Larson–Miller constant.
    candidates
        The columns to search, with no limit on model size. The default is the elements and heat
        treatment settings that vary, with the limit of `compute_max_terms`.
    covariates
        Numeric columns to include in every model.

    Raises
    ------
    InputError
        If the selection has fewer than `MIN_HEATS` heats, one stress or no candidate.
    """
    all_tests = with_lmp(dataset.table, constant)
    tests = all_tests[all_tests.stress_mpa <= max_stress].reset_index(drop=True)
    subject = f"The ruptures up to max_stress={max_stress:g} MPa"
    if tests.heat.nunique() < MIN_HEATS:
        raise InputError(
            f"{subject} cover {tests.heat.nunique()} of the heats, and the study needs "
            f"{MIN_HEATS}. Raise max_stress, or add heats."
        )
    if tests.stress_mpa.nunique() < 2:
        raise InputError(f"{subject} are all at one stress. Raise max_stress.")
    max_terms = None
    if candidates is None:
        candidates = [name for name in list_default_candidates(tests) if name not in covariates]
        if not candidates:
            raise InputError(f"{subject} differ in no element or heat-treatment setting.")
        max_terms = compute_max_terms(len(candidates))
    return LowStressTable(
        dataset, all_tests, tests, list(candidates), max_stress, constant, max_terms, (*covariates,)
    )
