"""`creep-select damage`: the life fraction that a service history has used."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from analysis.command.options import Options
from analysis.command.result import CommandResult, fit_model, load_with_second_file
from analysis.creep.verdict import select_material
from analysis.file_units import FileUnits
from analysis.formatting import format_list
from analysis.reader import read_history
from analysis.schema import get_display_name, list_factors

if TYPE_CHECKING:
    from analysis.creep.damage import Damage


@dataclass(frozen=True)
class DamageResult(CommandResult):
    """The result of `damage`."""

    damage: "Damage"
    material: dict[str, Any]  # the history's values that describe the material
    unused_columns: list[str]  # the text columns of both files that the model does not use
    units: FileUnits  # those of the history

    @property
    def material_label(self) -> str:
        """The material that the history is applied to, as a phrase."""
        if not self.material:
            return super().material_label
        values = (f"{get_display_name(name)}: {value}" for name, value in self.material.items())
        return f"the history's material ({format_list(values, max_items=4)})"


def compute_result(options: Options) -> DamageResult:
    """Sum the life fractions of the periods in the file `options.history`."""
    from analysis.creep.damage import compute_damage  # other commands skip scipy.interpolate

    assert options.history
    dataset, history = load_with_second_file(options, options.history, read_history)
    model = fit_model(options, dataset.table)
    periods = history.table.dropna(axis=1, how="all")
    material = periods.filter(["heat", *model.inputs, *model.factors]).bfill().iloc[0].to_dict()
    if material.keys() <= model.factors.keys():
        periods = periods.assign(
            **{n: v for n, v in select_material(model).items() if n not in periods}
        )
    unused = [n for n in list_factors(periods) if n in dataset.table and n not in model.factors]
    damage = compute_damage(model, periods, options.level)
    units = FileUnits.from_tables(history.table, dataset.table)
    return DamageResult(options, dataset, model, damage, material, unused, units)
