"""Values of a tidy table as text, in the units of the input file."""

from collections import ChainMap
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Self

import pandas as pd

from analysis.formatting import format_list, format_significant
from analysis.schema import ELEMENT_NAMES, TREATMENTS, get_display_name
from analysis.units import KELVIN, MEGAPASCAL, Unit


@dataclass(frozen=True)
class FileUnits:
    """The units of temperature and stress in the input file."""

    temperature: Unit = KELVIN
    stress: Unit = MEGAPASCAL
    temperature_overrides: Mapping[float, Unit] = field(default_factory=dict)  # by value in K

    @classmethod
    def from_tables(cls, *tables: pd.DataFrame) -> Self:
        """Return the units of the first of the tidy `tables` that records them, else K and MPa."""
        units = ChainMap(*(table.attrs.get("units", {}) for table in tables))
        return cls(units.get("temperature_k", KELVIN), units.get("stress_mpa", MEGAPASCAL))

    def format_temperature(self, temperature_k: float) -> str:
        """Return `temperature_k` with its unit: that of its override, or else of the file."""
        unit = self.temperature_overrides.get(temperature_k, self.temperature)
        return f"{round(unit.from_tidy(temperature_k), 2):g} {unit.symbol}"

    def format_stress(self, stress_mpa: float, with_symbol: bool = False) -> str:
        """Return `stress_mpa` in the file's unit, followed by its symbol if `with_symbol`."""
        number = format_significant(self.stress.from_tidy(stress_mpa))
        return f"{number} {self.stress.symbol}" if with_symbol else number


def format_quantity(name: str, value: float) -> str:
    """Return a `value` of the tidy column `name`, with its unit: mass%, K or hours.

    >>> format_quantity("Mo", 0.05), format_quantity("tempering_k", 20), format_quantity("grain", 3)
    ('0.05%', '20 K', '3')
    """
    if name in TREATMENTS:
        return f"{value:.5g} {'K' if name.endswith('_k') else 'h'}"
    return f"{value:.4g}{'%' * (name in ELEMENT_NAMES)}"


def format_setting(name: str, value: float, units: FileUnits) -> str:
    """Return the heat-treatment setting `name` and its `value` (K or hours), shown in `units`.

    >>> format_setting("tempering_h", 2, FileUnits())
    'tempering time 2 h'
    """
    text = units.format_temperature(value) if name.endswith("_k") else format_quantity(name, value)
    return f"{get_display_name(name)} {'not given' if pd.isna(value) else text}"


def format_names(columns: Iterable[str], conjunction: str = "and") -> str:
    """Join the display names of `columns` with commas and a final `conjunction`.

    >>> format_names(["Mo", "tempering_k"], "or")
    'Mo or tempering temperature'
    """
    return format_list(map(get_display_name, columns), conjunction)
