"""Select rows by the option `only`: listed values, or numeric ranges."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from analysis.errors import InputError, format_parameter
from analysis.formatting import format_list
from analysis.reader.layout import Region
from analysis.reader.quantities import infer_decimal_marks
from analysis.reader.rows import get_heat_names
from analysis.schema import get_display_name

_NUMBER = r"\s*(\d+(?:\.\d+)?(?:e-?\d+)?|\.\d+)?\s*"
_RANGE = re.compile(rf"{_NUMBER}(?:\.\.|:|(?<=[\d ])(?:[-–]|to)(?=\s*[\d.])){_NUMBER}")


def _match_values(header: str, values: Sequence[object], cells: pd.DataFrame) -> pd.Series:
    """Return which `cells` (`text`, `number`) match `values`. Raise if a value matches none."""

    def normalise_value(value: object) -> str:
        return re.sub(r"^(\d+)[.,]0+$", r"\1", re.sub(r"\s*,\s*", ",", str(value).strip()))

    # A value that contains a comma arrives from the command line in pieces.
    joined = f",{','.join(map(normalise_value, values))},"
    texts = [text for text in cells.text.unique() if f",{normalise_value(text)}," in joined]
    matched = {piece for text in map(normalise_value, texts) for piece in (text, *text.split(","))}
    mask = cells.text.isin(texts)
    for value in (value for value in values if normalise_value(value) not in matched):
        low, high = ends.groups() if (ends := _RANGE.fullmatch(str(value))) else ("nan", "nan")
        in_range = cells.number.between(float(low or "-inf"), float(high or "inf"))
        if not in_range.any():
            contents = format_list(map(repr, cells.text.unique()), max_items=12)
            message = f"{format_parameter('only')} asks for {value!r} under {header!r}"
            raise InputError(f"{message}, which holds {contents}. A range is written as 8..9.5.")
        mask |= in_range
    return mask


def filter_table(table: pd.DataFrame, only: Mapping[str, Sequence[object]]) -> pd.DataFrame:
    """Return the rows of the tidy `table` that satisfy `only`, with their index."""
    names = {word.casefold(): name for name in table for word in (get_display_name(name), name)}
    mask, parameter = pd.Series(True, table.index), format_parameter("only")
    for header, values in only.items():
        if (name := header if header in table else names.get(header.strip().casefold())) is None:
            raise InputError(f"{parameter} names {header!r}, not among {', '.join(table)}.")
        cells = {"text": table[name].astype("str").fillna("")}
        cells["number"] = pd.to_numeric(table[name], errors="coerce")
        mask &= _match_values(header, values, pd.DataFrame(cells))
    if not mask.any():
        raise InputError(f"No row meets every condition of {parameter}.")
    return table[mask]


def get_test_heats(region: Region, analyses: list[Region]) -> pd.Series:
    """Return the heats of the tests in `region`: its sheet's name, if only `analyses` have it."""
    name = region.sheet.name
    is_heat = "heat" not in region.names and any(name in set(get_heat_names(r)) for r in analyses)
    return pd.Series(name, region.rows) if is_heat else get_heat_names(region)


def match_rows(tests: list[Region], analyses: list[Region], only: Mapping) -> dict[Region, Any]:
    """Return, per table of `tests`, which rows satisfy `only`, by their cells or their heat's."""
    masks = {region: pd.Series(True, region.rows) for region in tests}
    for key, values in only.items():
        columns = {}
        for region in [*tests, *analyses]:
            if column := region.find_header(key):
                cells = region.get_cells(column)
                order = 1 if infer_decimal_marks(region, region.columns) != {","} else -1
                first, second = (cells.point, cells.comma)[::order]
                columns[region] = cells.assign(number=first.fillna(second))
        pooled = pd.concat(list(columns.values()) or [pd.DataFrame(columns=["text", "number"])])
        texts = pooled.text[_match_values(key, values, pooled.reset_index(drop=True)).to_numpy()]
        matches = {region: cells.text.isin(texts) for region, cells in columns.items()}
        heats = [h for r in analyses if r in matches for h in get_heat_names(r)[matches[r]]]
        for region in tests:
            masks[region] &= matches.get(region, get_test_heats(region, analyses).isin(heats))
    if only and not any(map(any, masks.values())):
        raise InputError(f"No row meets every condition of {format_parameter('only')}.")
    return masks
