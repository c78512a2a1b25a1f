"""`make study`: it runs on a user's table, and loses none of the user's files."""

import argparse
import re
from pathlib import Path

import nbformat
import pytest
from filelock import FileLock

from analysis.command.reader_options import add_arguments
from analysis.creep.datasets import load
from analysis.errors import InputError
from tools.study import run_study
from tools.study_directory import RECORD_NAME, publish_study

ROOT = Path(__file__).parents[2]
NOTEBOOK = "01_data_and_lmp.ipynb"


@pytest.fixture
def options():
    add_arguments(parser := argparse.ArgumentParser())
    return parser.parse_args([], argparse.Namespace(max_stress=None, constant=30))


def write_files(directory, files):
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text)
    return directory


def read_files(directory):
    files = (path for path in directory.rglob("*") if path.is_file() and path.name != RECORD_NAME)
    return {path.relative_to(directory).as_posix(): path.read_text() for path in files}


def test_study_runs_on_user_table_and_error_preserves_output(tmp_path, monkeypatch, options):
    monkeypatch.chdir(ROOT)
    monkeypatch.setenv("TQDM_DISABLE", "1")
    table = load("p92-simulated").table.head(70)
    table = table[["heat", "temperature_k", "stress_mpa", "rupture_h", "W", "B", "Al"]]
    names = dict(zip(table.heat.unique(), ["=A1", "$x_"], strict=False))
    (output_directory := tmp_path / "study").mkdir()
    table.replace({"heat": names}).to_csv(path := output_directory / "my tests.csv", index=False)
    run_study(str(path), options, output_directory)
    assert path.exists()
    notebooks = list(output_directory.glob("0*.ipynb"))
    assert len(notebooks) == 7
    assert (output_directory / "figures" / "sakurai_fig7.pdf").exists()
    claims = (output_directory / "claims.md").read_text()
    assert "| user-supplied |" in claims
    prose = "".join(
        cell.source for notebook in notebooks for cell in nbformat.read(notebook, 4).cells
    )
    links = re.findall(r"\]\((?!http)([^)#]+)", prose + claims)
    assert links
    assert "check_answer" not in prose
    assert "<summary>Solution" not in prose
    assert [link for link in links if not (output_directory / link).exists()] == []

    options.max_stress = 1
    with pytest.raises(InputError, match=r"(?i)max_stress"):
        run_study(str(path), options, output_directory)
    assert (output_directory / "claims.md").read_text() == claims


def test_concurrent_study_is_rejected(tmp_path, options):
    staging_directory = write_files(tmp_path / ".study-draft", {NOTEBOOK: "the first study's"})
    with FileLock(tmp_path / ".study-lock"), pytest.raises(InputError, match="Another study"):
        run_study("stb410-simulated", options, tmp_path / "study")
    assert read_files(staging_directory) == {NOTEBOOK: "the first study's"}


def test_publish_deletes_only_unmodified_output(tmp_path):
    staging_directory, directory = tmp_path / "draft", tmp_path / "study"
    first = dict.fromkeys(["edited", "replaced", "figures/stale", "figures/edited"], "first")
    assert publish_study(write_files(staging_directory, first), directory) is None
    user_files = dict.fromkeys(["notes", "figures/mine", "kept-1/notes"], "mine")
    write_files(directory, user_files | dict.fromkeys(["edited", "figures/edited", "new"], "mine"))
    second = dict.fromkeys(["edited", "replaced", "new"], "second")
    assert publish_study(write_files(staging_directory, second), directory) == directory / "kept-2"
    moved = dict.fromkeys(["kept-2/edited", "kept-2/figures/edited", "kept-2/new"], "mine")
    assert read_files(directory) == second | user_files | moved


def test_publish_without_record_preserves_every_file(tmp_path):
    existing = {"claims.md": "old", "08_p92_glm_study.ipynb": "old", "figures/p92_fig1.png": "old"}
    directory = write_files(tmp_path / "study", existing)
    publish_study(write_files(tmp_path / "staging", {"claims.md": "new"}), directory)
    assert read_files(directory) == existing | {"claims.md": "new", "kept-1/claims.md": "old"}
