"""The Makefile and its steps, on a scratch checkout with two small notebooks."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from tools.execute import KERNEL

ROOT = Path(__file__).parents[2]
FIRST_NOTEBOOK, MAP_NOTEBOOK = "01_data_and_lmp", "08_p92_glm_study"
FIGURES = {FIRST_NOTEBOOK: "figures/sakurai/01.png", MAP_NOTEBOOK: "figures/p92/08.png"}
PYTHON = shlex.quote(sys.executable)
NOTEBOOK_CODE = """
from pathlib import Path
import analysis.module_{number}
Path(output).mkdir(parents=True)
Path(output, "{number}.png").write_text(f"stand_in={{stand_in}} C={{constant}}")
"""
EXERCISE_CODE = 'answer = None\ncheck_answer = print\ncheck_answer("twice_constant", answer)'
SOLUTION = "<details>\n\n```python\nanswer = 2 * constant\n```\n\n**Answer:** 1\n\n</details>"


def write_notebook(checkout, name):
    parameters = 'output = ""\nconstant = 20' + "\nstand_in = False" * (name == MAP_NOTEBOOK)
    cells = [
        new_code_cell("stand_in = False"),
        new_code_cell(parameters, metadata={"tags": ["parameters"]}),
        new_code_cell(NOTEBOOK_CODE.format(number=name[:2])),
        new_markdown_cell("## Exercises"),
        new_code_cell(EXERCISE_CODE, metadata={"tags": ["exercise"]}),
        new_markdown_cell(SOLUTION, metadata={"tags": ["solution"]}),
    ]
    notebook = new_notebook(cells=cells, metadata={"kernelspec": KERNEL})
    nbformat.write(notebook, checkout / "notebooks" / f"{name}.ipynb")


@pytest.fixture
def checkout(tmp_path):
    for directory in ("notebooks", "figures/sakurai", "figures/p92", "docs"):
        (tmp_path / directory).mkdir(parents=True)
    shutil.copy(ROOT / "Makefile", tmp_path)
    for name in ("requirements.txt", "pyproject.toml", "ready"):  # so that setup is up to date
        (tmp_path / name).touch()
    for package in ("analysis", "tools"):
        shutil.copytree(ROOT / package, tmp_path / package)
    for name, figure in FIGURES.items():
        write_notebook(tmp_path, name)
        (tmp_path / "analysis" / f"module_{name[:2]}.py").touch()
        (tmp_path / figure).write_text("committed")
    return tmp_path


def run_make(directory, *arguments, python=PYTHON):
    """Run make in this environment, with the MAP table unavailable."""
    environment = {name: value for name, value in os.environ.items() if "MAKE" not in name}
    return subprocess.check_output(
        ["make", "READY=ready", "SIMULATED=", f"RUN={python}", *arguments],
        cwd=directory,
        env=environment | {"CREEP_DATA": str(directory)},
        stderr=subprocess.STDOUT,
        text=True,
    )


def list_stale_notebooks(checkout):
    return sorted(re.findall(r"build run (\w+)", run_make(checkout, "--dry-run", "executed")))


def test_build_without_map_table_and_incremental_rebuild(checkout):
    first_figure, map_figure = (checkout / figure for figure in FIGURES.values())
    committed = {path: path.read_bytes() for path in checkout.glob("notebooks/*")}
    # The paper needs the real notebooks' values.
    assert "CREEP_DATA" in run_make(checkout, "--old-file=paper", "run-notebooks", "all")
    assert first_figure.read_text() == "stand_in=False C=20"
    assert map_figure.read_text() == "committed"
    assert next(checkout.glob("build/figures/08*/*")).read_text() == "stand_in=True C=20"
    assert all(path.read_bytes() == content for path, content in committed.items())

    first_figure.unlink()
    assert "build run" not in run_make(checkout, "accept")
    assert first_figure.exists()
    [changed] = [path for path, content in committed.items() if path.read_bytes() != content]
    assert changed.stem == FIRST_NOTEBOOK
    *_, exercise, solution = nbformat.read(changed, 4).cells
    assert (exercise.source, solution.source) == (EXERCISE_CODE, SOLUTION.replace("** 1", "** 40"))
    stored = json.loads((checkout / "analysis/notebook/answers/01.json").read_bytes())
    assert stored == {"twice_constant": 40}

    assert list_stale_notebooks(checkout) == []
    (checkout / "analysis" / "module_08.py").touch()
    assert list_stale_notebooks(checkout) == [MAP_NOTEBOOK]
    (checkout / "tools" / "execute.py").touch()
    assert list_stale_notebooks(checkout) == [FIRST_NOTEBOOK, MAP_NOTEBOOK]


def test_figures_use_reference_parameters_when_notebook_is_saved_with_others(checkout):
    (checkout / "notebooks" / f"{MAP_NOTEBOOK}.ipynb").unlink()
    notebook = checkout / "notebooks" / f"{FIRST_NOTEBOOK}.ipynb"
    notebook.write_text(edited := notebook.read_text().replace("constant = 20", "constant = 25"))
    notebook.with_stem(f"{FIRST_NOTEBOOK}-Copy1").write_text(edited)
    with pytest.raises(subprocess.CalledProcessError) as error:
        run_make(checkout, "accept")
    assert "It ran with the reference" in error.value.output
    assert "Make the two agree" in error.value.output
    assert (checkout / FIGURES[FIRST_NOTEBOOK]).read_text() == "stand_in=False C=20"
    assert notebook.read_text() == edited
    assert "Copy1" not in error.value.output


def test_make_clean_preserves_study(checkout):
    for name in ("study", "notebooks"):
        (checkout / "build" / name).mkdir(parents=True)
    run_make(checkout, "clean")
    assert os.listdir(checkout / "build") == ["study"]


def test_makefile_uses_no_syntax_newer_than_gnu_make_3_81():
    """macOS ships GNU make 3.81."""
    newer_syntax = (
        r"override +export|export +override|\bprivate |undefine |define \w+ *[:+?]?=|::=|&:"
        r"|^\w+ *!=|\.(ONESHELL|RECIPEPREFIX|SHELLFLAGS|WAIT)|\$\((file|let|intcmp) |output-sync"
    )
    assert not re.findall(newer_syntax, (ROOT / "Makefile").read_text(), re.MULTILINE)


def test_make_study_passes_path_verbatim(checkout):
    path = "my $(tests) `id` 'a\" #1.csv"
    output = run_make(checkout, "study", f"DATA={path}", python="printenv DATA; true")
    assert output == f"{path}\n"
