"""Open a file, and select the tables in it that have the required columns."""

from collections.abc import Collection, Sequence
from pathlib import Path

from analysis.errors import InputError, format_arguments, format_parameter
from analysis.formatting import format_list
from analysis.reader.cells import NO_CONTENT, UNCOMPUTED, match_texts
from analysis.reader.headers import OTHER_TEST, USER, VAGUE, ColumnRole, find_unit
from analysis.reader.layout import NO_ROLE, Column, Region, find_regions
from analysis.reader.options import AmbiguityError, ReadOptions, ReadResult
from analysis.schema import ELEMENT_NAMES, get_display_name, is_weld
from analysis.units import get_dimension


def open_regions(path: str | Path, kind: str, result: ReadResult) -> list[Region]:
    """Return the tables in the file at `path`, whose checksum goes to `result` under `kind`."""
    sheets, result.sha256[kind] = result.load(path, result.options.encoding)
    result.notes += [f"{s.file} is read as {s.encoding}." for s in sheets if s.encoding]
    regions = [region for sheet in sheets for region in find_regions(sheet, result.options.columns)]
    result.mapped |= {column.key for region in regions for column in region.columns if column.key}
    return [r.assign_roles({c: _verify_role(r, c, kind) for c in r.columns}) for r in regions]


def _verify_role(region: Region, column: Column, kind: str) -> ColumnRole:
    """Return the role of `column`, unless its cells contradict a header that states no unit."""
    if (column.name, column.role.rank) == ("heat", VAGUE):  # "Material" may be base or weld.
        return NO_ROLE if is_weld(region.get_texts(column)).nunique() == 2 else column.role
    if not get_dimension(column.name) or column.role.unit or column.role.rank == USER:
        return column.role
    cells = region.get_cells(column)
    if kind == "tests" and column.name in ELEMENT_NAMES and {0, *cells.point.dropna()} == {0, 1}:
        keys = [c for c in region.columns if c.name in ("heat", *ELEMENT_NAMES) and c != column]
        heats = [cells.text * 0, *map(region.get_texts, keys)]
        changes = [flags.groupby(heats).diff() for flags in (-cells.point, cells.point.fillna(0))]
        if any((change > 0).any() for change in changes):  # A flag "c" varies within a heat.
            return ColumnRole("status")
    if cells.is_number.any():
        return column.role
    is_word = ~cells.is_missing & ~match_texts(cells.text, f"{NO_CONTENT}|{UNCOMPUTED}.*")
    return NO_ROLE if is_word.any() else column.role


def require_headers(regions: list[Region], options: ReadOptions, exempt: Collection[str]) -> None:
    """Raise InputError if `options` name a header that is not in `regions` or `exempt`."""
    for name in ("columns", "only", "fill_down") if regions else ():
        for key in (
            {*getattr(options, name)} - {*exempt} if name == "columns" else getattr(options, name)
        ):
            if not any(region.find_header(key) for region in regions):
                labels = ", ".join({repr(c.label): c for r in regions for c in r.columns})
                raise InputError(f"{format_parameter(name)} names {key!r}, not among {labels}.")


def select_regions(
    regions: list[Region], names: Sequence[str], file: str, sheet: str | None
) -> list[Region]:
    """Return the `regions` of `file`, on `sheet` if given, with rows under all columns `names`."""
    on_sheet = [region for region in regions if sheet in (None, region.sheet.name)]
    if complete := [r for r in on_sheet if r.names.issuperset(names) and len(r.rows)]:
        return complete
    if not regions:
        raise InputError(f"{file} holds no table with a row of headers.")
    if not on_sheet:
        sheets = format_list(dict.fromkeys(repr(r.sheet.name) for r in regions if r.sheet.name))
        raise InputError(f"{file} has no table on a sheet {sheet!r}. It has: {sheets}.")
    region = max(on_sheet, key=lambda region: (len(region.names & set(names)), len(region.rows)))
    if not (missing := {n: get_display_name(n) for n in names if n not in region.names}):
        raise InputError(f"{region.sheet.location} has headers but no rows under them.")
    headers = format_list([repr(column.label[:40]) for column in region.columns], max_items=30)
    text = f"{region.sheet.location} has no {' or '.join(missing.values())} column among {headers}."
    if encoding := region.sheet.encoding:
        text += f" It was read as {encoding}: if that is wrong, set {format_parameter('encoding')}."
    # A column is proposed only if it alone has a unit of the missing quantity in its header.
    unknown = [c.label for c in region.columns if not c.name and any(region.get_cells(c).is_number)]
    labels = [label for label in unknown if not OTHER_TEST.search(label.lower())]
    roles = {}
    for name, role in missing.items():
        if len(matches := [label for label in labels if find_unit(label, name)]) != 1:
            example = format_arguments(columns={"HEADER": f"{role} UNIT"})
            raise InputError(f"{text} Name each missing column and its unit: {example}.")
        roles[matches[0]] = role
    proposals = format_list(f"{label!r} may be the {role}" for label, role in roles.items())
    raise AmbiguityError(f"{text} {proposals}.", columns=roles)
