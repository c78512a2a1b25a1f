"""A command's result as text for a terminal."""

import re
import textwrap
from collections.abc import Iterable

import pandas as pd

from analysis.command.assess import Assessment
from analysis.command.damage import DamageResult
from analysis.command.output import strength_tables
from analysis.command.output.headline import describe_assessment, describe_damage
from analysis.command.predict import Prediction
from analysis.command.result import CommandResult
from analysis.command.search import Ranking
from analysis.formatting import format_list, format_significant
from analysis.schema import get_display_name
from analysis.selection.search import SearchResult

LINE_WIDTH = 92
OUTLIERS_TITLE = "Outlier tests and heats"
Section = list[str]


def render_text(result: CommandResult) -> str:
    """Return what the command prints on standard output for `result`."""
    match result:
        case Ranking():
            sections = _format_ranking(result)
        case Prediction():
            sections = _format_prediction(result)
        case Assessment():
            sections = _format_assessment(result)
        case DamageResult():
            sections = _format_damage(result)
        case _:
            raise TypeError(f"result has the unknown type {type(result).__name__}.")
    model_notes = _format_bullets("The model", [" ".join(result.model.curve.notes)])
    return _join_sections(_format_heading(result), *sections[:-1], model_notes, sections[-1])


def render_summary(result: CommandResult) -> str:
    """Return `render_text(result)`, followed by the notes on what was excluded."""
    exclusions = [note for note in result.notes if note.startswith("Excluded")]
    return _join_sections([render_text(result)], exclusions) + "\n"


def _format_ranking(result: Ranking) -> list[Section]:
    models = [
        f"{rank:>4}  {model.probability:>11.2%}  {model.free_energy:>11.3f}  "
        f"{' + '.join(map(get_display_name, model.terms)) or '(no candidate)'}"
        for rank, model in result.top_models.iterrows()
    ]
    names = result.search.inclusion.sort_values(ascending=False, kind="stable").index
    label_width, searches = max(len(get_display_name(name)) for name in names), result.searches

    def format_row(label: str, cells: Iterable[str]) -> str:
        return f"  {label:<{label_width}}  {''.join(f'{cell:<36}' for cell in cells)}".rstrip()

    inclusion = [
        format_row(get_display_name(name), (_format_bar(s, name) for s in searches.values()))
        for name in names
    ]
    if len(searches) > 1:
        inclusion.insert(0, format_row("", (f"{effect.title()}s the curve" for effect in searches)))
    return [
        ["Rank  Probability  Free energy  Model", *models],
        ["Inclusion probabilities", *inclusion],
        _format_bullets("Reading", result.interpretation),
    ]


def _format_bar(search: SearchResult, name: str) -> str:
    if name not in search.inclusion:
        return ""
    error = "" if search.exact else f" ±{search.inclusion_error[name]:.3f}"
    return f"{search.inclusion[name]:.3f}{error}  {'#' * round(20 * search.inclusion[name])}"


def _format_assessment(result: Assessment) -> list[Section]:
    label, rows = result.material_label, result.headline_strength
    strengths = [
        _wrap_text(f"For {label}. {strength_tables.format_legend(result)}"),
        strength_tables.tabulate_strength(result, rows).to_string(index=False, col_space=13),
        *map(_wrap_text, strength_tables.list_notes(result, rows)),
    ]
    allowable = [
        _wrap_text(strength_tables.ALLOWABLE_LEGEND),
        strength_tables.tabulate_allowable(result).to_string(index=False, col_space=13),
    ]
    checks = [f"{c.outcome.upper()}: {c.title}. {c.finding}" for c in result.checks]
    out = result.options.out
    location = f"is {out / 'report.html'}" if out else "is written with --out DIR"
    return [
        [_wrap_text(" ".join(describe_assessment(result)))],
        strengths,
        allowable if result.allowable.allowable_mpa.count() else [],
        _format_bullets("Checks", checks),
        _format_bullets("Composition", result.interpretation),
        _format_bullets(OUTLIERS_TITLE, result.outlier_messages),
        [
            _wrap_text(
                f"The report, with figures, equations and each tested heat's strength, {location}."
            )
        ],
    ]


def _format_prediction(result: Prediction) -> list[Section]:
    table, level, units = result.forecasts, result.options.level, result.units
    kind = table.treatment.mask(
        table.treatment == "", table.tested_heat.map({True: "tested", False: "new"})
    )
    key_columns = {
        "Row": table.row,
        "Heat": (table.heat.astype("str").fillna("") + " (" + kind + ")").str.strip(),
        "Temperature": table.temperature_k.map(units.format_temperature),
    }

    def format_table(title: str, labels: dict[str, str], prefix: str) -> Section:
        cells = pd.DataFrame(key_columns)
        for name, label in labels.items():
            if name.endswith("_mpa"):
                cells[f"{label} ({units.stress.symbol})"] = table[name].map(units.format_stress)
            else:
                cells[f"{label} (h)"] = table[name].map(format_significant)
        cells["× longest test"] = table[f"{prefix}beyond_longest"].map(format_significant, digits=2)
        cells["Extrapolates in"] = table[f"{prefix}extrapolates"].replace("", "nothing")
        cells = cells[table[list(labels)].notna().all(axis=1)]
        return [title, cells.to_string(index=False)] if len(cells) else []

    lives = {"stress_mpa": "Stress", "median_h": "Median", "lower_h": "Lower", "upper_h": "Upper"}
    strengths = {"target_h": "Life", "strength_mpa": "Strength", "strength_lower_mpa": "Bound"}
    notes = [
        f"Row{'s' * (len(rows) > 1)} {format_list(rows, max_items=12)}: {note}"
        for note, rows in table[table.note != ""].groupby("note", sort=False).row.unique().items()
    ]
    strength_title = f"Stress for the target life, with its {result.confidence} lower bound"
    return [
        format_table(f"Median life with its {level * 100:g}% interval", lives, ""),
        format_table(strength_title, strengths, "strength_"),
        _format_bullets("Notes", notes),
        _format_bullets(OUTLIERS_TITLE, result.outlier_messages),
    ]


def _format_damage(result: DamageResult) -> list[Section]:
    paragraphs = [[_wrap_text(paragraph)] for paragraph in describe_damage(result)]
    return [*paragraphs, _format_bullets(OUTLIERS_TITLE, result.outlier_messages)]


def _format_heading(result: CommandResult) -> Section:
    dataset, search = result.dataset, result.model.search
    title = f"{dataset.name} ({dataset.kind} data): {dataset.size}"
    if search:
        count = f"{search.n_models:,}" if search.n_models < 10**12 else f"{search.n_models:.2g}"
        title += f", {count} models, {result.options.method} evidence"
    return [title, *map(_wrap_text, result.sampling_messages)]


def _format_bullets(title: str, sentences: list[str]) -> Section:
    return [title, *(_wrap_text(sentence, "- ") for sentence in sentences)] if sentences else []


def _wrap_text(text: str, bullet: str = "") -> str:
    """Wrap a paragraph without separating a number from its unit."""
    joined = re.sub(r"(?<=\d) (?=°|K\b|h\b|MPa|ksi)", "\N{NO-BREAK SPACE}", text)
    wrapper = textwrap.TextWrapper(LINE_WIDTH, bullet, " " * len(bullet), break_on_hyphens=False)
    return wrapper.fill(joined).replace("\N{NO-BREAK SPACE}", " ")


def _join_sections(*sections: Section) -> str:
    return "\n\n".join("\n".join(lines) for lines in sections if lines)
