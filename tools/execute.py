"""Execute a notebook with papermill, to bytes that are the same in every run."""

from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
import papermill
from nbformat import NotebookNode
from traitlets.config import Config

from tools.solutions import find_exercises, insert_value

KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}


def execute_notebook(
    notebook: NotebookNode, output_path: Path, parameters: Mapping[str, object]
) -> None:
    """Execute a notebook and its solutions, whose values go into its `answers` metadata.

    Parameters
    ----------
    notebook
        The notebook. It is modified.
    output_path
        Where to save the result. A failed run is saved with the suffix .failed.ipynb instead.
    parameters
        Values to inject. Those that the notebook does not declare are ignored.
    """
    output_path.parent.mkdir(parents=True, exist_ok=True)
    failed_path = output_path.with_suffix(".failed.ipynb")
    declared = papermill.inspect_notebook(notebook)
    for exercise in find_exercises(notebook):
        exercise.cell.source += exercise.format_call("emit_solution")
    # With sockets in a private directory, parallel runs cannot race for ports.
    with TemporaryDirectory() as socket_directory:
        executed = papermill.execute_notebook(
            notebook,
            failed_path,
            {name: value for name, value in parameters.items() if name in declared},
            kernel_name=KERNEL["name"],
            progress_bar=False,
            request_save_on_cell_execute=False,
            store_widget_state=False,
            # Otherwise the kernel may log its shutdown signal as an error.
            extra_arguments=["--IPKernelApp.log_level=CRITICAL"],
            config=Config(KernelManager={"transport": "ipc", "ip": f"{socket_directory}/kernel"}),
        )
    answers = _collect_answers(executed)
    executed.metadata = {
        "kernelspec": KERNEL,
        "language_info": {"name": "python"},
        "answers": answers,
    }
    for cell in executed.cells:
        _normalise_cell(cell)
    nbformat.write(executed, output_path)
    failed_path.unlink()


def _collect_answers(executed: NotebookNode) -> dict[str, Any]:
    """Move each solution's value from the exercise's last output into the solution's text."""
    answers: dict[str, Any] = {}
    for exercise in find_exercises(executed):
        answers |= exercise.cell.outputs.pop().metadata.answers
        call = exercise.format_call("emit_solution")
        exercise.cell.source = exercise.cell.source.removesuffix(call)
        insert_value(exercise, answers[exercise.name])
    return answers


def _normalise_cell(cell: NotebookNode) -> None:
    """Remove timings and random identifiers."""
    for key in ("papermill", "execution"):
        cell.metadata.pop(key, None)
    if is_injected(cell):
        cell.id = "injected-parameters"
    if not cell.metadata.get("tags"):
        cell.metadata.pop("tags", None)
    for output in cell.get("outputs", []):
        output.get("data", {}).pop("application/vnd.jupyter.widget-view+json", None)


def remove_injected_parameters(notebook: NotebookNode) -> None:
    """Remove papermill's cell from `notebook`, and renumber the execution counts."""
    notebook.cells = [cell for cell in notebook.cells if not is_injected(cell)]
    code_cells = (cell for cell in notebook.cells if cell.cell_type == "code")
    for execution_count, cell in enumerate(code_cells, start=1):
        for node in (cell, *cell.outputs):
            if "execution_count" in node:
                node.execution_count = execution_count


def is_injected(cell: NotebookNode) -> bool:
    """Return whether papermill added `cell` to set the parameters."""
    return "injected-parameters" in cell.metadata.get("tags", [])
