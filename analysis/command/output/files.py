"""A command's result as the files of `--out`."""

import platform
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.command.assess import Assessment
from analysis.command.damage import DamageResult
from analysis.command.output.directory import write_outputs
from analysis.command.output.manifest import RECORD_NAMES
from analysis.command.output.text import render_summary
from analysis.command.parallel import start_calls
from analysis.command.predict import Prediction
from analysis.command.result import CommandResult
from analysis.command.search import Ranking
from analysis.schema import MEASURES, get_display_name

PACKAGES = ("creep-select", "numpy", "scipy", "pandas", "matplotlib")


def write_files(result: CommandResult, directory: Path) -> None:
    """Render every file of `result`, and then write them and their record to `directory`."""
    record = _build_record(result)
    files = {f"{name}.csv": _to_csv(table, result) for name, table in _list_tables(result).items()}
    if isinstance(result, Ranking):
        files["summary.txt"] = render_summary(result).encode()
    if not isinstance(result, Prediction):  # which needs neither Matplotlib nor Jinja
        from analysis.command.output import figures, report

        plots = figures.list_figures(result)
        calls = [
            partial(figures.render_figure, plot, result.dataset.kind) for plot in plots.values()
        ]
        with start_calls(calls) as results:
            rendered = dict(zip(plots, results, strict=True))
        for name, figure in rendered.items():
            files |= {f"{name}.{suffix}": image for suffix, image in figure.images.items()}
        if isinstance(result, Assessment):
            files["report.html"] = report.render_page(result, record, rendered).encode()
    record_name = RECORD_NAMES[result.options.command]
    write_outputs(directory, files, record_name, record, dict(result.dataset.inputs))


def _build_record(result: CommandResult) -> dict[str, Any]:
    """Return what is needed to repeat the run: input checksums, options and versions."""
    return {
        "inputs": [{"file": path.name, "sha256": sha} for path, sha in result.dataset.inputs],
        "data": result.dataset.kind,
        "options": result.options.arguments,
        "notes": [*result.notes, *result.outlier_messages, *result.sampling_messages],
        "versions": {"python": platform.python_version()} | {p: version(p) for p in PACKAGES},
    }


def _list_tables(result: CommandResult) -> dict[str, pd.DataFrame]:
    match result:
        case Ranking():
            return _tabulate_ranking(result)
        case Assessment():
            return _tabulate_assessment(result)
        case DamageResult():
            return {"damage": result.damage.timeline}
        case Prediction():
            rows = result.forecasts.assign(data=result.dataset.kind)
            inputs = result.descriptors.rename(columns=lambda n: f"{n} (given)" if n in rows else n)
            return {"predictions": rows.join(inputs)}
    raise TypeError(f"result has the unknown type {type(result).__name__}.")


def _tabulate_ranking(result: Ranking) -> dict[str, pd.DataFrame]:
    model, search, top, kind = result.model, result.search, result.saved_models, result.dataset.kind
    terms = top.terms.map(" + ".join).replace("", "(no candidate)")
    inclusion = search.inclusion.rename_axis("term").to_frame().assign(data=kind)
    inclusion["inclusion_error"] = search.inclusion_error
    if tilt := model.tilt:
        inclusion = inclusion.assign(tilt=tilt.inclusion, tilt_error=tilt.inclusion_error)
    test_counts = model.table.groupby("heat").size().to_frame("tests")
    return {
        "models": top.assign(terms=terms, data=kind, exact=search.exact).reset_index(),
        "inclusion": inclusion.assign(name=inclusion.index.map(get_display_name)).reset_index(),
        "coefficients": search.coefficients.assign(response=model.curve.unit).reset_index(),
        "heats": test_counts.join(model.heats).reset_index(),
        "effects": result.effects,
    }


def _tabulate_assessment(result: Assessment) -> dict[str, pd.DataFrame]:
    temperature, stress = result.units.temperature, result.units.stress
    strength = pd.concat([result.strength, result.heat_strength], ignore_index=True)
    strength = strength[result.heat_strength.columns]
    strength.insert(1, "tested_heat", strength.heat.notna())
    for name in ("temperature_k", "strength_mpa", "strength_lower_mpa"):
        unit = stress if name.endswith("mpa") else temperature
        strength[f"{name.rpartition('_')[0]} ({unit.symbol})"] = unit.from_tidy(strength[name])

    allowable = result.allowable
    wide = {f"temperature ({temperature.symbol})": temperature.from_tidy(allowable.temperature_k)}
    for name, label in (("strength_mpa", "strength"), ("strength_lower_mpa", "lower bound")):
        for life_h, rows in result.headline_strength.groupby("life_h"):
            wide[f"{label} at {life_h:.0f} h ({stress.symbol})"] = stress.from_tidy(
                rows[name].values
            )
    wide[f"allowable ({stress.symbol})"] = stress.from_tidy(allowable.allowable_mpa)

    checks = [(c.title, c.outcome, c.finding, c.rule) for c in result.checks]
    fitted = result.tests.filter(["heat", *MEASURES, "predicted_h", "is_outlier"])
    tables = {
        "strength": strength,
        "strength-table": pd.DataFrame(wide).assign(criterion=allowable.criterion),
        "checks": pd.DataFrame(checks, columns=["check", "outcome", "finding", "rule"]),
        "fitted": fitted.rename(columns={"is_outlier": "odd"}),
    }
    if len(result.heat_comparison):
        tables["heat-comparison"] = result.heat_comparison
    return tables


def _to_csv(table: pd.DataFrame, result: CommandResult) -> bytes:
    """Return `table` as CSV, with a byte-order mark for Excel and with formulas escaped."""

    def escape_formula(cell: object) -> object:
        is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
        return f"'{cell}" if is_formula else cell

    table = table.assign(data=result.dataset.kind)
    escaped = table.map(escape_formula).rename(columns=escape_formula)
    return escaped.to_csv(index=False, float_format="%.12g").encode("utf-8-sig")
