"""`creep-select assess`: strength at long times, allowable stress, and checks of the fit."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd

from analysis.command.options import Options
from analysis.command.parallel import start_calls
from analysis.command.result import CommandResult, fit_model, load_dataset
from analysis.creep.allowable import compute_allowable_stress
from analysis.creep.checks import CHECKS, Check, CheckContext, run_check
from analysis.creep.data.temperatures import find_main_temperatures
from analysis.creep.effects import effects
from analysis.creep.forecast import DESIGN_LIFE_H, forecast
from analysis.creep.heat_comparison import compare_heats
from analysis.creep.master_curve import MasterCurve, fit_master_curves
from analysis.creep.models.base import LifeModel
from analysis.creep.verdict import describe_effects, select_material
from analysis.errors import InputError
from analysis.file_units import FileUnits
from analysis.units import UNITS, Unit, get_valid_range, normalise_text

LIVES_H = (10_000.0, 30_000.0, DESIGN_LIFE_H, 200_000.0)
STRENGTH_COLUMNS = [
    "heat", "treatment", "temperature_k", "life_h", "strength_mpa", "strength_lower_mpa",
    "beyond_longest", "extrapolates", "note",
]  # fmt: skip


@dataclass(frozen=True)
class Assessment(CommandResult):
    """The result of `assess`.

    `strength` is for a random heat, and `heat_strength` for each tested one. `headline_strength`,
    `allowable` and `master_curves` are for the headline's `material`. What is not printed is
    computed only for `--json` or `--out`.
    """

    units: FileUnits
    temperatures: list[float]  # in K, with the headline's first
    headline_strength: pd.DataFrame
    strength: pd.DataFrame
    heat_strength: pd.DataFrame
    allowable: pd.DataFrame
    master_curves: tuple[MasterCurve | None, MasterCurve | None]  # of the median and the bound
    heat_comparison: pd.DataFrame
    checks: list[Check]
    effects: pd.DataFrame
    interpretation: list[str]


def compute_result(options: Options) -> Assessment:
    """Compute the strengths of a random heat and of each heat of `options.table`; run checks."""
    dataset = load_dataset(options)
    units = FileUnits.from_tables(dataset.table)
    requested = dict(_parse_temperature(text, units) for text in options.temperatures)
    main = find_main_temperatures(dataset.table)
    temperatures = [*requested, *(t for t in main if not np.isclose(t, [*requested], 0, 0.5).any())]
    model = fit_model(options, dataset.table)

    is_complete, level = options.json or options.out, options.level
    conditions = pd.DataFrame({"temperature_k": sorted(temperatures)})
    grid = conditions.merge(pd.DataFrame({"rupture_h": LIVES_H}), how="cross")
    is_headline = (grid.temperature_k == temperatures[0]) & (grid.rupture_h == DESIGN_LIFE_H)
    heats = model.table[["heat"]].drop_duplicates().sort_values("heat")
    material = select_material(model)
    headline_rows, context = conditions.assign(**material), CheckContext(model)
    tested_rows = heats.merge(grid if is_complete else grid[is_headline], how="cross")
    row_sets = grid.assign(**material), grid if material else grid[:0], tested_rows
    calls: list[Callable[[], Any]] = [
        *(partial(run_check, context, name) for name in CHECKS),
        partial(_compute_strengths, model, level, *row_sets),
        partial(compare_heats, model, level),
        partial(compute_allowable_stress, model, headline_rows, level),
        lambda: fit_master_curves(model, headline_rows, level) if is_complete else (None, None),
    ]
    with start_calls(calls) as results:
        effect_table, interpretation = effects(model), describe_effects(model)  # runs the searches
        if options.out:
            import_module("analysis.plots.life")  # load Matplotlib while the workers are busy
        *checks, strengths, heat_comparison, allowable, master_curves = results
    headline, random_heat, tested = strengths
    return Assessment(
        options,
        dataset,
        model,
        units=replace(units, temperature_overrides=requested),
        temperatures=temperatures,
        headline_strength=headline,
        strength=(random_heat if material else headline).drop(columns=["heat", "treatment"]),
        heat_strength=tested,
        allowable=allowable,
        master_curves=master_curves,
        heat_comparison=heat_comparison,
        checks=checks,
        effects=effect_table,
        interpretation=interpretation,
    )


def _compute_strengths(model: LifeModel, level: float, *tables: pd.DataFrame) -> list[pd.DataFrame]:
    """Return the strengths for each of `tables` of conditions, from one forecast."""
    rows = pd.concat([t.assign(source=i) for i, t in enumerate(tables)], ignore_index=True)
    result = forecast(model, rows.drop(columns="source"), level=level)
    result = result.drop(columns=["beyond_longest", "extrapolates"])
    names = {"strength_beyond_longest": "beyond_longest", "strength_extrapolates": "extrapolates"}
    result = result.rename(columns=names | {"target_h": "life_h"})[STRENGTH_COLUMNS]
    source = rows.source[result.index].to_numpy()
    return [result[source == i].reset_index(drop=True) for i in range(len(tables))]


def _parse_temperature(text: str, units: FileUnits) -> tuple[float, Unit]:
    """Return `text`, such as 575 or 575C, in K, and its unit: by default the table's."""
    match = re.fullmatch(r"(\d+\.?\d*)(.*)", text)
    unit = match and (UNITS.get(normalise_text(match[2])) if match[2] else units.temperature)
    if not match or not unit or unit.dimension != "temperature":
        raise InputError(f"--temperatures takes numbers such as 575 or 575C; got {text!r}.")
    kelvin, (low, high) = unit.to_tidy(float(match[1])), get_valid_range("temperature_k")
    if not low <= kelvin <= high:
        raise InputError(
            f"--temperatures must be from {unit.from_tidy(low):g} to {unit.from_tidy(high):g} "
            f"{unit.symbol}; got {match[1]} {unit.symbol}."
        )
    return float(kelvin), unit
