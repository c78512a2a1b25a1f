"""The manual's commands and examples run, and its links resolve."""

import json
import re
import shlex
import shutil
from pathlib import Path

import nbformat
import pytest

from analysis.command.cli import main
from analysis.command.options import build_parser
from analysis.selection.search import SearchResult

ROOT = Path(__file__).parents[2]
PAGES = sorted(
    page for directory in (".", "data", "docs") for page in (ROOT / directory).glob("*.md")
)


def read_code_blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text())


COMMANDS = [
    line for page in PAGES for block in read_code_blocks(page, "sh") for line in block.splitlines()
]


@pytest.fixture
def working_directory(inputs, tmp_path, monkeypatch):
    """A working directory with the files that the manual's examples read."""
    monkeypatch.chdir(tmp_path)
    shutil.copy(inputs / "data-sheet.xlsx", "tests.xlsx")
    tables = read_code_blocks(ROOT / "docs" / "your-data.md", "csv")
    for name, text in zip(("history.csv", "conditions.csv"), tables, strict=True):
        Path(name).write_text(text)


def is_only_mo_selected(inclusion):
    """The lives in tests.xlsx were drawn with an effect of Mo, and of nothing else."""
    return [name for name, probability in inclusion.items() if probability > 0.9] == ["Mo"]


@pytest.mark.parametrize("line", [line for line in COMMANDS if line.startswith("creep-select")])
def test_documented_command_succeeds(working_directory, capsys, line):
    arguments = shlex.split(line, comments=True)[1:]
    is_search = arguments[:2] == ["search", "tests.xlsx"]
    assert main([*arguments, "--json"] if is_search else arguments) == 0
    printed = capsys.readouterr().out
    assert is_only_mo_selected(json.loads(printed)["inclusion"]) if is_search else printed


@pytest.mark.parametrize(
    "page", [p for p in PAGES if read_code_blocks(p, "python")], ids=lambda p: p.name
)
def test_python_examples_run_and_api_examples_select_mo(working_directory, capsys, page):
    code, namespace = "\n".join(read_code_blocks(page, "python")), {}
    exec(code, namespace)
    assert capsys.readouterr().out
    results = (getattr(value, "search", value) for value in namespace.values())
    mo_inclusions = [
        r.inclusion for r in results if isinstance(r, SearchResult) and "Mo" in r.inclusion
    ]
    if page.name == "api.md":
        assert mo_inclusions
        assert all(map(is_only_mo_selected, mo_inclusions))


def test_every_option_is_documented(capsys):
    def read_usage(*command):
        with pytest.raises(SystemExit):
            build_parser().parse_args([*command, "--help"])
        return capsys.readouterr().out

    commands = re.search(r"\{([a-z,]+)\}", read_usage())[1].split(",")
    option = re.compile(r"--[a-z][a-z-]*")
    options = {name for command in commands for name in option.findall(read_usage(command))}
    manual = "".join(page.read_text() for page in PAGES if page.parent.name == "docs")
    assert options - set(option.findall(manual)) <= {"--help"} < options


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_and_make_targets_exist(page):
    text, makefile = page.read_text(), (ROOT / "Makefile").read_text()
    for link in re.findall(r'(?:\]\(|src=")(?!http)([^)"#]+)', text):
        assert (page.parent / link).exists(), link
    code = "".join(
        f"`{line}" for block in read_code_blocks(page, "sh") for line in block.splitlines()
    )
    for target in re.findall(r"`make ([a-z]+)", text + code):
        assert f"\n{target}:" in makefile


def test_headings_quoted_in_class_plans_exist():
    text = (ROOT / "docs" / "teaching.md").read_text()
    rows = re.findall(r"(?m)^\|.*?\]\(\.\./(notebooks/.*?)\)(.*)", text)
    assert rows
    for notebook, row in rows:
        prose = "\n".join(cell.source for cell in nbformat.read(ROOT / notebook, 4).cells)
        for heading in re.findall('"(.*?)"', row):
            assert re.search(rf"## (\d\. )?{re.escape(heading)}", prose), (notebook, heading)
