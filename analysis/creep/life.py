"""The entry point that fits a life model to a table of creep tests."""

from collections.abc import Iterable
from concurrent.futures import Executor
from typing import Any

import pandas as pd

from analysis.creep.models.base import LifeModel
from analysis.creep.models.options import FitOptions
from analysis.creep.models.registry import MODEL_FORMS
from analysis.errors import InputError, format_arguments, format_parameter


def fit_life(
    table: pd.DataFrame,
    candidates: Iterable[str] | None = None,
    *,
    method: str | None = None,
    constant: float | None = None,
    degree: int | None = None,
    form: str | None = None,
    executor: Executor | None = None,
    **search_options: Any,
) -> LifeModel:
    """Fit a curve of life to each heat, and search for what shifts and tilts those curves.

    Parameters
    ----------
    table
        One row per test: `temperature_k`, `stress_mpa` and `rupture_h`, and any of `heat`,
        `grade`, contents in mass% and heat-treatment settings. A run-out has no `rupture_h`, and
        its hours in `stopped_h`.
    candidates
        The columns to search. The default is the elements and settings that every test has and
        that vary. With an empty list, the model does not depend on composition.
    method
        The marginal likelihood, as in `exhaustive_search`. The default is "hierarchical", or
        "paper" for that form.
    constant, degree
        Fix the mean curve's Larson–Miller constant, or make it a polynomial in log stress.
    form
        A key of `MODEL_FORMS`: "hierarchical", "paper" or "shifted". The default is
        "hierarchical", or "paper" for that method.
    executor
        Runs the searches during this call. The model keeps no reference to it.
    **search_options
        `max_terms`, `interactions`, `model_prior`, `node_density` or `exact`, as in
        `exhaustive_search`.

    Returns
    -------
    The model. With under three compositions it has a curve, but its `search` is None.
    """
    if form is None:
        form = "paper" if method == "paper" else "hierarchical"
    if not (isinstance(form, str) and form in MODEL_FORMS):
        raise InputError(
            f"{format_parameter('form')} must be one of {', '.join(map(repr, MODEL_FORMS))}; "
            f"got {format_arguments(form=form)}."
        )
    model_class = MODEL_FORMS[form]
    options = FitOptions.from_keywords(
        candidates=candidates,
        method=model_class.default_method if method is None else method,
        constant=constant,
        degree=degree,
        **search_options,
    )
    return model_class.fit(table, options, executor)
