"""Mark a student's answer against the stored value of the exercise's solution.

`make accept` stores those values in answers/, by exercise name. Marking reads neither the
notebook's file nor its variables, so no edit of either changes the result.
"""

import json
import math
from pathlib import Path
from typing import Any

import numpy as np

from analysis.errors import InputError
from analysis.notebook.display import display_text

ANSWERS_DIRECTORY = Path(__file__).with_name("answers")
DEFAULT_TOLERANCE = 0.01
UNANSWERED_MESSAGE = "Put your answer in `answer`, and run this cell again to check it."
CORRECT_MESSAGE = "✓ That is correct."
RETRY_MESSAGE = (
    "Answers assume the notebook's original parameters and variables. "
    "Try again, or open the solution below."
)


def check_answer(name: str, response: object, tolerance: float = DEFAULT_TOLERANCE) -> None:
    """Display whether `response` is correct, without revealing the expected value.

    Parameters
    ----------
    name
        The exercise's name, which is unique among all notebooks.
    response
        A number, a string, a bool, a sequence of these, or None for no answer yet.
    tolerance
        Relative error allowed where the expected value is a float. An integer must match exactly.
    """
    if response is None:
        display_text(UNANSWERED_MESSAGE)
    else:
        display_text(format_feedback(response, load_expected_value(name), tolerance))


def load_expected_value(name: str) -> Any:
    """Return the stored value of the solution of the exercise called `name`."""
    for path in sorted(ANSWERS_DIRECTORY.glob("*.json")):
        if name in (answers := json.loads(path.read_bytes())):
            return decode_value(answers[name])
    raise InputError(f"name must be the name of an exercise; got name={name!r}.")


def encode_value(value: Any) -> Any:
    """Return a solution's `value` as JSON data, with floats to four significant digits.

    >>> encode_value([math.pi, {"Mo", "Cr"}])
    [3.142, {'unordered': ['Cr', 'Mo']}]
    """
    value = _to_builtin(value)
    if isinstance(value, set):
        return {"unordered": encode_value(sorted(value, key=str))}
    if isinstance(value, list):
        return [encode_value(item) for item in value]
    if isinstance(value, float) and math.isfinite(value):
        return float(f"{round(value, 10):.4g}")
    if isinstance(value, int | str):
        return value
    raise TypeError(f"value must be a finite number, a string or a collection; got {value!r}.")


def decode_value(encoded: Any) -> Any:
    """Return the value for which `encode_value` gave `encoded`."""
    if isinstance(encoded, dict):
        return set(encoded["unordered"])
    return [decode_value(item) for item in encoded] if isinstance(encoded, list) else encoded


def format_feedback(
    response: object, expected: object, tolerance: float = DEFAULT_TOLERANCE
) -> str:
    """Return the message for a student who gave `response`. See `is_match` for the rest.

    >>> format_feedback(3.14, math.pi)
    '✓ That is correct.'
    """
    actual, expected = _to_builtin(response), _to_builtin(expected)
    if _describe_type(actual) != _describe_type(expected):
        return f"The answer should be {_describe_type(expected)}."
    if is_match(actual, expected, tolerance):
        return CORRECT_MESSAGE
    if isinstance(actual, list | set) and is_match(
        _sort_items(actual), _sort_items(expected), tolerance
    ):
        return "The items are correct, but their order is not."
    return f"That is not correct. {RETRY_MESSAGE}"


def is_match(actual: Any, expected: Any, tolerance: float = DEFAULT_TOLERANCE) -> bool:
    """Return whether two values of built-in types match.

    Parameters
    ----------
    actual, expected
        Strings match in any case. If `expected` is a set, `actual` may be in any order.
    tolerance
        Relative error allowed where `expected` is a float.
    """
    if _describe_type(actual) != _describe_type(expected):
        return False
    if isinstance(expected, set):
        return is_match(_sort_items(actual), _sort_items(expected), tolerance)
    if isinstance(expected, list):
        if isinstance(actual, set) or len(actual) != len(expected):
            return False
        return all(is_match(a, e, tolerance) for a, e in zip(actual, expected, strict=True))
    if isinstance(expected, float):
        return math.isclose(actual, expected, rel_tol=tolerance, abs_tol=1e-9)
    if isinstance(expected, str):
        return _normalise_text(actual) == _normalise_text(expected)
    return actual == expected


def _normalise_text(value: object) -> str:
    return str(value).strip().casefold()


def _sort_items(items: Any) -> list[Any]:
    return sorted(items, key=_normalise_text)


def _to_builtin(value: Any) -> Any:
    """Convert NumPy and pandas values, and tuples, to Python scalars, lists and sets."""
    if hasattr(value, "__array__"):
        value = np.asarray(value).tolist()
    if isinstance(value, set | frozenset):
        return {item.item() if isinstance(item, np.generic) else item for item in value}
    return [_to_builtin(item) for item in value] if isinstance(value, list | tuple) else value


def _describe_type(value: object) -> str:
    names = {bool: "True or False", int: "a number", float: "a number", str: "a string"}
    return "a list" if isinstance(value, list | set) else names.get(type(value), "something else")
