"""`make study`: run the notebooks on a user's table, into build/study.

The table's path is passed in the environment variable DATA, so that no shell interprets it.
"""

import argparse
import os
import re
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nbformat
from filelock import FileLock, Timeout
from papermill import PapermillExecutionError

from analysis.command import reader_options
from analysis.creep.data.lmp import CONVENTIONAL_CONSTANT
from analysis.creep.datasets import load
from analysis.errors import InputError, use_option_names
from analysis.p92.inputs import validate_study_table
from analysis.sakurai.low_stress import MIN_HEATS, select_low_stress
from analysis.sakurai.published import load_printed_values
from tools.catalogue import NOTEBOOK_NAMES, get_notebook_path, get_reference_parameters
from tools.claims_page import render_claims_page
from tools.execute import execute_notebook, is_injected
from tools.solutions import remove_exercises
from tools.study_directory import publish_study

LINK = re.compile(r"(?<=\]\()[\w./-]+\.(?:ipynb|md|py|csv|png)(?=[)#])")
MIN_TESTS = 20  # with fewer up to the paper's stress limit, the study uses the whole table
MAX_WORKERS = 4


def run_study(table_name: str, arguments: argparse.Namespace, output_directory: Path) -> None:
    """Run the notebooks that apply to a table.

    Parameters
    ----------
    table_name
        The path of a file, or the name of a built-in table.
    arguments
        The reader's options, `max_stress` in MPa or None, and the Larson–Miller `constant`.
    output_directory
        Changed only after every notebook has succeeded.
    """
    output_directory.parent.mkdir(parents=True, exist_ok=True)
    staging_directory = output_directory.with_name(f".{output_directory.name}-draft")
    lock_path = output_directory.with_name(f".{output_directory.name}-lock")
    try:
        lock = FileLock(lock_path).acquire(blocking=False)
    except Timeout:
        message = f"Another study is writing {output_directory}. Wait for it to finish."
        raise InputError(message) from None
    with lock:
        with use_option_names({"max_stress": "MAX_STRESS", "constant": "CONSTANT"}):
            names, parameters = _prepare_study(table_name, arguments)
        shutil.rmtree(staging_directory, ignore_errors=True)
        with ThreadPoolExecutor(min(os.cpu_count() or 1, MAX_WORKERS)) as executor:
            paths = list(
                executor.map(lambda name: _run_notebook(name, staging_directory, parameters), names)
            )
        for path in paths:
            _update_paths(path, output_directory)
        claims_page = render_claims_page(paths, staging_directory)
        (staging_directory / "claims.md").write_text(claims_page, encoding="utf-8")
        if backup_directory := publish_study(staging_directory, output_directory):
            print(f"Existing files that may hold your own work were moved to {backup_directory}.")
    print(f"The study is in {output_directory}: start with claims.md.")


def _prepare_study(
    table_name: str, arguments: argparse.Namespace
) -> tuple[list[str], dict[str, object]]:
    """Validate the table, print the plan, and return the notebooks' names and parameters."""
    options = reader_options.collect_keywords(arguments)
    dataset = load(table_name, **options)
    table, max_stress = dataset.table, arguments.max_stress
    is_user_table = dataset.kind == "user-supplied"
    if is_user_table and not dataset.path.is_file():
        raise InputError("Each notebook reads the table again, so DATA must be a file, not a pipe.")
    if max_stress is None:
        max_stress = float(load_printed_values().max_stress)
        ruptures = table[(table.stress_mpa <= max_stress) & table.rupture_h.notna()]
        if (
            len(ruptures) < MIN_TESTS
            or ruptures.heat.nunique() < MIN_HEATS
            or ruptures.stress_mpa.nunique() < 2
        ):
            max_stress = float(table.stress_mpa.max())
    low_stress = select_low_stress(dataset, max_stress, arguments.constant)
    low_stress.run_search(max_terms=1)  # raise now what the notebooks would raise later

    try:
        validate_study_table(table)
        last_number, p92_message = "08", "Notebook 08 uses all the tests."
    except InputError as error:
        last_number, p92_message = "07", f"Notebook 08 is omitted. {error}"
    print(
        dataset.summary,
        *dataset.notes,
        f"Notebooks 01–07 use the {len(low_stress.tests):,} tests up to {max_stress:g} MPa "
        "(MAX_STRESS sets that).",
        p92_message,
        sep="\n  ",
        flush=True,
    )
    return [name for name in NOTEBOOK_NAMES if name[:2] <= last_number], {
        "table": str(dataset.path.absolute()) if is_user_table else table_name,
        "check_table": "",
        "reader_options": options,
        "max_stress": max_stress,
        "constant": arguments.constant,
    }


def _run_notebook(name: str, staging_directory: Path, overrides: dict[str, object]) -> Path:
    output_path = staging_directory / f"{name}.ipynb"
    parameters = get_reference_parameters(name) | overrides
    parameters["output"] = (staging_directory / "figures").as_posix()
    notebook = nbformat.read(get_notebook_path(name), as_version=4)
    remove_exercises(notebook)  # their stored answers hold for the reference table only
    try:
        execute_notebook(notebook, output_path, parameters)
    except PapermillExecutionError as error:
        raise InputError(f"{name} failed: {error.evalue} (see {staging_directory})") from error
    print(f"Ran {name}", flush=True)
    return output_path


def _update_paths(path: Path, output_directory: Path) -> None:
    """Make a notebook's links resolve from `output_directory`, where a rerun saves no figures."""

    def resolve_link(link: re.Match[str]) -> str:
        if path.with_name(Path(link[0]).name).exists():
            return link[0]
        return os.path.relpath(Path("notebooks", link[0]), output_directory)

    notebook = nbformat.read(path, as_version=4)
    for cell in notebook.cells:
        cell.source = LINK.sub(resolve_link, cell.source)
        for output in cell.get("outputs", []):
            if "text/markdown" in output.get("data", {}):
                output.data["text/markdown"] = LINK.sub(resolve_link, output.data["text/markdown"])
        if is_injected(cell):
            cell.source = re.sub(r"(?m)^output = .*", 'output = ""', cell.source)
    nbformat.write(notebook, path)


def main() -> None:
    """Run the study that the environment variables and the command line describe."""
    parser = argparse.ArgumentParser("make study")
    reader_options.add_arguments(parser)
    parser.add_argument("--max-stress", type=float, default=os.environ.get("MAX_STRESS") or None)
    parser.add_argument(
        "--constant", type=float, default=os.environ.get("CONSTANT") or CONVENTIONAL_CONSTANT
    )
    arguments = parser.parse_args()
    if not os.environ.get("DATA"):
        sys.exit("make study: DATA must name your table, as in make study DATA=tests.xlsx")
    try:
        run_study(os.path.expanduser(os.environ["DATA"]), arguments, Path("build/study"))
    except (InputError, OSError) as error:
        sys.exit(f"make study: {error}")


if __name__ == "__main__":
    main()
