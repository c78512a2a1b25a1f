"""Resolution of a user's forecast conditions into materials."""

import numpy as np
import pandas as pd

from analysis.arrays import Mask, normalise_labels
from analysis.creep.data.factors import Factors
from analysis.creep.data.training import TrainingData
from analysis.errors import InputError
from analysis.file_units import FileUnits, format_names, format_setting
from analysis.schema import ELEMENT_NAMES, TREATMENTS, list_descriptors, list_elements


def is_tested_heat(rows: pd.DataFrame, table: pd.DataFrame) -> Mask:
    """Return whether each of `rows` names a heat of `table`, with no content that differs."""
    heats, names = _get_heats(rows), list_elements(table)
    is_tested = heats.isin(table.heat).to_numpy()
    if not is_tested.any():
        return is_tested
    expected = table.groupby("heat")[names].first().reindex(heats).to_numpy(float)
    actual = rows.reindex(columns=names).to_numpy(float)
    is_equal = np.isnan(actual) | np.isnan(expected) | np.isclose(actual, expected)
    has_other_elements = flag_untested_elements(rows, table).to_numpy(bool).any(axis=1)
    return is_tested & is_equal.all(axis=1) & ~has_other_elements


def is_unknown_name_only(rows: pd.DataFrame, table: pd.DataFrame, inputs: list[str]) -> Mask:
    """Return whether each of `rows` names a heat that `table` lacks, and gives none of `inputs`."""
    heats, is_blank = _get_heats(rows), rows.reindex(columns=inputs).isna().to_numpy().all(axis=1)
    return (heats.notna() & ~heats.isin(table.heat)).to_numpy() & is_blank & bool(inputs)


def flag_untested_elements(rows: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    """Return whether each of `rows` contains each element that `table` has no column for."""
    return rows[[name for name in rows if name in ELEMENT_NAMES and name not in table]] > 0


def fill_missing_descriptors(
    rows: pd.DataFrame, table: pd.DataFrame, data: TrainingData, inputs: list[str]
) -> pd.DataFrame:
    """Return `rows` with a column for each descriptor of `table`, each of `inputs` and each factor.

    A tested heat gets its values in `data`, or their mean if it has several. A new heat's `heat`
    becomes missing, and its blank descriptors stay so. A blank factor takes its first level, among
    those of a tested heat.
    """
    is_tested, factors = is_tested_heat(rows, table), data.materials.factors
    names = list(dict.fromkeys([*list_descriptors(table), *inputs]))
    heats = _get_heats(rows).where(is_tested)
    by_heat = data.table.drop_duplicates(["heat", *names]).groupby("heat")
    heat_means = by_heat[names].mean().reindex(heats).to_numpy(float)
    values = np.array([_to_numbers(rows, name) for name in names]).reshape(len(names), len(rows)).T
    is_replaced = np.isnan(values) | (is_tested[:, None] & pd.Index(names).isin(ELEMENT_NAMES))
    columns = dict(zip(names, np.where(is_replaced, heat_means, values).T, strict=True))
    if "grade" in table:
        grades = by_heat.grade.first().reindex(heats).to_numpy()
        columns["grade"] = np.where(is_tested, grades, rows.get("grade"))
    for name, levels in factors.items():
        tested_codes = pd.Series(pd.Index(levels).get_indexer(data.table[name]))
        default = tested_codes.groupby(data.table.heat.to_numpy()).min().reindex(heats).fillna(0)
        codes = _find_level_indices(rows, name, levels)
        columns[name] = np.array(levels, object)[np.where(codes < 0, default.astype(int), codes)]
    filled = pd.DataFrame({"heat": heats.to_numpy(), **columns}, rows.index)
    return pd.concat([rows.drop(columns=filled.columns, errors="ignore"), filled], axis=1)


def expand_treatments(
    rows: pd.DataFrame, table: pd.DataFrame, factors: Factors
) -> tuple[pd.DataFrame, list[str]]:
    """Repeat a tested heat's row for each of its batches in `table` that the row allows.

    A batch is a combination of heat treatment and levels of `factors`.

    Returns
    -------
    The rows, and for each one the settings and levels that distinguish its batch, as text.
    """
    settings = [name for name in TREATMENTS if name in table]
    names = [*settings, *factors]
    batches = table[["heat", *names]].drop_duplicates()
    batches = batches[batches.heat.duplicated(keep=False)]
    if batches.empty or "heat" not in rows:
        return rows, [""] * len(rows)
    units, varies = (
        FileUnits.from_tables(table),
        batches.groupby("heat")[names].nunique(dropna=False),
    )
    descriptions = [
        ", ".join(
            value if name in factors else format_setting(name, value, units)
            for name, value in zip(names, values, strict=True)
            if varies.at[heat, name] > 1
        )
        for heat, *values in batches.to_numpy()
    ]
    tested = np.flatnonzero(is_tested_heat(rows, table))
    batch_indices = pd.DataFrame({"heat": batches.heat.to_numpy(), "batch": range(len(batches))})
    pairs = pd.DataFrame({"row": tested, "heat": rows.heat.to_numpy()[tested]}).merge(batch_indices)
    is_allowed = np.ones(len(pairs), bool)
    for name in names:
        expected = batches[name].to_numpy()[pairs.batch]
        if name in factors:
            codes = _find_level_indices(rows, name, factors[name])[pairs.row]
            is_allowed &= (codes < 0) | (np.array(factors[name])[codes] == expected)
        else:
            actual, rounding = _to_numbers(rows, name)[pairs.row], 0.5 * name.endswith("_k")
            is_allowed &= np.isnan(actual) | np.isclose(actual, expected, atol=rounding)
    matches = pd.DataFrame({"row": range(len(rows))}).merge(pairs[is_allowed], how="left")
    expanded, batch = rows.iloc[matches.row], matches.batch.fillna(-1).to_numpy(int)
    columns = {
        name: np.where(batch < 0, expanded.get(name, np.nan), batches[name].to_numpy()[batch])
        for name in names
    }
    return expanded.assign(**columns), np.array([*descriptions, ""])[batch].tolist()


def describe_assumptions(
    rows: pd.DataFrame, table: pd.DataFrame, inputs: list[str], factors: Factors
) -> tuple[list[str], Mask]:
    """Describe what a model of `table`, with these `inputs` and `factors`, assumes of `rows`.

    Returns
    -------
    The sentences for each row, and the result of `is_unknown_name_only`.
    """
    heats, is_tested = _get_heats(rows), is_tested_heat(rows, table)
    is_name_only = is_unknown_name_only(rows, table, inputs)
    is_unknown_heat = (heats.notna() & ~heats.isin(table.heat)).to_numpy()
    is_blank = rows.reindex(columns=inputs).isna()
    is_partial = ~is_tested & ~is_blank.to_numpy().all(axis=1)
    flags_by_template = {
        "The table's average is taken for {}.": is_blank & is_partial[:, None],
        "The tests say nothing of {}, so the answer takes no account of that.": (
            flag_untested_elements(rows, table)
        ),
        "The model does not use {}, so the value in this row is ignored.": (
            _flag_ignored_values(rows, table, inputs, is_tested)
        ),
    }
    notes = np.full(len(rows), "", dtype=object)
    for index in np.flatnonzero(heats.notna().to_numpy() & ~is_tested):
        heat = heats.iloc[index]
        if is_name_only[index]:
            notes[index] = f"No tested heat is named {heat!r}, and the row gives no composition. "
        elif is_unknown_heat[index]:
            notes[index] = f"No tested heat is named {heat!r}, so it is taken as a new one. "
        else:
            notes[index] = (
                f"The composition is not that of {heat!r}, so it is taken as a new heat. "
            )
    for template, flags in flags_by_template.items():
        patterns, pattern_indices = np.unique(flags.to_numpy(bool), axis=0, return_inverse=True)
        texts = [
            template.format(format_names(flags.columns[p])) + " " if p.any() else ""
            for p in patterns
        ]
        notes += np.array(texts, object)[pattern_indices]
    for name, levels in factors.items():
        is_default = ~is_tested & ~is_name_only & (_find_level_indices(rows, name, levels) < 0)
        notes[is_default] += f"{name} is taken as {levels[0]!r}. "
    return [note.strip() for note in notes], is_name_only


def _flag_ignored_values(
    rows: pd.DataFrame, table: pd.DataFrame, inputs: list[str], is_tested: Mask
) -> pd.DataFrame:
    """Return whether each row gives a descriptor that the model neither uses nor has tested."""
    flags, heats = {}, _get_heats(rows)
    for name in [name for name in list_descriptors(table) if name in rows]:
        values, tested = _to_numbers(rows, name), table[name]
        is_used = (name in inputs) | (np.isclose(values, tested.min()) & (tested.nunique() == 1))
        if is_tested.any():
            ranges = tested.groupby(table.heat).agg(["min", "max"]).reindex(heats).to_numpy().T
            is_known = (values > ranges[0] - 0.5) & (values < ranges[1] + 0.5)
            is_known |= name in inputs and name in TREATMENTS
            is_used = np.where(is_tested, is_known, is_used)
        flags[name] = ~np.isnan(values) & ~is_used
    return pd.DataFrame(flags, range(len(rows)))


def _get_heats(rows: pd.DataFrame) -> pd.Series:
    return rows.get("heat", pd.Series(None, rows.index, dtype=object))


def _to_numbers(rows: pd.DataFrame, name: str) -> np.ndarray:
    """Return the column `name` of `rows` as floats, with NaN where it is blank or absent."""
    if name not in rows:
        return np.full(len(rows), np.nan)
    numbers = pd.to_numeric(rows[name], errors="coerce").to_numpy(float, na_value=np.nan)
    for value in rows[name][~np.isfinite(numbers) & rows[name].notna().to_numpy()]:
        raise InputError(f"Column {name!r} must hold finite numbers; got {value!r}.")
    return numbers


def _find_level_indices(rows: pd.DataFrame, name: str, levels: tuple[str, ...]) -> np.ndarray:
    """Return the index in `levels` of the column `name` of `rows`, or −1 where it is blank."""
    labels = normalise_labels(rows.get(name, pd.Series(None, rows.index, dtype=object)))
    indices = pd.Index(levels).get_indexer(labels)
    for label in labels[(indices < 0) & labels.notna().to_numpy()]:
        raise InputError(f"Column {name!r} has the untested level {label!r}. Use one of {levels}.")
    return indices
