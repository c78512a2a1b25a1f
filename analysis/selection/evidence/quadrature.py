"""A short quadrature rule that gives the same integrals as a long one."""

from itertools import combinations_with_replacement

import numpy as np

from analysis.arrays import Floats, Indices

TOLERANCE = 3e-4  # on the root mean square of the integrals' relative errors
DEGREE = 3  # the moments of the coordinates are kept up to this one


def compress_quadrature(probabilities: Floats, coordinates: Floats) -> tuple[Indices, Floats]:
    """Select a few nodes, and a positive factor for the weight of each.

    Nodes enter one at a time, as in Lawson and Hanson's non-negative least squares.

    Parameters
    ----------
    probabilities
        (integrand, node) values, with rows that sum to 1.
    coordinates
        (axis, node) coordinates, whose moments are preserved.

    Returns
    -------
    nodes, factors
        The indices of the selected nodes, and their weight multipliers.
    """
    mass = probabilities.mean(axis=0)
    centred = coordinates - (coordinates @ mass)[:, None]
    axes = [np.ones_like(mass), *(centred / np.sqrt(centred**2 @ mass + 1e-4)[:, None])]
    moments = np.array([np.prod(p, axis=0) for p in combinations_with_replacement(axes, DEGREE)])
    integrands = np.vstack([probabilities, moments * mass / 10])
    target = integrands.sum(axis=1)
    # Dividing by the full norm would favour remote nodes, which overfit these integrands.
    lengths = np.sqrt(np.linalg.norm(integrands, axis=0)) + 1e-9
    nodes, factors, residual = np.empty(0, np.intp), np.empty(0), target
    for _ in mass:
        if np.mean(residual**2) < TOLERANCE**2:
            return nodes, factors
        nodes = np.append(nodes, (residual @ integrands / lengths).argmax())
        factors = np.append(factors, 0)
        while (unconstrained := np.linalg.lstsq(integrands[:, nodes], target)[0]).min() <= 0:
            # Step towards the unconstrained solution until a factor reaches 0, and drop that node.
            step_lengths = np.where(
                unconstrained <= 0,
                factors / np.maximum(factors - unconstrained, 1e-300),
                np.inf,
            )
            factors = np.delete(
                factors + step_lengths.min() * (unconstrained - factors), step_lengths.argmin()
            )
            nodes = np.delete(nodes, step_lengths.argmin())
        factors = unconstrained
        residual = target - integrands[:, nodes] @ factors
    return np.arange(len(mass)), np.ones(len(mass))
