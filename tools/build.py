"""The steps of `make all` and `make accept`. The Makefile decides which are out of date.

Usage: `python -m tools.build STEP [NOTEBOOK…]`, from the top of the checkout.
"""

import filecmp
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from analysis.notebook.outputs import read_output_metadata
from tools.catalogue import (
    MAP_NOTEBOOK_NAMES,
    NOTEBOOK_NAMES,
    find_modified_parameters,
    get_figure_directory,
    get_notebook_path,
    get_reference_parameters,
)
from tools.dependencies import find_dependencies, read_notebook_code

BUILD_DIRECTORY = Path("build")
# Empty if the MAP table is available; otherwise the notice that `make all` prints last.
MAP_NOTICE_PATH = BUILD_DIRECTORY / "map-notice.txt"


def check_map() -> None:
    """Download the MAP table if necessary. The notice is rewritten only if the outcome changes."""
    from analysis.creep.data.map_source import MapUnavailableError, fetch_map_file

    try:
        fetch_map_file()
        notice = ""
    except MapUnavailableError as error:
        numbers = ", ".join(sorted(name[:2] for name in MAP_NOTEBOOK_NAMES))
        notice = (
            f"Notebooks {numbers} ran on simulated tables, into {BUILD_DIRECTORY}/ only. Their "
            f"committed outputs and figures are unchanged, and the paper uses those.\n{error}\n"
        )
    if not MAP_NOTICE_PATH.exists() or MAP_NOTICE_PATH.read_text() != notice:
        BUILD_DIRECTORY.mkdir(exist_ok=True)
        MAP_NOTICE_PATH.write_text(notice)


def is_map_available() -> bool:
    """Return whether the last `check_map` found the MAP table."""
    return not MAP_NOTICE_PATH.read_text()


def write_dependencies(*names: str) -> None:
    """Write the prerequisites of the notebooks `names` to build/dependencies.mk."""
    rules = []
    for name in names:
        paths = find_dependencies(read_notebook_code(get_notebook_path(name)), Path())
        if name in MAP_NOTEBOOK_NAMES:
            paths.append(MAP_NOTICE_PATH)
        rules.append(f"{get_executed_path(name)}: {' '.join(map(str, paths))}\n")
    (BUILD_DIRECTORY / "dependencies.mk").write_text("".join(rules))


def run_notebook(name: str) -> None:
    """Execute notebook `name` with its reference parameters, into build/."""
    import nbformat

    from tools.execute import execute_notebook
    from tools.solutions import remove_exercises

    path, figure_directory = get_notebook_path(name), BUILD_DIRECTORY / "figures" / name
    shutil.rmtree(figure_directory, ignore_errors=True)
    overrides = {"output": figure_directory.as_posix(), "stand_in": is_stand_in_run(name)}
    parameters = get_reference_parameters(name) | overrides
    notebook = nbformat.read(path, as_version=4)
    if is_stand_in_run(name):
        remove_exercises(notebook)  # they ask about the MAP table
    execute_notebook(notebook, get_executed_path(name), parameters)
    if modified := find_modified_parameters(path):
        print(f"{name} is saved with another {', '.join(modified)}. It ran with the reference.")


def publish_figures(*names: str) -> None:
    """Copy the changed figures of the notebooks `names` to figures/, unless they are stand-ins."""
    for name in (name for name in names if not is_stand_in_run(name)):
        get_figure_directory(name).mkdir(parents=True, exist_ok=True)
        for source in (BUILD_DIRECTORY / "figures" / name).glob("*"):
            destination = get_figure_directory(name) / source.name
            if not (destination.exists() and filecmp.cmp(source, destination, shallow=False)):
                shutil.copyfile(source, destination)


def accept_outputs(*names: str) -> None:
    """Replace the notebooks `names` and their stored answers, and regenerate docs/claims.md."""
    import nbformat

    from tools.claims_page import render_claims_page
    from tools.execute import remove_injected_parameters
    from tools.solutions import write_answers

    for name in names:
        if modified := find_modified_parameters(get_notebook_path(name)):
            sys.exit(
                f"make accept: {name} is saved with another {', '.join(modified)} than "
                "tools/notebooks.toml gives. Make the two agree."
            )
    for name in (name for name in names if not is_stand_in_run(name)):
        _remove_obsolete_figures(name)
        notebook = nbformat.read(get_executed_path(name), as_version=4)
        remove_injected_parameters(notebook)
        if answers := notebook.metadata.pop("answers"):
            write_answers(answers, Path("analysis/notebook/answers", f"{name[:2]}.json"))
        nbformat.write(notebook, get_notebook_path(name))
        get_executed_path(name).touch()
    paths = sorted(Path("notebooks").glob("*.ipynb"))
    page = render_claims_page([path for path in paths if path.stem in NOTEBOOK_NAMES], Path("docs"))
    Path("docs/claims.md").write_text(page, encoding="utf-8")


def _remove_obsolete_figures(name: str) -> None:
    committed, executed = (
        set(read_output_metadata(path, "figure"))
        for path in (get_notebook_path(name), get_executed_path(name))
    )
    for figure_name in committed - executed:
        for suffix in ("png", "pdf"):
            (get_figure_directory(name) / f"{figure_name}.{suffix}").unlink(missing_ok=True)


def get_executed_path(name: str) -> Path:
    """Return the path to which `run_notebook` saves notebook `name`."""
    return BUILD_DIRECTORY / "notebooks" / f"{name}.ipynb"


def is_stand_in_run(name: str) -> bool:
    """Return whether notebook `name` runs on simulated tables in place of the MAP table."""
    return name in MAP_NOTEBOOK_NAMES and not is_map_available()


STEPS: dict[str, Callable[..., None]] = {
    "check-map": check_map,
    "dependencies": write_dependencies,
    "run": run_notebook,
    "publish": publish_figures,
    "accept": accept_outputs,
}

if __name__ == "__main__":
    STEPS[sys.argv[1]](*sys.argv[2:])
