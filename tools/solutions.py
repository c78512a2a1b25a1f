"""Execute the exercises' solutions in a notebook's kernel, and store their values.

An exercise is a code cell tagged `exercise`, which calls `check_answer(NAME, answer)`. Its solution
is the next cell: folded Markdown, whose one fenced Python block sets `answer`. Jupyter never
executes Markdown, so Run All reveals nothing.
"""

import json
import re
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

from IPython.display import display
from IPython.utils.capture import capture_output
from nbformat import NotebookNode

from analysis.notebook.exercises import decode_value, encode_value, is_match, load_expected_value

VALUE_LINE = re.compile(r"(?:\*\*Answer:\*\* .*\n\n)?(?=</details>\s*\Z)")
ROUNDING_RTOL = 0.002  # two values can differ by this much in their fourth significant digit


@dataclass(frozen=True)
class Exercise:
    """An exercise's name, its code cell, and its solution's Markdown cell and Python code."""

    name: str
    cell: NotebookNode
    solution_cell: NotebookNode
    solution_code: str

    def format_call(self, function_name: str) -> str:
        """Return code, to append to `cell`, that passes the solution to a function of this file."""
        call = f"{function_name}({self.name!r}, {self.solution_code!r}, globals())"
        return f"\nfrom tools.solutions import {function_name}\n{call}"


def find_exercises(notebook: NotebookNode) -> list[Exercise]:
    """Return the exercises of `notebook`, in cell order."""
    exercises = []
    for cell, next_cell in pairwise(notebook.cells):
        if "exercise" in cell.metadata.get("tags", []):
            [name] = re.findall(r'check_answer\(\s*"(\w+)"', cell.source)
            [code] = re.findall(r"(?ms)^```python\n(.*?)^```", next_cell.source)
            exercises.append(Exercise(name, cell, next_cell, code))
    return exercises


def evaluate_solution(code: str, variables: dict[str, Any]) -> Any:
    """Return the encoded `answer` that `code` sets, run silently on a copy of `variables`."""
    namespace = {name: value for name, value in variables.items() if name != "answer"}
    with capture_output():
        exec(code, namespace)
    return encode_value(namespace["answer"])


def emit_solution(name: str, code: str, variables: dict[str, Any]) -> None:
    """Emit an output whose metadata maps `name` to `evaluate_solution(code, variables)`."""
    answers = {name: evaluate_solution(code, variables)}
    display({"text/plain": ""}, metadata={"answers": answers}, raw=True)


def verify_solution(name: str, code: str, variables: dict[str, Any]) -> None:
    """Assert that `evaluate_solution(code, variables)` gives the answer stored under `name`."""
    actual, expected = decode_value(evaluate_solution(code, variables)), load_expected_value(name)
    assert is_match(actual, expected, ROUNDING_RTOL), (
        f"The solution of {name} gives {actual}, but {expected} is stored. Run make accept."
    )


def format_value(value: Any) -> str:
    """Return a decoded answer as it is printed in its solution.

    >>> format_value([45600.0, 0.003339, 58, True, {"P", "Cr"}])
    '45,600; 0.003339; 58; True; Cr; P'
    """
    if isinstance(value, list | set):
        return "; ".join(map(format_value, sorted(value) if isinstance(value, set) else value))
    return str(value) if isinstance(value, bool | str) else f"{value:,.12g}"


def insert_value(exercise: Exercise, encoded: Any) -> None:
    """Write the `encoded` answer as the last line of the solution of `exercise`."""
    line = f"**Answer:** {format_value(decode_value(encoded))}\n\n"
    cell = exercise.solution_cell
    cell.source = VALUE_LINE.sub(lambda _: line, cell.source, count=1)


def write_answers(answers: dict[str, Any], path: Path) -> None:
    """Write encoded `answers`, by exercise name, to the JSON file at `path`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(answers, indent=1) + "\n", encoding="utf-8")


def remove_exercises(notebook: NotebookNode) -> None:
    """Remove from `notebook` everything from its "Exercises" heading to its last solution."""
    cells = notebook.cells
    end = cells.index(find_exercises(notebook)[-1].solution_cell) + 1
    start = next(index for index, cell in enumerate(cells) if "## Exercises" in cell.source)
    cells[start].source = cells[start].source.partition("## Exercises")[0].rstrip()
    del cells[start + bool(cells[start].source) : end]
