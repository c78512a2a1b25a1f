"""Read the claims, figure names and exported values in an executed notebook's outputs."""

import json
from pathlib import Path
from typing import Any


def read_output_metadata(path: Path, key: str) -> list[Any]:
    """Return the value of `key` in each output's metadata that has it, in cell order.

    Parameters
    ----------
    path
        An executed notebook.
    key
        `"claims"`, `"figure"` or `"values"`.
    """
    return [
        output["metadata"][key]
        for cell in json.loads(path.read_bytes())["cells"]
        for output in cell.get("outputs", [])
        if key in output.get("metadata", {})
    ]


def read_exported_values(path: Path) -> dict[str, Any]:
    """Return what the notebook at `path` exported, by name: strings, or tables as lists of rows."""
    return {
        name: value
        for values in read_output_metadata(path, "values")
        for name, value in values.items()
    }
