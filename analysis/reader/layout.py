"""Find the tables on a sheet: their headers, their rows and their orientation."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np
import pandas as pd

from analysis.reader import headers, limits
from analysis.reader.cells import DITTO
from analysis.reader.files import Sheet
from analysis.reader.headers import STATUSES, VAGUE, ColumnRole, parse_header
from analysis.schema import ELEMENT_NAMES, MEASURES
from analysis.units import UNITS, normalise_text, split_tokens

NO_ROLE = ColumnRole()


@dataclass(frozen=True)
class Column:
    """A column of a table."""

    label: str  # its header as shown to the user
    role: ColumnRole
    index: int
    header_cells: tuple[str, ...]  # its own, without the groups that span it
    key: str | None = None  # the key of `columns` that named it

    @property
    def name(self) -> str:
        return self.role.name


@dataclass(frozen=True, eq=False)
class Region:
    """One table of a sheet. Rows are numbered from 1, as a spreadsheet shows them."""

    sheet: Sheet
    columns: tuple[Column, ...]
    codes: pd.DataFrame  # the sheet's codes on the table's rows
    header: range  # the header's rows, counted from 0
    axis: str = "row"  # "column" for a transposed table

    @property
    def rows(self) -> pd.Index:
        return self.codes.index

    @property
    def names(self) -> set[str]:
        return {column.name for column in self.columns}

    def find_columns(self, name: str) -> list[Column]:
        """Return the columns of the highest rank among those whose role is `name`."""
        matches = [column for column in self.columns if column.name == name]
        return [c for c in matches if c.role.rank == max(other.role.rank for other in matches)]

    def find_header(self, key: str) -> Column | None:
        """Return the first column that the user's `key` names, or None."""
        return next(iter(_match_columns(key, self.columns)), None)

    def get_cells(self, column: Column) -> pd.DataFrame:
        """Return the cells of `column`, indexed by row number."""
        return self.sheet.cells.take(self.codes[column.index]).set_axis(self.rows)

    def get_texts(self, column: Column) -> pd.Series:
        """Return the cells of `column` as typed, indexed by row number."""
        return self.sheet.cells.text.take(self.codes[column.index]).set_axis(self.rows)

    def assign_roles(self, roles: Mapping[Column, ColumnRole]) -> Self:
        """Return the table with new `roles` for some columns."""
        columns = (replace(c, role=roles.get(c, c.role)) for c in self.columns)
        return replace(self, columns=tuple(columns))

    def select_rows(self, mask: pd.Series | np.ndarray) -> Self:
        """Return the table with only the rows in `mask`."""
        return replace(self, codes=self.codes[mask])

    def locate_row(self, row: int) -> str:
        """Return the file, sheet and number of `row`, for a message."""
        return f"{self.sheet.location}, {self.axis} {row}"

    def describe_cells(self, column: Column, mask: np.ndarray, problem: str) -> str:
        """Return a sentence that names the first cell of `column` in `mask`, and its `problem`."""
        row, count = self.rows[mask][0], f" ({mask.sum():,} cells in all)" * bool(mask.sum() > 1)
        text = self.get_texts(column)[row][:60]
        return f"{self.locate_row(row)}: {text!r} under {column.label!r} {problem}{count}."

    def format_rows(self, rows: Sequence[int] | pd.Index, max_runs: int | None = 12) -> str:
        """Return `rows` as in "rows 2–5, 9", with a count in place of any after `max_runs`."""
        runs = np.split(np.asarray(rows), np.flatnonzero(np.diff(rows) != 1) + 1)
        shown = [f"{run[0]}–{run[-1]}" if len(run) > 1 else f"{run[0]}" for run in runs[:max_runs]]
        more = f" and {count:,} more" if (count := sum(map(len, runs[len(shown) :]))) else ""
        sheet = f" of sheet {self.sheet.name!r}" if self.sheet.name else ""
        return f"{self.axis}{'s' * (len(rows) > 1)} {', '.join(shown)}{more}{sheet}"


def _match_header(key: str, header: str) -> int:
    """Score `key` against `header`: 3 if equal, 2 but for case, 1 but for punctuation or unit."""
    if key.strip().casefold() == header.casefold():
        return 2 + (key.strip() == header)
    variants = {"".join(tokens) for tokens, _ in headers.split_unit(split_tokens(header)[:30])}
    return int(len(normalise_text(key)) > 1 and normalise_text(key) in variants)


def _match_columns(key: str, columns: Sequence[Column]) -> list[Column]:
    """Return the `columns` whose label or own header matches `key` most exactly."""
    scores = {
        c: max((_match_header(key, text), text == c.label) for text in (c.label, *c.header_cells))
        for c in columns
    }
    return [
        column for column, score in scores.items() if score == max(*scores.values(), (1, False))
    ]


def find_regions(sheet: Sheet, roles: Mapping[str, str]) -> list[Region]:
    """Return the tables of `sheet`, with the user's `roles` for their headers."""
    regions = _split_vertically(sheet, roles)
    if len(sheet.codes) <= limits.MAX_COLUMNS and not _score_layout(regions)[0]:
        styles = None if sheet.styles is None else sheet.styles.T
        sheet = replace(sheet, codes=sheet.codes.T, styles=styles, widths=None, hidden_rows=[])
        transposed = _split_vertically(sheet, roles)
        if _score_layout(transposed) > max(_score_layout(regions), (False, False, 1)):
            regions = [replace(region, axis="column") for region in transposed]
    return [side for region in regions for side in _split_horizontally(region)]


def _score_layout(regions: list[Region]) -> tuple[bool, bool, int]:
    """Return whether headers name test quantities or "Element", and how many cannot be heats."""
    names = [
        {c.name for c in r.columns if c.name and not re.fullmatch(r"[A-Z]{1,2}( #\d+)?", c.label)}
        for r in regions
    ]
    has_elements = any(c.label.lower().startswith("element") for r in regions for c in r.columns)
    has_tests = any(len(known & set(MEASURES)) > 1 for known in names)
    return has_tests, has_elements, max(map(len, names), default=0)


def _split_vertically(sheet: Sheet, roles: Mapping[str, str]) -> list[Region]:
    """Return the tables that lie one under another. A repeated header starts no new table."""
    texts = sheet.cells.text.replace(DITTO, "").to_numpy()[sheet.codes]
    filled = sheet.is_filled.sum(axis=1)
    numbers = sheet.cells.is_number.to_numpy()[sheet.codes].sum(axis=1)
    in_body = filled > 0
    spans: list[range] = []
    for top, anchor, end in _find_header_rows(texts, filled, numbers, roles):
        if spans and all(normalise_text(text) in UNITS for text in texts[anchor] if text):
            continue  # Units alone start no new table.
        in_body[top:end] = False
        previous = {tuple(texts[row]) for header in spans[-1:] for row in header}
        if not previous.issuperset(map(tuple, texts[anchor:end])):
            spans.append(range(top, end))
    limits.require_size(sheet.location, len(spans), limits.MAX_TABLES, "tables on a sheet")
    regions = []
    for header, following in pairwise([*spans, range(len(filled), 0)]):
        body = header.stop + np.flatnonzero(in_body[header.stop : following.start])
        codes = pd.DataFrame(sheet.codes[body], body + 1)
        regions.append(Region(sheet, _parse_columns(texts[header], roles), codes, header))
    return regions


def _find_header_rows(
    texts: np.ndarray, filled: np.ndarray, numbers: np.ndarray, roles: Mapping[str, str]
) -> Iterator[tuple[int, int, int]]:
    """Yield for each header its top row, its first row of known names, and the row after it."""

    def count_known(row: int) -> int:
        cells = filter(None, texts[row])
        known = {next((k for k in roles if _match_header(k, c)), parse_header(c)) for c in cells}
        # "running" is a status in a test's row, as well as the header of one.
        return len(known - {None, *map(ColumnRole, STATUSES)})

    def list_texts(row: int) -> list[str]:
        return list(filter(None, texts[row])) if 0 <= row < len(texts) and not numbers[row] else []

    def has_groups(row: int) -> bool:
        """Texts over the first two columns alone are a title, or a label and its value."""
        left = int(np.argmax(texts[row + 1] != ""))
        return bool(list_texts(row)) and (not texts[row, left] or any(texts[row, left + 2 :]))

    def has_units(row: int) -> bool:
        """Units, or names under a group. A single "C" in the first column is a heat."""
        cells = list_texts(row)
        has_unit = any(normalise_text(cell) in UNITS for cell in cells)
        if cells and not texts[row, 0]:
            return has_unit or any(map(parse_header, cells))
        return has_unit and (len(cells) > 1 or np.count_nonzero(texts[row - 1]) == 1)

    candidates = np.flatnonzero((filled > 1 + 3 * numbers) & (numbers <= 1)).tolist()
    anchors = {row for row in candidates if count_known(row) >= 2 + 2 * numbers[row]}
    if not anchors:  # The fullest row of words, so that an error can list the headers.
        rows = np.flatnonzero((numbers == 0) & (filled > 0))[:50].tolist()
        anchors = set(sorted(rows, key=lambda r: (-filled[r], has_units(r), -count_known(r)))[:1])
    end = 0
    for anchor in sorted(anchors):
        if anchor >= end:
            top = anchor
            while top > max(anchor - 2, end) and has_groups(top - 1):
                top -= 1
            end = anchor + 1
            while end < anchor + 3 and (end in anchors or has_units(end)):
                end += 1
            yield top, anchor, end


def _parse_columns(header: np.ndarray, roles: Mapping[str, str]) -> tuple[Column, ...]:
    """Parse the `header` rows column by column. A group spans the empty cells to its right."""
    columns: list[Column] = []
    full_headers: list[str] = []
    spanning = [""] * len(header)
    group_roles: set[ColumnRole | None] = set()
    counts: Counter[str] = Counter()
    for index, stack in enumerate(header.T.tolist()):
        cells = [cell for cell in stack if cell]
        first = stack.index(cells[0]) if cells else 0
        spanning[first:] = stack[first:] if len(cells) > 1 else [""] * len(stack[first:])
        if first == 0:
            group_roles.clear()
        groups = [cell for cell in spanning[:first] if cell]
        role = headers.parse_stacked_header(groups, cells)
        if role and role in group_roles:  # A second temperature lies beyond "Tempering".
            spanning[:first], groups = [""] * first, []
            role = headers.parse_stacked_header(groups, cells)
        group_roles.add(role)
        # In the first column of a group, the group's name is above the column's own header.
        starts_group = header[first, index + 1 : index + 2].tolist() == [""] and cells[1:]
        own = cells[1:] if starts_group and normalise_text(cells[-1]) not in UNITS else cells
        label = _format_label([*groups, *cells], len(own), role) or f"column {index + 1}"
        counts[label] += 1
        label += f" #{counts[label]}" * (counts[label] > 1)
        columns.append(Column(label, role or NO_ROLE, index, tuple(cells)))
        full_headers.append(" ".join([*groups, *cells]))
    # Among C, Si and Mo, a bare n is Norton's exponent. Among c, si and mo it is nitrogen.
    symbols = {c.label for c in columns if c.name in ELEMENT_NAMES} - {"n"}
    if not (symbols and all(label[0].islower() for label in symbols)):
        columns = [replace(c, role=NO_ROLE) if c.label == "n" else c for c in columns]
    for key, text in roles.items():
        for column in _match_columns(key, columns):
            role = headers.parse_role(key, text, full_headers[column.index])
            columns[column.index] = replace(column, role=role, key=key)
    return tuple(columns)


def _format_label(stack: list[str], own_count: int, role: ColumnRole | None) -> str:
    """Return a header as shown to the user: with its groups only where they determine its role."""
    for cells in (stack[-1:], stack[-2:]) if role else (stack[len(stack) - own_count :],):
        alone = parse_header(text := " ".join(cells))
        is_vague = alone and alone.rank == VAGUE and alone.name != "heat"
        if (alone and alone.name) == (role and role.name) and not is_vague:
            return text
    return " ".join(stack)


def _split_horizontally(region: Region) -> list[Region]:
    """Split `region` at its empty columns, if each side then has a heat column of its own."""
    is_filled = region.sheet.is_filled[region.rows - 1]
    sides: list[list[Column]] = [[]]
    for column in region.columns:
        if is_filled[:, column.index].any() or not len(is_filled):
            sides[-1].append(column)
        elif column.header_cells:
            sides[-1].append(replace(column, role=NO_ROLE) if column.name == "heat" else column)
        else:
            sides.append([])
    sides = [side for side in sides if side]
    if not all(any(column.name == "heat" for column in side) for side in sides):
        sides = [[column for side in sides for column in side]]
    regions = [replace(region, columns=tuple(side)) for side in sides]
    return [r.select_rows(is_filled[:, [c.index for c in r.columns]].any(axis=1)) for r in regions]
