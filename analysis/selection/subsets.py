"""A batch of subsets of the candidates, with their energies."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from analysis.arrays import Floats, Indices, Mask


@dataclass(frozen=True)
class Subsets:
    """Every union of a column of `tails` with a column of `heads`."""

    tails: Mask  # (candidate, tail)
    heads: Mask  # (candidate, head)
    energies: Floats  # (node, tail, head): 2F

    @classmethod
    def from_members(cls, members: Mask, energies: Floats) -> Self:
        """Return the rows of `members`, with (node, subset) `energies`, under one empty tail."""
        return cls(np.zeros((members.shape[1], 1), dtype=bool), members.T, energies[:, None])

    def get_members(self, flat_indices: Indices) -> Mask:
        """Return the (subset, candidate) mask at `flat_indices` of the (tail, head) grid."""
        tail, head = np.divmod(flat_indices, self.heads.shape[1])
        return (self.tails[:, tail] | self.heads[:, head]).T

    @cached_property
    def part_sizes(self) -> tuple[NDArray[np.int16], NDArray[np.int16]]:
        """The number of candidates in each tail, and in each head."""
        return self.tails.sum(axis=0, dtype=np.int16), self.heads.sum(axis=0, dtype=np.int16)

    @cached_property
    def sizes(self) -> NDArray[np.int16]:
        """The number of candidates in each (tail, head) union."""
        return np.add.outer(*self.part_sizes)
