"""A command's result as the JSON object of `--json`."""

import json
from dataclasses import asdict
from typing import Any

import pandas as pd

from analysis.command.assess import Assessment
from analysis.command.damage import DamageResult
from analysis.command.output.headline import describe_assessment
from analysis.command.predict import Prediction
from analysis.command.result import CommandResult
from analysis.command.search import Ranking
from analysis.creep.effects import compute_strength_ratios

CHECK_KEYS = ("name", "title", "passed", "finding", "rule")
DAMAGE_KEYS = (
    "life_fraction", "life_fraction_upper", "failure_probability", "remaining_h",
    "remaining_lower_h", "service_h", "temperature_k", "stress_mpa", "extrapolates", "note",
)  # fmt: skip


def render_json(result: CommandResult) -> str:
    """Return `result` as one JSON object, in K, MPa and hours. A missing number is null."""
    model = result.model
    fields = {
        "table": result.dataset.name,
        "data": result.dataset.kind,
        "method": result.options.method,
        "n_tests": len(model.table),
        "n_run_outs": int(model.table.rupture_h.isna().sum()),
        "n_heats": model.table.heat.nunique(),
        "n_models": model.search.n_models if model.search else 0,
        "exact": not result.sampling_messages,
        "constant": model.curve.constant,
        "constant_sd": model.curve.constant_sd,
        "degree": model.curve.degree,
        "curve": model.curve.notes,
        "set_aside": model.set_aside,
        "notes": result.notes,
        "odd": result.outlier_messages,
        "sampling": result.sampling_messages,
    }
    if isinstance(result, Ranking | Assessment):
        fields |= {"effects": _to_records(result.effects), "reading": result.interpretation}
        fields["strength_ratios"] = _to_records(compute_strength_ratios(model))
        for key, search in (("inclusion", model.search), ("tilt", model.tilt)):
            fields[key] = search.inclusion.to_dict() if search else None
            fields[f"{key}_error"] = search.inclusion_error.to_dict() if search else None
    match result:
        case Ranking():
            fields["models"] = _to_records(result.top_models)
        case Prediction():
            fields |= {"level": result.options.level, "predictions": _to_records(result.forecasts)}
        case DamageResult():
            fields["level"] = result.options.level
            fields |= {key: getattr(result.damage, key) for key in DAMAGE_KEYS}
        case Assessment():
            median, lower = (curve and asdict(curve) for curve in result.master_curves)
            fields |= {
                "answer": describe_assessment(result),
                "level": result.options.level,
                "strength": _to_records(result.strength),
                "heat_strength": _to_records(result.heat_strength),
                "allowable": _to_records(result.allowable),
                "master_curve": median and median | {"lower": lower},
                "heat_comparison": _to_records(result.heat_comparison),
                "checks": [{key: getattr(c, key) for key in CHECK_KEYS} for c in result.checks],
            }
    return json.dumps(fields, indent=2, allow_nan=False)


def _to_records(table: pd.DataFrame) -> list[dict[str, Any]]:
    return table.astype(object).where(table.notna(), None).to_dict("records")
