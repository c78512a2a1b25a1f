"""Select the rows of a table that are records, and fill the cells that repeat a value above."""

import re
from collections.abc import Collection
from dataclasses import replace
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from analysis.arrays import normalise_labels
from analysis.errors import InputError, format_arguments
from analysis.reader.cells import DITTO, FOOTNOTE, match_texts
from analysis.reader.headers import SOURCE, VAGUE
from analysis.reader.layout import Column, Region
from analysis.reader.options import ReadResult, raise_role_choice
from analysis.reader.outcomes import parse_status
from analysis.schema import ELEMENT_NAMES, MEASURES, TEST_COLUMNS, TREATMENTS, get_display_name
from analysis.units import UNITS, get_dimension, normalise_text

_TOTAL = re.compile(
    r"(?i)\b((grand |sub-?)?totals?|sum|mean|average|avg|median|count|std\.? ?dev\w*|std|sd"
    r"|standard deviation|min(imum)?|max(imum)?)\b"
)
_FILLER = re.compile(r"(?i)\b(of|for|all|overall|heats?|tests?|values?|rows?|life)\b|[:(].*")


def select_records(region: Region, log: ReadResult, tested_heats: Collection[str] = ()) -> Region:
    """Return the records of `region`, with values given once filled in, and `log` the other rows.

    The `tested_heats` are never taken for totals.
    """
    options, notes = log.options, log.notes
    region = fill_dittos(region)
    region = log.exclude_rows(region, _is_summary(region, tested_heats), "a total or a note")
    is_record = has_numbers(region)
    log.exclude_rows(region, ~is_record, "no numbers")
    # A heat's name may head its tests, but a heading such as "Run-outs" is no heat.
    is_status = get_heat_names(region)[~is_record].map(parse_status).isin(["run-out", "ruptured"])
    region = region.select_rows(~is_status.reindex(region.rows, fill_value=False))
    requested = [column for key in options.fill_down if (column := region.find_header(key))]
    implied = [*region.find_columns("heat"), *region.find_columns("temperature_k")]
    for column in dict.fromkeys([*implied, *requested]):
        is_blank, label = region.get_texts(column) == "", column.label
        if not (pattern := is_blank[is_record[region.rows] | (column.name == "heat")]).any():
            continue
        is_implied_heat = column.name == "heat" and column not in requested
        is_new = is_implied_heat & _is_new_material(region, (~is_blank).cumsum())
        if any(is_blank & ~is_new) and (column in requested or _is_given_once(pattern)):
            region = _fill_down(region, column, is_blank & ~is_new)
            notes.append(f"A blank under {label!r} takes the value above it.")
        elif pattern[1:].any() and not (is_blank & is_new).any():
            argument = format_arguments(fill_down=[label])
            notes.append(f"If a blank under {label!r} means the value above, give {argument}.")
    region = region.select_rows(is_record[region.rows])
    region = log.exclude_rows(region, _is_ragged(region), "too many or too few fields")
    if len(hidden := region.rows.intersection(region.sheet.hidden_rows)):
        rows = region.format_rows(hidden)
        notes.append(f"{len(hidden):,} hidden or filtered rows are read with the rest: {rows}.")
    # What describes the material, and is given on each heat's first row alone, applies to all.
    is_later = (heats := get_heat_names(region)).duplicated() & (heats != "")
    descriptive = [find_grade_column(region), *map(region.find_header, options.only)]
    for column in region.columns if is_later.any() else ():
        if column.name in (*ELEMENT_NAMES, *TREATMENTS) or column in descriptive:
            is_blank = region.get_texts(column) == ""
            if is_blank[is_later].all() and not is_blank.all():
                region = _fill_down(region, column, is_blank & is_later, heats)
                notes.append("What is given on a heat's first row alone holds for all its tests.")
    return region


def fill_dittos(region: Region) -> Region:
    """Resolve ditto marks and merged cells, except in the life, which no two tests share."""
    is_ditto = region.codes.isin(np.flatnonzero(region.sheet.cells.text == DITTO))
    for column in region.columns:
        if column.name not in MEASURES[2:]:
            region = _fill_down(region, column, is_ditto[column.index])
    return region


def _fill_down(region: Region, column: Column, mask: pd.Series, by: Any = None) -> Region:
    """Give the cells of `column` in `mask` the nearest other value above, within groups `by`."""
    if not mask.any():
        return region
    codes = region.codes.copy()
    anchors = codes[column.index].mask(mask)
    above = anchors.ffill() if by is None else anchors.groupby(by).ffill()
    codes[column.index] = above.fillna(codes[column.index]).astype(np.int32)
    return replace(region, codes=codes)


def _is_given_once(is_blank: pd.Series) -> bool:
    """Return whether a column gives each value once: most are followed by a blank."""
    is_followed = is_blank.to_numpy()[1:][~is_blank.to_numpy()[:-1]]
    return bool(is_followed.sum() > len(is_followed) / 2)


def _is_new_material(region: Region, groups: pd.Series) -> pd.Series:
    """Return which rows state a composition, grade or source other than the last in their group."""
    is_new, grade = pd.Series(False, region.rows), find_grade_column(region)
    for column in region.columns:
        if column.name in ELEMENT_NAMES or column == grade or SOURCE.search(column.label):
            codes = region.codes[column.index].where(region.get_texts(column) != "")
            is_new |= codes.groupby(groups).ffill().groupby(groups).diff().abs() > 0
    return is_new


def get_heat_names(region: Region) -> pd.Series:
    """Return the heat of each row of `region`, or an empty string."""
    if not (columns := region.find_columns("heat")):
        return pd.Series("", region.rows, dtype=object)
    names, *others = map(region.get_texts, columns)
    if any((pd.factorize(other)[0] != pd.factorize(names)[0]).any() for other in others):
        raise_duplicate_columns(region, "heat")
    distinct = pd.Series(names.unique(), names.unique(), object).replace(FOOTNOTE, "", regex=True)
    is_unnamed = match_texts(distinct, r"(?i)#(n/a|[a-z/0]+[!?])|[-–?]|n/a|unknown")
    return names.map(normalise_labels(distinct.mask(is_unnamed, ""))).astype(object)


def find_grade_column(region: Region) -> Column | None:
    """Return a column such as Grade or Alloy, if another column of `region` names the heats."""
    vague = [c for c in region.columns if c.name == "heat" and "code" not in c.label.lower()]
    grades = [c for c in vague if c.role.rank == VAGUE and c != region.find_columns("heat")[0]]
    return max(grades, key=lambda column: "grade" in column.label.lower(), default=None)


def raise_duplicate_columns(region: Region, name: str) -> NoReturn:
    """Raise the error for two columns of `region` with the role `name` and different values."""
    first, second = (column.label for column in region.find_columns(name)[:2])
    message = f"{region.sheet.location}: {first!r} and {second!r} are both the"
    raise_role_choice(f"{message} {get_display_name(name)}, but differ.", second, ["ignore"])


def has_numbers(region: Region) -> pd.Series:
    """Return which rows hold a number in a known column. Raise if another row changes a unit."""
    columns = [column for column in region.columns if get_dimension(column.name)]
    codes = region.codes[[column.index for column in columns]].to_numpy(int)
    mask = pd.Series(region.sheet.cells.is_number.to_numpy()[codes].any(axis=1), region.rows)
    for column in columns if not mask.all() else ():
        units = region.get_texts(column)[~mask].map(normalise_text).map(UNITS.get).dropna()
        if (unit := column.role.unit) and (rows := [n for n, u in units.items() if u != unit]):
            message = region.describe_cells(column, region.rows.isin(rows), "changes the unit")
            raise InputError(f"{message} Repeat the header above it.")
    return mask


def _is_summary(region: Region, tested_heats: Collection[str]) -> pd.Series:
    """Return which rows are labelled as totals, means or notes, and as nothing else."""
    has_heats = len(region.find_columns("heat")) == 1
    heats = get_heat_names(region) if has_heats else pd.Series("", region.rows)
    names, mask = {"", *heats.unique()}, pd.Series(False, region.rows)
    for column in [c for c in region.columns if c is region.columns[0] or c.name in TEST_COLUMNS]:
        cells = region.get_cells(column)
        texts = cells.text.mask(cells.is_number, "")
        stems = {t: _FILLER.sub("", _TOTAL.sub("", t)) for t in texts.unique() if _TOTAL.search(t)}
        is_labelled = texts.isin([text for text in stems if stems[text].strip(" .") in names])
        if column.name == "heat" and is_labelled.any():
            # MAX and SD are heat names too, unless they occur once and below the last test.
            is_footer = (is_labelled | ~has_numbers(region))[::-1].cummin()[::-1]
            is_labelled &= ~match_texts(texts, "[A-Z]{2,3}") | is_footer & ~texts.duplicated(False)
        is_labelled |= match_texts(texts, r"(?i)(notes?|sources?)( \d+)?:.*|[#*†]+ .*")
        if column.header_cells and not column.name and has_heats:
            is_labelled &= heats == ""  # A test's remark may be such a label.
        mask |= is_labelled
    # "Std" or "# 2" with tests on two consecutive rows is a heat. Means may repeat, by temperature.
    has_stress = [region.get_cells(c).is_number for c in region.find_columns("stress_mpa")]
    labels = heats[has_stress[0]] if has_stress else heats[:0]
    is_repeated = labels.eq(below := labels.shift(-1)) | below.eq("") & _is_given_once(labels == "")
    real_heats = labels[is_repeated & ~match_texts(labels, "(?i).*(mean|av|total).*")]
    return mask & ~heats.isin({*real_heats, *tested_heats} - {""})


def _is_ragged(region: Region) -> np.ndarray:
    """Return which rows of a text file have too many or too few fields. Raise if many do."""
    sheet = region.sheet
    if sheet.widths is None or region.rows.empty:
        return np.zeros(len(region.rows), dtype=bool)
    width, widths = sheet.widths[region.header].max(), sheet.widths[region.rows - 1]
    is_short = widths <= max(c.index for c in region.columns if get_dimension(c.name))
    # Many short rows are a layout: the composition is on each heat's first row alone.
    mask = (is_short & (is_short.mean() < 0.25)) | (widths > max(width, widths.min()))
    mask |= sheet.is_filled[region.rows - 1, width:].any(axis=1)
    if mask.sum() > max(1, len(mask) / 10):
        raise InputError(
            f"{region.locate_row(region.rows[mask][0])} has {widths[mask][0]} fields and the "
            f"header has {width}. Give each row one field per header, with quotation marks around "
            f"any value that holds {sheet.separator!r}."
        )
    return mask
