"""The files that each command always writes, so that `--out` can be validated before any work."""

from pathlib import Path

from analysis.command.options import Options
from analysis.command.output.directory import validate_directory


def _list_images(*stems: str) -> list[str]:
    return [f"{stem}.{suffix}" for stem in stems for suffix in ("png", "pdf")]


RECORD_NAMES = {
    "search": "record.json",
    "predict": "predictions-record.json",
    "assess": "report-record.json",
    "damage": "damage-record.json",
}
FILE_NAMES = {
    "search": [
        "summary.txt", "models.csv", "inclusion.csv", "coefficients.csv", "heats.csv",
        "effects.csv", *_list_images("models", "inclusion", "curve"),
    ],
    "predict": ["predictions.csv"],
    "assess": [
        "report.html", "strength.csv", "strength-table.csv", "checks.csv", "fitted.csv",
        *_list_images("isotherms", "master-curve", "predicted", "residuals"),
    ],
    "damage": ["damage.csv", *_list_images("damage")],
}  # fmt: skip


def validate_output_directory(options: Options) -> None:
    """Raise InputError if the files of `options.command` could not be written to `options.out`."""
    assert options.out
    paths = options.table, options.at, options.history, options.reader.get("compositions")
    inputs, command = [Path(path) for path in paths if path], options.command
    validate_directory(options.out, FILE_NAMES[command], RECORD_NAMES[command], inputs)
