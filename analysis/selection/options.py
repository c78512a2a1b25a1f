"""Validation of the search's options, which needs no data and so precedes all work."""

from collections.abc import Collection, Hashable, Iterable
from concurrent.futures import Executor
from numbers import Real
from typing import Any

import numpy as np

from analysis.errors import InputError, format_arguments, format_parameter
from analysis.selection.arguments import to_name_pairs
from analysis.selection.evidence import METHODS
from analysis.selection.space import MODEL_PRIORS

MAX_CANDIDATES = 200
MAX_NODE_DENSITY = 16


def validate_search_options(
    candidate_count: int,
    *,
    method: str = "hierarchical",
    max_terms: int | None = None,
    executor: Executor | None = None,
    batches: Hashable | None = None,
    interactions: Iterable[tuple[str, str]] = (),
    model_prior: str = "uniform",
    node_density: float = 1,
    exact: bool | None = None,
) -> None:
    """Raise `InputError` if an option of `exhaustive_search` is invalid or would have no effect.

    Parameters
    ----------
    candidate_count
        Number of candidates, without the interactions.
    method, max_terms, executor, batches, interactions, model_prior, node_density, exact
        As in `exhaustive_search`.
    """
    _require_choice("method", method, METHODS)
    _require_choice("model_prior", model_prior, tuple(MODEL_PRIORS))
    if max_terms is not None:
        require_count("max_terms", max_terms)
    if not (executor is None or hasattr(executor, "submit")):
        _raise_invalid("executor", executor, "a concurrent.futures executor or None")
    if not (isinstance(node_density, Real) and 0 < float(node_density) <= MAX_NODE_DENSITY):
        _raise_invalid("node_density", node_density, f"a positive number up to {MAX_NODE_DENSITY}")
    if not (exact is None or isinstance(exact, bool | np.bool_)):
        _raise_invalid("exact", exact, "True, False or None")
    for name, is_set in (("batches", batches is not None), ("node_density", node_density != 1)):
        if is_set and method != "hierarchical":
            raise InputError(
                f"{format_parameter(name)} has no effect with {format_arguments(method=method)}; "
                f"it needs {format_arguments(method='hierarchical')}."
            )
    if (count := candidate_count + len(to_name_pairs(interactions))) > MAX_CANDIDATES:
        raise InputError(
            f"{count} candidates exceed the limit of {MAX_CANDIDATES}. "
            f"Select fewer with {format_parameter('candidates')}."
        )


def require_count(parameter: str, value: Any) -> None:
    """Raise `InputError`, naming `parameter`, unless `value` is a whole number of at least 1."""
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not (is_number and 1 <= value < np.inf and value == int(value)):
        _raise_invalid(parameter, value, "a whole number of at least 1")


def _require_choice(parameter: str, value: Any, choices: Collection[str]) -> None:
    if not (isinstance(value, str) and value in choices):
        _raise_invalid(parameter, value, f"one of {', '.join(map(repr, choices))}")


def _raise_invalid(parameter: str, value: Any, requirement: str) -> None:
    raise InputError(
        f"{format_parameter(parameter)} must be {requirement}; "
        f"got {format_arguments(**{parameter: value})}."
    )
