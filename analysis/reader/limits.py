"""The limits on a file's size, which keep a wrong or huge file from exhausting memory."""

from analysis.errors import InputError

MAX_MEGABYTES, MAX_UNPACKED_MEGABYTES = 50, 300
MAX_ROWS, MAX_COLUMNS, MAX_CELLS, MAX_TABLES = 500_000, 1_000, 10_000_000, 200


def require_size(location: str, size: float, limit: int, unit: str) -> None:
    """Raise InputError, naming `location`, if `size` exceeds `limit`, both in `unit`."""
    if size > limit:
        raise InputError(f"{location} is over the limit of {limit:,} {unit}.")


def require_grid(location: str, row_count: int, column_count: int) -> None:
    """Raise InputError, naming `location`, if a grid has too many rows, columns or cells."""
    require_size(location, row_count, MAX_ROWS, "rows")
    require_size(location, column_count, MAX_COLUMNS, "columns")
    require_size(location, row_count * column_count, MAX_CELLS, "cells")
