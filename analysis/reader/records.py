"""Read the rows of one table into tidy columns, with a note of each decision."""

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.formatting import format_list
from analysis.reader import quantities
from analysis.reader.cells import UNCOMPUTED, match_texts
from analysis.reader.headers import STATUSES, parse_header
from analysis.reader.layout import Column, Region
from analysis.reader.options import ReadOptions
from analysis.reader.outcomes import classify_outcomes
from analysis.reader.rows import find_grade_column, get_heat_names, raise_duplicate_columns
from analysis.schema import ELEMENT_NAMES, MEASURES, get_display_name, list_descriptors
from analysis.units import Unit, get_dimension, normalise_text


def mask_zeros(table: pd.DataFrame) -> pd.DataFrame:
    """Return `table` with NaN for each content or heat-treatment setting of 0."""
    return table.assign(**{c: table[c].mask(table[c] == 0) for c in list_descriptors(table)})


class Records:
    """The rows of `region` as a tidy `frame` indexed by row number. Decisions go to `notes`."""

    def __init__(self, region: Region, options: ReadOptions, notes: list[str]) -> None:
        self.region, self.notes, self.frame = region, notes, pd.DataFrame(index=region.rows)
        self.reasons = pd.Series("", region.rows, object)  # why a row is excluded, or ""
        self.units: dict[str, Unit] = {}
        names = filter(get_dimension, (c.name for c in region.columns if c.name != "tensile_mpa"))
        numeric = [column for name in dict.fromkeys(names) for column in region.find_columns(name)]
        heats, grade = region.find_columns("heat")[:1], find_grade_column(region)
        statuses = [column for column in region.columns if column.name in STATUSES]
        for column in [*heats, *numeric, *statuses] if region.sheet.name else ():
            if (mask := match_texts(region.get_texts(column), f"{UNCOMPUTED}.*")).any():
                message = region.describe_cells(column, mask, "was never computed")
                raise InputError(f"{message} Recalculate the workbook and save it again.")
        if heats:
            self.frame["heat"] = get_heat_names(region)
            notes.append(f"Heat: {heats[0].label!r}.")
        if grade:
            self.frame["grade"] = region.get_texts(grade).mask(region.get_cells(grade).is_missing)
            notes.append(f"Grade: {grade.label!r}.")
        marks = {*(options.decimal or quantities.infer_decimal_marks(region, numeric))}
        self._read_quantities(numeric, marks)
        notes += [f"Status: {column.label!r}." for column in statuses]
        others = [c for c in region.columns if c not in (*numeric, *heats, *statuses, grade)]
        frame = self.frame.join(self._read_other_columns(others, marks))
        self.frame = mask_zeros(frame) if options.zero_is_missing else frame

    def exclude_rows(self, mask: pd.Series | np.ndarray, reason: str) -> None:
        """Give `reason` to those rows in `mask` that have none yet."""
        self.reasons[mask & (self.reasons == "")] = reason

    def _read_quantities(self, columns: list[Column], marks: set[str]) -> None:
        region, notes, contents, remarks = (
            self.region,
            self.notes,
            dict[str, list[str]](),
            list[str](),
        )
        for column in columns:
            name, label, cells = column.name, column.label, region.get_cells(column)
            values, units, errors = quantities.parse_quantity(region, column, marks, remarks)
            for problem, mask in errors.items():
                others = " or the like" * (cells.text[mask].nunique() > 1)
                reason = f"{cells.text[mask].iloc[0][:60]!r}{others} under {label!r} {problem}"
                self.exclude_rows(mask, reason)
            if name in self.frame:  # One quantity twice, as in °C and K, must agree.
                if (abs(self.frame[name] - values) > 0.01 * abs(values)).any():
                    raise_duplicate_columns(region, name)
                values = self.frame[name].fillna(values)
            elif units:
                self.units[name], unit = units[0], " and ".join({u.symbol: u for u in units})
                if name in ELEMENT_NAMES:
                    unit += "" if column.role.unit or any(cells.unit != "") else " (no unit given)"
                    is_symbol = normalise_text(label).startswith(name.lower()) and not column.key
                    contents.setdefault(unit, []).append(name + f" ({label!r})" * (not is_symbol))
                else:
                    notes.append(f"{get_display_name(name).capitalize()}: {label!r} in {unit}.")
            self.frame[name] = values
        notes += [*(f"Elements in {u}: {', '.join(c)}." for u, c in contents.items()), *remarks]

    def _read_other_columns(self, columns: list[Column], marks: set[str]) -> pd.DataFrame:
        """Return `columns` under their own headers, as numbers or text. None can raise an error."""
        region, frame = self.region, {}
        for column in [c for c in columns if c.header_cells and c.name != "ignore"]:
            cells, label, unit = region.get_cells(column), column.label, column.role.unit
            is_blank = cells.is_missing | match_texts(cells.text, f"{UNCOMPUTED}.*")
            values = cells.text.mask(is_blank).astype("str")
            if column.name != "heat" and 2 * cells.is_number.sum() > values.count():
                try:
                    values = pd.Series(quantities.parse_numbers(region, column, marks), region.rows)
                except InputError:
                    continue
                is_limit = cells.mark.isin(["above", "below"])
                values = values.mask(is_limit | quantities.is_sentinel(values))
                if column.name == "tensile_mpa" and unit and column.name not in self.frame:
                    self.frame[column.name] = unit.to_tidy(values.where(values > 0))
                    self.notes.append(f"Tensile strength: {label!r} in {unit.symbol}.")
            # A header must not be the tidy name of a column that it is not.
            is_reserved = label in ("grade", getattr(parse_header(label), "name", None))
            if values.count() and label != "tensile_mpa":
                frame[column] = values.rename(label + " (other)" * is_reserved)
        unread = [repr(c.label) for c in columns if c not in frame and c.name != "tensile_mpa"]
        for title, labels in ("Also kept", [repr(c.label) for c in frame]), ("Not read", unread):
            self.notes += [f"{title}: {format_list(labels, max_items=40)}."] * bool(labels)
        return pd.DataFrame({values.name: values for values in frame.values()}, region.rows)


def read_test_records(region: Region, options: ReadOptions, notes: list[str]) -> Records:
    """Return the creep tests of `region`. The duration of a run-out goes to `stopped_h`."""
    records = Records(region, options, notes)
    frame = records.frame
    stopped_h = frame.get("stopped_h", pd.Series(np.nan, region.rows))
    required = {**frame[list(MEASURES[:2])], "rupture_h": frame.rupture_h.fillna(stopped_h)}
    for name, values in required.items():
        records.exclude_rows(values.isna(), f"no {get_display_name(name)}")
    is_censored = frame.rupture_h.isna()
    tests = frame[(records.reasons == "") & ~is_censored]
    run_outs, exclusions = classify_outcomes(region, tests, options.columns)
    exclusions["stopped before its life"] = stopped_h < frame.rupture_h
    for reason, mask in exclusions.items():
        records.exclude_rows(mask, reason)
    for sign, mask in {"the stopped time": is_censored, **run_outs}.items():
        if len(rows := region.rows[mask & (records.reasons == "")]):
            notes.append(f"Run-outs, by {sign}: {region.format_rows(rows)}.")
        is_censored = is_censored | mask
    frame["stopped_h"] = required["rupture_h"].where(is_censored)
    frame["rupture_h"] = frame.rupture_h.mask(is_censored)
    return records
