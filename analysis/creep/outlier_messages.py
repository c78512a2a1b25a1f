"""A model's outlier tests and heats, as sentences."""

from collections.abc import Hashable
from typing import Any

import pandas as pd

from analysis.creep.models.base import LifeModel
from analysis.creep.support import singled_out
from analysis.file_units import FileUnits, format_names, format_quantity
from analysis.formatting import format_list, format_two_digits
from analysis.schema import locate_row

MAX_DESCRIBED_TESTS = 3  # further outliers are only listed


def describe_outlier_tests(model: LifeModel) -> list[str]:
    """Return sentences on the tests that `model` downweights, the largest residual first."""
    outliers, sentences = model.odd_tests, []
    for label, test in outliers[:MAX_DESCRIBED_TESTS].iterrows():
        factor = format_two_digits(max(test.factor, 1 / test.factor))
        subject = "It ran unbroken" if pd.isna(test.rupture_h) else "Its life is"
        sentences.append(
            f"Check {describe_test(model, label)}. {subject} {factor} times "
            f"{'longer' if test.factor > 1 else 'shorter'} than the other tests predict, so it "
            "counts for little."
        )
    if rows := [locate_row(model.table, label) for label in outliers.index[MAX_DESCRIBED_TESTS:]]:
        listing = format_list(rows, max_items=12)
        sentences.append(f"Also far from the curve, and discounted: {listing}.")
    return sentences


def describe_test(model: LifeModel, label: Hashable) -> str:
    """Return the file location, heat and conditions of the row `label` of `model.table`."""
    test, units = model.table.loc[[label]].iloc[0], FileUnits.from_tables(model.table)
    temperature = units.format_temperature(test.temperature_k)
    stress = units.format_stress(test.stress_mpa, with_symbol=True)
    heat = f"heat {test.heat}, " if model.table.heat.nunique() > 1 else ""
    return f"{locate_row(model.table, label)} ({heat}{temperature}, {stress})"


def describe_outlier_heats(model: LifeModel) -> list[str]:
    """Return sentences on the heats that `model` excluded, and on the result if they are kept."""
    sentences, described = [], set()
    for search in model.findings:
        outliers = [outlier for outlier in search.odd if outlier not in described]
        groups: dict[Hashable, list[Any]] = {}  # blanks of the same heats share a sentence
        for outlier in outliers:
            key = outlier.heats if outlier.reason == "blank" else outlier
            groups.setdefault(key, []).append(outlier)
        sentences += [_explain_exclusion(model, search, group) for group in groups.values()]
        described.update(outliers)
        if any(outlier.reason != "blank" for outlier in outliers):
            sentences.append(_describe_unscreened(search))
    return sentences


def _explain_exclusion(model: LifeModel, search: Any, group: list[Any]) -> str:
    outlier = group[0]
    is_plural, is_shift = len(outlier.heats) > 1, search.problem.effect == "shift"
    heats = f"heat{'s' * is_plural} {format_list(outlier.heats, max_items=8)}"
    pronoun, name = "them" if is_plural else "it", format_names(o.candidate or "" for o in group)
    if outlier.reason == "content":
        content = model.table[outlier.candidate][model.table.heat == outlier.heats[0]].max()
        quantity = format_quantity(str(outlier.candidate), content)
        cause = f"Check {name} in {heats}: {quantity} is far from the other heats'."
    elif outlier.reason == "life":
        response = "life" if is_shift else "slope"
        cause = f"The {response} of {heats} is far from what the others predict."
    else:
        cause = {
            "blank": f"{name} {'are' if len(group) > 1 else 'is'} not given for {heats}.",
            "zero": f'{name} is 0 in {heats}, which seems to mean "not analysed".',
            "influential": f"The case for {name} rests on {heats} alone.",
        }[outlier.reason]
    return f"{cause} The search {'for tilts ' * (not is_shift)}gives its answer without {pronoun}."


def _describe_unscreened(search: Any) -> str:
    unscreened = singled_out(search.unscreened_result)
    if set(unscreened) == set(singled_out(search.result)):
        return "With every heat taken at face value, the finding is the same."
    names = format_names(unscreened) if unscreened else "nothing"
    verb = "would stand out" if search.problem.effect == "shift" else "would seem to tilt the curve"
    return f"With every heat taken at face value, {names} {verb}."
