"""Read the cells of an xlsx workbook as they are displayed, and not as they are stored."""

import io
import re
import warnings
import zlib
from collections.abc import Iterator
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.cell.rich_text import CellRichText
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.stylesheet import apply_stylesheet
from openpyxl.utils import get_column_letter
from openpyxl.utils.datetime import from_excel
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser
from openpyxl.xml.constants import ARC_STYLE, REL_NS, SHEET_MAIN_NS

from analysis.errors import InputError
from analysis.reader import limits
from analysis.reader.cells import DITTO, UNCOMPUTED

_ERRORS = (BadZipFile, zlib.error, LookupError, OSError, RuntimeError, SyntaxError, TypeError)
_SUPERSCRIPTS = str.maketrans(
    "0123456789+-−()abcdefghijklmnoprstuvwxyz", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁽⁾ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻ", ", "
)
_STRICT_NAMESPACES = {"spreadsheetml/main": SHEET_MAIN_NS, "officeDocument/relationships": REL_NS}
_FONT_FLAGS = {"b": "bold", "i": "italic", "u": "underlined", "strike": "struck out"}
_DEFAULT_COLOURS = {"type": ("000000", "1", "8", "64"), "fill": ("FFFFFF", "0", "9", "64", "65")}


class _SheetParser(WorkSheetParser):
    """openpyxl's streaming parser, which then gives values, formulas and rich text in one pass."""

    def parse_cell(self, element: Any) -> dict[str, Any]:
        cell = super().parse_cell(element)
        cell["is_formula"] = element.find(FORMULA_TAG) is not None and element.get("t") != "str"
        return cell


def read_workbook(file: str, data: bytes) -> list[tuple[str, np.ndarray, np.ndarray, list[int]]]:
    """Return each visible sheet's name, cells, cell styles in words, and hidden row numbers."""
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # unread features
            return list(_read_sheets(file, data))
    except InputError:
        raise
    except (*_ERRORS, ValueError) as error:
        raise InputError(
            f"{file} is not a readable xlsx workbook. Save an ods, xls, damaged or "
            "password-protected file again as xlsx, or as CSV."
        ) from error


def _read_sheets(file: str, data: bytes) -> Iterator[tuple[str, np.ndarray, np.ndarray, list[int]]]:
    # openpyxl needs the transitional namespaces, and the styles part under its usual name.
    with ZipFile(io.BytesIO(data)) as archive, ZipFile(repacked := io.BytesIO(), "w") as target:
        size = sum(member.file_size for member in archive.infolist())
        limits.require_size(file, size / 1e6, limits.MAX_UNPACKED_MEGABYTES, "MB when unpacked")
        for name in archive.namelist():
            part = archive.read(name)
            for path, uri in _STRICT_NAMESPACES.items():
                part = part.replace(f"http://purl.oclc.org/ooxml/{path}".encode(), uri.encode())
            target.writestr(ARC_STYLE if re.search(b"[<:]styleSheet ", part[:999]) else name, part)
    reader = ExcelReader(repacked, keep_links=False, rich_text=True)
    reader.read_manifest()
    reader.read_strings()
    reader.read_workbook()
    apply_stylesheet(reader.archive, book := reader.wb)
    anchor, style_ids = book.create_sheet(), range(len(book._cell_styles))
    styles = [_describe_style(ReadOnlyCell(anchor, 1, 1, None, style_id=i)) for i in style_ids]
    # A program that does not compute formulas stores 0 for each, and sets one of these flags.
    pattern = rb'fullCalcOnLoad="(1|true)"|calcOnSave="(0|false)"'
    is_stale = re.search(pattern, reader.archive.read(reader.parser.workbook_part_name))
    cell_count = 0
    for sheet, link in reader.parser.find_sheets():
        if sheet.state != "visible" or "chartsheet" in link.Type:
            continue
        source = reader.archive.open(link.target)
        parser = _SheetParser(source, reader.shared_strings, data_only=True, rich_text=True)
        entries = []
        for cell in (cell for _, cells in parser.parse() for cell in cells):
            row, column, value = cell["row"], cell["column"], cell["value"]
            kind, style = styles[cell["style_id"]]
            if cell["is_formula"] and (value is None or (is_stale and value == 0)):
                value = f"{UNCOMPUTED} {get_column_letter(column)}{row}"
            if value is not None:
                entries.append((row, column, _format_value(value, kind, book.epoch), style))
        rows, columns, values, descriptions = np.array(entries, object).reshape(-1, 4).T
        shape = rows.max(initial=0), columns.max(initial=0)
        limits.require_grid(file, *shape)
        cell_count += shape[0] * shape[1]
        limits.require_size(file, cell_count, limits.MAX_CELLS, "cells")
        grid, style_grid = np.full((2, *shape), "", dtype=object)
        index = rows.astype(int) - 1, columns.astype(int) - 1
        grid[index], style_grid[index] = values, descriptions
        for merged in parser.merged_cells.mergeCell if parser.merged_cells else ():
            grid[merged.min_row : merged.max_row, merged.min_col - 1 : merged.min_col] = DITTO
        flags = {int(row): values.get("hidden") for row, values in parser.row_dimensions.items()}
        yield sheet.name, grid, style_grid, [row for row in flags if flags[row] in ("1", "true")]


def _describe_style(cell: ReadOnlyCell) -> tuple[str, str]:
    """Return the kind of the cell's numbers ("%", "h", "date" or ""), and its style in words."""
    code = cell.number_format.split(";")[0]
    bare = re.sub(r'"[^"]*"|[\\_*].|\[(?![hms]+\]).*?\]', "", code.lower())
    kinds = {"%": "%", "h": r"\[", "date": "[dmyhs]"}
    traits = [f"marked {sign}" for sign in re.findall(r'(?<!\[)[>≥→↑†]|(?<=["\\])[+*(]', code)]
    traits += [word for flag, word in _FONT_FLAGS.items() if getattr(cell.font, flag)]
    fill = cell.fill.fgColor if getattr(cell.fill, "patternType", "") == "solid" else None
    for target, colour in {"type": cell.font.color, "fill": fill}.items():
        name = colour and f"{str(colour.value)[-6:]} {round(colour.tint, 2) or ''}".strip()
        traits += [f"{target} colour {name}"] * (name not in (None, *_DEFAULT_COLOURS[target]))
    return next((kind for kind in kinds if re.search(kinds[kind], bare)), ""), " ".join(traits)


def _format_value(value: Any, kind: str, epoch: Any) -> float | str:
    """Return a stored `value` as a float, or as the text that a cell of this `kind` displays."""
    if isinstance(value, CellRichText | tuple):
        return "".join(map(_format_run, value))
    if type(value) not in (int, float):
        return str(value).upper() if isinstance(value, bool) else str(value)
    if kind == "date":
        return str(from_excel(value, epoch) if 0 <= value < 2e6 else "#NUM!").split(" 00:00:00")[0]
    if kind:  # With a fourth decimal, 1.025% cannot be parsed as one thousand and twenty-five.
        text = f"{value * (100 if kind == '%' else 24):.12g}"
        return re.sub(r"^\d+\.\d{3}$", r"\g<0>0", text) + kind
    return float(value)


def _format_run(run: Any) -> str:
    """Return a run of rich text, with superscripts in Unicode. Struck-out text is deleted."""
    if isinstance(run, str) or run.font.strike:
        return run if isinstance(run, str) else ""
    return run.text.translate(_SUPERSCRIPTS) if run.font.vertAlign == "superscript" else run.text
