"""The searches of the default life model, with their outlier heats excluded."""

from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import cached_property

from analysis.creep.data.training import TrainingData
from analysis.creep.models.hierarchical.outlier_heats import (
    OutlierHeats,
    find_influential_heats,
    find_suspect_contents,
    find_suspect_zeros,
    get_extra_sds,
    impute_contents,
    select_shortlist,
)
from analysis.creep.models.hierarchical.search_problem import SearchProblem, build_search_problem
from analysis.creep.models.hierarchical.stages import CurveFitter
from analysis.selection.search import SearchResult


@dataclass(frozen=True)
class ScreenedSearch:
    """The `result` of a `problem`, without the outlier heats in `odd`.

    The problem's data have imputed values for suspect contents, and `unscreened_data` do not.
    """

    problem: SearchProblem
    result: SearchResult
    odd: tuple[OutlierHeats, ...]
    unscreened_data: TrainingData

    @cached_property
    def unscreened_result(self) -> SearchResult:
        """A search of the leading candidates that excludes no heat."""
        suspects = [outlier.candidate for outlier in self.odd if outlier.candidate]
        names = select_shortlist(self.problem, self.result, *suspects)
        return self.problem.replace_data(self.unscreened_data).run_search(names)


def search_shifts(
    fitter: CurveFitter, candidates: tuple[str, ...], executor: Executor | None = None
) -> ScreenedSearch:
    """Search `fitter.data`, on `executor`, for the `candidates` that shift a heat's curve.

    A method with no random effect excludes no heat.
    """
    outliers = find_suspect_contents(fitter, candidates)
    unscreened = impute_contents(fitter.data, [o for o in outliers if o.reason == "blank"])

    def search_without(excluded: list[OutlierHeats]) -> ScreenedSearch:
        imputed = replace(fitter, data=impute_contents(fitter.data, excluded))
        problem = build_search_problem(imputed, candidates)
        result = problem.run_search(None, get_extra_sds(excluded), executor)
        return ScreenedSearch(problem, result, tuple(excluded), unscreened)

    search = search_without(outliers)
    if fitter.options.method != "hierarchical":
        return search
    if zeros := find_suspect_zeros(search.problem, search.result, outliers):
        search = search_without(outliers + zeros)
    return _screen_lives(search, executor)


def search_tilts(
    shifts: ScreenedSearch | None, executor: Executor | None = None
) -> ScreenedSearch | None:
    """Search the data of `shifts`, on `executor`, for the candidates that tilt a heat's curve.

    The result is None without the default method, a numeric candidate that varies, and three melts
    that have more than one stress each.
    """
    if shifts is None or shifts.problem.fitter.options.method != "hierarchical":
        return None
    data, names = shifts.problem.data, shifts.problem.numeric_candidates
    stress_counts = data.table.stress_mpa.groupby(data.materials.melt_of_test).nunique()
    if (stress_counts > 1).sum() < 3 or not (data.table[names].nunique() > 1).any():
        return None
    problem = replace(shifts.problem, effect="tilt", candidates=tuple(names))
    outliers = tuple(o for o in shifts.odd if o.reason not in ("life", "influential"))
    result = problem.run_search(None, get_extra_sds(outliers), executor)
    return _screen_lives(replace(shifts, problem=problem, result=result, odd=outliers), executor)


def _screen_lives(search: ScreenedSearch, executor: Executor | None) -> ScreenedSearch:
    """Return `search`, repeated without its influential heats if it has any."""
    if not (influential := find_influential_heats(search.problem, search.result, search.odd)):
        return search
    outliers = (*search.odd, *influential)
    result = search.problem.run_search(None, get_extra_sds(outliers), executor)
    return replace(search, result=result, odd=outliers)
