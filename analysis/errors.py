"""The exception for invalid input, and how a message names a parameter.

A library message names the Python parameter. Inside `use_option_names`, the same message names the
command-line option.
"""

import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

_OPTION_NAMES: ContextVar[Mapping[str, str] | None] = ContextVar("option_names", default=None)
_COMMAND_LINE = ContextVar("command_line", default="")


class InputError(ValueError):
    """Invalid input. The message names the cause and is written for the user."""


@contextmanager
def use_option_names(
    option_names: Mapping[str, str] | None = None, command_line: str = ""
) -> Iterator[None]:
    """Make the messages built in this context name options instead of parameters.

    Parameters
    ----------
    option_names
        The option for each parameter whose option is not `--` and its name with hyphens.
    command_line
        The command as it was typed, for `format_retry`.
    """
    names_token = _OPTION_NAMES.set({"columns": "--column", **(option_names or {})})
    line_token = _COMMAND_LINE.set(command_line)
    try:
        yield
    finally:
        _OPTION_NAMES.reset(names_token)
        _COMMAND_LINE.reset(line_token)


def format_parameter(name: str) -> str:
    """Return the parameter `name`, or its option inside `use_option_names`."""
    option_names = _OPTION_NAMES.get()
    return name if option_names is None else option_names.get(name, f"--{name.replace('_', '-')}")


def format_arguments(**arguments: Any) -> str:
    """Return keyword `arguments` as they are typed: in Python, or in a shell for a command.

    >>> print(format_arguments(columns={"T": "temperature °C"}, max_terms=2))
    columns={'T': 'temperature °C'}, max_terms=2
    >>> with use_option_names():
    ...     print(format_arguments(columns={"T": "temperature °C"}, max_terms=2, sheet="-$5"))
    --column "T=temperature °C" --max-terms 2 --sheet='-$5'
    """
    if _OPTION_NAMES.get() is None:
        return ", ".join(f"{name}={value!r}" for name, value in arguments.items())
    options = []
    for name, value in arguments.items():
        if isinstance(value, Mapping):
            value = [f"{key}={item}" for key, item in value.items()]
        for item in value if isinstance(value, list) else [value]:
            options.append(_format_option(format_parameter(name), item))
    return " ".join(options)


def format_retry(**arguments: Any) -> str:
    """Return the running command line with `arguments` added, or `arguments` alone in Python."""
    return f"{_COMMAND_LINE.get()} {format_arguments(**arguments)}".lstrip()


def _format_option(option: str, value: object) -> str:
    if value is True:
        return option
    text = str(value)
    if isinstance(value, str):
        text = shlex.quote(text) if re.search(r'["$`\\!]', text) else f'"{text}"'
    return f"{option}{'=' if str(value).startswith('-') else ' '}{text}"
