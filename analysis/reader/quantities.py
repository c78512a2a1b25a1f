"""Convert a column of cells to numbers in tidy units, and find its invalid cells."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from analysis.reader.cells import NO_CONTENT, RUN_OUT, match_texts
from analysis.reader.layout import Column, Region
from analysis.reader.options import AmbiguityError, raise_role_choice
from analysis.schema import ELEMENT_NAMES, MEASURES, get_display_name
from analysis.units import MASS_PERCENT, TIDY, UNITS, Unit, get_dimension, get_valid_range

_NO_TIME = rf"(?i)(test |still )*({RUN_OUT})"
_NINES = [10**digits - step for digits in range(3, 10) for step in (1, 0.1, 0.01)]
_COMMON_UNITS = ("degc", "k", "degf", "mpa", "ksi", "psi", "pa", "h", "s", "%", "ppm")


def _list_unit_roles(name: str, numbers: np.ndarray) -> list[str]:
    """Return the role `name` in each common unit in which `numbers` are valid, likeliest first."""
    values = pd.Series(numbers[~is_sentinel(numbers, True)])
    units = [UNITS[key] for key in _COMMON_UNITS if UNITS[key].dimension == get_dimension(name)]
    units = [u for u in units if u.to_tidy(values).between(*get_valid_range(name)).mean() >= 0.9]
    # Round values in °C end in 3 or 8 in K, and few steels are tested at 1,000 °C.
    is_kelvin = (values.round() % 5 == 3).mean() > 0.7 and values.median() > 700
    likeliest = "K" if is_kelvin else "°F" if values.median() >= 1000 else ""
    units.sort(key=lambda unit: unit.symbol != likeliest)
    return [f"{get_display_name(name)} {unit.symbol}" for unit in units[:3]]


def infer_decimal_marks(region: Region, columns: Iterable[Column]) -> set[str]:
    """Return the decimal marks that some cell in `columns` requires.

    Commas between the fields of `region`, and none in the numbers, imply a point.
    """
    cells = region.sheet.cells.take(np.unique(region.codes[[c.index for c in columns]]))
    is_implied = region.sheet.separator == "," and "," not in "".join(cells.text[cells.is_number])
    return _list_marks(cells) or ({"."} if is_implied else set())


def _list_marks(cells: pd.DataFrame) -> set[str]:
    failures = {".": cells.comma.isna(), ",": cells.point.isna()}
    return {mark for mark, is_required in failures.items() if any(is_required & cells.is_number)}


def parse_numbers(region: Region, column: Column, marks: set[str]) -> np.ndarray:
    """Return the numbers of `column`. 1,234 follows the column's decimal mark, or else `marks`."""
    cells = region.get_cells(column)
    point, comma = cells.point.values, cells.comma.values
    is_ambiguous = (point < comma) | (point > comma)
    units = _map_units(column, cells.unit.values).values()
    if not is_ambiguous.any() or (column.name in ELEMENT_NAMES and UNITS["ppm"] not in units):
        return np.fmin(point, comma)  # No content is thousands of per cent.
    if len(marks := required if len(required := _list_marks(cells)) == 1 else marks) != 1:
        pair = point[is_ambiguous][0], comma[is_ambiguous][0]
        text = region.describe_cells(column, is_ambiguous, f"may be {max(pair):g} or {min(pair):g}")
        raise AmbiguityError(f"{text} Give the decimal mark.", decimal=".,"[np.argmax(pair)])
    first, second = (point, comma) if marks == {"."} else (comma, point)
    return np.where(np.isnan(first), second, first)


def is_sentinel(numbers: np.ndarray, is_suspect: np.ndarray | bool = False) -> np.ndarray:
    """Return which `numbers` are codes for a missing value: -999, 99999, or 999 if `is_suspect`."""
    is_nines = np.isin(abs(numbers), _NINES) | (numbers == -99)
    return is_nines & (is_suspect | (numbers < 0) | (numbers >= 99_999))


def parse_quantity(
    region: Region, column: Column, marks: set[str], notes: list[str]
) -> tuple[pd.Series, list[Unit], dict[str, np.ndarray]]:
    """Return `column` in its tidy unit, the units that it was given in, and a mask per error.

    An error in a few cells excludes their rows. In many it indicates a wrong column or unit, and
    is raised.
    """
    name, label, cells = column.name, column.label, region.get_cells(column)
    dimension, mark, spellings = get_dimension(name) or "", cells.mark.values, cells.unit.values
    is_stated_content = dimension == "content" and column.role.unit
    numbers = parse_numbers(region, column, marks) / np.where(mark == "below", 2, 1)
    numbers[(numbers == 0) & name.endswith("ing_k")] = np.nan  # an omitted treatment
    values, is_number = numbers.copy(), ~np.isnan(numbers)
    units = _map_units(column, spellings[is_number])
    for spelling, unit in units.items():
        mask = (spellings == spelling) & is_number
        if unit is None:
            roles = _list_unit_roles(name, numbers[mask])
            raise_role_choice(region.describe_cells(column, mask, "has no unit"), label, roles)
        if (unit.factor, unit.offset) != (1, 0):
            values[mask] = unit.to_tidy(numbers[mask]).round(10)

    texts, is_word = cells.text.values, ~(cells.is_number.values | cells.is_missing.values)
    omission = NO_CONTENT if dimension == "content" else _NO_TIME
    allowed_mark = "below" if dimension == "content" else "above" if name in MEASURES[2:] else ""
    wrong_units = [key for key, unit in units.items() if unit and unit.dimension != dimension]
    file_units = [unit for key, unit in units.items() if unit and key not in wrong_units]
    (minimum, maximum), unit = get_valid_range(name), (file_units or [TIDY[dimension]])[0]
    maximum = 100 if is_stated_content and all(values[is_number] >= 80) else maximum  # base metal
    ends = (f"{unit.from_tidy(end):,.1f}".removesuffix(".0") for end in (minimum, maximum))
    out_of_range = f"is outside the possible {' to '.join(ends)} {unit.symbol}"
    is_outside = (values < minimum) | (values > maximum)
    # A test may last 999 h, but that is a code if it recurs more often than other lives do.
    _, indices, counts = np.unique(numbers, return_inverse=True, return_counts=True)
    is_recurrent = (counts[indices] >= 1.5 * counts.mean()) & (name in MEASURES[2:])
    is_code = is_sentinel(numbers, is_outside | is_recurrent | (name == "stress_mpa"))
    is_code |= is_recurrent & (values >= 5e5) & (len(counts) > 5)  # No test has lasted 57 years.
    is_code &= mark != "above"
    errors = {
        "is not a number": is_word & ~match_texts(cells.text.where(is_word, ""), omission).values,
        "is a limit, not a value": np.isin(mark, [*{"above", "below"} - {allowed_mark}]),
        f"is not in a unit of {dimension}": np.isin(spellings, wrong_units),
        "is not positive": (numbers <= 0) & (name in MEASURES),
        out_of_range: is_outside,
    }
    is_valid, cell_count = ~is_code, np.count_nonzero(is_number | is_word)
    for problem, mask in errors.items():
        errors[problem] = mask = mask & is_valid
        is_valid &= ~mask
        # A test's quantity in the wrong unit may leave most of its values in range.
        is_strict = problem == out_of_range and name in MEASURES
        if mask.sum() > (max(1, cell_count / 10) if is_strict else cell_count / 2):
            roles = _list_unit_roles(name, numbers[is_number]) if problem == out_of_range else []
            roles = roles * (not is_stated_content) + ["ignore"] * (name not in MEASURES)
            raise_role_choice(region.describe_cells(column, mask, problem), label, roles)
    for remark, mask in {
        f"{name} below detection is taken as half the limit": (mark == "below") & is_valid,
        f"A superscript under {label!r} is a footnote mark": mark == "superscript",
        f"{''.join(texts[is_code][:1])} under {label!r} is a missing-value code": is_code,
    }.items():
        notes += [f"{remark}: {region.format_rows(region.rows[mask])}."] if mask.any() else []
    series = pd.Series(np.where(is_valid, values, np.nan), region.rows)
    return series, file_units, {problem: mask for problem, mask in errors.items() if mask.any()}


def _map_units(column: Column, spellings: np.ndarray) -> dict[str, Unit | None]:
    """Return the unit for each of `spellings`. The key "" is for cells that state none."""
    default = column.role.unit or (MASS_PERCENT if column.name in ELEMENT_NAMES else None)
    return {spelling: UNITS.get(spelling, default) for spelling in pd.unique(spellings)}
