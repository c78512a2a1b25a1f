"""Cross-validation of every model under the paper's evidence (Sakurai's Eqs. 13 and 14)."""

from collections.abc import Iterable
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from analysis.arrays import Floats, Indices, Mask, compute_r_factor
from analysis.errors import InputError
from analysis.selection.arguments import to_name_tuple
from analysis.selection.components import build_components, iter_r_factors, solve_coefficients
from analysis.selection.covariance import Independent
from analysis.selection.design import Design, make_design
from analysis.selection.engines.enumeration import enumerate_subsets
from analysis.selection.evidence.paper import Paper
from analysis.selection.options import validate_search_options
from analysis.selection.space import ModelSpace, make_space
from analysis.selection.workers import map_with_progress

MAX_VALIDATED_MODELS = 2**20  # the result has a row for every model


def draw_folds(n_rows: int, n_folds: int, repeats: int, rng: np.random.Generator) -> Indices:
    """Return random (repeat, row) fold labels, with fold sizes as equal as possible.

    Parameters
    ----------
    n_rows, n_folds, repeats
        Numbers of rows, of folds and of independent partitions.
    rng
        Source of the permutations.
    """
    return rng.permuted(np.tile(np.arange(n_rows) % n_folds, (repeats, 1)), axis=1)


def cross_validate(
    data: pd.DataFrame,
    response: str,
    candidates: Iterable[str],
    folds: ArrayLike,
    always: Iterable[str] = (),
    max_terms: int | None = None,
) -> pd.DataFrame:
    """Return the cross-validation error (CVE) of every model.

    The scaling and both precisions are refitted without each fold.

    Parameters
    ----------
    data, response, candidates, always, max_terms
        As in `exhaustive_search`.
    folds
        A fold label for each row, or a (repeat, row) array of them.

    Returns
    -------
    DataFrame
        Each model's `terms`; `cve`, the mean over folds of the mean squared error, in squared units
        of the response; and `cve_sd`, its uncorrected SD over the repeats.
    """
    candidates = to_name_tuple(candidates)
    validate_search_options(len(candidates), max_terms=max_terms)
    design = make_design(data, response, candidates, always)
    space = make_space(design, max_terms, "uniform", has_null=False)
    if space.n_models > MAX_VALIDATED_MODELS:
        raise InputError(
            f"{space.n_models:,} models exceed the limit of {MAX_VALIDATED_MODELS:,} for "
            "cross_validate. Pass fewer candidates, or set max_terms."
        )
    labels = [pd.factorize(repeat)[0] for repeat in np.atleast_2d(np.asarray(folds, dtype=object))]
    if any(len(repeat) != len(data) or repeat.min() < 0 or repeat.max() < 1 for repeat in labels):
        raise InputError(
            f"folds must have a label for each of the {len(data)} rows, and at least 2 labels."
        )
    held_out = [
        (i, codes == fold) for i, codes in enumerate(labels) for fold in range(codes.max() + 1)
    ]
    errors = np.zeros((len(labels), space.n_models))
    fits = map_with_progress(
        partial(_compute_fold_errors, design, space),
        [rows for _, rows in held_out],
        [space.n_models] * len(held_out),
        None,
    )
    for (repeat, _), fit in zip(held_out, fits, strict=True):
        errors[repeat] += fit[1] / (labels[repeat].max() + 1)
    return pd.DataFrame(
        {
            "terms": design.get_model_terms(fit[0]),
            "cve": errors.mean(axis=0),
            "cve_sd": errors.std(axis=0),
        }
    )


def _compute_fold_errors(design: Design, space: ModelSpace, held_out: Mask) -> tuple[Mask, Floats]:
    """Return every model's mask and mean squared error on one fold, in a fixed order."""
    training = design.select_rows(~held_out)
    scale = training.response_scaling[1]
    if scale == np.inf:
        raise InputError("folds leaves a training set in which the response is constant.")
    evidence = Paper.from_design(training, Independent().split(training.matrix), space.max_terms, 1)
    values = design.values[held_out]
    test = compute_r_factor(
        np.column_stack([training.standardise_inputs(values[:, :-1]), values[:, -1] / scale])
    )
    all_members, errors = [], []
    for subsets in enumerate_subsets(evidence, space.n_candidates, (), space.max_terms):
        energies = subsets.energies.reshape(evidence.n_nodes, -1)
        members = subsets.get_members(np.arange(energies.shape[1]))
        components = build_components(evidence, members, energies, np.ones(len(members)))
        coefficients = np.zeros((len(members), len(design.terms)))
        for indices, terms, factor in iter_r_factors(evidence, components):
            coefficients[indices[:, None], terms] = solve_coefficients(factor)
        all_members.append(members)
        errors.append(((coefficients @ test[:, :-1].T - test[:, -1]) ** 2).sum(axis=1))
    members = np.concatenate(all_members)
    order = np.lexsort(members.T)[1:]  # the first is the model with no candidate
    return members[order], np.concatenate(errors)[order] * scale**2 / held_out.sum()
