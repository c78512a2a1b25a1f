"""The options of a fit, and their validation against a table."""

from dataclasses import dataclass, fields
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd

from analysis.errors import InputError, format_arguments, format_parameter
from analysis.schema import (
    MEASURES,
    is_test_outcome,
    list_default_candidates,
    list_descriptors,
    list_elements,
    list_weld_factors,
)
from analysis.selection.arguments import to_name_pairs, to_name_tuple
from analysis.selection.options import validate_search_options

MAX_DEGREE = 3
SEARCH_OPTIONS = ("max_terms", "interactions", "model_prior", "node_density", "exact")


@dataclass(frozen=True)
class FitOptions:
    """The arguments of `fit_life` that determine its result, validated on construction."""

    candidates: tuple[str, ...] | None = None
    method: str = "hierarchical"
    constant: float | None = None
    degree: int | None = None
    max_terms: int | None = None
    interactions: tuple[tuple[str, str], ...] = ()
    model_prior: str = "uniform"
    node_density: float = 1
    exact: bool | None = None

    def __post_init__(self) -> None:
        validate_search_options(len(self.candidates or ()), **self.search_keywords)
        if not (self.constant is None or (_is_number(self.constant) and 0 <= self.constant <= 100)):
            _raise_invalid("constant", self.constant, "must be a number between 0 and 100")
        if self.degree is not None:
            if not (_is_number(self.degree) and self.degree in range(1, MAX_DEGREE + 1)):
                _raise_invalid("degree", self.degree, f"must be a whole number, 1 to {MAX_DEGREE}")
            object.__setattr__(self, "degree", int(self.degree))
        for name in SEARCH_OPTIONS if self.candidates == () else ():
            if getattr(self, name) != getattr(FitOptions, name):
                _raise_invalid(name, getattr(self, name), "has no effect without candidates")

    @classmethod
    def from_keywords(cls, **keywords: Any) -> Self:
        """Build the options from a user's `keywords`, in which any iterable may replace a tuple."""
        names = [field.name for field in fields(cls)]
        for unknown in sorted(keywords.keys() - set(names)):
            raise InputError(f"Unknown option {unknown!r}. The options are {', '.join(names)}.")
        if keywords.get("candidates") is not None:
            keywords["candidates"] = to_name_tuple(keywords["candidates"])
        keywords["interactions"] = tuple(to_name_pairs(keywords.get("interactions", ())))
        return cls(**keywords)

    @property
    def search_keywords(self) -> dict[str, Any]:
        """The keyword arguments for `exhaustive_search`."""
        return {name: getattr(self, name) for name in ("method", *SEARCH_OPTIONS)}

    def resolve_candidates(self, table: pd.DataFrame, allow_blanks: bool) -> tuple[str, ...]:
        """Return the candidates for a validated `table`, or raise if the options do not suit it.

        With `allow_blanks`, the default candidates include elements that a few heats lack.
        """
        stress_count = table.stress_mpa.nunique()
        if self.degree is not None and self.degree >= max(stress_count, 2):
            raise InputError(
                f"{format_arguments(degree=self.degree)} needs more than {self.degree} different "
                f"stresses, and the table has {stress_count}."
            )
        names = self.candidates
        if names is None:
            defaults = {
                *list_default_candidates(table),
                *_list_incomplete_elements(table) * allow_blanks,
            }
            names = (
                *(n for n in list_descriptors(table) if n in defaults),
                *list_weld_factors(table),
            )
        for name in names:
            if name in ("heat", *MEASURES):
                raise InputError(f"{name!r} describes the test, so it cannot be a candidate.")
            if name in table and name not in list_descriptors(table) and is_test_outcome(name):
                raise InputError(
                    f"{name!r} is an outcome of the test, so it cannot be a candidate."
                )
        for first, second in self.interactions:
            if not {first, second} <= set(names):
                raise InputError(f"Both parents of '{first}×{second}' must be candidates.")
        return names


def flag_unanalysed_heats(table: pd.DataFrame) -> pd.DataFrame:
    """Return whether each heat of `table` has no value of each element."""
    return table[list_elements(table)].isna().groupby(table.heat).all()


def _list_incomplete_elements(table: pd.DataFrame) -> list[str]:
    """Return the most complete of the elements that vary and are blank for some whole heats.

    A search excludes those heats, so together they may be a third of the heats at most.
    """
    if not table[list_elements(table)].isna().any(axis=None):
        return []
    is_unanalysed, names = flag_unanalysed_heats(table), []
    is_excluded = np.zeros(len(is_unanalysed), bool)
    for name in is_unanalysed.sum().sort_values(kind="stable").loc[lambda n: n > 0].index:
        is_whole = table[name].isna().equals(table.heat.map(is_unanalysed[name]))
        union = is_excluded | is_unanalysed[name].to_numpy()
        if is_whole and table[name].nunique() > 1 and 3 * union.sum() <= len(union):
            is_excluded = union
            names.append(name)
    return names


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _raise_invalid(parameter: str, value: object, problem: str) -> None:
    raise InputError(
        f"{format_parameter(parameter)} {problem}; got {format_arguments(**{parameter: value})}."
    )
