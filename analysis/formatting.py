"""Lists, plurals and significant digits as text."""

import math
from collections.abc import Iterable


def format_list(
    items: Iterable[object], conjunction: str = "and", max_items: int | None = None
) -> str:
    """Join `items` with commas and a final `conjunction`; a count replaces any past `max_items`.

    >>> format_list(["Mo", "Cr", "N"]), format_list([]), format_list("abcd", max_items=2)
    ('Mo, Cr and N', 'none', 'a, b and 2 more')
    """
    names = [str(item) for item in items] or ["none"]
    if max_items and len(names) > max_items + 1:
        names[max_items:] = [f"{len(names) - max_items:,} more"]
    *leading, last = names
    return f"{', '.join(leading)} {conjunction} {last}" if leading else last


def format_count(count: int, noun: str) -> str:
    """Return `count` followed by `noun`, with a plural "s" unless `count` is 1.

    >>> format_count(1, "test"), format_count(1200, "heat")
    ('1 test', '1,200 heats')
    """
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_two_digits(value: float) -> str:
    """Return a positive `value` to two significant digits, with no exponent from 1e-4 to 1e9.

    >>> format_two_digits(1.04), format_two_digits(0.0312), format_two_digits(1234)
    ('1.0', '0.031', '1,200')
    """
    value = float(f"{value:.2g}")
    return f"{value:,.0f}" if 10 <= value < 1e9 else f"{value:#.2g}"


def format_significant(value: float, digits: int = 3) -> str:
    """Return `value` to `digits` significant digits, keeping its integer part; NaN gives a dash.

    >>> format_significant(94.04), format_significant(12345.6), format_significant(float("nan"))
    ('94.0', '12,346', '–')
    """
    if math.isnan(value):
        return "–"
    if value and not 1e-4 <= abs(value) < 1e10:
        return f"{value:.{digits - 1}e}"
    decimals = digits - 1 - math.floor(math.log10(abs(float(f"{value:.{digits}g}")) or 100))
    return f"{value:,.{max(decimals, 0)}f}"
