"""Parse a cell: empty, a text, or a number with the marks and unit typed beside it.

A column of cells is a DataFrame with the fields of `Cell`, `is_number` and `is_missing`.
"""

import re
import unicodedata
from functools import lru_cache
from math import isfinite, nan
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.units import UNITS, normalise_text

DITTO, UNCOMPUTED = "〃", "the formula in cell"
_DITTOS = {DITTO, '"', "''", "”", "„", "ditto", "do."}

# The phrases that mean, on their own, that a test had not ruptured.
RUN_OUT = (
    r"run[\W_]?outs?|running|discont(?:inued|\.)?|interrupted|suspended|stopped|terminated|aborted"
    r"|censored|survived|on[\W_]?going|continuing|in[\W_]?progress|(?:on|in|under) test"
    r"|dnf|r/o|[>→]|(?:un|non|not|no|without|did ?n.t)[\W_]*(?:yet )?"
    r"(?:ruptur|fail|br[eo]a?k(?!down)|fractur|finish)\w*"
)
_MISSING = (
    r"(?i)[-–—−_./?…*]*|n[./]?[adrm]\.?|nan|null|none|unknown|tb[ad]|#[a-z/0]+[!?]?"
    r"|not (available|analy[sz]ed|detected|determined|measured|reported|tested)"
)
NO_CONTENT = r"(?i:(tr|trace|nil|bdl|< ?(lod|loq|dl)|bal|balance|rem|remainder|rest)\.?)"
# A superscript at the end of a cell is a footnote mark, unless it is the exponent of 10.
_POWER, _SUPERSCRIPT = "[⁰¹²³⁴-⁹⁺⁻]", "[⁰¹²³⁴-⁺⁽⁾ʰ-ʸˡ-ˣᴬ-ᶻⁱⁿ]"
FOOTNOTE = re.compile(rf"(?<!{_POWER})(?:(?<![^\d.,]10)(?<!^10)|(?!{_POWER})) ?{_SUPERSCRIPT}+$")

# Most cells are numbers whose mark cannot be a thousands separator, or timestamps.
_SIMPLE_NUMBER = re.compile(r"(?![1-9]\d{0,2}[.,]\d{3}$)\d{1,15}([.,])\d+", re.ASCII)
_TIMESTAMP = re.compile(r"[\d./-]{8,10}[ T]\d\d?:[\d:]+", re.ASCII)
_NUMBER = re.compile(
    r"(?P<prefix>[<>]=?|[≤≥≦≧~≈(\[*]|) ?(?P<digits>[-+]?[.,]?\d(?:[\d.,]|[ '’](?=\d{3}))*)"
    r"(?:(?:[eE]| ?[x×*·] ?10\^)(?P<exponent>[-+]?\d{1,3}))? ?(?P<suffix>.*)"
)
_CONTROLS = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1b\u200b\ufeff]")
_GROUPED = {
    mark: re.compile(
        rf"[-+]?(\d*|[1-9]\d{{0,2}}(([{group} '’])\d{{2,3}})*[{group} '’]\d{{3}})([{mark}]\d*)?"
    )
    for mark, group in (".,", ",.")
}
_MARKS = {
    **dict.fromkeys(["<", "<=", "≤", "≦"], "below"),
    **dict.fromkeys([">", ">=", "≥", "≧", "+", "→", "↑"], "above"),
    **dict.fromkeys(["(", "[", "*", "†", "‡"], "star"),
}


class Cell(NamedTuple):
    """A cell, with its value if the decimal mark is a point and if it is a comma."""

    text: str
    point: float = nan
    comma: float = nan
    mark: str = ""  # "below", "above", "star" or "superscript"
    unit: str = ""  # a key of UNITS


def parse_cell(content: object) -> Cell:
    """Parse the `content` of a cell of a text file or a workbook.

    >>> parse_cell("> 1,234 h")
    Cell(text='> 1,234 h', point=1234.0, comma=1.234, mark='above', unit='h')
    """
    if isinstance(content, float) and isfinite(content):
        return Cell(repr(content).removesuffix(".0"), content, content)
    if simple := _SIMPLE_NUMBER.fullmatch(text := str(content)):
        value = float(text.replace(",", "."))
        return Cell(text, point=value) if simple[1] == "." else Cell(text, comma=value)
    if _TIMESTAMP.fullmatch(text):
        return Cell(text)
    text = unicodedata.normalize("NFC", " ".join(_CONTROLS.sub("", text).split()))
    if text.casefold() in _DITTOS:
        return Cell(DITTO)
    bare = text if text.endswith("m²") else FOOTNOTE.sub("", text)
    # Exponents are marked first, or NFKC would turn 10⁵ into 105.
    typed = re.sub(f"{_POWER}+", r"^\g<0>", bare).replace("º", "°")
    typed = unicodedata.normalize("NFKC", typed).replace("−", "-")
    number = _NUMBER.fullmatch(re.sub(r"^([<>≤≥]? ?)10\^", r"\g<1>1e", typed))
    if not number or not (affixes := _parse_affixes(number["prefix"], number["suffix"])):
        return Cell(text)
    point, comma = (_parse_digits(number["digits"], number["exponent"], mark) for mark in ".,")
    return Cell(text, point, comma, affixes[0] or "superscript" * (bare != text), affixes[1])


def _parse_digits(digits: str, exponent: str | None, mark: str) -> float:
    bare = re.sub(rf"[^-+\d{mark}]", "", digits)
    if not _GROUPED[mark].fullmatch(digits) or (exponent and bare != digits):
        return nan
    return float(f"{bare.replace(mark, '.')}e{exponent or 0}")


@lru_cache(maxsize=1024)
def _parse_affixes(prefix: str, suffix: str) -> tuple[str, str] | None:
    """Return the mark and the unit around a number, or None if they make the cell a text."""
    if match := re.fullmatch(rf"(?i)(.*?)\W*(?:test |still )*(?:{RUN_OUT})\W*", suffix):
        unit = normalise_text(match[1])
        return ("above", unit) if not unit or unit in UNITS else None
    unit = normalise_text(suffix)
    if unit and (unit not in UNITS or re.match(r"[-–/^]", suffix)):
        return None
    marks = [_MARKS[sign] for sign in (prefix, *suffix.lstrip("([")) if sign in _MARKS]
    if not (unit or marks) and suffix:
        return None
    return min(marks, default="", key=lambda mark: mark == "star"), unit


def match_texts(texts: pd.Series, pattern: str) -> pd.Series:
    """Return which `texts` match `pattern` in full, testing each distinct text once."""
    return texts.isin(list(filter(re.compile(pattern).fullmatch, texts.unique())))


def parse_grid(grid: np.ndarray) -> tuple[np.ndarray, pd.DataFrame]:
    """Return the code of each cell of `grid`, and the distinct cells that the codes index."""
    codes, distinct = pd.factorize(grid.ravel(), use_na_sentinel=False)
    cells = pd.DataFrame(map(parse_cell, distinct), columns=Cell._fields, dtype=object)
    cells = cells.astype({"point": float, "comma": float})
    cells["is_number"] = cells.point.notna() | cells.comma.notna()
    cells["is_missing"] = match_texts(cells.text.mask(cells.is_number, "0"), _MISSING)
    return codes.astype(np.int32).reshape(grid.shape), cells
