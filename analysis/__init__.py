"""Creep life of steel: exact Bayesian model selection, and the studies that it reruns."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from analysis.creep.life import fit_life
    from analysis.reader import read_creep_table
    from analysis.selection.search import exhaustive_search

__all__ = ["exhaustive_search", "fit_life", "read_creep_table"]

# Imported on first use, so that `creep-select --help` does not wait for pandas.
_DEFINING_MODULES = {
    "exhaustive_search": "analysis.selection.search",
    "fit_life": "analysis.creep.life",
    "read_creep_table": "analysis.reader",
}


def __getattr__(name: str) -> Any:
    if name not in _DEFINING_MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_DEFINING_MODULES[name]), name)
