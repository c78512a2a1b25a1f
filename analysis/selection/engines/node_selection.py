"""Selection of the quadrature nodes that carry posterior weight, for large searches."""

from dataclasses import replace

import numpy as np

from analysis.arrays import Floats, Indices, Mask, log_sum_exp
from analysis.selection.engines.plan import Plan
from analysis.selection.subsets import Subsets

LOG_WEIGHT_CUTOFF = 14  # a grid row is negligible below this −ln of a model's relative weight
SCORE_MARGIN = 30  # a model that scores this far above the best may be combined approximately


def select_nodes(full_plan: Plan, members: Mask, centre_nodes: Indices) -> Plan:
    """Return `full_plan` restricted to a few nodes that are accurate for some models.

    Parameters
    ----------
    members
        (model, candidate) mask of those models.
    centre_nodes
        Indices of nodes close to the models' best nodes.
    """
    window, subsets = _find_window(full_plan, members, centre_nodes)
    best = window.scores(subsets).min()
    return Plan(window.evidence.compress_nodes(subsets), full_plan.space, best + SCORE_MARGIN)


def score_on_full_grid(full_plan: Plan, members: Mask, centre_nodes: Indices) -> Floats:
    """Return the scores of `members` under `full_plan`. Parameters are as in `select_nodes`."""
    window, subsets = _find_window(full_plan, members, centre_nodes)
    return window.scores(subsets)[0]


def _find_window(full_plan: Plan, members: Mask, centre_nodes: Indices) -> tuple[Plan, Subsets]:
    """Score the grid rows around `centre_nodes`, extending until both ends are negligible."""
    evidence = full_plan.evidence
    grid = np.arange(evidence.n_nodes).reshape(evidence.penalties.shape)

    def compute_row_energies(rows: slice) -> Floats:
        return evidence.compute_energies(members, grid[rows].reshape(-1, 1))

    def has_weight(end: Floats) -> bool:
        return bool((log_sum_exp(-end.T / 2) > -LOG_WEIGHT_CUTOFF - energies.min(axis=0) / 2).any())

    columns, step = len(grid[0]), evidence.margin
    first = max(min(centre_nodes.min() // columns - step, len(grid) - 2 * step - 1), 0)
    last = max(centre_nodes.max() // columns, first + step) + step + 1
    energies = compute_row_energies(slice(first, last))
    while first > 0 and has_weight(energies[:columns]):
        energies = np.vstack([compute_row_energies(slice(max(first - step, 0), first)), energies])
        first = max(first - step, 0)
    while last < len(grid) and has_weight(energies[-columns:]):
        energies = np.vstack([energies, compute_row_energies(slice(last, last + step))])
        last += step
    window = replace(full_plan, evidence=evidence.restrict_nodes(grid[first:last]))
    return window, Subsets.from_members(members, energies)
