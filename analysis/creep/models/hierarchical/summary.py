"""The summary of the fitted mean curve: its Larson–Miller constant, direction and factors."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.arrays import Floats
from analysis.creep.models.curve import Curve
from analysis.creep.models.hierarchical.heat_curves import (
    FACTOR,
    SCALE,
    TABLE,
    HeatCurves,
    ModelInputs,
)
from analysis.creep.models.hierarchical.stages import CurveFitter
from analysis.formatting import format_list
from analysis.regression.variances import scale_features

MAX_SUMMARY_TESTS = 2000


def summarise_curve(fitter: CurveFitter, curves: HeatCurves) -> Curve:
    """Return the summary of the mean curve of `curves`, averaged over the tests of `fitter`."""
    basis, mean_curve = curves.spec.basis, curves.posterior_mean.evaluate_mean_curve
    inputs = _sample_ruptures(fitter, curves)
    x, r = inputs.centred_log_stress, inputs.temperature_ratio
    low, high = (float(basis.median_log_stress + end) for end in basis.centred_log_stress_range)
    stress_exponent = (mean_curve(x - 0.01, r) - mean_curve(x, r)).mean() / 0.01
    is_decreasing = bool(stress_exponent > 0.2 and high - low > 1e-3)
    if basis.constant is None:
        constant, sd = _estimate_constant(curves, inputs)
        is_estimated = sd < 0.7 * basis.config.constant_sd
        source = "estimated" if is_estimated else "mostly from its prior, as the tests say little"
        constant_note = f"C = {constant:.1f} ± {sd:.1f}, {source}."
    else:
        constant, sd, constant_note = basis.constant, None, f"C = {basis.constant:g}, fixed."
    notes = constant_note, *_describe_form(fitter)
    return Curve(constant, sd, basis.degree or 1, (low, high), is_decreasing, notes)


def _describe_form(fitter: CurveFitter) -> Iterator[str]:
    """Yield sentences on the shape of the curve, its extrapolation, and any flat heats."""
    degree, config = fitter.options.degree, fitter.config.extrapolation
    if degree:
        yield f"Mean stress curve of degree {degree}, fixed."
    else:
        yield (
            "The mean curve is a Larson–Miller curve with a smooth correction, and each heat has "
            "its own level, slope and curvature about it."
        )
    blend = "" if degree else "moves towards an average of three-parameter forms, "
    yield (
        f"Past the longest informative test, the curve {blend}loses "
        f"{1 - 10**-config.strength_loss:.0%} of its strength per decade of life, and gains an SD "
        f"of {np.log(10) * config.strength_sd:.0%} in strength per square root of a decade."
    )
    if names := [heat for heats in fitter.flat_heats for heat in heats]:
        yield (
            f"Check heat {format_list(names, max_items=8)}: life falls far less with stress than "
            "in the other heats, so those tests have a separate curve and do not affect a new heat."
        )


def estimate_level_effects(fitter: CurveFitter, curves: HeatCurves) -> pd.DataFrame:
    """Return `LifeModel.level_effects`: each level's mean change in life over the mean slope."""
    spec, rows, inputs = curves.spec, [], _sample_ruptures(fitter, curves)
    x = inputs.centred_log_stress - curves.posterior_mean.compute_scaling(inputs)
    values = curves.posterior_mean.evaluate_basis(x, inputs.temperature_ratio)
    slope = max(values[SCALE].mean(), 1)
    means = {name: value.mean(axis=0, keepdims=True) / slope for name, value in values.items()}
    for factor, levels in fitter.data.materials.factors.items():
        key = FACTOR.format(factor)
        for level, indicators in zip(levels[1:], np.eye(len(levels) - 1), strict=True):
            row = replace(inputs[:1], loadings=inputs[:1].loadings | {key: indicators[None]})
            features = spec.build_features(row, means)
            mask = [term.loadings == key for term in spec.active_terms]
            rows.append((factor, level, *_predict_shared(curves, features, mask, row)))
    return pd.DataFrame(rows, columns=["factor", "level", "mean", "sd"])


def _sample_ruptures(fitter: CurveFitter, curves: HeatCurves) -> ModelInputs:
    data = fitter.data
    ruptures = np.flatnonzero(~data.is_censored & ~fitter.is_flat)
    rows = ruptures[:: len(ruptures) // MAX_SUMMARY_TESTS + 1]
    return curves.spec.build_inputs(data.table.iloc[rows], data.materials.group_indices.iloc[rows])


def _predict_shared(
    curves: HeatCurves, features: list[Floats], mask: list[bool], inputs: ModelInputs
) -> tuple[float, float]:
    """Return the posterior mean and SD of the table-level terms in `mask`, at the mean features."""
    spec = curves.spec
    means = [block.mean(axis=0, keepdims=True) * m for block, m in zip(features, mask, strict=True)]
    scaled = scale_features(spec.components, means, curves.estimate.variances)
    mean, variance = curves.solution.predict(scaled, spec.stack_group_indices(inputs[:1]))
    return float(mean[0]), float(np.sqrt(variance[0]))


def _estimate_constant(curves: HeatCurves, inputs: ModelInputs) -> tuple[float, float]:
    """Return the posterior mean and SD of the mean of r ∂y/∂r − y over `inputs`.

    For a Larson–Miller curve y, that expression equals C everywhere.
    """
    spec, step = curves.spec, 1e-3
    x, r = inputs.centred_log_stress, inputs.temperature_ratio
    values, stepped = (curves.posterior_mean.evaluate_basis(x, r * f) for f in (1, 1 + step))
    functional = {name: (stepped[name] - values[name]) / step - values[name] for name in values}
    mask = [term.level == TABLE and not term.loadings for term in spec.active_terms]
    mean, sd = _predict_shared(curves, spec.build_features(inputs, functional), mask, inputs)
    return spec.basis.config.constant_mean + mean, sd
