"""Recognise the role of a column from its header.

A header is recognised only if every word of it is known, so "yield stress" and "ageing time" are
never the test's stress or life.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from analysis.errors import InputError
from analysis.reader.cells import FOOTNOTE
from analysis.schema import ELEMENT_NAMES, TEST_COLUMNS
from analysis.units import UNITS, Unit, get_dimension, normalise_text, split_tokens

# Where several columns have one role, the highest rank is read.
VAGUE, USUAL, EXPLICIT, USER = range(4)
STATUSES = ("status", "ruptured", "run-out")


@dataclass(frozen=True)
class ColumnRole:
    """A tidy column's name (or one of STATUSES, "remark" or "ignore"), and its unit."""

    name: str = ""
    unit: Unit | None = None
    rank: int = USUAL
    codes: tuple[tuple[str, str], ...] = ()  # the user's status codes: ("run-out", "UB,halted")


_TEST = "(?:test(?:ing)?|creep)"
_EXTRA = f"(?:{_TEST}|applied|nominal|initial|engineering|actual|measured|observed|of|in|at)*"
_GOAL = "(?:target|design|service|operating|required|metal|hoop)"
_ID = "(?:no|nr|num|number|id|name|code|ref|reference|designation|label|identifier)*"
_HEAT = "(?:heat|cast|melt)"
_TEMPERATURE = "(?:(?:temperatur[ea]?|temp)t?|t)"
_STRESS = "(?:stress(?:level)?|σ|sigma)(?:σ|sigma|s)?[0o]?"
_TIME = "(?:time|lifetime|life|duration)"
_FAIL = "(?:creep|stress)*(?:rupture|rupt|failure|fracture)"
_LIFE = f"(?:{_FAIL}{_TIME}|(?:{_TIME}|t)?(?:to|at|of)?{_FAIL})"
_T_R = "(?:tr|tf|tu|ttr|ttf|t)"
_STEPS = {
    "normalising": "(?:normali[sz]|austeniti[sz])(?:ing|ation|ed|e)|norm",
    "tempering": "temper(?:ing|ed)?",
    "annealing": "anneal(?:ing|ed)?",
}
_HOLD = "(?:(?:hold(?:ing)?|soak(?:ing)?)?(?:time|duration)t?|t)"

# The first pattern that matches both the words and the unit is used.
_PATTERNS = [
    ("heat", EXPLICIT, f"(?:steel|material)?{_HEAT}(?:or|{_HEAT}|lot|batch)*{_ID}"),
    ("heat", USUAL, f"(?:(?:lot|batch|charge){_HEAT}?|(?:nims)?ref(?:erence)?code){_ID}"),
    ("heat", VAGUE, f"(?:alloy|steel|material|grade|code){_ID}"),
    ("temperature_k", EXPLICIT, f"{_TEST}+{_TEMPERATURE}|{_TEMPERATURE}(?:of)?{_TEST}+"),
    ("temperature_k", USUAL, f"{_EXTRA}(?:{_TEMPERATURE}|θ){_EXTRA}"),
    ("temperature_k", VAGUE, f"{_GOAL}{_TEMPERATURE}|"),
    ("stress_mpa", EXPLICIT, f"(?:{_TEST}|applied)+{_STRESS}{_EXTRA}"),
    ("stress_mpa", USUAL, f"{_EXTRA}{_STRESS}{_EXTRA}"),
    ("stress_mpa", VAGUE, f"(?:{_GOAL}|{_FAIL}){_STRESS}|s|load|"),
    ("rupture_h", EXPLICIT, f"{_EXTRA}{_LIFE}{_T_R}?{_EXTRA}"),
    ("rupture_h", USUAL, f"{_EXTRA}(?:life(?:time)?{_T_R}?|t[rfu]|tt[rf]){_EXTRA}"),
    ("rupture_h", VAGUE, f"{_GOAL}?{_EXTRA}(?:(?:elapsed)?{_TIME}t?|t){_EXTRA}|{_GOAL}|test|"),
    ("stopped_h", USUAL, f"(?:stopped|runout){_TIME}?(?:at|after)?"),
    ("tensile_mpa", USUAL, "((ultimate|hot)?tensile(strength)?|uts|rm|(σ|sigma)(u?ts|u|b))+"),
    *(
        (f"{name}_{unit}", USUAL, f"(?:{step}){word}?(?:in)?|{word}(?:of)?(?:{step})")
        for name, step in _STEPS.items()
        for unit, word in (("k", _TEMPERATURE), ("h", _HOLD))
    ),
]  # fmt: skip
_NEEDS_UNIT = re.compile(
    "|".join(["s", "load", "test", "stopped", "runout", "tensile", _FAIL, _GOAL, *_STEPS.values()])
)
_STATUS_PATTERNS = {
    "status": "(?:test|specimen|rupture|failure)?(?:status|outcome|result)|teststate",
    "ruptured": "(?:is|has|test|specimen)?(?:ruptured?|failed|failure|broken?|fractured|event"
    "|finished|completed?)",
    "run-out": "(?:is|right|still|test)?(?:censor(?:ed|ing)?|cens|runouts?|running|ongoing|stopped"
    "|discontinued|interrupted|suspended|un(?:broken|ruptured|failed)|not(?:broken|ruptured))",
}
SOURCE = re.compile(r"(?i)\b(sources?|references?|refs?|labs?|laboratory|authors?|study)\b")
EQUIPMENT = re.compile(r"(?i)thermocouple|extensometer|furnace|machine|\b(rig|frame|tc)\b")
_FLAG = "(?:flag|indicator|yn|yesno|01|10|truefalse)?"

_ELEMENTS = {
    **{word.lower(): symbol for symbol, name in ELEMENT_NAMES.items() for word in (symbol, name)},
    **{"sulfur": "S", "aluminum": "Al", "cb": "Nb", "columbium": "Nb", "phosphorous": "P"},
    **{"alt": "Al", "altot": "Al", "als": "Al", "alsol": "Al", "solal": "Al", "n2": "N"},
}
_AROUND_ELEMENT = {"content", "in", "total", "tot", "sol", "soluble", "acid"}

# Under such a group, "Temperature", "Stress" and "Time" are not those of the creep test.
OTHER_TEST = re.compile(
    r"tensile|yield|proof|impact|charpy|hardness|fatigue|treat|\bage?ing|pwht|quench|solution|reli"
    r"|predict|calculat|estimat|fitted|" + "|".join(rf"\b(?:{step})\b" for step in _STEPS.values())
)


@lru_cache(maxsize=4096)
def parse_header(header: str) -> ColumnRole | None:
    """Return the role of `header`, or None if it is unknown.

    >>> [parse_header(header).name for header in ("T (°C)", "t (h)", "C", "σ, N/mm²", "N ppm")]
    ['temperature_k', 'rupture_h', 'C', 'stress_mpa', 'N']
    """
    tokens = split_tokens(header if header.endswith(("m²", "⁻²")) else FOOTNOTE.sub("", header))
    if not 0 < len(tokens) <= 12:
        return None
    splits = list(split_unit(tokens))
    for name, unit in splits:
        symbols = {_ELEMENTS.get(word) for word in name if word not in _AROUND_ELEMENT}
        symbol = symbols.pop() if len(symbols) == 1 else None
        # RE is the rare earths, CE the carbon equivalent and h the hour.
        is_homonym = re.search(r"(?<![A-Za-z])[RC]E(?![A-Za-z])|^\W*h\W*$", header)
        if symbol and _is_compatible(symbol, unit) and not is_homonym:
            return ColumnRole(symbol, unit, VAGUE if "sol" in "".join(name) else USUAL)
    for status, pattern in _STATUS_PATTERNS.items():
        if re.fullmatch(f"(?:{pattern}){_FLAG}", "".join(tokens)):
            return ColumnRole(status)
    if header == "t":
        return ColumnRole("rupture_h", rank=VAGUE)
    for name, unit in splits:
        if unit or not _NEEDS_UNIT.fullmatch("".join(name)):
            for tidy_name, rank, pattern in _PATTERNS:
                if _is_compatible(tidy_name, unit) and re.fullmatch(pattern, "".join(name)):
                    return ColumnRole(tidy_name, unit, rank)
    # A missed status would turn run-outs into ruptures, so here one known word is enough.
    text = " ".join(tokens).replace("run out", "runout")
    for status in STATUSES[1:]:
        if re.search(rf"(?<!0 )\b1 (?:{_STATUS_PATTERNS[status]})\b", text):
            return ColumnRole(status)
    is_status = re.search(r"^status|censor|runout|running|ruptured|fractured|broken|failed", text)
    is_other = re.search(r"\b(time|life|h|hrs?|hours|date|elongation|length|treatment)\b", text)
    return ColumnRole("status") if is_status and not (is_other or EQUIPMENT.search(text)) else None


def _is_compatible(name: str, unit: Unit | None) -> bool:
    return unit is None or unit.dimension == get_dimension(name)


def split_unit(tokens: list[str]) -> Iterator[tuple[list[str], Unit | None]]:
    """Yield each way to remove a unit from `tokens`: the last and longest first, and then none."""
    for end in range(len(tokens), 0, -1):
        for start in range(end):
            unit = "".join(tokens[start:end])
            if unit in UNITS and (end == len(tokens) or unit not in ("min", "s", "d", "c", "f")):
                yield tokens[:start] + tokens[end:], UNITS[unit]
    yield tokens, None


def find_unit(text: str, name: str) -> Unit | None:
    """Return the one unit in `text` that has the dimension of the tidy column `name`, or None."""
    units = {u for _, u in split_unit(split_tokens(text)[:30]) if u and _is_compatible(name, u)}
    if re.search(r"(?i)(mass|wt)\W*ppm", text) and "%" not in text:
        units.discard(UNITS["%"])
    return units.pop() if len(units) == 1 else None


def parse_stacked_header(groups: Sequence[str], cells: Sequence[str]) -> ColumnRole | None:
    """Return the role of a column with the header `cells`, under `groups` that span it."""
    if len(cells) > 1 and (unit := UNITS.get(normalise_text(cells[-1]))):
        upper = parse_header(" ".join(cells[:-1]))
        cells = cells[:-1] if upper and upper.unit == unit else cells  # The unit is given twice.
    stack, ungrouped = [*groups, *cells], parse_header(" ".join(cells))
    # "C" beside "Temperature" is carbon, though that group spans it.
    first = len(groups) if not cells or (ungrouped and ungrouped.name in ELEMENT_NAMES) else 0
    for start in range(first, len(stack)):
        if role := parse_header(text := " ".join(stack[start:])):
            above, is_partial = " ".join(stack[:start]), start > len(groups)
            if role.name in ELEMENT_NAMES:  # But "Load" over "N" is in newtons.
                is_other = is_partial and bool(re.search("(?i)load|force|time|temp|age?ing", above))
            else:
                is_other = role.rank < EXPLICIT and role.name in TEST_COLUMNS[1:]
                is_other &= bool(OTHER_TEST.search(" ".join(split_tokens(above))))
                is_other |= is_partial and normalise_text(text) in UNITS
            unit = role.unit or find_unit(above, role.name)
            return None if is_other else replace(role, unit=unit)
    return None


def parse_role(key: str, text: str, header: str) -> ColumnRole:
    """Parse the `text` of `columns[key]`. Without a unit, that of `header` applies."""
    if text.strip().lower() == "ignore":
        return ColumnRole("ignore", rank=USER)
    pattern = r"(?i)(ruptured|run-out|void|remark)(?:\s+(.*))?"
    if all(matches := [re.fullmatch(pattern, clause.strip()) for clause in text.split(";")]):
        codes = tuple((match[1].lower(), match[2] or "") for match in matches if match)
        flags = [name for name, values in codes if name in STATUSES and not values]
        return ColumnRole(flags[0] if flags else "remark", rank=USER, codes=codes)
    if (role := parse_header(text.strip())) is None:
        raise InputError(
            f"{text!r} is not a meaning for {key!r}. Use heat, temperature, stress, life, an "
            "element, normalising or tempering temperature or time, tensile strength, ruptured, "
            'run-out, void, remark or ignore, with a unit if needed, as in "Mo ppm".'
        )
    return replace(role, unit=role.unit or find_unit(header, role.name), rank=USER)
