"""Stored results are current, and their stamps detect a change of code or data."""

from pathlib import Path

import pytest

from tools import stored_results
from tools.dependencies import find_dependencies
from tools.stored_results import STORED_RESULTS, find_changed_inputs, hash_code, refresh_result

ROOT = Path(__file__).parents[2]
FILES = {
    "analysis/__init__.py": "if False:\n    from analysis.unused import fit\n",
    "analysis/generate.py": (
        "def main():\n    from analysis.scale import FACTOR\n"
        "    open('data/result.csv', 'w').write(open('data/input.csv').read() * FACTOR)\n"
        "main()\n"
    ),
    "analysis/scale.py": "FACTOR = 2\n",
    "analysis/unused.py": "fit = 1\n",
    "data/input.csv": "1\n",
}


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    entry = {"module": "analysis.generate", "tables": ["data/input*"]}
    monkeypatch.setattr(stored_results, "STORED_RESULTS", {"data/result.csv": entry})
    return tmp_path


@pytest.mark.parametrize("result_path", STORED_RESULTS)
def test_stored_result_is_current(result_path):
    assert find_changed_inputs(result_path, ROOT) == [], "Run make reproduce, then make accept."


@pytest.mark.parametrize(
    ("name", "text", "is_stale"),
    [
        ("analysis/scale.py", "FACTOR = 3\n", True),
        ("data/input.csv", "2\n", True),
        ("data/input_2.csv", "2\n", True),
        ("data/result.csv", "typed by hand\n", True),
        ("analysis/scale.py", '"""A docstring."""\n\nFACTOR = (2)  # a comment\n', False),
        ("analysis/unused.py", "fit = 2\n", False),
    ],
)
def test_stamp_detects_only_relevant_changes(checkout, name, text, is_stale):
    refresh_result("data/result.csv", checkout)
    assert (checkout / "data/result.csv").read_text() == "1\n1\n"
    (checkout / name).write_text(text)
    assert find_changed_inputs("data/result.csv", checkout) == [name] * is_stale


def test_code_hash_is_independent_of_python_version():
    """Python 3.11 to 3.14 give this value, although their syntax trees differ."""
    source = (
        "class A:\n    def f(self, x=None):\n        return f'{x:.{2}f} σ {x!r}' 'a', ..., []\n"
    )
    assert hash_code(source) == "fb0ec1fca5a41905"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("from analysis import scale", ["__init__", "scale"]),
        ("from analysis import fit", ["__init__", "unused"]),
        ("import analysis", ["__init__", "unused"]),
        ("import numpy\nimport analysis.generate", ["__init__", "generate", "scale"]),
    ],
)
def test_find_dependencies_follows_imports(checkout, source, expected):
    assert [path.stem for path in find_dependencies(source, checkout)] == expected
