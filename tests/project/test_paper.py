"""The paper compiles from the notebooks' outputs, and holds no typed result."""

import re

import pytest

from tools import build
from tools.catalogue import MAP_NOTEBOOK_NAMES, NOTEBOOK_NAMES, get_notebook_path
from tools.paper import ROOT, compile_paper, select_notebook_path


def test_paper_has_four_to_six_pages(tmp_path):
    compile_paper([ROOT / get_notebook_path(name) for name in NOTEBOOK_NAMES], tmp_path / "a.pdf")
    assert 4 <= len(re.findall(rb"/Type\s*/Page\b", (tmp_path / "a.pdf").read_bytes())) <= 6


def test_paper_source_has_no_typed_numbers():
    source = (ROOT / "paper" / "paper.typ").read_text()
    code_and_names = r'"[^"]*"|width: \d+%|\$[^$]*\$|notebooks? \d\d( to \d\d)?|type\s304|Fig\. \d'
    numbers = re.findall(r"\b\d[\d.,]*%?", re.sub(code_and_names, "", source))
    assert set(numbers) <= {"5%"}  # the nominal level of a lower bound or of a test


@pytest.mark.parametrize(("notice", "expected"), [("", []), ("No MAP table", MAP_NOTEBOOK_NAMES)])
def test_committed_outputs_replace_stand_in_runs(tmp_path, monkeypatch, notice, expected):
    (notice_path := tmp_path / "notice.txt").write_text(notice)
    monkeypatch.setattr(build, "MAP_NOTICE_PATH", notice_path)
    paths = map(select_notebook_path, NOTEBOOK_NAMES)
    assert [path.stem for path in paths if path.parts[0] == "notebooks"] == expected
