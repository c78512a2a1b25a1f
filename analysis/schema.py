"""The columns of a tidy table, and all validation of a DataFrame.

A tidy table has one row per test, in K, MPa, hours and mass%. A run-out is a test that had not
ruptured: its `rupture_h` is NaN, and `stopped_h` holds its duration.
"""

import re
from collections.abc import Hashable, Iterable, Sequence

import numpy as np
import pandas as pd

from analysis.arrays import normalise_labels
from analysis.errors import InputError

TEST_COLUMNS = ("heat", "temperature_k", "stress_mpa", "rupture_h")
MEASURES = (*TEST_COLUMNS[1:], "stopped_h")
TREATMENTS = ("normalising_k", "normalising_h", "tempering_k", "tempering_h")
BATCH = "heat treatment key"
MIN_RUPTURES = 3
ELEMENT_NAMES = {
    "C": "carbon", "Si": "silicon", "Mn": "manganese", "P": "phosphorus", "S": "sulphur",
    "Cr": "chromium", "Mo": "molybdenum", "W": "tungsten", "Ni": "nickel", "Cu": "copper",
    "V": "vanadium", "Nb": "niobium", "N": "nitrogen", "Al": "aluminium", "B": "boron",
    "Co": "cobalt", "Ta": "tantalum", "O": "oxygen", "Re": "rhenium", "Ti": "titanium",
    "Zr": "zirconium", "Hf": "hafnium", "Sn": "tin", "Sb": "antimony", "As": "arsenic",
    "Pb": "lead", "Bi": "bismuth", "Ca": "calcium", "Mg": "magnesium", "Ce": "cerium",
    "La": "lanthanum", "Nd": "neodymium", "Y": "yttrium", "Se": "selenium", "Te": "tellurium",
    "Zn": "zinc", "H": "hydrogen",
}  # fmt: skip

_DISPLAY_NAMES = {
    "temperature_k": "temperature", "stress_mpa": "stress", "rupture_h": "life",
    "stopped_h": "stopped time", "duration_h": "duration", "tensile_mpa": "tensile strength",
    "service_k": "temperature", "service_mpa": "stress",
    "normalising_k": "normalising temperature", "normalising_h": "normalising time",
    "tempering_k": "tempering temperature", "tempering_h": "tempering time",
}  # fmt: skip
_WELD = r"(?i)^(?!.*(?:(?:post|non?|not|un)\W?weld|base|parent)).*(?:weld|\b(?:haz|wm|cw|xw)\b)"
_OUTCOME = re.compile(
    r"(?i)elong|reduction|ductility|(creep|strain|min\w*)[\W_]*rate|strain(?![\W_]*harden)|ruptur"
    r"|fractur|failure|life|time[\W_]to|larson|^(el|ra|roa|mcr|lmp|[az]u?5?)[\W_]*(%.*|pct)?$"
)


def get_display_name(name: str) -> str:
    """Return the column `name`, or a product of two names, as it is shown to users.

    >>> get_display_name("tempering_k"), get_display_name("Mo"), get_display_name("C×tempering_h")
    ('tempering temperature', 'Mo', 'C×tempering time')
    """
    return "×".join(_DISPLAY_NAMES.get(parent, parent) for parent in name.split("×"))


def list_elements(table: pd.DataFrame) -> list[str]:
    """Return the element columns of `table`, in its own order."""
    return [name for name in table.columns if name in ELEMENT_NAMES]


def list_descriptors(table: pd.DataFrame) -> list[str]:
    """Return the columns of `table` that describe the material: elements and heat treatment."""
    return [*list_elements(table), *(name for name in table.columns if name in TREATMENTS)]


def list_default_candidates(table: pd.DataFrame) -> list[str]:
    """Return the descriptors of `table` that vary and have no missing value."""
    return [c for c in list_descriptors(table) if table[c].notna().all() and table[c].nunique() > 1]


def list_factors(table: pd.DataFrame) -> list[str]:
    """Return the text columns of `table`, other than `heat` and `grade`."""
    return [c for c in table if table[c].dtype.kind == "O" and c not in ("heat", "grade")]


def is_weld(labels: pd.Series) -> pd.Series:
    """Return which `labels` mean a weld: "cross-weld", "HAZ", or "yes" in a column named "Weld"."""
    texts = labels.astype("str").fillna("")
    is_flagged = texts.str.fullmatch(r"(?i)y|yes|true|x|w") & ("weld" in str(labels.name).lower())
    return is_flagged | texts.isin([text for text in texts.unique() if re.match(_WELD, text)])


def list_weld_factors(table: pd.DataFrame) -> list[str]:
    """Return the factors of `table`, of up to six levels, that separate welds from base metal."""
    names = [c for c in list_factors(table) if table[c].nunique() <= 6 and not is_test_outcome(c)]
    return [name for name in names if is_weld(table[name]).nunique() == 2]


def is_test_outcome(name: str) -> bool:
    """Return whether the column `name` is a result of the test, such as creep rate or ductility."""
    return bool(_OUTCOME.search(str(name)))


def get_durations(table: pd.DataFrame) -> pd.Series:
    """Return the duration in hours of each test in `table`, whether ruptured or censored."""
    return table.rupture_h.fillna(table.get("stopped_h", table.rupture_h))


def add_batch_column(table: pd.DataFrame) -> pd.DataFrame:
    """Return `table` with the column `BATCH`, which is equal for equal heat treatments."""
    settings = table.reindex(columns=list(TREATMENTS)).astype(float).round(3).fillna(-1)
    return table.assign(**{BATCH: pd.util.hash_pandas_object(settings, index=False).to_numpy()})


def attach_row_locations(table: pd.DataFrame, locations: Iterable[str]) -> pd.DataFrame:
    """Store in `table.attrs` the `locations` of its tests in their file, and return `table`."""
    # One string, because pandas copies `attrs` at every step and saves them as JSON.
    table.attrs["rows"] = "\n".join(map("{} {}".format, _hash_tests(table), locations))
    return table


def locate_row(table: pd.DataFrame, label: Hashable) -> str:
    """Return the file location of the test at index `label`, such as "row 5 of sheet 'B'".

    The test is identified by its temperature, stress and duration, so `table` may have been
    filtered or sorted. A test that came from no file is named by `label`.
    """
    key = f"{_hash_tests(table.loc[[label]])[0]} "
    lines = enumerate(table.attrs.get("rows", "").split("\n"))
    matches: dict[Hashable, str] = {n: s.removeprefix(key) for n, s in lines if s.startswith(key)}
    return matches.get(label) or " or ".join(list(matches.values())[:3]) or f"row {label}"


def _hash_tests(table: pd.DataFrame) -> list[int]:
    measures = table.reindex(columns=list(MEASURES)).astype(float)
    measures = measures.assign(rupture_h=get_durations(measures)).drop(columns="stopped_h")
    return (pd.util.hash_pandas_object(measures, index=False) % 10**12).tolist()


def normalise_table(table: pd.DataFrame) -> pd.DataFrame:
    """Return a copy of `table`, of tests or conditions, with uniform types, or raise InputError.

    Numbers become floats with NaN for missing values, durations become hours, and `heat` and
    `grade` become strings. An index with duplicate labels is replaced by 0, 1, 2…
    """
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"table must be a pandas DataFrame; got {type(table).__name__}.")
    for name in table.columns[table.columns.duplicated()]:
        raise InputError(f"table has two columns named {name!r}.")
    if "heat" in table.index.names:
        table = table.reset_index("heat", drop="heat" in table)
    table = table.copy() if table.index.is_unique else table.reset_index(drop=True)
    numeric_names = {*MEASURES, "duration_h", "tensile_mpa", *list_descriptors(table)}
    for name, column in table.items():
        if name in ("heat", "grade"):
            table[name] = normalise_labels(column)
        elif column.dtype.kind == "m" and str(name).endswith("_h"):
            table[name] = column / pd.Timedelta(hours=1)
        elif column.dtype.kind in "iuf" or (column.dtype.kind == "b" and name not in numeric_names):
            table[name] = column.to_numpy(float, na_value=np.nan)
        elif name in numeric_names:
            numbers = pd.to_numeric(column.astype(object).astype("str"), errors="coerce")
            for row in table.index[numbers.isna() & column.notna()]:
                raise InputError(f"Row {row}: {column[row]!r} under {name!r} is not a number.")
            table[name] = numbers.astype(float)
    return table.copy()  # consolidates the replaced columns


def require_positive(table: pd.DataFrame, columns: Sequence[str]) -> None:
    """Raise InputError unless `table` has `columns`, with finite positive values in every row."""
    for name in columns:
        if name not in table:
            names = ", ".join(map(str, table))
            raise InputError(f"There is no column {name!r}. There are: {names}.")
        for label, value in table[name][~table[name].between(0, np.inf, "neither")].items():
            problem = "has a missing value" if pd.isna(value) else "is not positive"
            problem = "is not a finite number" if np.isinf(value) else problem
            raise InputError(f"Column {name!r} {problem} in {locate_row(table, label)}.")


def validate_tests(table: pd.DataFrame) -> pd.DataFrame:
    """Return `normalise_table(table)` if a life model can be fitted to it, or raise InputError.

    Without a `heat` column, each distinct composition becomes a heat: H1, H2…
    """
    table = normalise_table(table)
    if "heat" not in table:
        keys = [np.zeros(len(table)), *list_elements(table)]
        table["heat"] = "H" + (table.groupby(keys, sort=False, dropna=False).ngroup() + 1).map(str)
    for label in table.index[table.heat.isna()]:
        raise InputError(f"Column 'heat' is blank in {locate_row(table, label)}.")
    times = table.reindex(columns=["rupture_h", "stopped_h"])
    is_censored = times.rupture_h.isna() & times.stopped_h.notna()
    require_positive(table[~is_censored], TEST_COLUMNS[1:])
    if is_censored.any():
        require_positive(table[is_censored], ["temperature_k", "stress_mpa", "stopped_h"])
    if (count := table.rupture_h.count()) < MIN_RUPTURES:
        raise InputError(f"A curve needs at least {MIN_RUPTURES} ruptures, and there are {count}.")
    if table.rupture_h.nunique() == 1:
        life_h = table.rupture_h.max()
        raise InputError(f"Every rupture has a life of {life_h:g} h: check that column.")
    return table
