"""The reader's options, the state of one read, and the ambiguities that an option resolves."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, NoReturn, Self

import pandas as pd

from analysis.errors import InputError, format_parameter, format_retry
from analysis.reader.files import read_sheets
from analysis.reader.layout import Region
from analysis.units import Unit


@dataclass(frozen=True)
class ReadOptions:
    """The keywords of `read_creep_table`.

    compositions: a second file, with each heat's composition.
    columns: the roles of headers, as in {"Prüftemp": "temperature °C", "Bar": "ignore"}.
    decimal: "." or ",", for numbers such as 1,234 where the file does not determine it.
    encoding: that of the text files, such as "cp932" or "gbk".
    fill_down: the headers under which a blank cell takes the value above it.
    only: the values or ranges of the rows to read, as in {"Grade": ["P91"], "Cr": "8..9.5"}.
    sheet: the one sheet to read tests from.
    zero_is_missing: whether a content or a treatment time of 0 is a missing value.
    """

    compositions: str | Path | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    decimal: str | None = None
    encoding: str | None = None
    fill_down: Sequence[str] = ()
    only: Mapping[str, Sequence[object]] = field(default_factory=dict)
    sheet: str | None = None
    zero_is_missing: bool = False

    @classmethod
    def from_keywords(cls, keywords: dict, target: str, allowed: Sequence[str] = ()) -> Self:
        """Validate the `keywords` for `target`. Those that are set must be in `allowed`, if any."""
        values = {k: v for k, v in keywords.items() if v or k not in cls.__annotations__}
        for name, value in values.items():
            if name not in (allowed := allowed or list(cls.__annotations__)):
                name, names = format_parameter(name), ", ".join(map(format_parameter, allowed))
                raise InputError(f"{name} does not apply to {target}, which takes {names}.")
            if name in ("columns", "only") and not isinstance(value, Mapping):
                raise InputError(f"{name} must be a dict with headers as keys; got {value!r}.")
        if (options := cls(**values)).decimal not in (None, ".", ","):
            raise InputError(f'decimal must be "." or ","; got decimal={options.decimal!r}.')
        only = {k: [*v] if pd.api.types.is_list_like(v) else [v] for k, v in options.only.items()}
        headers = [options.fill_down] if isinstance(options.fill_down, str) else options.fill_down
        return replace(options, only=only, fill_down=headers)


@dataclass
class ReadResult:
    """A tidy table, and notes on how its file was interpreted. It is filled in during a read."""

    options: ReadOptions
    load: Callable  # `read_sheets`, cached
    table: pd.DataFrame = field(default_factory=pd.DataFrame)
    notes: list[str] = field(default_factory=list)
    excluded: list[tuple[str, Region, pd.Index]] = field(default_factory=list)  # with the reason
    mapped: set[str] = field(default_factory=set)  # the keys of `columns` that named a header
    units: dict[str, Unit] = field(default_factory=dict)  # the file's own, per tidy column
    sha256: dict[str, str] = field(default_factory=dict)  # under "tests", "conditions" and so on
    faults: Sequence[str] = ()  # for each row of conditions, why it is invalid, or ""

    def exclude_rows(self, region: Region, mask: Any, reason: str) -> Region:
        """Record the rows of `region` in `mask` under `reason`, and return it without them."""
        self.excluded += [(reason, region, region.rows[mask])] * bool(mask.any())
        return region.select_rows(~mask)

    @property
    def exclusions(self) -> list[str]:
        return [
            f"Excluded ({reason}): {region.format_rows(rows, 12 if 'only' in reason else None)}."
            for reason, region, rows in self.excluded
        ]


class AmbiguityError(InputError):
    """A file can be read in several ways. `arguments` are the options for the first one listed."""

    def __init__(self, message: str, **arguments: Any) -> None:
        super().__init__(message)
        self.arguments = arguments


def raise_role_choice(message: str, header: str, roles: list[str]) -> NoReturn:
    """Raise an error with `message` that offers `roles` for `header`, the likeliest first."""
    if not (choices := " or ".join(f'"{role}"' for role in roles)):
        raise InputError(f"{message} Correct the column.")
    raise AmbiguityError(f"{message} Read {header!r} as {choices}.", columns={header: roles[0]})


def run_reader(read: Callable[[ReadResult], None], options: ReadOptions) -> ReadResult:
    """Return the result that `read` fills in, or raise one InputError that lists every ambiguity.

    Each ambiguity is resolved provisionally, so that the next attempt reaches the next one.
    """
    messages, arguments, load = list[str](), dict[str, Any](), cache(read_sheets)
    while True:
        attempt: dict = arguments | {"columns": {**options.columns, **arguments.get("columns", {})}}
        try:
            read(result := ReadResult(replace(options, **attempt), load))
        except InputError as error:
            if not messages and not isinstance(error, AmbiguityError):
                raise
            messages.append(str(error))
            if isinstance(error, AmbiguityError) and messages.count(str(error)) == 1:
                columns = arguments.get("columns", {}) | error.arguments.get("columns", {})
                arguments |= error.arguments | ({"columns": columns} if columns else {})
                continue
        if messages:
            messages += ["If the first choice is right in each case:", format_retry(**arguments)]
            raise InputError("\n".join(dict.fromkeys(messages)))
        result.notes = list(dict.fromkeys([*result.notes, *result.exclusions]))
        result.table.attrs["units"] = result.units
        return result
