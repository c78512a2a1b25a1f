"""Compile paper/paper.typ with the values and figures that the notebooks exported.

Usage: `python -m tools.paper OUTPUT`, from the top of the checkout, after the notebooks have run.
"""

import json
import sys
from collections.abc import Iterable
from pathlib import Path

import typst

from analysis.notebook.outputs import read_exported_values
from tools.build import get_executed_path, is_stand_in_run
from tools.catalogue import NOTEBOOK_NAMES, get_notebook_path

ROOT = Path(__file__).parents[1]


def compile_paper(notebook_paths: Iterable[Path], output_path: Path) -> None:
    """Write the paper as a PDF. A value that no notebook exports is an error.

    Parameters
    ----------
    notebook_paths
        The executed notebooks. Their figures are read from figures/.
    output_path
        The file to write.
    """
    values = {path.name[:2]: read_exported_values(path) for path in notebook_paths}
    typst.compile(
        str(ROOT / "paper" / "paper.typ"),
        output=str(output_path),
        root=str(ROOT),
        sys_inputs={"values": json.dumps(values)},
        ignore_system_fonts=True,
    )


def select_notebook_path(name: str) -> Path:
    """Return the fresh run of notebook `name`, or the committed one if that used stand-ins."""
    return get_notebook_path(name) if is_stand_in_run(name) else get_executed_path(name)


if __name__ == "__main__":
    compile_paper(map(select_notebook_path, NOTEBOOK_NAMES), Path(sys.argv[1]))
