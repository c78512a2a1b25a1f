"""Exercises are marked against stored values, which no edit of the student's can change."""

import json
import re
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest

from analysis.errors import InputError
from analysis.notebook import exercises
from analysis.notebook.exercises import (
    ANSWERS_DIRECTORY,
    CORRECT_MESSAGE,
    UNANSWERED_MESSAGE,
    check_answer,
    format_feedback,
    load_expected_value,
)
from tools.catalogue import NOTEBOOK_NAMES, get_notebook_path
from tools.solutions import find_exercises, format_value, verify_solution

ROOT = Path(__file__).parents[2]
EXERCISES = [
    exercise
    for name in NOTEBOOK_NAMES
    for exercise in find_exercises(nbformat.read(ROOT / get_notebook_path(name), 4))
]
each_exercise = pytest.mark.parametrize("exercise", EXERCISES, ids=lambda exercise: exercise.name)


def make_incorrect(value):
    if isinstance(value, list | set):
        return [make_incorrect(item) for item in value]
    return not value if isinstance(value, bool) else value * 3 if value else 1


@each_exercise
@pytest.mark.parametrize("state", ["fresh kernel", "overwritten variables"])
def test_exercise_cell_marks_correctly_after_student_edits(exercise, state, tmp_path, monkeypatch):
    """The notebook has been renamed and has lost its solutions, so only this cell is available."""
    nbformat.write(nbformat.v4.new_notebook(cells=[exercise.cell]), tmp_path / "homework.ipynb")
    monkeypatch.chdir(tmp_path)
    messages = []
    monkeypatch.setattr(exercises, "display_text", messages.append)
    names = re.findall(r"[A-Za-z_]\w*", exercise.solution_code) * (state != "fresh kernel")
    expected = load_expected_value(exercise.name)
    source = exercise.cell.source.replace("answer = None", "answer = submitted")
    for submitted in (None, expected, make_incorrect(expected)):
        exec(source, dict.fromkeys(names, 0) | {"submitted": submitted})
    assert messages[:2] == [UNANSWERED_MESSAGE, CORRECT_MESSAGE]
    assert messages[2] not in messages[:2]


@each_exercise
def test_solution_is_folded_and_shows_stored_value(exercise):
    assert [output.data["text/plain"] for output in exercise.cell.outputs] == [UNANSWERED_MESSAGE]
    assert exercise.solution_cell.metadata.tags == ["solution"]
    line = re.escape(f"**Answer:** {format_value(load_expected_value(exercise.name))}")
    pattern = rf"(?s)<details>\s*<summary>Solution<.*\n{line}\s*</details>"
    assert re.fullmatch(pattern, exercise.solution_cell.source)


def test_exercise_names_are_unique_and_match_stored_names():
    stored = [
        name for path in ANSWERS_DIRECTORY.iterdir() for name in json.loads(path.read_bytes())
    ]
    assert sorted(stored) == sorted({exercise.name for exercise in EXERCISES})
    assert len(stored) == len(EXERCISES)


def test_unknown_exercise_name_is_rejected():
    with pytest.raises(InputError, match="name='misspelt'"):
        check_answer("misspelt", 1)


def test_verify_solution_detects_stale_value(tmp_path, monkeypatch):
    (tmp_path / "01.json").write_text('{"product": 42.0}')
    monkeypatch.setattr(exercises, "ANSWERS_DIRECTORY", tmp_path)
    verify_solution("product", "answer = hours * 7.0", {"hours": 6})
    with pytest.raises(AssertionError, match=r"gives 42\.7, but 42\.0"):
        verify_solution("product", "answer = hours * 7.0", {"hours": 6.1})


@pytest.mark.parametrize(
    ("response", "expected", "message"),
    [
        (0.333, 1 / 3, "is correct"),
        (0.32, 1 / 3, "not correct"),
        (1023.0, np.int64(1023), "is correct"),
        (1024, 1023, "not correct"),
        (" mo", "Mo", "is correct"),
        (np.True_, True, "is correct"),
        (1, True, "True or False"),
        ("3", 3, "a number"),
        (pd.DataFrame({"a": [1]}), 1.0, "a number"),
        (pd.Series([1.0, 2.001]), (1.0, 2.0), "is correct"),
        ([1.0], [1.0, 2.0], "not correct"),
        (["Mo", "Cr"], ["Cr", "Mo"], "order"),
        (["mo", "Cr"], {"Cr", "Mo"}, "is correct"),
        ({"Mo", "Cr"}, {"Cr", "Mo"}, "is correct"),
    ],
)
def test_format_feedback(response, expected, message):
    assert message in format_feedback(response, expected)
