"""`creep-select predict`: life and strength at given conditions."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.command.options import Options
from analysis.command.result import CommandResult, fit_model, load_with_second_file
from analysis.creep.forecast import DESIGN_LIFE_H, forecast
from analysis.errors import InputError
from analysis.file_units import FileUnits
from analysis.reader import read_conditions
from analysis.schema import TEST_COLUMNS


@dataclass(frozen=True)
class Prediction(CommandResult):
    """The result of `predict`."""

    forecasts: pd.DataFrame
    descriptors: pd.DataFrame  # the other columns of the conditions, aligned with `forecasts`
    units: FileUnits  # those of the conditions, or else of the tests


def compute_result(options: Options) -> Prediction:
    """Forecast life and strength for each row of the file `options.at`."""
    assert options.at
    dataset, conditions = load_with_second_file(options, options.at, read_conditions)
    rows = conditions.table.set_axis(pd.RangeIndex(1, len(conditions.table) + 1, name="row"))
    if options.life and "rupture_h" in rows and rows.rupture_h.notna().all():
        raise InputError(f"--life has no effect, as every row of {options.at} has its own life.")
    model = fit_model(options, dataset.table)
    forecasts = forecast(model, rows, options.life or DESIGN_LIFE_H, options.level)
    errors = pd.Series(conditions.faults, rows.index)[forecasts.index].to_numpy()
    forecasts["note"] = np.where(errors == "", forecasts.note, errors + ".")
    descriptors = rows.drop(columns=list(TEST_COLUMNS), errors="ignore").loc[forecasts.index]
    tables = forecasts.reset_index(), descriptors.reset_index(drop=True)
    return Prediction(options, dataset, model, *tables, FileUnits.from_tables(rows, dataset.table))
