"""The reader's options on a command line. Importing this module does not import pandas."""

import argparse
import re
from pathlib import Path
from typing import Any

# Roles that list status codes accumulate over repeated options. Any other replaces the earlier one.
_STATUS_ROLE = re.compile(r"(?i)\s*(ruptured|run-out|void|remark)(\s.*)?")


def add_arguments(parser: argparse._ActionsContainer) -> None:
    """Add the reader's options to `parser`, which may be an argument group."""
    add = parser.add_argument
    pairs: dict[str, Any] = {"type": _parse_pair, "action": "append", "default": []}
    add("--compositions", type=Path, metavar="FILE", help="a file of each heat's composition")
    text = "what a column holds, such as 'Temp=temperature °C' or 'Note=ignore'; may be repeated"
    add("--column", metavar="HEADER=MEANING", help=text, **pairs)
    text = "read only the rows with these values, or in a range such as 8..9.5; may be repeated"
    add("--only", metavar="HEADER=A,B", help=text, **pairs)
    text = "a blank under this header takes the value above it; may be repeated"
    add("--fill-down", metavar="HEADER", action="append", default=[], help=text)
    add("--zero-is-missing", action="store_true", help="a content of 0 means 'not analysed'")
    add("--decimal", choices=[".", ","], metavar="MARK", help="'.' or ',', if 1,234 is ambiguous")
    add("--encoding", metavar="NAME", help="that of the text files, such as cp932 or gbk")
    add("--sheet", metavar="NAME", help="the one sheet to read the tests from")


def collect_keywords(arguments: argparse.Namespace) -> dict[str, Any]:
    """Return the reader's options that are set in `arguments`, as `read_creep_table` keywords."""
    columns: dict[str, str] = {}
    for header, role in arguments.column:
        is_added = _STATUS_ROLE.fullmatch(role) and _STATUS_ROLE.fullmatch(columns.get(header, ""))
        columns[header] = f"{columns[header]}; {role}" if is_added else role
    only: dict[str, list[str]] = {}
    for header, values in arguments.only:
        only.setdefault(header, []).extend(value.strip() for value in values.split(","))
    compositions = arguments.compositions and str(arguments.compositions)
    keywords = {"compositions": compositions, "columns": columns, "only": only}
    for name in ("decimal", "encoding", "fill_down", "sheet", "zero_is_missing"):
        keywords[name] = getattr(arguments, name)
    return {name: value for name, value in sorted(keywords.items()) if value}


def _parse_pair(text: str) -> tuple[str, str]:
    header, separator, value = text.rpartition("=")
    if not separator:
        raise argparse.ArgumentTypeError("write a header, then =, as in 'Grade=P91'")
    return header, value
