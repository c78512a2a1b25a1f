"""Sensitivity of a search's result to analysis choices."""

from dataclasses import replace

import pandas as pd

from analysis.creep.data.map_table import FILL_VALUES
from analysis.creep.models.hierarchical.search_problem import SearchProblem
from analysis.sakurai.replication import get_model_probabilities
from analysis.selection.search import SearchResult, exhaustive_search


def get_model_probability(result: SearchResult, *terms: str) -> float:
    """Return the posterior probability in `result` of the model with exactly these `terms`."""
    return get_model_probabilities(result.top(result.n_models)).get(frozenset(terms), 0.0)


def flag_fill_values(table: pd.DataFrame) -> pd.DataFrame:
    """Return a (test, element) mask of the MAP fill values in `table`."""
    return pd.DataFrame({e: table[e] == value for e, value in FILL_VALUES.items() if e in table})


def search_with_fill_indicators(problem: SearchProblem) -> SearchResult:
    """Return the search of `problem` with a fixed indicator term for each MAP fill value.

    An element is then supported only by heats in which it was reported. No outlier is screened.
    """
    table, names = problem.data.table, problem.candidates
    indicators = flag_fill_values(table).add_suffix(" filled").astype(float)
    extended = problem.replace_data(replace(problem.data, table=table.join(indicators)))
    data = replace(extended, candidates=(*names, *indicators)).regression_table
    always = data.columns.drop([*names, problem.response])
    return exhaustive_search(data, problem.response, names, always, covariance=problem.covariance)


def select_main_treatments(table: pd.DataFrame, settings: list[str]) -> pd.DataFrame:
    """Return the tests of `table` at each heat's most frequent combination of `settings`."""
    keys = ["heat", *settings]
    return table.merge(table.value_counts(keys).reset_index()[keys].drop_duplicates("heat"))
