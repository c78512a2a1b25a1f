"""Detection of the heats that would mislead a search.

An outlier heat still contributes to the curve. Its intercept, or its stress slope, gets a large
prior variance, so that it carries no information about composition.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from analysis.arrays import Floats, Indices
from analysis.creep.data.families import COMPOSITION_TOLERANCE, MAX_TRACE_CONTENT
from analysis.creep.data.training import TrainingData
from analysis.creep.models.hierarchical.search_problem import SearchProblem
from analysis.creep.models.hierarchical.stages import CurveFitter
from analysis.creep.models.support import SINGLED_OUT, compute_support, rank_by_support
from analysis.schema import list_elements
from analysis.selection.search import SearchResult

Reason = Literal["blank", "content", "zero", "life", "influential"]
EXCLUDED_SD = 3.0  # decades: large enough for a melt's random effect to have a flat prior


@dataclass(frozen=True)
class OutlierHeats:
    """Heats that a search excluded.

    Attributes
    ----------
    heats, melts
        Their names, and their melt indices.
    reason
        "blank" (a content is missing), "content" (one is far from the others), "zero" (zeros seem
        to mean "not analysed"), "life" (far from the others' prediction) or "influential" (a
        candidate is singled out only because of it).
    candidate
        The candidate concerned, unless the reason is "life".
    sd
        The additional SD of their random effects, in decades.
    """

    heats: tuple[str, ...]
    melts: tuple[int, ...]
    reason: Reason
    candidate: str | None
    sd: float


def find_suspect_contents(fitter: CurveFitter, candidates: Sequence[str]) -> list[OutlierHeats]:
    """Return the melts whose content of a candidate is blank, or far from their family's.

    A method with no random effect cannot exclude a heat, so it takes every content as given.
    """
    if fitter.options.method != "hierarchical":
        return []
    config, all_melts = fitter.config, fitter.data.materials.melts
    is_blank = all_melts.filter(set(candidates) - {"grade"}).sort_index(axis=1).isna()
    outliers = [
        _build_outlier(fitter, is_blank.index[is_blank[name]], "blank", name)
        for name in is_blank.columns[is_blank.any()]
    ]
    for name, melts, contents in _iter_family_contents(fitter, candidates):
        # The range of a few contents is often small by chance.
        min_ratio = config.suspect_z * max(8 / (len(contents) - 2), 1)
        for order in np.argsort(contents), np.argsort(-contents):
            extreme, others = contents[order[0]], contents[order[1:]]
            if abs(extreme - others[0]) > min_ratio * np.ptp(others) > 0:
                outliers.append(_build_outlier(fitter, melts[order[:1]], "content", name))
    return outliers


def impute_contents(data: TrainingData, outliers: Sequence[OutlierHeats]) -> TrainingData:
    """Return `data` with the suspect content of each of `outliers` set to its family's median."""
    if not outliers:
        return data
    table, materials = data.table.copy(), data.materials
    melts, family, melt = materials.melts.copy(), materials.family_of_melt, materials.melt_of_test
    for outlier in outliers:
        name, is_suspect = outlier.candidate, melts.index.isin(outlier.melts)
        others = melts[name][~is_suspect].dropna()
        medians = others.groupby(family[others.index]).median().reindex(family)
        melts[name] = melts[name].mask(is_suspect, medians.fillna(others.median()).to_numpy())
        table[name] = table[name].mask(is_suspect[melt], melts[name].to_numpy()[melt])
    return TrainingData(table, replace(materials, melts=melts))


def find_suspect_zeros(
    problem: SearchProblem, result: SearchResult, excluded: Sequence[OutlierHeats]
) -> list[OutlierHeats]:
    """Return the zeros among substantial contents that fit better as unknown contents.

    `result` is the search of `problem` without the `excluded` heats.
    """
    fitter, extra_sds, outliers = problem.fitter, get_extra_sds(excluded), []
    for name, melts, contents in _iter_family_contents(fitter, problem.candidates):
        zeros, others = melts[contents == 0], contents[contents > 0]
        if 0 < len(zeros) < len(others) and 5 * others.min() > others.max() > others.min():
            outlier = _build_outlier(fitter, zeros, "zero", name)
            names = select_shortlist(problem, result, name)
            # An unknown content makes a melt's intercept as uncertain as any melt's.
            unknown_sds = dict.fromkeys(outlier.melts, problem.melt_sd) | extra_sds
            imputed = problem.replace_data(impute_contents(problem.data, [outlier]))
            log_bayes_factor = (
                imputed.run_search(names, unknown_sds).log_evidence
                - problem.run_search(names, extra_sds).log_evidence
            )
            if log_bayes_factor > np.log(fitter.config.bayes_factor):
                outliers.append(outlier)
    return outliers


def find_influential_heats(
    problem: SearchProblem, result: SearchResult, excluded: Sequence[OutlierHeats]
) -> list[OutlierHeats]:
    """Return the melts whose lives are outliers, or on which a singled-out candidate depends.

    `result` is the search of `problem` without the `excluded` heats.
    """
    names, outliers = select_shortlist(problem, result), list(excluded)
    for _ in range(problem.fitter.config.max_outlier_heats):
        outlier = _find_next_outlier(problem, result, names, get_extra_sds(outliers))
        if outlier is None:
            break
        outliers.append(outlier)
        result = problem.run_search(names, get_extra_sds(outliers))
    return outliers[len(excluded) :]


def get_extra_sds(outliers: Sequence[OutlierHeats]) -> dict[int, float]:
    """Return the `extra_sds` with which `SearchProblem.run_search` excludes `outliers`."""
    return {melt: outlier.sd for outlier in outliers for melt in outlier.melts}


def select_shortlist(problem: SearchProblem, result: SearchResult, *required: str) -> list[str]:
    """Return the leading candidates of `result`, all that it singles out, and those `required`."""
    support = compute_support(result).reindex(problem.candidates).dropna().round(9)
    leading = support.nlargest(problem.fitter.config.shortlist_size).index
    selected = {*leading, *_list_singled_out(result), *required, *problem.data.materials.factors}
    return [name for name in problem.candidates if name in selected]


def _find_next_outlier(
    problem: SearchProblem, result: SearchResult, names: list[str], extra_sds: dict[int, float]
) -> OutlierHeats | None:
    """Select suspects by least squares on the melts, and test each by a search of `names`."""
    fitter, config = problem.fitter, problem.fitter.config
    melt_count = len(problem.data.materials.melts)
    numeric = set(names) & set(problem.numeric_candidates)
    models = [(), *(tuple(n for n in terms if n in numeric) for terms in result.top(5).terms)]
    diagnostics = [_compute_loo_statistics(problem, m, extra_sds) for m in dict.fromkeys(models)]
    # The largest residual of many melts is larger by chance.
    multiplicity = max(melt_count, 10)
    min_z = np.sqrt(config.suspect_z**2 + 2 * np.log(multiplicity / 10))
    suspects = {int(z.argmax()) for z, _ in diagnostics if z.max() > min_z}
    if suspects and melt_count - len(extra_sds) >= config.min_screened_melts:
        log_evidence = {
            melt: problem.run_search(
                names, extra_sds | {melt: config.gross_outlier_residual}
            ).log_evidence
            for melt in sorted(suspects)
        }
        melt = max(log_evidence, key=log_evidence.__getitem__)
        log_bayes_factor = log_evidence[melt] - problem.run_search(names, extra_sds).log_evidence
        if log_bayes_factor > np.log(multiplicity * config.bayes_factor):
            return _build_outlier(fitter, [melt], "life")
    for name in _list_singled_out(result):
        for parent in [parent for parent in name.split("×") if parent in names]:
            t = next((t[parent] for _, t in diagnostics if parent in t), None)
            if t is not None and (t.min() < config.outlier_z or parent != name):
                melt = int(t.idxmin())
                reduced = problem.run_search(names, extra_sds | {melt: EXCLUDED_SD})
                if compute_support(reduced).get(name, 1) < config.min_robust_support:
                    outlier = _build_outlier(fitter, [melt], "influential", name)
                    # Exclusion must not single out another candidate: downweight instead.
                    if set(_list_singled_out(reduced)) - set(_list_singled_out(result)):
                        return replace(outlier, sd=problem.melt_sd)
                    return outlier
    return None


def _compute_loo_statistics(
    problem: SearchProblem, terms: Sequence[str], extra_sds: dict[int, float]
) -> tuple[Floats, pd.DataFrame]:
    """Return each melt's studentised residual, and the |t| of each of `terms` without that melt."""
    candidates, families, response = problem.melt_regression
    is_used = ~np.isin(np.arange(len(response)), list(extra_sds))
    x = np.column_stack([candidates[list(terms)], families]) * is_used[:, None]
    y = response * is_used
    inverse_gram = np.linalg.pinv(x.T @ x, hermitian=True)
    influence, coefficients = x @ inverse_gram, inverse_gram @ x.T @ y
    one_minus_leverage = np.maximum(1 - (influence * x).sum(axis=1), 1e-9)
    residuals, dof = y - x @ coefficients, max(is_used.sum() - x.shape[1] - 1, 1)
    variance = np.maximum(residuals @ residuals - residuals**2 / one_minus_leverage, 1e-12) / dof
    loo_coefficients = coefficients - influence * (residuals / one_minus_leverage)[:, None]
    loo_inverse_diagonal = inverse_gram.diagonal() + influence**2 / one_minus_leverage[:, None]
    sds = np.sqrt(variance[:, None] * loo_inverse_diagonal + 1e-30)
    t = pd.DataFrame(np.abs(loo_coefficients / sds)[:, : len(terms)], columns=list(terms))
    return np.abs(residuals) / np.sqrt(variance * one_minus_leverage), t[is_used]


def _list_singled_out(result: SearchResult) -> list[str]:
    return list(rank_by_support(result, SINGLED_OUT).index)


def _iter_family_contents(
    fitter: CurveFitter, candidates: Sequence[str]
) -> Iterator[tuple[str, Indices, Floats]]:
    """Yield each element of `candidates` with a family's analysed melts and their contents.

    It omits small families, and an element that is 0 in some melts and a trace in the others.
    """
    materials = fitter.data.materials
    for name in [name for name in list_elements(materials.melts) if name in candidates]:
        all_contents = materials.melts[name].to_numpy(float)
        max_trace = min(COMPOSITION_TOLERANCE.get(name, np.inf), MAX_TRACE_CONTENT)
        for family in range(materials.family_of_melt.max() + 1):
            melts = np.flatnonzero((materials.family_of_melt == family) & ~np.isnan(all_contents))
            contents = all_contents[melts]
            is_large = len(melts) >= fitter.config.min_screened_melts
            if is_large and (contents.min() > 0 or contents.max() > max_trace):
                yield name, melts, contents


def _build_outlier(
    fitter: CurveFitter,
    melts: Sequence[int] | Indices,
    reason: Reason,
    candidate: str | None = None,
) -> OutlierHeats:
    heats = fitter.data.table.heat[np.isin(fitter.data.materials.melt_of_test, melts)].unique()
    return OutlierHeats(tuple(heats), tuple(map(int, melts)), reason, candidate, EXCLUDED_SD)
