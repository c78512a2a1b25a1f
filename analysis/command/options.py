"""The command line: its parser, and the parsed options. docs/your-data.md explains each one."""

import argparse
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from analysis.command import reader_options
from analysis.creep.data.catalogue import TABLE_NAMES
from analysis.errors import InputError

OPTION_NAMES = {"life_h": "--life"}  # the library parameters whose option has another name


@dataclass(frozen=True)
class Options:
    """The parsed command line."""

    command: str
    table: str
    reader: Mapping[str, Any]  # keywords of `read_tests`
    arguments: Mapping[str, Any]  # every option under its own name, for the record of the run
    max_stress: float | None
    method: str
    candidates: Sequence[str] | None
    interactions: Sequence[Sequence[str]]
    max_terms: int | None
    model_prior: str
    constant: float | None
    degree: int | None
    exact: bool
    json: bool
    out: Path | None
    top: int = 15
    at: Path | None = None
    history: Path | None = None
    life: float | None = None
    level: float = 0.9
    temperatures: Sequence[str] = ()


def parse_options(argv: Sequence[str]) -> Options:
    """Parse the arguments `argv`. A value outside its option's range raises InputError."""
    namespace = build_parser().parse_args(argv)
    arguments = vars(namespace)
    for name, limit in (("top", math.inf), ("life", math.inf), ("level", 1)):
        if (value := arguments.get(name)) is not None and not 0 < value < limit:
            expected = "between 0 and 1" if limit == 1 else "positive and finite"
            raise InputError(f"--{name} must be {expected}; got --{name} {value:g}.")
    values = {f.name: arguments[f.name] for f in fields(Options) if f.name in arguments}
    return Options(**values, reader=reader_options.collect_keywords(namespace), arguments=arguments)


def build_parser() -> argparse.ArgumentParser:
    """Return the parser of every command and option."""
    parser = argparse.ArgumentParser(
        prog="creep-select",
        description="How strong is a steel in creep, and which elements govern its life?",
    )
    subparsers = parser.add_subparsers(dest="command", required=True)
    shared = _build_shared_parser()

    def add_command(name: str, summary: str) -> Any:
        add = subparsers.add_parser(name, parents=[shared], help=summary).add_argument
        table_help = f"a CSV, TSV or xlsx file of tests, or one of: {', '.join(TABLE_NAMES)}"
        if name == "search":
            table_help += " (default: %(default)s)"
            add("table", metavar="TABLE", nargs="?", default="stb410-simulated", help=table_help)
        else:
            add("table", metavar="TABLE", help=table_help)
            level_help = "of the intervals (default: 0.9, so lower bounds hold at 95%%)"
            add("--level", type=float, default=0.9, help=level_help)
        return add

    add = add_command("assess", "find long-term strength, check it, and report")
    add(
        "--temperatures",
        type=_split_names,
        action="extend",
        default=[],
        metavar="T,T,…",
        help="add to the main test temperatures; in the table's unit, or as in 575C,850K",
    )
    add = add_command("search", "rank every subset of the candidates")
    add("--top", type=int, default=15, metavar="N", help="how many models to list (default: 15)")
    add = add_command("predict", "predict life and strength")
    add(
        "--at",
        type=Path,
        required=True,
        metavar="CONDITIONS",
        help="a file of temperatures, stresses, and compositions or tested heats",
    )
    add(
        "--life",
        type=float,
        metavar="HOURS",
        help="the target life, for rows that give none (default: 100000)",
    )
    add = add_command("damage", "sum the life fractions of a service history")
    add(
        "--history",
        type=Path,
        required=True,
        metavar="FILE",
        help="a file of periods of service, each with a temperature, a stress and a duration",
    )
    return parser


def _build_shared_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(add_help=False)
    reader_options.add_arguments(parser.add_argument_group("reading a file"))
    add = parser.add_argument_group("the model").add_argument
    add("--max-stress", type=float, metavar="MPA", help="use only the tests up to this stress")
    add(
        "--method",
        default="hierarchical",
        help="the marginal likelihood, such as paper; only the default, hierarchical, allows for "
        "many tests on few heats",
    )
    add(
        "--candidates",
        type=_split_names,
        action="extend",
        metavar="A,B,…",
        help="default: the elements and heat-treatment settings that vary",
    )
    add(
        "--interactions",
        type=_split_pairs,
        action="extend",
        default=[],
        metavar="A:B,…",
        help="products that may enter with both their parents",
    )
    add("--max-terms", type=int, metavar="K", help="search only the models of up to K candidates")
    add("--exact", action="store_true", help="score every model, however long that takes")
    add(
        "--model-prior",
        default="uniform",
        help="uniform (default) weights all models equally, and beta-binomial all sizes",
    )
    add(
        "--constant",
        type=float,
        metavar="C",
        help="the Larson–Miller C (default: estimated; 20 for paper)",
    )
    add(
        "--degree",
        type=int,
        metavar="D",
        help="of a polynomial mean curve in log stress, 1 to 3 (default: smooth; 1 for paper)",
    )
    add = parser.add_argument_group("output").add_argument
    add("--json", action="store_true", help="print the result as one JSON object")
    add("--out", type=Path, metavar="DIR", help="also write the results and a run record here")
    return parser


def _split_names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _split_pairs(text: str) -> list[list[str]]:
    pairs = [_split_names(pair.replace(":", ",").replace("×", ",")) for pair in _split_names(text)]
    if any(len(pair) != 2 for pair in pairs):
        raise argparse.ArgumentTypeError("write each pair as A:B, such as Mo:C,Mn:C")
    return pairs
