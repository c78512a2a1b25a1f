"""The exact engine: it enumerates every subset, and stores only running sums and a top list."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from typing import TypeVar

import numpy as np

from analysis.arrays import Floats, Indices, Mask
from analysis.errors import InputError, format_arguments, format_parameter
from analysis.selection import components
from analysis.selection.engines.accumulator import Accumulator, accumulate_chunk, merge_accumulators
from analysis.selection.engines.chains import Chains
from analysis.selection.engines.enumeration import enumerate_subsets
from analysis.selection.engines.node_selection import score_on_full_grid, select_nodes
from analysis.selection.engines.plan import Plan
from analysis.selection.workers import map_with_progress

Result = TypeVar("Result")

MAX_SUBSETS = 2**32
MAX_ENUMERATION_COST = 1.2e9  # subsets × `relative_cost`: about ten seconds on two cores
CAPPED_COST_RATIO = 4  # cost of a subset with `max_terms`, relative to without
RESTART_COST = 1e6  # of each combination of multi-column factors, which is factored afresh
# (Node, subset) pairs in one chunk: about 25 ms. The partition does not depend on the
# number of workers, so neither does the result.
CHUNK_SIZE = 2**22
MAX_FULL_GRID_PAIRS = 2**22  # below this, node selection costs more than it saves
TOP_MODEL_COUNT = 1024  # models stored; a request for more repeats the enumeration
PILOT_CHAINS = 32  # these find the models on which nodes are selected
TOLERANCE = 0.002  # on the mean error in F, over models drawn from the enumerated posterior


@dataclass(frozen=True)
class Enumeration:
    """The `Survey` of an enumeration on `active_plan`, a subset of the nodes of `full_plan`."""

    full_plan: Plan
    active_plan: Plan
    centre_nodes: Indices
    accumulator: Accumulator

    exact = True

    @property
    def inclusion(self) -> Floats:
        """Each candidate's inclusion probability."""
        return self.accumulator.inclusion

    @property
    def inclusion_error(self) -> Floats:
        """Zeros: an enumeration has no sampling error."""
        return np.zeros_like(self.inclusion)

    @property
    def sizes(self) -> Floats:
        """The probability of each number of candidates."""
        return self.accumulator.sizes

    @property
    def log_total(self) -> float:
        """ln Σ exp(−score) over all the models."""
        return self.accumulator.log_total

    def get_top_models(self, n: int) -> tuple[Floats, Mask]:
        """Return the scores, on the full grid, and the mask of the `n` best models."""
        accumulator = self.accumulator
        if n > TOP_MODEL_COUNT:
            accumulator = _accumulate_models(self.full_plan, n)
        elif self.active_plan is not self.full_plan:
            members = accumulator.members[: n + n // 8 + 4]
            scores = score_on_full_grid(self.full_plan, members, self.centre_nodes)
            if np.abs(scores - accumulator.scores[: len(scores)]).max() < 0.5:
                order = np.argsort(scores, kind="stable")[:n]
                return scores[order], members[order]
            accumulator = self._full_accumulator
        return accumulator.scores[:n], accumulator.members[:n]

    def draw_components(self) -> components.MixtureComponents:
        """Return the mixture components, by a second enumeration with `log_total` known."""
        chunks = _map_chunks(partial(_draw_chunk, log_total=self.log_total), self.active_plan)
        return components.concatenate_components(each for chunk in chunks for each in chunk)

    @cached_property
    def _full_accumulator(self) -> Accumulator:
        """The top list on the full grid, for models that the selected nodes score inaccurately."""
        return _accumulate_models(self.full_plan, TOP_MODEL_COUNT)


def should_enumerate(plan: Plan) -> bool:
    """Return whether the size of `plan` implies at most about ten seconds on two cores."""
    space, evidence = plan.space, plan.evidence
    subset_cost = evidence.relative_cost + len(space.products) / 8
    if space.max_terms < space.n_candidates:
        subset_cost *= CAPPED_COST_RATIO
    restarts = replace(space, n_candidates=len(evidence.block_widths)).count_subsets() - 1
    return space.count_subsets() * subset_cost + restarts * RESTART_COST <= MAX_ENUMERATION_COST


def enumerate_models(full_plan: Plan, executor: Executor | None) -> Enumeration:
    """Score every model of `full_plan` on `executor`, and return the `Survey`."""
    _check_subset_count(full_plan)
    n_nodes = full_plan.evidence.n_nodes
    is_large = n_nodes > 1 and full_plan.space.count_subsets() * n_nodes > MAX_FULL_GRID_PAIRS
    engine = enumerate_on_selected_nodes if is_large else enumerate_on_full_grid
    return engine(full_plan, executor)


def enumerate_on_full_grid(full_plan: Plan, executor: Executor | None) -> Enumeration:
    """Return the `Survey` of `full_plan` on all its nodes, computed on `executor`."""
    accumulator = _accumulate_models(full_plan, TOP_MODEL_COUNT, executor)
    return Enumeration(full_plan, full_plan, np.arange(full_plan.evidence.n_nodes), accumulator)


def enumerate_on_selected_nodes(full_plan: Plan, executor: Executor | None) -> Enumeration:
    """Return the `Survey` of `full_plan` on nodes selected by pilot chains, on `executor`.

    The enumeration draws validation models. If their scores are inaccurate, they join the pilot
    models and it runs again.
    """
    members, centre_nodes = _run_pilot_chains(full_plan)
    for _ in range(3):
        active_plan = select_nodes(full_plan, members, centre_nodes)
        accumulator = _accumulate_models(active_plan, TOP_MODEL_COUNT, executor)
        approximate = active_plan.scores(active_plan.evidence.on_every_node(accumulator.draws))[0]
        accurate = score_on_full_grid(full_plan, accumulator.draws, centre_nodes)
        if np.abs(approximate - accurate).mean() < TOLERANCE:
            return Enumeration(full_plan, active_plan, centre_nodes, accumulator)
        members = np.vstack([members, accumulator.draws])
    return enumerate_on_full_grid(full_plan, executor)


def _check_subset_count(plan: Plan) -> None:
    space = plan.space
    if space.count_subsets() > MAX_SUBSETS:
        limits = range(space.max_terms)
        largest_allowed = max(
            k for k in limits if replace(space, max_terms=k).count_subsets() <= MAX_SUBSETS
        )
        raise InputError(
            f"{space.n_candidates} candidates make {space.count_subsets():,} models, above the "
            f"limit of {MAX_SUBSETS:,} for {format_arguments(exact=True)}. Omit it, select fewer "
            f"candidates, or set {format_parameter('max_terms')} to {largest_allowed} or less."
        )


def _run_pilot_chains(plan: Plan) -> tuple[Mask, Indices]:
    """Return models from the posterior, a tempered one and the modes, and the modes' nodes."""
    chains = Chains.from_random_models(plan, PILOT_CHAINS, np.random.default_rng(0))
    chains.burn_in(plan, 2)
    pilots = [chains.copy_at_temperature(temperature) for temperature in (1, 1.5, 0)]
    for pilot in pilots:
        pilot.sweep_blocks(plan)
    return np.unique(np.vstack([pilot.members for pilot in pilots]), axis=0), pilots[-1].nodes


def _map_chunks(
    function: Callable[[Plan, tuple[bool, ...]], Result],
    plan: Plan,
    executor: Executor | None = None,
) -> Iterator[Result]:
    """Yield `function(plan, prefix)` for every chunk of the model space."""
    prefixes = list(plan.space.iter_prefixes(CHUNK_SIZE // plan.evidence.n_nodes))
    sizes = [plan.space.count_subsets(prefix) for prefix in prefixes]
    return map_with_progress(partial(function, plan), prefixes, sizes, executor)


def _accumulate_models(plan: Plan, top_count: int, executor: Executor | None = None) -> Accumulator:
    return reduce(
        partial(merge_accumulators, top_count=top_count),
        _map_chunks(partial(accumulate_chunk, top_count=top_count), plan, executor),
    )


def _draw_chunk(
    plan: Plan, prefix: tuple[bool, ...], log_total: float
) -> list[components.MixtureComponents]:
    evidence, space, max_count = plan.evidence, plan.space, components.MAX_COMPONENTS
    counts = space.n_models, space.n_models * evidence.n_settings
    model_step, component_step = ((count > max_count) / max_count for count in counts)
    # Phases must differ between batches, or batches of small weight would never be sampled.
    phases = np.random.default_rng([len(prefix), *prefix])
    drawn = []
    for subsets in enumerate_subsets(evidence, space.n_candidates, prefix, space.max_terms):
        scores = plan.scores(subsets)
        weights = np.exp(-scores.ravel() - log_total)
        models, weights = components.resample_weights(weights, model_step, phases.random())
        if len(models):
            tail, head = np.unravel_index(models, scores.shape)
            selected = subsets.get_members(models), subsets.energies[:, tail, head], weights
            drawn.append(
                components.build_components(evidence, *selected, component_step, phases.random())
            )
    return drawn
