"""Reduction of enumerated subsets to running sums and a top list, in constant memory."""

from dataclasses import dataclass

import numpy as np

from analysis.arrays import Floats, Indices, Mask
from analysis.selection.engines.enumeration import enumerate_subsets
from analysis.selection.engines.plan import Plan
from analysis.selection.subsets import Subsets

VALIDATION_DRAWS = 48  # models drawn by weight, to validate the selected nodes


@dataclass(frozen=True)
class Accumulator:
    """The summary statistics of some scored models."""

    log_total: float  # ln Σ exp(−score)
    inclusion: Floats  # the fraction of that total from the models with each candidate
    sizes: Floats  # and from those with each number of candidates
    scores: Floats  # of the best models, in order
    members: Mask  # (model, candidate), of the same
    draws: Mask  # (draw, candidate): models drawn by weight, where the plan has a cutoff
    keys: Floats  # Gumbel keys: a merge retains the draw with the higher key


def accumulate_chunk(plan: Plan, prefix: tuple[bool, ...], top_count: int) -> Accumulator:
    """Return the `Accumulator` of one chunk of the models of `plan`.

    Parameters
    ----------
    prefix
        The membership of the first candidates, which defines the chunk.
    top_count
        Length of the top list.
    """
    p, rng = plan.space.n_candidates, np.random.default_rng([len(prefix), *prefix])
    n_draws = VALIDATION_DRAWS if plan.cutoff < np.inf else 0
    no_members, draws, keys = (
        np.empty((0, p), bool),
        np.zeros((n_draws, p), bool),
        np.full(n_draws, -np.inf),
    )
    accumulator = Accumulator(
        -np.inf, np.zeros(p), np.zeros(p + 1), np.empty(0), no_members, draws, keys
    )
    for subsets in enumerate_subsets(plan.evidence, p, prefix, plan.space.max_terms):
        scores, tails, heads = plan.scores(subsets), subsets.tails, subsets.heads
        head_minima = scores.min(axis=0)
        if (best := head_minima.min()) == np.inf:
            continue
        if len(accumulator.scores) == top_count:
            threshold = accumulator.scores[-1]
        else:
            threshold = (
                np.partition(head_minima, top_count - 1)[top_count - 1]
                if len(head_minima) > top_count
                else np.inf
            )
        top_models = _select_top_models(
            subsets, scores, np.flatnonzero(head_minima <= threshold), threshold, top_count
        )

        weights = np.subtract(best, scores, out=scores)
        np.exp(np.maximum(weights, -700, out=weights), out=weights)
        tail_sizes, head_sizes = subsets.part_sizes
        size_grid = np.arange(tail_sizes.max() + 1)[:, None]
        by_size = (tail_sizes == size_grid).astype(float) @ weights
        by_tail, by_head = weights.sum(axis=1), by_size.sum(axis=0)
        # einsum reads the masks directly, whereas @ would copy them to floats.
        included = np.einsum("ct,t", tails, by_tail) + np.einsum("ch,h", heads, by_head)
        sizes = np.bincount((size_grid + head_sizes).ravel(), by_size.ravel(), p + 1)
        total = by_tail.sum()
        log_total = np.log(total) - best
        if n_draws:
            sums = weights.cumsum()
            draws = subsets.get_members(sums.searchsorted(rng.random(n_draws) * sums[-1]))
            keys = log_total + rng.gumbel(size=n_draws)
        new = Accumulator(log_total, included / total, sizes / total, *top_models, draws, keys)
        accumulator = merge_accumulators(accumulator, new, top_count)
    return accumulator


def _select_top_models(
    subsets: Subsets, scores: Floats, heads: Indices, threshold: float, top_count: int
) -> tuple[Floats, Mask]:
    """Return the best `top_count` models under `heads` that score `threshold` or less."""
    scores, n_heads = scores[:, heads], scores.shape[1]
    if scores.size > top_count:
        threshold = min(threshold, np.partition(scores, top_count - 1, axis=None)[top_count - 1])
    tail, head = (scores <= min(threshold, np.finfo(float).max)).nonzero()
    return scores[tail, head], subsets.get_members(tail * n_heads + heads[head])


def merge_accumulators(first: Accumulator, second: Accumulator, top_count: int) -> Accumulator:
    """Return the union of `first` and `second`, with a top list of `top_count` models."""
    if second.log_total == -np.inf:
        return first
    log_total = np.logaddexp(first.log_total, second.log_total)
    fraction = np.exp(second.log_total - log_total)
    scores, members = first.scores, first.members
    if len(second.scores):
        scores = np.concatenate([scores, second.scores])
        order = np.argsort(scores, kind="stable")[:top_count]
        scores, members = scores[order], np.concatenate([members, second.members])[order]
    return Accumulator(
        float(log_total),
        (1 - fraction) * first.inclusion + fraction * second.inclusion,
        (1 - fraction) * first.sizes + fraction * second.sizes,
        scores,
        members,
        np.where((first.keys > second.keys)[:, None], first.draws, second.draws),
        np.maximum(first.keys, second.keys),
    )
