"""The entry point of `creep-select`. Numerical libraries are imported only when a command runs."""

import atexit
import gc
import io
import os
import shlex
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from analysis.command.options import OPTION_NAMES, Options, parse_options
from analysis.errors import InputError, use_option_names

GC_THRESHOLD = 200_000  # allocations between garbage collections


def run_command(options: Options) -> None:
    """Compute the result of `options.command`, write its files, and print it with its notes."""
    if options.out:
        from analysis.command.output.manifest import validate_output_directory

        validate_output_directory(options)
    from analysis.command.output import json_object, text

    result = import_module(f"analysis.command.{options.command}").compute_result(options)
    if options.out:
        from analysis.command.output import files

        files.write_files(result, options.out)
    print(result.dataset.summary, *result.notes, sep="\n  ", file=sys.stderr)
    print(json_object.render_json(result) if options.json else text.render_text(result), flush=True)


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line `argv` and return the exit status, which is 2 after an input error."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    if argv is None:  # the process is this command, so spare it collections of long-lived modules
        argv = sys.argv[1:]
        gc.set_threshold(GC_THRESHOLD)
        atexit.register(gc.freeze)
    try:
        with use_option_names(OPTION_NAMES, command_line=shlex.join(["creep-select", *argv])):
            run_command(parse_options(argv))
    except KeyboardInterrupt:
        print("creep-select: interrupted.", file=sys.stderr)
        return 128 + signal.SIGINT
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (InputError, OSError) as error:
        print(f"creep-select: {error}", file=sys.stderr)
        return 2
    return 0
