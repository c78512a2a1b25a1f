"""One way to load any table: a name from the catalogue, or a user's file."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path
from typing import Any, Self

import pandas as pd

from analysis.creep.data.catalogue import MEASURED, SIMULATED, SUBSETS, TABLE_NAMES
from analysis.creep.data.map_source import fetch_map_file
from analysis.creep.data.map_table import clean_map, read_map
from analysis.errors import InputError, format_arguments, format_parameter
from analysis.reader import ReadResult, read_tests
from analysis.reader.filters import filter_table
from analysis.reader.options import ReadOptions
from analysis.reader.records import mask_zeros
from analysis.units import UNITS

# A wheel carries data/ inside the package; a checkout has it at the top.
_PACKAGE = Path(__file__).resolve().parents[1]
DATA_DIRECTORY = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent / "data"

SIMULATED_SUBSTITUTES = {
    "map-2.25cr": "stb410-simulated",
    "map-p92": "p92-simulated",
    "map-9-12cr": "p92-simulated",
}


@dataclass(frozen=True)
class Dataset:
    """A tidy table, with its source and the notes from reading it."""

    table: pd.DataFrame
    name: str
    kind: str  # "simulated", "measured", or "user-supplied" where only the user knows which
    path: Path
    notes: tuple[str, ...] = ()
    inputs: tuple[tuple[Path, str], ...] = ()  # each file, and the SHA-256 of the bytes read

    @property
    def size(self) -> str:
        """The numbers of tests, heats and run-outs, in words."""
        test_count, heat_count = len(self.table), self.table.heat.nunique()
        count = int(self.table.rupture_h.isna().sum())
        run_outs = f" ({count:,} run-out{'s' * (count > 1)} among them)" if count else ""
        return f"{test_count:,} tests on {heat_count:,} heat{'s' * (heat_count != 1)}{run_outs}"

    @property
    def summary(self) -> str:
        """The line that precedes the notes."""
        return f"Read {self.size} from {self.name}."

    def limit_stress(self, stress_mpa: float | None) -> Self:
        """Return the tests at or below `stress_mpa`, with a note on the others. None keeps all."""
        if stress_mpa is None:
            return self
        stress = self.table.stress_mpa
        if not (mask := stress <= stress_mpa).any():
            argument = format_arguments(max_stress=stress_mpa)
            raise InputError(f"{argument} excludes every test: the lowest is at {stress.min():g}.")
        note = f"Excluded {(~mask).sum():,} tests above {stress_mpa:g} MPa."
        return replace(self, table=self.table[mask], notes=(*self.notes, note))

    def add_conditions(self, path: Path, conditions: ReadResult) -> Self:
        """Return the dataset with the notes and checksum of the conditions or history at `path`."""
        notes = (*self.notes, *(f"{path.name}: {note}" for note in conditions.notes))
        inputs = (*self.inputs, *((path, checksum) for checksum in conditions.sha256.values()))
        return replace(self, notes=notes, inputs=inputs)


def load(
    source: str | Path,
    *,
    stand_in: bool = False,
    used_elsewhere: Collection[str] = (),
    **reader_options: Any,
) -> Dataset:
    """Load a named table or a file.

    Parameters
    ----------
    source
        One of `TABLE_NAMES`, or the path of a file.
    stand_in
        Whether a simulated table replaces a subset of the MAP table.
    used_elsewhere
        Keys of `columns` that apply to another file, and so need not name a header of this one.
    **reader_options
        The keywords of `read_creep_table`. A named table accepts `only` and `zero_is_missing`.

    Returns
    -------
    The dataset, whose `table` is in K, MPa, hours and mass%.
    """
    name = SIMULATED_SUBSTITUTES.get(str(source), str(source)) if stand_in else str(source)
    if name not in TABLE_NAMES:
        result = read_tests(source, used_elsewhere=used_elsewhere, **reader_options)
        files = {"tests": source, "compositions": reader_options.get("compositions", "")}
        inputs = tuple((Path(files[role]), checksum) for role, checksum in result.sha256.items())
        path = Path(source)
        return Dataset(result.table, path.name, "user-supplied", path, tuple(result.notes), inputs)
    if set(reader_options.get("columns") or ()) <= set(used_elsewhere):
        reader_options.pop("columns", None)
    options = ReadOptions.from_keywords(
        reader_options, f"the named table {name}", ("only", "zero_is_missing")
    )
    if name in SUBSETS:
        path = fetch_map_file()
        table = clean_map(read_map(path)).query(SUBSETS[name]).reset_index(drop=True)
    else:
        path = DATA_DIRECTORY / f"{name}.csv"
        table = pd.read_csv(path, dtype={"heat": "str"})
        if name in MEASURED:  # Results are shown in the unit of their sources.
            table.attrs["units"] = {"temperature_k": UNITS["degc"]}
    selected = filter_table(table, options.only)
    count = len(table) - len(selected)
    notes = (f"Excluded {count:,} tests by {format_parameter('only')}.",) if count else ()
    selected = mask_zeros(selected) if options.zero_is_missing else selected
    kind = "simulated" if name in SIMULATED else "measured"
    return Dataset(
        selected, name, kind, path, notes, ((path, sha256(path.read_bytes()).hexdigest()),)
    )
