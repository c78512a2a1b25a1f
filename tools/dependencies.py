"""Find the modules of `analysis` that some code uses, from its import statements."""

import ast
import json
import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

PACKAGE = "analysis"


def find_dependencies(source: str, root: Path) -> list[Path]:
    """Return the files of `analysis` that `source` imports, directly or not, in sorted order.

    Parameters
    ----------
    source
        Python code. An import inside a function counts.
    root
        The directory that holds the package.
    """
    pending, visited = list(_iter_imported_files(ast.parse(source), root)), set()
    while pending:
        if (path := pending.pop()) not in visited:
            visited.add(path)
            pending.extend(_list_direct_dependencies(path, root))
    return sorted(visited)


def read_notebook_code(path: Path) -> str:
    """Return the code cells and the solutions of the notebook at `path`, as one program."""
    blocks = []
    for cell in json.loads(path.read_bytes())["cells"]:
        source = "".join(cell["source"])
        if cell["cell_type"] == "code":
            blocks.append(re.sub(r"(?m)^[%!].*", "", source))  # IPython's magics are not Python
        elif "solution" in cell["metadata"].get("tags", []):
            blocks += re.findall(r"(?ms)^```python\n(.*?)^```", source)
    return "\n".join(blocks)


@cache
def _list_direct_dependencies(path: Path, root: Path) -> list[Path]:
    if path == root / PACKAGE / "__init__.py":
        return []  # it imports each public name on first use, which `_iter_imported_files` follows
    return list(_iter_imported_files(ast.parse(path.read_bytes()), root))


def _iter_imported_files(tree: ast.AST, root: Path) -> Iterator[Path]:
    for name in _iter_imported_names(tree):
        parts = name.split(".")
        if parts[0] == PACKAGE:
            for resolved in _resolve_public_names(parts, root):
                yield from _iter_module_files(resolved, root)


def _iter_imported_names(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def _resolve_public_names(parts: list[str], root: Path) -> list[list[str]]:
    """Add the defining module of `analysis.fit_life`, or of every public name for `analysis`."""
    if len(parts) > 2:
        return [parts]
    tree = ast.parse((root / PACKAGE / "__init__.py").read_bytes())
    public = (name.split(".") for name in _iter_imported_names(tree) if name.startswith(PACKAGE))
    return [parts, *(name for name in public if parts[1:] in ([], name[-1:]))]


def _iter_module_files(parts: list[str], root: Path) -> Iterable[Path]:
    """Yield the file of each module or package along a dotted name."""
    for length in range(1, len(parts) + 1):
        stem = root.joinpath(*parts[:length])
        yield from filter(Path.is_file, (stem / "__init__.py", stem.with_suffix(".py")))
