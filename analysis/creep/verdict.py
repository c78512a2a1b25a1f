"""The results of a model's searches, as sentences."""

from itertools import combinations
from typing import Any

import pandas as pd

from analysis.creep.effects import compute_strength_ratios, effects, select_reference_stresses
from analysis.creep.models.base import LifeModel
from analysis.creep.models.support import SINGLED_OUT, UNSUPPORTED, compute_support, rank_by_support
from analysis.creep.outlier_messages import describe_outlier_heats, describe_outlier_tests
from analysis.errors import format_parameter
from analysis.file_units import FileUnits, format_names, format_quantity
from analysis.formatting import format_count, format_list, format_two_digits
from analysis.schema import TREATMENTS, get_display_name, list_descriptors
from analysis.selection.search import SearchResult

COLLINEARITY_THRESHOLD = 0.8  # the absolute correlation across melts of a collinear pair
FAMILY_VARIANCE_THRESHOLD = 0.8  # the between-family fraction of a family marker's variance
MAX_CAP_PROBABILITY = 0.2  # if the largest allowed models have more, max_terms is binding


def verdict(model: LifeModel) -> list[str]:
    """Return sentences on the effects in `model`, its outliers, and the limits of its search."""
    if model.search is None:
        return [*describe_effects(model), *describe_outlier_tests(model)]
    return [
        *describe_effects(model),
        *describe_outlier_heats(model),
        *describe_outlier_tests(model),
        *_describe_families(model),
        *_describe_limits(model, model.search),
        *_describe_sample(model, model.search),
    ]


def select_material(model: LifeModel) -> dict[str, Any]:
    """Return the columns that describe the material that leads a report on `model`.

    There are none, which means a random heat, unless `model` has one heat. They then name that
    heat, each factor's reference level, and its most tested heat treatment if it has several.
    """
    table = model.table
    if table.heat.nunique() > 1:
        return {}
    names = ["heat", *(n for n in TREATMENTS if n in table and table[n].nunique(dropna=False) > 1)]
    batch = dict(zip(names, table[names].value_counts(dropna=False).idxmax(), strict=True))
    return batch | {name: levels[0] for name, levels in model.factors.items()}


def describe_factors(model: LifeModel) -> list[str]:
    """Return a sentence on the strength ratio of each level of each factor of `model`."""
    return [
        f"Under {row.factor!r}, the strength of {row.level!r} is {row.strength_ratio:.2f} times "
        f"that of {row.reference!r}, from {row.lower:.2f} to {row.upper:.2f}."
        for row in compute_strength_ratios(model).itertuples()
    ]


def describe_effects(model: LifeModel) -> list[str]:
    """Return sentences on the candidates that shift or tilt the curve of `model`, with sizes."""
    if model.search is None:
        return [*describe_factors(model), str(model.no_search)]
    table, sentences, units = effects(model), [], FileUnits.from_tables(model.table)
    low, high = (units.format_stress(stress, True) for stress in select_reference_stresses(model))
    for effect in ["shift", *["tilt"] * (model.tilt is not None)]:
        rows = table[table.effect == effect]
        selected, likely = rows[rows.support >= SINGLED_OUT], rows[rows.support < SINGLED_OUT]
        if effect == "shift":
            names = _format_probabilities(selected) if len(selected) else "no element"
            sentences.append(f"The data single out {names}.")
            response, prefix = "life", ""
        else:
            message = f"The curve is tilted by {_format_probabilities(selected)}."
            sentences.append(message if len(selected) else "No candidate clearly tilts the curve.")
            response, prefix = f"life at {low}, relative to life at {high},", "a tilt from "
        for row in selected.itertuples():
            factor, lower, upper = map(format_two_digits, (row.factor, row.lower, row.upper))
            sentences.append(
                f"{_describe_step(row.candidate, row.step)} multiplies {response} by {factor}, "
                f"from {lower} to {upper}."
            )
        if len(likely):
            sentences.append(
                f"They lean toward {prefix}{_format_probabilities(likely)}, short of proof."
            )
    return [*sentences, *describe_factors(model)]


def find_collinear_pairs(model: LifeModel, result: SearchResult) -> list[tuple[str, str, float]]:
    """Return the collinear pairs among the inputs of `model` that `result` leaves undecided.

    Each is (first, second, correlation across melts), in descending order of support.
    """
    support = rank_by_support(result).drop(find_family_markers(model))
    undecided = support[support.between(UNSUPPORTED, SINGLED_OUT, inclusive="left")]
    names = [name for name in undecided.index if name in model.inputs]
    correlation = _average_by_melt(model)[names].corr()
    pairs = ((a, b, float(correlation.loc[a, b])) for a, b in combinations(names, 2))
    return [(a, b, r) for a, b, r in pairs if abs(r) >= COLLINEARITY_THRESHOLD]


def find_family_markers(model: LifeModel) -> list[str]:
    """Return the inputs of `model` that vary mostly between families and are not singled out."""
    materials = model.data.materials
    if "family" not in materials.levels or not model.findings:
        return []
    values = _average_by_melt(model)
    fraction = values.groupby(materials.family_of_melt).transform("mean").var() / values.var()
    is_undecided = compute_support(model.findings[0].result)[model.inputs] < SINGLED_OUT
    return list(fraction.index[(fraction > FAMILY_VARIANCE_THRESHOLD) & is_undecided])


def _describe_families(model: LifeModel) -> list[str]:
    materials = model.data.materials
    if "family" not in materials.levels or not model.findings:
        return []
    labels = []
    for _, tests in model.data.table.groupby(materials.group_indices.family.to_numpy()):
        heats, grades = tests.heat.unique(), tests.get("grade", pd.Series()).dropna().unique()
        example = heats[0] if len(heats) == 1 else f"{len(heats):,} heats like {heats[0]}"
        labels.append(f"{grades[0]} ({example})" if len(grades) == 1 else example)
    families = format_list(labels, max_items=4)
    sentences = [f"The heats form {len(labels)} families, which are allowed for: {families}."]
    if markers := find_family_markers(model):
        names = format_names(markers, "or")
        sentences.append(f"The effect of {names} cannot be told from that of the grade or family.")
    return sentences


def _describe_limits(model: LifeModel, result: SearchResult) -> list[str]:
    sentences = []
    if pairs := [
        f"{get_display_name(a)} from {get_display_name(b)} (r = {r:+.2f})"
        for a, b, r in find_collinear_pairs(model, result)[:3]
    ]:
        sentences.append(f"These heats cannot tell {format_list(pairs, 'or')}: they vary together.")
    support, sizes = compute_support(result), result.sizes
    max_terms = sizes.index[-1]
    if max_terms < len(support) and sizes[max_terms] > MAX_CAP_PROBABILITY:
        sentences.append(
            f"The cap of {format_count(max_terms, 'term')} binds: models of that size hold "
            f"{sizes[max_terms]:.0%} of the probability. A candidate that is left out may still "
            f"act, so raise {format_parameter('max_terms')}."
        )
    elif unsupported := _find_unsupported(model, support):
        sentences.append(f"The data give no support to {format_names(unsupported, 'or')}.")
    if not result.exact:
        sentences.append(result.accuracy)
    if model.tilt is not None and not model.tilt.converged:
        sentences.append(f"For tilts: {model.tilt.accuracy}")
    unsearched = model.table[[n for n in list_descriptors(model.table) if n not in support]]
    if incomplete := [
        n for n, values in unsearched.items() if values.hasnans and values.nunique() > 1
    ]:
        sentences.append(f"Not searched, as some tests lack a value: {format_names(incomplete)}.")
    return sentences


def _find_unsupported(model: LifeModel, support: pd.Series) -> list[str]:
    """Return the candidates with low `support`, except likely tilts and family markers."""
    tilts = pd.Series(dtype=float) if model.tilt is None else compute_support(model.tilt)
    exempt = {*tilts.index[tilts > 0.5], *find_family_markers(model)}
    return [name for name in support.index[support < UNSUPPORTED] if name not in exempt]


def _describe_sample(model: LifeModel, result: SearchResult) -> list[str]:
    best = result.top(1).iloc[0]
    terms = " + ".join(map(get_display_name, best.terms)) or "no candidate"
    sentences = [f"The best single model has {terms}, with probability {best.probability:.1%}."]
    test_count, melt_count = len(model.table), len(model.data.materials.melts)
    if model.findings:
        sentences.append(
            f"The {test_count:,} tests count as "
            f"{format_count(melt_count, 'observation')} of composition."
        )
    elif test_count > melt_count:
        sentences.append(
            f"This method counts {test_count:,} tests on {melt_count:,} compositions as "
            "independent, so it can give false positives. The default method allows for that."
        )
    return sentences


def _average_by_melt(model: LifeModel) -> pd.DataFrame:
    data = model.data
    return data.table[model.inputs].groupby(data.materials.melt_of_test).mean()


def _format_probabilities(rows: pd.DataFrame) -> str:
    return format_list(
        f"{get_display_name(name)} ({min(p, 0.99):.2f}{'+' * (p >= 0.995)})"
        for name, p in zip(rows.candidate, rows.probability, strict=True)
    )


def _describe_step(name: str, step: float) -> str:
    if "×" in name:
        return f"One SD more of the product {get_display_name(name)}"
    size = format_quantity(name, step)
    if size.endswith("%"):
        return f"{size} more {name}"
    return f"A rise of {size} in {get_display_name(name)}"
