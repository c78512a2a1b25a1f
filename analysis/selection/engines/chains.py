"""Vectorised Markov chains over models and nodes."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from analysis.arrays import Floats, Indices, Mask
from analysis.selection.engines.enumeration import enumerate_block
from analysis.selection.engines.plan import Plan
from analysis.selection.subsets import Subsets

BLOCK_SIZE = 7  # candidates that are drawn together, from all of their subsets
TILE_SIZE = 4  # the side of the square of nodes among which a chain draws its next


@dataclass(frozen=True)
class Modes:
    """Local modes of the posterior, and the probability that a jump proposes each."""

    members: Mask  # (mode, candidate)
    nodes: Indices
    probabilities: Floats

    def find_nearest(self, members: Mask) -> Indices:
        """Return the index of the mode nearest to each row of `members`, by Hamming distance."""
        return (members[:, None] != self.members).sum(axis=2).argmin(axis=1)


@dataclass
class Chains:
    """Chains whose state is one model and one node each.

    At `temperature` 1 every move preserves the joint posterior; at 0 the moves are greedy.
    """

    members: Mask  # (chain, candidate)
    nodes: Indices
    rng: np.random.Generator
    temperature: float = 1.0

    @classmethod
    def from_random_models(cls, plan: Plan, count: int, rng: np.random.Generator) -> Self:
        """Return `count` chains at random models of `plan`, of all sizes, drawn with `rng`.

        Only a large model reveals candidates that are useful only jointly.
        """
        space, largest = plan.space, min(plan.space.max_terms, plan.evidence.dof * 3 // 4)
        ranks = rng.random((count, space.n_candidates)).argsort(axis=1)
        sizes = np.round(np.linspace(0, 1.2, count) ** 2 * largest).clip(0, largest)
        members = ranks < sizes[:, None]
        for product, parents in space.products.items():
            members[:, product] &= members[:, parents].all(axis=1)
        return cls(members, rng.integers(plan.evidence.n_nodes, size=count), rng)

    def copy_at_temperature(self, temperature: float) -> Self:
        """Return a copy of the chains at another `temperature`."""
        return replace(self, members=self.members.copy(), temperature=temperature)

    def burn_in(self, plan: Plan, sweeps: int) -> None:
        """Advance the chains by `sweeps` sweeps under `plan`, discarding the draws."""
        for _ in range(sweeps):
            self.draw_node(plan, whole_column=True)
            self.sweep_blocks(plan)

    def reduce_size(self, plan: Plan, max_size: int) -> None:
        """Sweep under `plan` with growing size penalties, until no model exceeds `max_size`."""
        size_penalties = np.zeros(len(self.nodes))
        while (is_oversized := self.members.sum(axis=1) > max_size).any():
            size_penalties[is_oversized] = 2 * size_penalties[is_oversized] + 1
            self.sweep_blocks(plan, size_penalties)

    def sweep_blocks(self, plan: Plan, size_penalties: Floats | None = None) -> Floats:
        """Draw the node and then each block of candidates, by Gibbs sampling under `plan`.

        Parameters
        ----------
        size_penalties
            For each chain, a score to add per candidate.

        Returns
        -------
        Floats
            Each (chain, candidate) inclusion probability, conditional on the other blocks.
        """
        self.draw_node(plan, whole_column=False)
        order, probabilities = _draw_candidate_order(plan, self.rng), np.empty(self.members.shape)
        for block in np.array_split(order, -(-len(order) // BLOCK_SIZE)):
            self.members[:, block] = False
            conditional = plan.evidence.factor_conditional(self.members, self.nodes, block)
            energies = enumerate_block(plan.evidence, block, *conditional)
            tails = np.zeros((len(order), len(energies)), dtype=bool)
            tails[block] = np.arange(len(energies)) >> np.arange(len(block))[:, None] & 1
            scores = plan.scores(Subsets(tails, self.members.T, energies[None]))
            if size_penalties is not None:
                scores += np.outer(tails.sum(axis=0), size_penalties)
            choices, choice_probabilities = self._draw_rows(scores)
            self.members[:, block] = tails[block][:, choices].T
            probabilities[:, block] = (tails[block] @ choice_probabilities).T
        return probabilities

    def propose_jumps(self, plan: Plan, modes: Modes, count: int) -> None:
        """Make `count` Metropolis moves under `plan`, each by the difference of two `modes`."""
        current_scores = self.compute_scores(plan)
        for _ in range(count):
            start = modes.find_nearest(self.members)
            end = self.rng.choice(len(modes.probabilities), len(start), p=modes.probabilities)
            members = self.members ^ modes.members[start] ^ modes.members[end]
            nodes = self.nodes + modes.nodes[end] - modes.nodes[start]
            nodes %= plan.evidence.n_nodes
            proposed_scores = replace(self, members=members, nodes=nodes).compute_scores(plan)
            threshold = current_scores + np.log(
                modes.probabilities[start] / modes.probabilities[end]
            )
            # Detailed balance requires that the reverse move can be proposed.
            is_accepted = (
                proposed_scores < threshold + self.rng.exponential(size=len(current_scores))
            ) & (modes.find_nearest(members) == end)
            self.members[is_accepted], current_scores[is_accepted] = (
                members[is_accepted],
                proposed_scores[is_accepted],
            )
            self.nodes = np.where(is_accepted, nodes, self.nodes)

    def compute_scores(self, plan: Plan) -> Floats:
        """Return each chain's score under `plan` at its current node."""
        energies = plan.evidence.compute_energies(self.members, self.nodes[None])
        return plan.scores(Subsets.from_members(self.members, energies))[0]

    def draw_node(self, plan: Plan, whole_column: bool) -> None:
        """Draw each chain's node in `plan` from a random tile, or from its `whole_column`."""
        rows, columns = plan.evidence.penalties.shape
        if rows * columns == 1:
            return
        row, column = np.divmod(self.nodes, columns)
        if whole_column:
            row = row % TILE_SIZE + np.arange(0, rows, TILE_SIZE)[:, None]
        else:
            width = min(TILE_SIZE, columns)
            row_offsets, column_offsets = np.divmod(
                np.arange(TILE_SIZE**2 // width * width)[:, None], width
            )
            row = row - self.rng.integers(row_offsets.max() + 1, size=len(row)) + row_offsets
            column = column - self.rng.integers(width, size=len(column)) + column_offsets
        is_on_grid = (row >= 0) & (row < rows) & (column >= 0) & (column < columns)
        nodes, scores = row * columns + column, np.full(is_on_grid.shape, np.inf)
        members = self.members[is_on_grid.nonzero()[1]]
        scores[is_on_grid] = plan.evidence.compute_energies(members, nodes[is_on_grid][None])[0] / 2
        nodes = np.where(is_on_grid, nodes, self.nodes)
        self.nodes = nodes[self._draw_rows(scores)[0], np.arange(len(self.nodes))]

    def _draw_rows(self, scores: Floats) -> tuple[Indices, Floats]:
        """Return a row drawn for each column of `scores`, and the rows' probabilities.

        A chain with no finite score takes row 0, which empties blocks until the subset is a model.
        """
        minima = np.minimum(scores.min(axis=0), 1e300)
        weights = np.exp(np.maximum((minima - scores) / max(self.temperature, 1e-6), -700))
        weights[1:] *= scores[1:] < np.inf
        sums = weights.cumsum(axis=0)
        return (sums < self.rng.random(len(minima)) * sums[-1]).sum(axis=0), weights / sums[-1]


def _draw_candidate_order(plan: Plan, rng: np.random.Generator) -> Indices:
    """Return a random order of the candidates in which those of high affinity tend to be adjacent.

    Collinear candidates then share a block and can be swapped, and a product can enter with its
    parent.
    """
    keys = plan.affinities + rng.gumbel(size=plan.affinities.shape)
    order = [rng.integers(len(keys))]
    while len(order) < len(keys):
        keys[:, order[-1]] = -np.inf
        order.append(keys[order[-1]].argmax())
    return np.array(order)
