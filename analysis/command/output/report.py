"""An assessment as one HTML page that embeds its figures."""

from base64 import b64encode
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment, StrictUndefined

from analysis.command.assess import LIVES_H, Assessment
from analysis.command.output import strength_tables as tables
from analysis.command.output.figures import RenderedFigure
from analysis.command.output.headline import describe_assessment, describe_model
from analysis.creep.forecast import DESIGN_LIFE_H
from analysis.errors import format_arguments

MAX_EXPANDED_HEATS = 4  # with more, only the table at the design life is expanded and printed
MAX_INLINE_HEATS = 30  # with more, their tables move to an appendix


def render_page(
    result: Assessment, record: Mapping[str, Any], figures: Mapping[str, RenderedFigure]
) -> str:
    """Return the HTML of `result`, with its run `record` and its `figures` by file stem."""
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    source = files(__package__).joinpath("report.html").read_text("utf-8")
    material_count = len(result.heat_strength[["heat", "treatment"]].drop_duplicates())
    lives_h = LIVES_H if material_count > 1 else ()
    strength_tables = {result.material_label: result.headline_strength}
    if result.model.table.heat.nunique() == 1:
        strength_tables["a new heat of this steel"] = result.strength
    curve_labels = "The median", f"The {result.confidence} lower bound"
    return environment.from_string(source).render(
        result=result,
        headline=describe_assessment(result),
        model_description=describe_model(result),
        record=record,
        options=_format_options(record["options"]),
        images={
            name: {"png": b64encode(figure.images["png"]).decode(), "alt": figure.alt_text}
            for name, figure in figures.items()
        },
        strength_legend=tables.format_legend(result),
        strength_tables={
            k: tables.tabulate_strength(result, v) for k, v in strength_tables.items()
        },
        strength_notes=tables.list_notes(result, result.strength, result.heat_strength),
        allowable_legend=tables.ALLOWABLE_LEGEND,
        allowable_table=tables.tabulate_allowable(result),
        master_curves={
            label: curve and tables.describe_master_curve(result, curve)
            for label, curve in zip(curve_labels, result.master_curves, strict=True)
        },
        comparison_table=tables.tabulate_heat_comparison(result),
        heat_tables={h: tables.tabulate_heat_strength(result, h) for h in lives_h},
        has_appendix=material_count > MAX_INLINE_HEATS,
        expanded_lives=LIVES_H if material_count <= MAX_EXPANDED_HEATS else [DESIGN_LIFE_H],
    )


def _format_options(arguments: Mapping[str, Any]) -> str:
    """Return the options that affect the result, in shell syntax."""
    values: dict[str, Any] = {}
    for name, value in arguments.items():
        if name in ("command", "table", "out", "json") or value is False or value in (None, []):
            continue
        if name in ("column", "only"):
            values[name] = ["=".join(pair) for pair in value]
        elif isinstance(value, list) and name != "fill_down":
            values[name] = ",".join(v if isinstance(v, str) else ":".join(v) for v in value)
        else:
            values[name] = str(value) if isinstance(value, Path) else value
    return format_arguments(**values)
