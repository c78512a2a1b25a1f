"""`creep-select search`: which candidates govern life."""

from dataclasses import dataclass

import pandas as pd

from analysis.command.options import Options
from analysis.command.result import CommandResult, fit_model, load_dataset
from analysis.creep.effects import effects
from analysis.creep.verdict import verdict
from analysis.errors import InputError
from analysis.selection.search import SearchResult

MIN_SAVED_MODELS = 100  # the rows of models.csv, unless --top is larger


@dataclass(frozen=True)
class Ranking(CommandResult):
    """The result of `search`."""

    search: SearchResult
    effects: pd.DataFrame
    top_models: pd.DataFrame
    saved_models: pd.DataFrame
    interpretation: list[str]


def compute_result(options: Options) -> Ranking:
    """Rank the subsets of the candidates of `options.table`."""
    dataset = load_dataset(options)
    model = fit_model(options, dataset.table)
    if (search := model.search) is None:
        raise InputError(f"{model.no_search} `assess` and `predict` can still use this table.")
    top, saved = (
        search.top(options.top),
        search.top(max(options.top, MIN_SAVED_MODELS if options.out else 0)),
    )
    return Ranking(options, dataset, model, search, effects(model), top, saved, verdict(model))
