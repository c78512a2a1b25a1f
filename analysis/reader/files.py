"""Read a text file or a workbook into grids of cells."""

import csv
import hashlib
import io
import re
from dataclasses import dataclass, field
from functools import cached_property
from math import isnan
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.reader import limits
from analysis.reader.cells import parse_cell, parse_grid

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252", "cp932", "gb18030"]


@dataclass(frozen=True)
class Sheet:
    """A grid whose distinct cells are each parsed once."""

    file: str
    name: str  # empty for a text file
    codes: np.ndarray  # for each row and column, an index into `cells`
    cells: pd.DataFrame  # the fields of Cell
    styles: np.ndarray | None = None  # in a workbook, each cell's font and fill in words
    hidden_rows: list[int] = field(default_factory=list)
    separator: str = ""
    widths: np.ndarray | None = None  # the number of fields on each row of a text file
    encoding: str = ""  # that of a text file, if it was detected and is not Unicode

    @property
    def location(self) -> str:
        return f"{self.file}, sheet {self.name!r}" if self.name else self.file

    @cached_property
    def is_filled(self) -> np.ndarray:
        return (self.cells.text != "").to_numpy()[self.codes]


def read_sheets(path: str | Path, encoding: str | None) -> tuple[list[Sheet], str]:
    """Return the visible sheets at `path`, a text file being one, and the SHA-256 of its bytes."""
    name = Path(path).name
    try:
        with open(path, "rb") as file:
            data = file.read(limits.MAX_MEGABYTES * 10**6 + 1)
        limits.require_size(name, len(data) / 1e6, limits.MAX_MEGABYTES, "MB")
        if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            from analysis.reader.workbook import read_workbook  # openpyxl is slow to import

            grids = read_workbook(name, data)
            sheets = [Sheet(name, title, *parse_grid(g), s, rows) for title, g, s, rows in grids]
        else:
            sheets = [_parse_text(name, data, encoding)]
    except OSError as error:
        raise InputError(f"Cannot open {path}: {error.strerror}.") from error
    except csv.Error as error:
        raise InputError(f"{name} is not a table ({error}).") from error
    return sheets, hashlib.sha256(data).hexdigest()


def _parse_text(file: str, data: bytes, encoding: str | None) -> Sheet:
    # Only a UTF-16 mark and non-ASCII words indicate the encoding. Numbers would outweigh them.
    samples = re.findall(rb"(?s)^(?:\xff\xfe|\xfe\xff).*|[\x80-\xff][@-\xff]*", data)
    codec = encoding or "utf-8"
    if samples and not encoding:
        from chardet import detect

        codec = (
            detect(b" ".join(dict.fromkeys(samples)), include_encodings=_ENCODINGS)["encoding"]
            or codec
        )
    try:
        text = data.decode(codec, "strict" if encoding else "backslashreplace")
    except (LookupError, UnicodeError) as error:
        raise InputError(f"{file} cannot be read as {codec}: {error}.") from error
    # Excel may write a million rows of bare separators under a table.
    end = len(text.rstrip(",;\t\r\n \x1a"))
    text = text[:end].removeprefix("\ufeff") + re.split("[\r\n]", text[end:], maxsplit=1)[0]
    limits.require_grid(file, max(text.count("\n"), text.count("\r")), 1)
    separator = max("\t;,|", key=lambda candidate: _score_separator(text[:10_000], candidate))
    if len(re.findall(r"(?m)^ *(?:[\d.]+ +){2,}[>\d.]+\s*$", text[:10_000])) > 2:
        separator = " "
    limits.require_size(file, text.count(separator), limits.MAX_CELLS, "cells")
    rows = _split_rows(text, separator)
    # A quotation mark that is never closed puts the following rows into one field.
    data_row = rf"(?m)\n(?:[^\n{separator}]*[{separator}] ?[\d.,]+(?=[{separator}]|$)){{2}}"
    for number, row in enumerate(rows if len(rows) <= text.count("\n") else (), start=1):
        if any(re.search(data_row, cell) for cell in row if "\n" in cell):
            raise InputError(f"{file}, row {number}: a quotation mark is not closed on its row.")
    _split_comments(rows, separator)
    widths = np.array([len(row) for row in rows], dtype=int)
    limits.require_grid(file, len(rows), width := int(widths.max(initial=0)))
    grid = np.full((len(rows), width), "", dtype=object)
    for index, row in enumerate(rows):
        grid[index, : len(row)] = row
    detected = "" if encoding or codec.lower().startswith("utf") else codec
    return Sheet(file, "", *parse_grid(grid), None, [], separator, widths, detected)


def _split_rows(text: str, separator: str) -> list[list[str]]:
    lines = io.StringIO(text, newline=None)
    return list(csv.reader(lines, delimiter=separator, skipinitialspace=True))


def _count_numbers(row: list[str]) -> int:
    return sum(not (isnan(cell.point) and isnan(cell.comma)) for cell in map(parse_cell, row))


def _score_separator(sample: str, separator: str) -> tuple[int, int]:
    rows = _split_rows(sample, separator)
    return sum(map(_count_numbers, rows)), sum(map(len, rows))


def _split_comments(rows: list[list[str]], separator: str) -> None:
    """Rewrite the comment lines above the data, in place: each is a header or a single text."""
    start = next((i for i, row in enumerate(rows[:200]) if _count_numbers(row) > 1), 0)
    for index, row in enumerate(rows[:start]):
        if (match := re.match(r"\s*(?:#+|%|//|!)\s*(.*)", separator.join(row))) is None:
            continue
        splits = [match[1].split(separator) if len(row[0]) > 2 else row, row[1:], row]
        if not any(map(any, rows[index + 1 : start])):  # A header may be aligned with spaces.
            splits += [re.split(gap, match[1].strip()) for gap in (r"\s{2,}", r"\s+(?![(\[])")]
        rows[index] = next((s for s in splits if len(s) == len(rows[start])), [match[0]])
