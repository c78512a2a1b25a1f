"""What every command computes: the table as read, and the life model fitted to it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.command.options import Options
from analysis.creep.data.catalogue import TABLE_NAMES
from analysis.creep.datasets import Dataset, load
from analysis.creep.life import fit_life
from analysis.creep.models.base import LifeModel
from analysis.creep.models.options import SEARCH_OPTIONS, FitOptions
from analysis.creep.outlier_messages import describe_outlier_heats, describe_outlier_tests
from analysis.creep.verdict import select_material
from analysis.errors import InputError, format_parameter
from analysis.file_units import FileUnits, format_names, format_setting
from analysis.reader import ReadResult
from analysis.schema import ELEMENT_NAMES, TREATMENTS, get_display_name
from analysis.selection.options import validate_search_options
from analysis.selection.search import SearchResult

NO_SEARCH_NOTE = "Composition is left out of the curve, as there is too little of it to compare."


@dataclass(frozen=True)
class CommandResult:
    """The base class of each command's result."""

    options: Options
    dataset: Dataset
    model: LifeModel

    @property
    def notes(self) -> list[str]:
        """Sentences on how the input was interpreted, and on what was excluded."""
        model, search = self.model, self.model.search
        notes = [
            *self.dataset.notes,
            f"Candidates: {format_names(search.inclusion.index)}." if search else NO_SEARCH_NOTE,
        ]
        if count := len(self.dataset.table) - len(model.table):
            notes.append(f"Excluded, as the paper's method cannot use run-outs: {count:,}.")
        if search and model.set_aside:
            notes.append(f"Excluded, as they do not vary: {format_names(model.set_aside)}.")
        return notes

    @property
    def searches(self) -> dict[str, SearchResult]:
        """The searches that were run, under the keys "shift" and "tilt"."""
        searches = {"shift": self.model.search, "tilt": self.model.tilt}
        return {effect: search for effect, search in searches.items() if search}

    @property
    def sampling_messages(self) -> list[str]:
        """For each sampled search, a sentence that gives its Monte Carlo error."""
        searches = self.searches.items()
        return [f"{effect.title()}s: {s.accuracy}" for effect, s in searches if not s.exact]

    @cached_property
    def outlier_messages(self) -> list[str]:
        """Sentences on the outlier heats and tests."""
        return [*describe_outlier_heats(self.model), *describe_outlier_tests(self.model)]

    @cached_property
    def tests(self) -> pd.DataFrame:
        """The tests, with the `predicted_h` of each, `is_outlier`, and any `variant`: its level."""
        table, predicted_h = self.model.table, 10 ** self.model.fitted.clip(-30, 30)
        is_outlier = table.index.isin(self.model.odd_tests.index)
        variant = pd.Series("", table.index)
        for name, levels in self.model.factors.items():
            variant = variant.mask(table[name] != levels[0], table[name])
        return table.assign(predicted_h=predicted_h, is_outlier=is_outlier, variant=variant)

    @property
    def material_label(self) -> str:
        """The material of `select_material`, as a phrase."""
        material, units = select_material(self.model), FileUnits.from_tables(self.model.table)
        details = [format_setting(n, v, units) for n, v in material.items() if n in TREATMENTS]
        details += [f"{name}: {levels[0]}" for name, levels in self.model.factors.items()]
        label = "the tested heat" if material else "a random heat of this steel"
        return f"{label} ({', '.join(details)})" if details else label

    @property
    def confidence(self) -> str:
        """The one-sided confidence of a bound, as a percentage."""
        return f"{(1 + self.options.level) * 50:g}%"


def load_dataset(options: Options, **overrides: Any) -> Dataset:
    """Load `options.table` up to `options.max_stress`. `overrides` replace the reader's options."""
    pairs = [(first, second) for first, second in options.interactions]
    validate_search_options(len(options.candidates or ()), interactions=pairs)
    keywords = {k: v for k, v in {**options.reader, **overrides}.items() if v is not None}
    return load(options.table, **keywords).limit_stress(options.max_stress)


def load_with_second_file(
    options: Options, path: Path, read_file: Callable[..., ReadResult]
) -> tuple[Dataset, ReadResult]:
    """Return the dataset of `options`, and the conditions or history that `read_file` reads.

    `--column`, `--decimal` and `--encoding` apply to both the table and the file `path`.
    """
    shared = {k: v for k, v in options.reader.items() if k in ("columns", "decimal", "encoding")}
    second = read_file(path, **shared)
    unused = {"decimal": None, "encoding": None} if options.table in TABLE_NAMES else {}
    dataset = load_dataset(options, used_elsewhere=second.mapped, **unused)
    return dataset.add_conditions(path, second), second


def fit_model(options: Options, table: pd.DataFrame) -> LifeModel:
    """Call `fit_life` on `table` with `options`. Candidates may be display names, in any case."""
    columns = {
        alias.casefold(): name
        for name in (*ELEMENT_NAMES, *table)
        for alias in (name, get_display_name(name))
    }

    def resolve_names(names: Sequence[str]) -> list[str]:
        return [name if name in table else columns.get(name.casefold(), name) for name in names]

    model = fit_life(
        table,
        None if options.candidates is None else resolve_names(options.candidates),
        method=options.method,
        constant=options.constant,
        degree=options.degree,
        max_terms=options.max_terms,
        interactions=[tuple(resolve_names(pair)) for pair in options.interactions],
        model_prior=options.model_prior,
        exact=options.exact or None,
    )
    if model.no_search and options.command != "search":
        for name in ("candidates", *SEARCH_OPTIONS):
            is_given = getattr(model.options, name) not in ((), getattr(FitOptions, name))
            if is_given and not (name == "candidates" and model.factors):
                raise InputError(f"{format_parameter(name)} has no effect. {model.no_search}")
    return model
