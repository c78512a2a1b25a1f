"""The notebooks and their reference parameters, as listed in notebooks.toml."""

import json
import tomllib
from pathlib import Path
from typing import Any

_CATALOGUE = tomllib.loads(Path(__file__).with_name("notebooks.toml").read_text(encoding="utf-8"))
NOTEBOOK_NAMES = [name for name in _CATALOGUE if name[0].isdigit()]  # slowest first
MAP_NOTEBOOK_NAMES = [name for name in NOTEBOOK_NAMES if "stand_in" in _CATALOGUE[name]]
READING_ORDER = sorted(
    NOTEBOOK_NAMES, key=lambda name: _CATALOGUE["reading_order"].index(int(name[:2]))
)


def get_notebook_path(name: str) -> Path:
    """Return the path of the committed notebook `name`, relative to the checkout."""
    return Path("notebooks", f"{name}.ipynb")


def get_figure_directory(name: str) -> Path:
    """Return the directory of the figures of notebook `name`, relative to the checkout."""
    return Path("figures", get_reference_parameters(name)["figure_directory"])


def get_reference_parameters(name: str) -> dict[str, Any]:
    """Return the reference parameters of notebook `name`, which may include undeclared ones."""
    defaults = {key: value for key, value in _CATALOGUE.items() if key not in NOTEBOOK_NAMES}
    return {"output": "", **defaults, **_CATALOGUE[name]}


def find_modified_parameters(path: Path) -> list[str]:
    """Return the parameters of the notebook at `path` that are not saved with their reference."""
    saved: dict[str, Any] = {}
    for cell in json.loads(path.read_bytes())["cells"]:
        if "parameters" in cell["metadata"].get("tags", []):
            exec("".join(cell["source"]), {}, saved)
    reference = get_reference_parameters(path.stem)
    return [key for key, value in saved.items() if key not in reference or reference[key] != value]
