"""Recompute a stored result, and stamp it with the hashes of the code and data that made it.

Usage: `python -m tools.stored_results PATH`, from the top of the checkout.
"""

import ast
import json
import subprocess
import sys
import tomllib
from hashlib import sha256
from pathlib import Path
from typing import Any

from tools.build import is_map_available
from tools.dependencies import find_dependencies

STORED_RESULTS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
STAMP_DIRECTORY = Path("data", "stamps")
HASH_LENGTH = 16  # hexadecimal digits


def hash_code(source: str | bytes) -> str:
    """Return a hash of `source` that ignores docstrings, comments, layout and Python's version.

    >>> hash_code("x = 1  # one") == hash_code('"A docstring."\\nx = (1)') != hash_code("x = 2")
    True
    """
    return _hash_text(json.dumps(_serialise_node(ast.parse(source))))


def _serialise_node(node: Any) -> Any:
    """Convert a syntax tree to JSON data. `ast.dump` differs between versions of Python."""
    if isinstance(node, list):
        return [_serialise_node(item) for item in node if not _is_docstring(item)]
    if not isinstance(node, ast.AST):
        return ascii(node)
    if isinstance(node, ast.JoinedStr):  # some versions put empty strings between the fields
        node.values = [part for part in node.values if getattr(part, "value", None) != ""]
    # A field that a later version adds is None or empty in code that an earlier one can parse.
    fields = {name: value for name, value in ast.iter_fields(node) if value not in (None, [])}
    serialised = {name: _serialise_node(fields[name]) for name in sorted(fields)}
    return [type(node).__name__, {name: value for name, value in serialised.items() if value}]


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _hash_text(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:HASH_LENGTH]


def compute_stamp(result_path: str, root: Path) -> dict[str, str]:
    """Return the command that makes a stored result, and the hash of each file that it may read.

    These are the modules that the command imports, and the `tables` that stored_results.toml
    lists for it. The MAP table's checksum is part of the code.

    Parameters
    ----------
    result_path
        A section name of stored_results.toml.
    root
        The top of the checkout.
    """
    entry = STORED_RESULTS[result_path]
    stamp = {"command": " ".join([entry["module"], *entry.get("arguments", [])])}
    for path in find_dependencies(f"import {entry['module']}", root):
        stamp[path.relative_to(root).as_posix()] = hash_code(path.read_bytes())
    tables = {path.relative_to(root) for pattern in entry["tables"] for path in root.glob(pattern)}
    for path in sorted(tables):
        stamp[path.as_posix()] = _hash_text((root / path).read_text(encoding="utf-8"))
    return stamp


def find_changed_inputs(result_path: str, root: Path) -> list[str]:
    """Return what differs from a result's stamp. See `compute_stamp` for the parameters."""
    recorded = json.loads(_get_stamp_path(result_path, root).read_bytes())
    current = compute_stamp(result_path, root) | _hash_result(result_path, root)
    return sorted({name for name, _ in recorded.items() ^ current.items()})


def refresh_result(result_path: str, root: Path) -> None:
    """Rewrite a stored result and its stamp. See `compute_stamp` for the parameters."""
    entry = STORED_RESULTS[result_path]
    if entry.get("needs_map") and not is_map_available():
        print(f"{result_path} needs the MAP table, and was not recomputed.")
        return
    stamp = compute_stamp(result_path, root)  # first, so that an edit during the run is detected
    subprocess.run([sys.executable, "-m", *stamp["command"].split()], cwd=root, check=True)
    stamp_path = _get_stamp_path(result_path, root)
    stamp_path.parent.mkdir(exist_ok=True)
    stamp_path.write_text(json.dumps(stamp | _hash_result(result_path, root), indent=1) + "\n")


def _hash_result(result_path: str, root: Path) -> dict[str, str]:
    return {result_path: _hash_text((root / result_path).read_text(encoding="utf-8"))}


def _get_stamp_path(result_path: str, root: Path) -> Path:
    return root / STAMP_DIRECTORY / f"{Path(result_path).stem}.json"


if __name__ == "__main__":
    refresh_result(sys.argv[1], Path.cwd())
