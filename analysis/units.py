"""The units that creep tables are written in, and the valid range of each quantity."""

import re
import unicodedata
from typing import Any, NamedTuple

from analysis.schema import ELEMENT_NAMES


class Unit(NamedTuple):
    """A unit, with tidy value = (value + offset) × factor."""

    symbol: str
    dimension: str
    factor: float = 1.0
    offset: float = 0.0

    def to_tidy(self, values: Any) -> Any:
        """Convert `values` from this unit to K, MPa, hours or mass%."""
        return (values + self.offset) * self.factor

    def from_tidy(self, values: Any) -> Any:
        """Convert `values` from K, MPa, hours or mass% to this unit."""
        return values / self.factor - self.offset


KELVIN = Unit("K", "temperature")
MEGAPASCAL = Unit("MPa", "stress")
HOUR = Unit("h", "time")
MASS_PERCENT = Unit("mass%", "content")
TIDY = {unit.dimension: unit for unit in (KELVIN, MEGAPASCAL, HOUR, MASS_PERCENT)}

# Spellings as `split_tokens` returns them, joined: lower case, no punctuation, ° as "deg".
_SPELLINGS = {
    KELVIN: "k degk kelvin",
    Unit("°C", "temperature", 1, 273.15): "c degc oc celsius degcelsius degreec degreesc "
    "degreescelsius centigrade",
    Unit("°F", "temperature", 5 / 9, 459.67): "f degf fahrenheit degreef degreesf "
    "degreesfahrenheit",
    MEGAPASCAL: "mpa megapascal megapascals",
    Unit("N/mm²", "stress"): "nmm2 npermm2 mnm2",
    Unit("kgf/mm²", "stress", 9.80665): "kgfmm2 kgfpermm2 kgmm2 kpmm2",
    Unit("ksi", "stress", 6.894757293168): "ksi 1000psi",
    Unit("psi", "stress", 6.894757293168e-3): "psi",
    Unit("GPa", "stress", 1e3): "gpa",
    Unit("Pa", "stress", 1e-6): "pa",
    HOUR: "h hr hrs hour hours",
    Unit("1000 h", "time", 1e3): "kh 1000h x1000h 103h x103h",
    Unit("s", "time", 1 / 3600): "s sec secs second seconds",
    Unit("ks", "time", 1 / 3.6): "ks",
    Unit("min", "time", 1 / 60): "min mins minute minutes",
    Unit("days", "time", 24): "d day days",
    Unit("years", "time", 8766): "yr yrs year years",
    MASS_PERCENT: "% mass% wt% weight% %wt %mass %bymass %byweight %ww mass wt pct wtpct masspct "
    "percent wtpercent masspercent weightpercent",
    Unit("ppm", "content", 1e-4): "ppm wppm ppmw wtppm ppmwt massppm mgkg μgg",
}
UNITS = {word: unit for unit, spellings in _SPELLINGS.items() for word in spellings.split()}

# The upper limits are those of steels and superalloys. Contents typed in ppm lie far above them.
_VALID_RANGES = {
    "temperature_k": (473.15, 1773.15),
    "service_k": (200.0, 1773.15),  # in a service history, which includes shutdowns
    **dict.fromkeys(["stress_mpa", "service_mpa"], (0.0, 3000.0)),
    **dict.fromkeys(["rupture_h", "stopped_h"], (0.0, 1e7)),
    **dict.fromkeys(ELEMENT_NAMES, (0.0, 2.0)),
    **dict.fromkeys(["Cr", "Ni", "Co", "Mn"], (0.0, 100.0)),
    **dict.fromkeys(["Mo", "W", "Cu"], (0.0, 35.0)),
    **dict.fromkeys(["Si", "Al", "Nb", "Ta", "V", "Ti", "Re"], (0.0, 15.0)),
    **dict.fromkeys(["P", "S", "B", "O", "H"], (0.0, 0.9)),
    **dict.fromkeys(["C", "Sn"], (0.0, 5.0)),
}


def get_dimension(name: str) -> str | None:
    """Return the physical dimension of the tidy column `name`, or None if it has none."""
    by_suffix = {"k": "temperature", "mpa": "stress", "h": "time"}
    return "content" if name in ELEMENT_NAMES else by_suffix.get(name.rpartition("_")[2])


def get_valid_range(name: str) -> tuple[float, float]:
    """Return the minimum and maximum of the tidy column `name`, in its tidy unit."""
    return _VALID_RANGES.get(name, (273.15, 1773.15) if name.endswith("_k") else (0.0, 1e6))


def split_tokens(text: str) -> list[str]:
    """Return the words of `text`, without letter case, accents or punctuation.

    >>> split_tokens("TestTemp. [℃]"), split_tokens("σ, N/mm²")
    (['test', 'temp', 'deg', 'c'], ['σ', 'n', 'mm2'])
    """
    text = unicodedata.normalize("NFKD", re.sub("[º˚]", "°", text)).replace("°", " deg ")
    text = re.sub("(?<=[a-z])(?=[A-Z])", " ", re.sub("[\u0300-\u036f]", "", text))
    return re.findall(r"[^\W_]+|%", text.casefold())


def normalise_text(text: str) -> str:
    """Return `split_tokens(text)`, joined without spaces."""
    return "".join(split_tokens(text))
