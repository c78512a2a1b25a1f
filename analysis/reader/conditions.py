"""Read conditions to predict at, and service histories."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from analysis.errors import InputError
from analysis.reader.filters import match_rows
from analysis.reader.headers import EXPLICIT, ColumnRole, find_unit
from analysis.reader.layout import Column, Region
from analysis.reader.options import ReadOptions, ReadResult, run_reader
from analysis.reader.records import Records
from analysis.reader.regions import open_regions, require_headers, select_regions
from analysis.reader.rows import fill_dittos, has_numbers, select_records

# A history's columns have roles of their own, as their valid ranges include shutdowns.
_ROLES = {"temperature_k": "service_k", "stress_mpa": "service_mpa", "rupture_h": "duration_h"}
_OPTIONS = ("columns", "decimal", "encoding", "fill_down", "only", "sheet")


def read_conditions(path: str | Path, **options: Any) -> ReadResult:
    """Read conditions to predict at from `path`, with the `options` columns, decimal and encoding.

    Only a temperature column is required. Every row is kept, and blanks stay NaN. A row with an
    invalid cell has a NaN temperature, so that it gets no prediction.
    """
    validated = ReadOptions.from_keywords(options, "conditions", _OPTIONS[:3])
    return run_reader(partial(_read_conditions, Path(path)), validated)


def _read_conditions(path: Path, result: ReadResult) -> None:
    regions = open_regions(path, "conditions", result)
    region = _get_only_region(select_regions(regions, ["temperature_k"], path.name, None))
    is_sentence = region.get_texts(region.columns[0]).str.count(" ") > 1
    region = fill_dittos(region.select_rows(has_numbers(region) | ~is_sentence))
    records = Records(region, result.options, result.notes)
    _store_table(records, result)
    result.faults, reasons = list(records.reasons), records.reasons[records.reasons != ""]
    result.table.loc[records.reasons.to_numpy() != "", "temperature_k"] = None
    result.notes += [f"No answer ({r}): {region.format_rows([n])}." for n, r in reasons.items()]


def read_history(path: str | Path, **options: Any) -> ReadResult:
    """Read a service history from `path`, with the `options` of `read_creep_table` for one file.

    The table has `temperature_k`, `stress_mpa` and `duration_h`, one row per period, and any
    other columns. Zero stress and room temperature are valid. An invalid row is an error, as
    omitting it would understate the damage.
    """
    validated = ReadOptions.from_keywords(options, "a history", _OPTIONS)
    return run_reader(partial(_read_history, Path(path)), validated)


def _read_history(path: Path, result: ReadResult) -> None:
    options, names = result.options, list(_ROLES.values())
    require_headers(regions := open_regions(path, "history", result), options, options.columns)
    regions = [r.assign_roles({c: _get_history_role(c) for c in r.columns}) for r in regions]
    region = _get_only_region(select_regions(regions, names, path.name, options.sheet))
    region = select_records(region, result)
    region = region.select_rows(match_rows([region], [], options.only)[region])
    records = Records(region, options, result.notes)
    records.exclude_rows(records.frame[names].isna().any(axis=1), "a missing value")
    errors = [(rows[0], reason) for reason, _, rows in result.excluded if "fields" in reason]
    errors += [(region.header.stop + 1, "no numbers")] * region.rows.empty
    for row, reason in [*records.reasons[records.reasons != ""].items(), *errors]:
        raise InputError(f"{region.locate_row(row)}: {reason}. Every period of a history counts.")
    column, steps = region.find_columns("duration_h")[0], records.frame.duration_h.diff()[1:]
    if column.role.rank < EXPLICIT and len(steps) > 3 and (steps > 0).all():
        message = f"{path.name}: {column.label!r} increases on every row, like elapsed time."
        raise InputError(f"{message} Give each period's own length, under 'Duration (h)'.")
    _store_table(records, result)


def _store_table(records: Records, result: ReadResult) -> None:
    names = {"service_k": "temperature_k", "service_mpa": "stress_mpa"}
    table = records.frame.drop(columns="grade", errors="ignore").rename(columns=names)
    result.table = table.reset_index(drop=True)
    result.units = {names.get(name, name): unit for name, unit in records.units.items()}
    if "heat" in table:
        result.table["heat"] = result.table.heat.astype("str").replace("", None)


def _get_history_role(column: Column) -> ColumnRole:
    """Return the role of `column` in a history, where "Year" or "Hour" alone is a date."""
    unit = column.role.unit or find_unit(column.label, "duration_h")
    is_time = not column.key and (column.name == "rupture_h" or (unit and not column.name))
    if is_time and re.search("(?i)duration|period|interval", column.label):
        return ColumnRole("duration_h", unit, EXPLICIT)
    is_date = not column.key and column.label.lower() in ("year", "day", "hour")
    return replace(column.role, name="ignore" if is_date else _ROLES.get(column.name, column.name))


def _get_only_region(regions: list[Region]) -> Region:
    for region in regions[1:]:
        raise InputError(f"{region.locate_row(region.rows[0])}: a second table. Give only one.")
    return regions[0]
