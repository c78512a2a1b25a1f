"""Properties of the committed notebooks that nbval does not check."""

import base64
import io
import re
from functools import cache
from itertools import pairwise
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from matplotlib.image import imread

from analysis.notebook import display
from analysis.plots.style import create_figure, is_same_image, save_figure
from tools.catalogue import READING_ORDER, find_modified_parameters, get_figure_directory
from tools.claims_page import P92, SAKURAI, parse_items, render_claims_page
from tools.solutions import find_exercises

ROOT = Path(__file__).parents[2]
NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


@cache
def read_code_cells(path):
    return [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]


def read_outputs(path):
    return [output for cell in read_code_cells(path) for output in cell.outputs]


@each_notebook
def test_notebook_ran_in_order_with_no_check_disabled(path):
    cells = read_code_cells(path)
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    assert not re.search("(?i)nbval[-_](skip|ignore)", path.read_text())
    for output in read_outputs(path):
        assert output.output_type != "error"
        assert output.get("name") != "stderr"


@each_notebook
def test_no_table_is_truncated(path):
    for output in read_outputs(path):
        text = output.get("text") or output.data["text/plain"]
        assert not re.search(r"\.\.\.|rows x \d+ columns", text)


@each_notebook
def test_notebook_has_exercises(path):
    assert len(find_exercises(nbformat.read(path, 4))) >= 2


def test_each_notebook_links_to_next_in_reading_order():
    assert [path.stem for path in NOTEBOOKS] == sorted(READING_ORDER), "See tools/notebooks.toml."
    for name, next_name in pairwise(READING_ORDER):
        text = (ROOT / "notebooks" / f"{name}.ipynb").read_text()
        assert f"]({next_name}.ipynb)" in text, name


@each_notebook
def test_notebook_is_saved_with_reference_parameters(path):
    assert find_modified_parameters(path) == [], "Make these agree with tools/notebooks.toml."


def test_figures_directory_matches_notebook_outputs():
    images = {
        ROOT / get_figure_directory(path.stem) / f"{output.metadata['figure']}.png": output.data
        for path in NOTEBOOKS
        for output in read_outputs(path)
        if "figure" in output.get("metadata", {})
    }
    files = {file for file in (ROOT / "figures").rglob("[!.]*") if file.is_file()}
    assert files == {file.with_suffix(suffix) for file in images for suffix in (".png", ".pdf")}
    assert {f"sakurai_fig{number}" for number in range(1, 8)} <= {file.stem for file in images}
    for file, data in images.items():
        expected = imread(io.BytesIO(base64.b64decode(data["image/png"])))
        assert is_same_image(imread(file), expected), file.name


def test_claims_page_is_current():
    expected = render_claims_page(NOTEBOOKS, ROOT / "docs")
    assert (ROOT / "docs" / "claims.md").read_text() == expected


@pytest.mark.parametrize(
    ("paper", "items"),
    [
        (SAKURAI, "Figs. 1–7 and S1; Tables 1–3; Eqs. 1–15"),
        (P92, "Figs. 1–2; Tables 1–2; Eqs. 1–6"),
    ],
)
def test_index_lists_every_figure_table_and_equation(paper, items):
    page = render_claims_page(NOTEBOOKS, ROOT / "docs")
    index = page.partition(f"### Index: {paper}")[2].partition("\n## ")[0]
    assert re.findall(r"(?m)^\| (\S+) (S?\d+) \|", index) == parse_items(items)


def test_show_table_exports_formatted_rows(monkeypatch):
    outputs = []
    monkeypatch.setattr(display, "display", lambda _, metadata, raw: outputs.append(metadata))
    table = pd.DataFrame(
        {"RMSE": [0.3456, None], "Tests": [3, 4]}, pd.Index(["a", "b"], name="Fit")
    )
    display.show_table(table, digits=2, name="scores")
    expected = [["Fit", "RMSE", "Tests"], ["a", "0.35", "3"], ["b", "–", "4"]]
    assert outputs == [{"values": {"scores": expected}}]


def test_is_same_image_detects_moved_marker():
    def render_image(height):
        figure, axes = create_figure()
        axes.plot([0, 1, 2], [0, height, 1], "o")
        return imread(io.BytesIO(save_figure(figure, "dots", "simulated")))

    assert is_same_image(render_image(0.5), render_image(0.5))
    assert not is_same_image(render_image(0.5), render_image(0.51))
