"""Type checks of the arguments that name data and columns."""

from collections.abc import Hashable, Iterable

import pandas as pd

from analysis.errors import InputError


def require_frame(parameter: str, value: object) -> None:
    """Raise `InputError`, naming `parameter`, unless `value` is a DataFrame."""
    if not isinstance(value, pd.DataFrame):
        raise InputError(f"{parameter} must be a DataFrame; got a {type(value).__name__}.")


def require_name(parameter: str, value: object) -> None:
    """Raise `InputError`, naming `parameter`, unless `value` can be the name of one column."""
    if not isinstance(value, Hashable) or isinstance(value, tuple):
        shown = repr(value) if isinstance(value, list | tuple) else f"a {type(value).__name__}"
        raise InputError(f"{parameter} must be the name of one column; got {shown}.")


def to_name_tuple(names: Iterable[str], parameter: str = "candidates") -> tuple[str, ...]:
    """Return `names` as a tuple; a string is one name. An error message names `parameter`."""
    if not isinstance(names, Iterable):
        raise InputError(f"{parameter} must be a list of column names; got {parameter}={names!r}.")
    names = (names,) if isinstance(names, str) else tuple(names)
    for name in names:
        require_name(f"Each of {parameter}", name)
    return names


def to_name_pairs(interactions: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    """Return `interactions` as a list of distinct pairs of column names, or raise `InputError`."""
    pairs: list[tuple[str, str]] = []
    for pair in interactions if isinstance(interactions, Iterable) else [interactions]:
        names = to_name_tuple(pair, "interactions") if isinstance(pair, Iterable) else ()
        if len(names) != 2:
            raise InputError(
                f"interactions must be a list of pairs, such as [('Mo', 'C')]; got {pair!r} in it."
            )
        if names in pairs or names[::-1] in pairs:
            raise InputError(f"interactions has the pair {names!r} twice.")
        pairs.append((names[0], names[1]))
    return pairs
