"""Read a table of creep tests from the user's files."""

import logging
from collections.abc import Collection
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

import pandas as pd

from analysis import schema
from analysis.errors import InputError, format_parameter
from analysis.formatting import format_list
from analysis.reader.filters import get_test_heats, match_rows
from analysis.reader.heats import join_compositions, read_analyses, select_analyses
from analysis.reader.layout import Region
from analysis.reader.options import AmbiguityError, ReadOptions, ReadResult, run_reader
from analysis.reader.outcomes import PSEUDO_HEADERS
from analysis.reader.records import Records, read_test_records
from analysis.reader.regions import open_regions, require_headers, select_regions
from analysis.reader.rows import select_records
from analysis.schema import MEASURES

# Steel hardly creeps below this, while the usual test temperatures in °C all lie under it.
_MIN_CREEP_K = 660


def read_creep_table(path: str | Path, **options: Any) -> pd.DataFrame:
    """Read creep tests from an xlsx or text file.

    Parameters
    ----------
    path
        The file. Where it is ambiguous, one InputError lists the arguments that resolve it.
    **options
        The fields of `analysis.reader.options.ReadOptions`.

    Returns
    -------
    A tidy table in K, MPa, hours and mass%. `attrs["notes"]` says how the file was interpreted,
    and excluded rows are logged as warnings.
    """
    result = read_tests(path, **options)
    for note in result.exclusions:
        logging.getLogger(__package__).warning("%s: %s", Path(path).name, note)
    result.table.attrs["notes"] = tuple(result.notes)
    return result.table


def read_tests(
    path: str | Path, used_elsewhere: Collection[str] = (), **options: Any
) -> ReadResult:
    """Return the table of `read_creep_table(path, **options)`, with notes, units and checksums.

    A key of `columns` that names no header is an error, unless it is in `used_elsewhere`.
    """
    read = partial(_read_tests, Path(path), (*used_elsewhere, *PSEUDO_HEADERS))
    return run_reader(read, ReadOptions.from_keywords(options, "a table of tests"))


def _read_tests(path: Path, exempt_keys: Collection[str], result: ReadResult) -> None:
    options, notes, regions = result.options, result.notes, open_regions(path, "tests", result)
    second_path = options.compositions
    second_file = open_regions(second_path, "compositions", result) if second_path else []
    if second_path and not any(map(_has_descriptors, second_file)):
        raise InputError(f"{second_path} has no columns of elements, such as C or Mo.")
    require_headers(regions + second_file, options, exempt_keys)
    selected = select_regions(regions, MEASURES[:3], path.name, options.sheet)
    others = [region for region in regions if not region.names.issuperset(MEASURES[:3])]
    compositions = list(filter(_has_descriptors, others + second_file))
    for region in [region for region in regions if region not in selected + compositions]:
        result.exclude_rows(region, region.rows > 0, "another table")
    selected = [select_records(region, result) for region in selected]
    compositions, tests = select_analyses(compositions, selected, result), []
    for region, mask in match_rows(selected, compositions, options.only).items():
        if len(
            (region := result.exclude_rows(region, ~mask, f"by {format_parameter('only')}")).rows
        ):
            notes += [f"Tests: {region.format_rows(region.rows)}."] * (len(regions) > 1)
            tests.append(read_test_records(region, options, notes))
            if (names := get_test_heats(region, compositions)).any():
                tests[-1].frame["heat"] = names
    if not tests:
        _raise_no_rupture(path, result)
    _require_one_table(tests)
    analyses = read_analyses(compositions, tests, result)
    table, reasons = join_compositions(tests, analyses, notes)
    reasons[_find_duplicates(table[reasons == ""])] = "repeats an earlier test, so it counts once"
    if table.rupture_h[reasons == ""].isna().all():
        reasons[reasons == ""] = "run-outs"
    table, reasons = table[reasons == ""], reasons[reasons != ""].rename_axis(["table", "row"])
    for (n, reason), rows in reasons.groupby(["table", reasons], sort=False):
        result.excluded.append((reason, tests[n].region, rows.index.get_level_values("row")))
    if table.empty:
        _raise_no_rupture(path, result)

    for name in schema.list_descriptors(table):
        if len(missing := table.heat[table[name].isna()].unique()):
            notes.append(f"{name} is missing for {format_list(missing, max_items=6)}.")
    if count := int(table.duplicated(["heat", *MEASURES]).sum()):
        notes.append(f"Tests that repeat another's heat, conditions and life, all kept: {count:,}.")
    if (hottest_k := table.temperature_k.max()) < _MIN_CREEP_K:
        notes.append(f"Check the unit: the hottest test is at only {hottest_k:g} K.")
    result.units = {name: u for r in reversed(tests + analyses) for name, u in r.units.items()}
    templates = [records.region.format_rows([0]).partition("0") for records in tests]
    locations = [f"{templates[n][0]}{row}{templates[n][2]}" for n, row in table.index]
    empty = [name for name in ("stopped_h", "grade") if name in table and table[name].isna().all()]
    table = table[list(dict.fromkeys(["heat", *MEASURES, *table]))].drop(columns=empty)
    table = table.astype(dict.fromkeys(table.select_dtypes(exclude="number"), "str"))
    result.table = schema.attach_row_locations(table.reset_index(drop=True), locations)


def _raise_no_rupture(path: Path, result: ReadResult) -> NoReturn:
    raise InputError(" ".join([f"{path.name} holds no ruptured test.", *result.exclusions[:8]]))


def _has_descriptors(region: Region) -> bool:
    return bool(len(region.rows) and region.names & {*schema.ELEMENT_NAMES, *schema.TREATMENTS})


def _find_duplicates(table: pd.DataFrame) -> pd.Index:
    """Return the ruptures that repeat in every column, and all copies in a table pasted twice."""
    copies = table.groupby(["heat", *MEASURES], dropna=False).heat
    counts, is_rupture = copies.transform("size"), table.rupture_h.notna()
    paste_count = counts[is_rupture].min() if table.rupture_h.nunique() > 2 else 1
    return table.index[
        table.duplicated() & is_rupture | (copies.cumcount() >= counts / paste_count)
    ]


def _require_one_table(tests: list[Records]) -> None:
    """Raise unless the sheets of `tests` look like parts of one table, and not like copies."""
    if len(sheets := [*dict.fromkeys(r.region.sheet.name for r in tests)]) < 2:
        return
    measures = list(MEASURES[:3])
    frames = [r.frame[measures].dropna().round(1).assign(sheet=r.region.sheet.name) for r in tests]
    repeat_count = pd.concat(frames).drop_duplicates().duplicated(measures).sum()
    kinds = {("heat" in r.frame, _has_descriptors(r.region)) for r in tests}
    conflicts = {
        "some the same": repeat_count > min(map(len, frames)) / 4,
        "in unlike columns": len(kinds) > 1,
        "with no column to say which are of one heat": kinds == {(False, False)},
    }
    for conflict in filter(conflicts.get, conflicts):
        text = f"{tests[0].region.sheet.file}: sheets {format_list(map(repr, sheets))} all hold"
        raise AmbiguityError(f"{text} tests, {conflict}. Choose one.", sheet=sheets[0])
