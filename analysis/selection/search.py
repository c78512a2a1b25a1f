"""The exhaustive search and its result."""

from collections.abc import Iterable
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.arrays import Floats
from analysis.errors import InputError
from analysis.selection.arguments import to_name_pairs, to_name_tuple
from analysis.selection.components import build_components
from analysis.selection.covariance import Covariance, Whitener
from analysis.selection.design import Design, make_design
from analysis.selection.engines.exact import enumerate_models, should_enumerate
from analysis.selection.engines.plan import Plan, Survey
from analysis.selection.engines.sampler import TARGET_ERROR, sample_models
from analysis.selection.evidence import EVIDENCES
from analysis.selection.groups import make_groups
from analysis.selection.options import require_count, validate_search_options
from analysis.selection.posterior import Posterior
from analysis.selection.space import make_space
from analysis.selection.subsets import Subsets


@dataclass(frozen=True, repr=False)
class SearchResult:
    """The posterior over models."""

    method: str
    _design: Design
    _covariance: Covariance
    _whitener: Whitener
    _plan: Plan
    _survey: Survey

    def __repr__(self) -> str:
        excluded = f"; excluded: {', '.join(map(str, self.set_aside))}" if self.set_aside else ""
        sampled = "" if self.exact else f". {self.accuracy.removesuffix('.')}"
        models = f"{self.n_models:,} models" if self.exact else f"{self.n_models:.2g} models"
        return f"<SearchResult: {models} under the {self.method} evidence{excluded}{sampled}>"

    @property
    def exact(self) -> bool:
        """Whether every subset was scored. If not, the models were sampled."""
        return self._survey.exact

    @property
    def converged(self) -> bool:
        """Whether every inclusion probability has a standard error of 0.005 or less."""
        return bool(self._survey.inclusion_error.max() <= TARGET_ERROR)

    @property
    def accuracy(self) -> str:
        """A sentence that states the engine and its largest standard error."""
        if self.exact:
            return "Every model was scored."
        error = np.ceil(self._survey.inclusion_error.max() * 1000) / 1000
        summary = f"The models were sampled, with standard errors of up to {error:.3f}"
        if self.converged:
            return f"{summary} in the inclusion probabilities."
        return (
            f"{summary} in the inclusion probabilities. The sampler reached its budget before "
            f"{TARGET_ERROR}, so the true errors may be larger. Use fewer candidates."
        )

    @property
    def set_aside(self) -> tuple[str, ...]:
        """The excluded terms: constant ones, and fixed ones that earlier fixed terms span."""
        return self._design.excluded

    @property
    def levels(self) -> dict[str, tuple[str, ...]]:
        """The levels of each text candidate, with the reference level (the most frequent) first."""
        return dict(self._design.levels)

    @property
    def n_models(self) -> int:
        """The number of models in the model space."""
        return self._plan.space.n_models

    @property
    def log_evidence(self) -> float:
        """ln Σ prior × evidence over the models.

        It can be compared between searches that share the method, the response and `always`.
        """
        return self._survey.log_total - self._plan.space.log_total - self._plan.evidence.baseline

    @property
    def inclusion(self) -> pd.Series:
        """Each candidate's posterior inclusion probability."""
        return self._to_candidate_series(self._survey.inclusion.clip(0, 1), "inclusion")

    @property
    def inclusion_error(self) -> pd.Series:
        """The standard error of each inclusion probability, which is 0 in an exact search."""
        return self._to_candidate_series(self._survey.inclusion_error, "inclusion_error")

    @property
    def prior_inclusion(self) -> pd.Series:
        """Each candidate's prior inclusion probability, under `model_prior` and `max_terms`."""
        return self._to_candidate_series(self._plan.space.prior_inclusion, "prior_inclusion")

    @property
    def sizes(self) -> pd.Series:
        """The posterior probability of each number of candidates, products included."""
        probabilities = self._survey.sizes[: self._plan.space.max_terms + 1]
        return pd.Series(probabilities, name="probability").rename_axis("terms")

    def _to_candidate_series(self, values: Floats, name: str) -> pd.Series:
        return pd.Series(
            values[self._design.requested_order], list(self._design.requested), name=name
        )

    def top(self, n: int = 15) -> pd.DataFrame:
        """Return the `n` most probable models: `terms`, `free_energy` and `probability`.

        Singular subsets under a g-prior have no finite free energy, and are omitted. A sampled
        search lists at most 1,024 models, with estimated probabilities.
        """
        require_count("n", n)
        scores, members = self._survey.get_top_models(min(int(n), self.n_models))
        negative_log_prior = self._plan.space.compute_negative_log_prior(
            Subsets.from_members(members, scores[None])
        )
        columns = {
            "terms": self._design.get_model_terms(members),
            "free_energy": scores - np.ravel(negative_log_prior),
            "probability": np.exp(-scores - self._survey.log_total).clip(max=1),
        }
        return pd.DataFrame(columns, pd.RangeIndex(1, len(scores) + 1, name="rank"))

    @cached_property
    def averaged(self) -> Posterior:
        """The posterior averaged over models."""
        return Posterior(
            self._design, self._plan.evidence, self._whitener, self._survey.draw_components()
        )

    @property
    def coefficients(self) -> pd.DataFrame:
        """Coefficients averaged over models, counting 0 where a model omits the term."""
        return self.averaged.coefficients

    def predict(self, new: pd.DataFrame, level: float = 0.9) -> pd.DataFrame:
        """Return `Posterior.predict` for `new` at `level`, averaged over models."""
        return self.averaged.predict(new, level)

    def model(self, terms: Iterable[str]) -> Posterior:
        """Return the posterior of the single model with the candidates in `terms`."""
        terms = set(to_name_tuple(terms, "terms"))
        design = self._design.drop_terms(set(self._design.requested) - terms)
        if missing := terms - set(design.requested):
            raise InputError(
                f"terms must be candidates, with their parents; got {sorted(missing, key=str)}."
            )
        return _fit_posterior(design, self._covariance, self.method)


def exhaustive_search(
    data: pd.DataFrame,
    response: str,
    candidates: Iterable[str],
    always: Iterable[str] = (),
    groups: str | None = None,
    method: str = "hierarchical",
    max_terms: int | None = None,
    executor: Executor | None = None,
    *,
    batches: str | None = None,
    covariance: Covariance | None = None,
    interactions: Iterable[tuple[str, str]] = (),
    model_prior: str = "uniform",
    node_density: float = 1,
    exact: bool | None = None,
) -> SearchResult:
    """Score the linear model of `response` on every subset of `candidates`.

    Parameters
    ----------
    data
        One row per observation.
    response, candidates
        The name of the column to explain, and those of the columns to select among. A text or
        categorical candidate enters or leaves a model with all its levels, and has a coefficient
        "name[level]" for each level's difference from the most frequent one.
    always
        Columns that every model has, besides the intercept.
    groups
        The column that names each row's heat, for the hierarchical evidence. Without it, rows
        with identical candidate values form one group.
    method
        "hierarchical", "g-prior", "hyper-g", "jzs" or "paper".
    max_terms
        Search only the subsets of at most this many candidates.
    executor
        Any `concurrent.futures` executor. The default is a thread on every core.
    batches
        The column that distinguishes the batches of one group, such as its heat treatments. Each
        batch then has a random effect too.
    covariance
        The covariance of the errors, instead of `groups` and `batches`: `Independent(weights)`,
        or any other `covariance.Covariance`. Only the hierarchical evidence allows ρ > 0.
    interactions
        Pairs of columns whose product is a candidate that enters only with both parents.
    model_prior
        "uniform", or "beta-binomial" to make every number of candidates equally likely.
    node_density
        Multiplies the hierarchical evidence's nodes for ρ and for τ, to check convergence.
    exact
        True scores every subset, and False samples. None scores every subset if their number
        suggests about ten seconds or less on two cores.

    Returns
    -------
    SearchResult
        The inclusion probabilities, the best models, and coefficients and predictions.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> data = pd.DataFrame(rng.normal(size=(50, 3)), columns=["a", "b", "c"])
    >>> data["y"] = 2 * data.b + rng.normal(size=50)
    >>> result = exhaustive_search(data, "y", ["a", "b", "c"])
    >>> result.n_models, result.top(1).terms.item()
    (8, ('b',))
    """
    candidates, interactions = to_name_tuple(candidates), to_name_pairs(interactions)
    validate_search_options(
        len(candidates),
        method=method,
        max_terms=max_terms,
        executor=executor,
        batches=batches,
        interactions=interactions,
        model_prior=model_prior,
        node_density=node_density,
        exact=exact,
    )
    design = make_design(data, response, candidates, always, interactions)
    design = EVIDENCES[method].drop_redundant_terms(design)
    covariance = _choose_covariance(data, design, groups, batches, covariance)
    space = make_space(design, max_terms, model_prior, EVIDENCES[method].has_null)
    whitener = covariance.split(design.matrix)
    evidence = EVIDENCES[method].from_design(design, whitener, space.max_terms, node_density)
    plan = Plan(evidence, space)
    is_exact = should_enumerate(plan) if exact is None else exact
    survey = (enumerate_models if is_exact else sample_models)(plan, executor)
    return SearchResult(method, design, covariance, whitener, plan, survey)


def fit_model(
    data: pd.DataFrame,
    response: str,
    terms: Iterable[str],
    always: Iterable[str] = (),
    groups: str | None = None,
    method: str = "hierarchical",
    *,
    batches: str | None = None,
    covariance: Covariance | None = None,
) -> Posterior:
    """Return the posterior of the single model with the columns in `terms`.

    Parameters
    ----------
    data, response, always, groups, method, batches, covariance
        As in `exhaustive_search`.
    """
    terms = to_name_tuple(terms, "terms")
    validate_search_options(len(terms), method=method, batches=batches)
    design = EVIDENCES[method].drop_redundant_terms(make_design(data, response, terms, always))
    covariance = _choose_covariance(data, design, groups, batches, covariance)
    return _fit_posterior(design, covariance, method)


def _choose_covariance(
    data: pd.DataFrame,
    design: Design,
    groups: str | None,
    batches: str | None,
    covariance: Covariance | None,
) -> Covariance:
    if covariance is None:
        return make_groups(data, design, groups, batches)
    if isinstance(covariance, str | type | pd.Series) or not hasattr(covariance, "split"):
        raise InputError(
            "covariance must be an object with a split method, such as Independent(weights); "
            f"got a {type(covariance).__name__}."
        )
    if groups is not None or batches is not None:
        raise InputError(
            f"covariance excludes groups and batches; got groups={groups!r}, batches={batches!r}."
        )
    return covariance


def _fit_posterior(design: Design, covariance: Covariance, method: str) -> Posterior:
    whitener, members = covariance.split(design.matrix), np.ones((1, len(design.candidates)), bool)
    evidence = EVIDENCES[method].from_design(design, whitener, members.size, 1)
    energies = evidence.on_every_node(members).energies[:, 0]
    if energies.min() == np.inf:
        raise InputError(f"method={method!r} cannot fit the collinear terms {design.requested}.")
    components = build_components(evidence, members, energies, np.ones(1))
    return Posterior(design, evidence, whitener, components)
