"""Assign every test a heat, and every heat one composition."""

import re
from dataclasses import replace

import pandas as pd

from analysis.arrays import normalise_labels
from analysis.errors import InputError
from analysis.reader.headers import SOURCE, VAGUE, ColumnRole
from analysis.reader.layout import NO_ROLE, Region
from analysis.reader.options import ReadResult, raise_role_choice
from analysis.reader.records import Records
from analysis.reader.rows import get_heat_names, select_records
from analysis.schema import MEASURES, get_display_name, is_weld, list_descriptors, list_elements

_GRADE = re.compile(r"(?i)grade|(alloy|steel|material)[\W_]*(grade|type)")


def select_analyses(regions: list[Region], tests: list[Region], result: ReadResult) -> list[Region]:
    """Return the records of the composition tables `regions`, keyed by the heats of `tests`."""
    heats = {name for r in tests for name in (r.sheet.name, *get_heat_names(r).unique())} - {""}
    analyses = []
    for region in regions:  # Failing a header, the heat column is the one that lists the heats.
        keys = [c for c in region.columns if not c.name and any(region.get_texts(c).isin(heats))]
        roles = dict.fromkeys(keys[:1] * ("heat" not in region.names), ColumnRole("heat"))
        roles |= {column: NO_ROLE for column in region.columns if column.name in MEASURES}
        analyses += [
            select_records(region.assign_roles(roles), replace(result, excluded=[]), heats)
        ]
    return analyses


def read_analyses(regions: list[Region], tests: list[Records], result: ReadResult) -> list[Records]:
    """Return the rows of the composition tables `regions` that belong to the heats of `tests`."""
    heats = {heat for records in tests for heat in records.frame.get("heat", ())} - {""}
    analyses = []
    for region in regions:
        mask, notes = get_heat_names(region).isin(heats), list[str]()
        if mask.any():
            analyses.append(Records(region.select_rows(mask), result.options, notes))
        if not mask.all():
            notes.append(f"no test belongs to {region.format_rows(region.rows[~mask])}.")
        result.notes += [f"{region.sheet.location}: {note}" for note in notes]
    is_one_heat = len(heats) < 2 and all(len(region.rows) == 1 for region in regions)
    if regions and not (analyses or is_one_heat or list_descriptors(tests[0].frame)):
        region, other = tests[0].region, regions[0].sheet
        message = f"No heat of {region.sheet.location} has a composition in {other.location}."
        for column in region.columns if "heat" not in region.names else ():
            if not column.name and region.get_texts(column).isin({*other.cells.text} - {""}).all():
                raise_role_choice(message, column.label, ["heat"])
        raise InputError(f"{message} Give both tables a heat column, with the same names.")
    return analyses


def join_compositions(
    tests: list[Records], analyses: list[Records], notes: list[str]
) -> tuple[pd.DataFrame, pd.Series]:
    """Return `tests` with their heats' compositions, and the reason to exclude each, or "".

    Both are indexed by the index into `tests` and the row number.
    """
    regions = [records.region for records in (*tests, *analyses)]
    table = pd.concat({n: records.frame for n, records in enumerate(tests)})
    reasons = pd.concat({n: records.reasons for n, records in enumerate(tests)})
    frames = [pd.concat({n: r.frame}) for n, r in enumerate(analyses, len(tests))]
    table["heat"] = _assign_heats(table, frames, regions[0], notes)
    stated = pd.concat([table.filter(["heat", "grade", *list_elements(table)]), *frames])
    per_heat, errors = _reduce_to_heats(stated, regions)
    for name, values in per_heat.reindex(table.heat).set_axis(table.index).items():
        table[name] = table[name].fillna(values) if name in table else values
    contents = per_heat[list_elements(per_heat)].reindex(table.heat.unique())
    for heat in contents.index[contents.isna().all(axis=1) & contents.notna().any(axis=None)]:
        errors.setdefault(heat, "" if heat.startswith("unnamed") else "its heat has no composition")
    for heat in contents.index[contents.sum(axis=1) > 101]:
        errors[heat] = "elements add up to over 100%"
    for frame, records in zip(frames, analyses, strict=True):
        for row, reason in records.reasons[records.reasons != ""].items():
            errors[frame.heat.droplevel(0)[row]] = f"{records.region.locate_row(row)}: {reason}"
    return table, reasons.where(reasons != "", table.heat.map(lambda heat: errors.get(heat, "")))


def _assign_heats(
    table: pd.DataFrame, analyses: list[pd.DataFrame], region: Region, notes: list[str]
) -> pd.Series:
    """Return for each row of `table` a name that stands for one heat, and update `analyses`."""
    is_analysed = table[elements := list_elements(table)].notna().any(axis=1)
    composition = table.groupby([is_analysed, *elements], dropna=False).ngroup().where(is_analysed)
    names = table.get("heat", pd.Series("", table.index)).astype("str").replace("", None)
    prefix = "unnamed " if "heat" in table else "H"
    for column in region.find_columns("heat")[:1] if not analyses else ():
        if column.role.rank == VAGUE and composition.groupby(names).nunique().max() > 1:
            notes.append(f"{column.label!r} covers several compositions, so it is no heat.")
            table["grade"], names, prefix = names, names.where(names == ""), "H"
    # "caa" is "CAA" only if their compositions are equal: MGA and MgA are different heats.
    first, spellings = composition.groupby(names).first().dropna().to_dict(), dict[tuple, str]()
    for name in names.value_counts().index:
        key = "".join(name.casefold().rstrip(".").split()), first.get(name, name)
        if (usual := spellings.setdefault(key, name)) != name:
            notes.append(f"One heat: {name!r} and {usual!r}.")
            names = names.replace(name, usual)
    # A name in two grades is two heats, unless one composition is stated for both. A name in two
    # sources is two heats only if the compositions differ.
    grades = [name for name in table if _GRADE.fullmatch(name) and not is_weld(table[name]).any()]
    for name in (qualifiers := [*grades, *filter(SOURCE.search, table)]):
        values = normalise_labels(table[name]).groupby(names).ffill()
        value_count, count = (v.groupby(names).transform("nunique") for v in (values, composition))
        mask = values.notna() & (value_count > 1) & (count != 1 if name in grades else count > 1)
        notes += [
            f"{heat!r} names several heats, by {name!r}." for heat in names[mask].unique()[:9]
        ]
        names = names.mask(mask, names + " (" + values + ")")
        for frame in (frame for frame in analyses if name in frame):
            qualified = frame.heat + " (" + normalise_labels(frame[name]) + ")"
            frame["heat"] = frame.heat.mask(qualified.isin(names[mask]), qualified)
    if not names.hasnans:
        return names
    if has_names := prefix != "H":
        notes.append(f"Tests with no heat name are grouped by composition: {names.isna().sum():,}.")
    elif composition.nunique(dropna=False) > 1:
        notes.append("Tests of equal composition are one heat: H1, H2… in order of appearance.")
    else:
        notes.append("No column names the heats, so the tests are taken as one heat.")
    named = names.groupby(composition)
    names = names.fillna(named.transform("first").where(named.transform("nunique") == 1))
    keys = [composition, *(table[name].mask(is_analysed) for name in qualifiers if has_names)]
    numbers = table.groupby([names.notna(), *keys], dropna=False, sort=False).ngroup()[names.isna()]
    return names.fillna(numbers.rank(method="dense").map(f"{prefix}{{:.0f}}".format))


def _reduce_to_heats(stated: pd.DataFrame, regions: list[Region]) -> tuple[pd.DataFrame, dict]:
    """Return each heat's one value of every column, and an error for each heat that has two."""
    groups = stated.groupby("heat", sort=False)
    per_heat, errors, descriptors = groups.first(), dict[str, str](), list_descriptors(stated)
    for name in per_heat.select_dtypes("number"):
        differs = groups[name].max() - groups[name].min() > 1e-6 * groups[name].max().abs()
        per_heat[name] = per_heat[name].mask(differs)
        for heat in per_heat.index[differs & (name in descriptors)].difference([*errors]):
            values = groups[name].get_group(heat).dropna().drop_duplicates()[:2].items()
            pair = " and ".join(f"{v:g} ({regions[n].locate_row(row)})" for (n, row), v in values)
            errors[heat] = f"heat {heat!r} has two values of {get_display_name(name)}, {pair}"
            if len(errors) > len(per_heat) / 2:
                message = f"Most heats have more than one composition: {errors[heat]}."
                for column in regions[0].find_columns("heat") * (len(regions) == 1):
                    raise_role_choice(message, column.label, ["ignore"])
                raise InputError(f"{message} Correct them.")
    return per_heat, errors
