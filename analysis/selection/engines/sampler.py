"""The sampling engine: independent chains, whose variance gives the error of their mean."""

from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from analysis.arrays import Floats, Indices, Mask
from analysis.selection import components
from analysis.selection.engines import bridge
from analysis.selection.engines.chains import BLOCK_SIZE, Chains, Modes
from analysis.selection.engines.node_selection import score_on_full_grid, select_nodes
from analysis.selection.engines.plan import Plan
from analysis.selection.workers import make_progress_bar, map_bounded, open_executor

TARGET_ERROR = 0.005  # the sampler stops once no inclusion probability has a larger standard error
CHAINS = 256
SWEEPS = 4  # per round; the standard errors are checked after each round
MIN_ROUNDS = 4
MAX_COST = 2e7  # the budget, in weighted block draws: a minute or two on two cores
MAX_MODES, JUMPS = 32, 3  # jumps between the modes precede each sweep
DRAWS = 2**13  # models kept, for the coefficients and predictions
MAX_LISTED = 1024


@dataclass(frozen=True)
class _Round:
    """The draws of some chains in `SWEEPS` sweeps."""

    inclusion_sums: Floats  # (chain, candidate): the sum over sweeps of weight × probability
    members: Mask  # (chain, sweep, candidate)
    weights: Floats  # (chain, sweep)


@dataclass(frozen=True)
class Sample:
    """The `Survey` of the chains. `draws` are in order of chain."""

    full_plan: Plan
    inclusion: Floats
    inclusion_error: Floats
    sizes: Floats
    draws: Mask
    weights: Floats
    modes: Modes
    _scores: dict[bytes, float] = field(default_factory=dict)  # of the models scored so far

    exact = False

    @cached_property
    def log_total(self) -> float:
        """An estimate of ln Σ exp(−score) over all the models."""
        return bridge.estimate_log_total(
            self._score_models, self.draws, self.weights, np.random.default_rng(0)
        )

    def get_top_models(self, n: int) -> tuple[Floats, Mask]:
        """Return the scores and mask of the `n` best models, by local search from the draws."""
        n, flips = min(n, MAX_LISTED), np.eye(self.draws.shape[1], dtype=bool)
        members, scores = self.draws[:0], np.empty(0)
        seen: set[bytes] = set()
        expanded: set[bytes] = set()
        new = np.vstack([self.modes.members, self.draws[::8]])
        while len(new):
            new = new[_find_unseen(new, seen)]
            members, scores = np.vstack([members, new]), np.append(scores, self._score_models(new))
            order = np.argsort(scores, kind="stable")[: min(n + 4, np.isfinite(scores).sum())]
            members, scores = members[order], scores[order]
            unseen = members[_find_unseen(members, expanded, max_count=n // 8 + 4)]
            new = (unseen[:, None] ^ flips).reshape(-1, len(flips))
        scores = score_on_full_grid(self.full_plan, members, self.modes.nodes[:1])
        order = np.argsort(scores, kind="stable")[:n]
        return scores[order], members[order]

    def draw_components(self) -> components.MixtureComponents:
        """Return the draws as mixture components, divided among their hyperparameter settings."""
        evidence, weights = self._active_plan.evidence, self.weights / self.weights.sum()
        energies = evidence.on_every_node(self.draws).energies[:, 0]
        step = (evidence.n_settings > 1) / DRAWS / 2
        return components.concatenate_components(
            [components.build_components(evidence, self.draws, energies, weights, step)]
        )

    @cached_property
    def _active_plan(self) -> Plan:
        members = np.vstack([self.modes.members[:4], self.draws[:: len(self.draws) // 128 + 1]])
        return select_nodes(self.full_plan, members, self.modes.nodes[:1])

    def _score_models(self, members: Mask) -> Floats:
        plan, keys = self._active_plan, [row.tobytes() for row in np.packbits(members, axis=1)]
        missing = {key: index for index, key in enumerate(keys) if key not in self._scores}
        if missing:
            subsets = plan.evidence.on_every_node(members[list(missing.values())])
            self._scores.update(zip(missing, plan.scores(subsets)[0], strict=True))
        return np.array([self._scores[key] for key in keys])


def sample_models(plan: Plan, executor: Executor | None) -> Sample:
    """Return the `Survey` of `plan`, sampled on `executor` to `TARGET_ERROR` or `MAX_COST`.

    The first third of the rounds is discarded. The seeds are fixed, so the result is reproducible.
    """
    rounds: list[_Round] = []
    # The chunks do not depend on the number of workers. With few candidates, NumPy's call overhead
    # dominates, so fewer and larger chunks are faster.
    n_chunks = 2 if plan.space.n_candidates <= 64 else 4
    with open_executor(executor) as pool, make_progress_bar(None, " draws") as bar:
        initialise = partial(_initialise_chains, plan, CHAINS // n_chunks)
        chunks, local_modes = zip(*map_bounded(initialise, range(n_chunks), pool), strict=True)
        modes = _select_modes(plan, [each for chunk in local_modes for each in chunk])
        total_cost, count = 0.0, 0
        while True:
            chunks, round_results = zip(
                *map_bounded(partial(_run_round, plan, modes), chunks, pool), strict=True
            )
            fields = zip(*(vars(each).values() for each in round_results), strict=True)
            rounds.append(latest := _Round(*map(np.concatenate, fields)))
            count += 1
            rounds = rounds[-max(count * 2 // 3, 1) :]
            inclusion, error = _estimate_inclusion(rounds)
            total_cost += _estimate_cost(latest.members)
            required_rounds = count * min((error.max() / TARGET_ERROR) ** 2, MAX_COST / total_cost)
            if count >= max(required_rounds, MIN_ROUNDS):
                break
            bar.total = int(max(required_rounds, MIN_ROUNDS) * latest.weights.size)
            bar.update(latest.weights.size)
    members = np.hstack([each.members for each in rounds]).reshape(-1, len(inclusion))
    weights = np.hstack([each.weights for each in rounds]).ravel()
    sizes = np.bincount(members.sum(axis=1), weights, len(inclusion) + 1) / weights.sum()
    retained = np.linspace(0, len(members) - 1, min(len(members), DRAWS)).astype(np.intp)
    return Sample(plan, inclusion, error, sizes, members[retained], weights[retained], modes)


def _initialise_chains(plan: Plan, count: int, seed: int) -> tuple[Chains, list[Chains]]:
    """Return chains after burn-in, and local modes of the posterior."""
    rng, space = np.random.default_rng(seed), plan.space
    chains, local_modes = _find_local_modes(plan, count, rng)
    if space.max_terms == space.n_candidates:
        return chains, [local_modes]
    # Jointly useful candidates appear only in large models, so also search without `max_terms`.
    uncapped = replace(plan, space=replace(space, max_terms=space.n_candidates))
    joint_modes = _find_local_modes(uncapped, count // 4, rng)[1]
    joint_modes.reduce_size(uncapped, space.max_terms)
    joint_modes.burn_in(plan, 1)
    return chains, [local_modes, joint_modes]


def _find_local_modes(plan: Plan, count: int, rng: np.random.Generator) -> tuple[Chains, Chains]:
    chains = Chains.from_random_models(plan, count, rng)
    chains.burn_in(plan, 2)
    local_modes = chains.copy_at_temperature(0)
    local_modes.burn_in(plan, 2)
    return chains, local_modes


def _select_modes(plan: Plan, local_modes: list[Chains]) -> Modes:
    scores = np.concatenate([each.compute_scores(plan) for each in local_modes])
    order = np.argsort(scores, kind="stable")
    members = np.vstack([each.members for each in local_modes])[order]
    nodes = np.concatenate([each.nodes for each in local_modes])[order]
    best = _find_unseen(members, set(), MAX_MODES)
    # A low mode may be wide, so the proposal is flatter than the modes' posterior weights.
    probabilities = np.exp((scores.min() - scores[order][best]) / 3)
    best, probabilities = best[probabilities > 1e-3], probabilities[probabilities > 1e-3]
    return Modes(members[best], nodes[best], probabilities / probabilities.sum())


def _run_round(plan: Plan, modes: Modes, chains: Chains) -> tuple[Chains, _Round]:
    inclusion_sums, drawn, weights = np.zeros(chains.members.shape), [], []
    chains.draw_node(plan, whole_column=True)
    for _ in range(SWEEPS):
        if len(modes.probabilities) > 1:
            chains.propose_jumps(plan, modes, JUMPS)
        probabilities = chains.sweep_blocks(plan)
        drawn.append(chains.members.copy())
        weights.append(plan.evidence.compute_importance_weights(chains.members))
        # Control variate: an indicator minus its conditional probability has mean 0.
        inclusion_sums += probabilities + (weights[-1] - 1)[:, None] * chains.members
    return chains, _Round(inclusion_sums, np.stack(drawn, axis=1), np.column_stack(weights))


def _estimate_inclusion(rounds: list[_Round]) -> tuple[Floats, Floats]:
    """Return the inclusion probabilities, and standard errors from the variance between chains."""
    inclusion_sums = np.sum([each.inclusion_sums for each in rounds], axis=0)
    totals = np.sum([each.weights.sum(axis=1) for each in rounds], axis=0)
    inclusion = inclusion_sums.sum(axis=0) / totals.sum()
    spread = (inclusion_sums - np.outer(totals, inclusion)).std(axis=0, ddof=1) / totals.mean()
    # Models that no draw has reached may still have about the weight of one draw.
    unseen = 1 / (len(rounds) * rounds[0].weights.size)
    return inclusion, np.hypot(spread / np.sqrt(len(totals)), unseen)


def _estimate_cost(members: Mask) -> float:
    """Return the cost of (chain, sweep, candidate) draws, in block draws for a small model."""
    chains, sweeps, p = members.shape
    return chains * sweeps * (p / BLOCK_SIZE + 3) * (1 + (members.sum(axis=2).max() / 20) ** 2)


def _find_unseen(members: Mask, seen: set[bytes], max_count: int | None = None) -> Indices:
    """Return the indices of up to `max_count` rows that are not in `seen`, and add them to it."""
    unseen: list[int] = []
    for index, row in enumerate(np.packbits(members, axis=1)):
        if (key := row.tobytes()) not in seen and len(unseen) != max_count:
            seen.add(key)
            unseen.append(index)
    return np.array(unseen, dtype=np.intp)
