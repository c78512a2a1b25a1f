"""The model space: which subsets are models, their number, and their prior.

The prior first selects the main candidates, as if there were no products. By the same rule it then
selects among the products whose parents are included, up to `max_terms` in total. A parent's prior
therefore does not depend on its products.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from math import comb

import numpy as np

from analysis.arrays import Floats, Indices, Mask
from analysis.errors import InputError
from analysis.selection.design import Design
from analysis.selection.subsets import Subsets

MAX_PARENTS = 20


def _compute_uniform_odds(n: int, max_size: int) -> Floats:
    """Every subset has the same prior probability."""
    return np.full(max_size + 1, float(_count_subsets(n, max_size)))


def _compute_beta_binomial_odds(n: int, max_size: int) -> Floats:
    """Every size has the same prior probability, as has every subset of one size."""
    return (max_size + 1) * _compute_binomials(n)[: max_size + 1]


# Each returns the reciprocal prior of a subset of each size, up to `max_size` of `n` candidates.
MODEL_PRIORS = {"uniform": _compute_uniform_odds, "beta-binomial": _compute_beta_binomial_odds}


@dataclass(frozen=True)
class ModelSpace:
    """The subsets of at most `max_terms` candidates in which every product has its parents."""

    n_candidates: int
    max_terms: int
    products: dict[int, list[int]]  # each product's parents, as far as they are candidates
    model_prior: str
    has_null: bool

    def compute_negative_log_prior(self, subsets: Subsets) -> Floats | float:
        """Return −ln prior, up to a constant, of the (tail, head) `subsets`; inf for non-models."""
        table = self._negative_log_priors
        if not self.products:
            return table[0, :, 0].take(subsets.sizes) if table.any() else 0.0

        @cache
        def has_candidate(candidate: int) -> Mask:
            return subsets.tails[candidate, :, None] | subsets.heads[candidate]

        n_eligible, n_selected = np.zeros((2, *subsets.sizes.shape), dtype=np.int16)
        orphaned = np.zeros(subsets.sizes.shape, dtype=bool)
        for product, parents in self.products.items():
            allowed = np.logical_and.reduce([has_candidate(parent) for parent in parents])
            n_eligible += allowed
            n_selected += has_candidate(product)
            orphaned |= has_candidate(product) & ~allowed
        return np.where(orphaned, np.inf, table[n_eligible, subsets.sizes - n_selected, n_selected])

    @cached_property
    def n_models(self) -> int:
        """The number of subsets that are models."""
        set_counts = np.ndenumerate(self._count_main_sets(self._parent_subsets[1] >= 0))
        total = sum(n * _count_subsets(m, self.max_terms - k) for (m, k), n in set_counts if n)
        return total - (not self.has_null)

    @cached_property
    def log_total(self) -> float:
        """ln of the sum of the unnormalised priors of all models."""
        return float(np.log(self._compute_prior_masses(self._parent_subsets[1] >= 0).sum()))

    @cached_property
    def prior_inclusion(self) -> Floats:
        """Each candidate's prior inclusion probability."""
        bits, n_eligible = self._parent_subsets
        masses = self._compute_prior_masses(n_eligible >= 0)
        m, k, j = np.ix_(*map(range, masses.shape))
        inclusion = np.full(self.n_candidates, (masses * k).sum() / max(self._n_mains, 1))
        for product, parent_bits in zip(self.products, self._parent_bits, strict=True):
            eligible_masses = self._compute_prior_masses(bits & parent_bits == parent_bits)
            inclusion[product] = (eligible_masses * j / np.maximum(m, 1)).sum()
        return inclusion / masses.sum()

    def count_subsets(self, prefix: tuple[bool, ...] = ()) -> int:
        """Return the number of subsets whose first membership choices are `prefix`."""
        return _count_subsets(self.n_candidates - len(prefix), self.max_terms - sum(prefix))

    def iter_prefixes(self, max_size: int) -> Iterator[tuple[bool, ...]]:
        """Yield prefixes that partition the space into chunks of at most `max_size` subsets."""
        pending: list[tuple[bool, ...]] = [()]
        while pending:
            prefix = pending.pop()
            if self.count_subsets(prefix) <= max(max_size, 1):
                yield prefix
            else:
                pending += [(*prefix, False), (*prefix, True)]

    @property
    def parents(self) -> list[int]:
        """The candidates that some product needs."""
        return sorted({parent for parents in self.products.values() for parent in parents})

    @property
    def _n_mains(self) -> int:
        return self.n_candidates - len(self.products)

    @cached_property
    def _negative_log_priors(self) -> Floats:
        """Indexed by the numbers of (eligible products, main candidates, selected products)."""
        compute_odds = MODEL_PRIORS[self.model_prior]
        count, mains = len(self.products), self._n_mains
        odds_against = np.full((count + 1, mains + 1, count + 1), np.inf)
        odds = compute_odds(mains, min(mains, self.max_terms))
        for n_eligible, k in np.ndindex(count + 1, len(odds)):
            max_size = min(n_eligible, self.max_terms - k)
            odds_against[n_eligible, k, : max_size + 1] = (
                odds[k] / odds[0] * compute_odds(n_eligible, max_size)
            )
        if not self.has_null:
            odds_against[:, 0, 0] = np.inf
        return np.log(odds_against)

    @property
    def _parent_bits(self) -> list[int]:
        order = self.parents
        return [sum(1 << order.index(j) for j in parents) for parents in self.products.values()]

    @cached_property
    def _parent_subsets(self) -> tuple[Indices, Indices]:
        """Every subset of the parents, as a bit mask, and its number of eligible products."""
        bits = np.arange(2 ** len(self.parents), dtype=np.int32)
        n_eligible = np.zeros(len(bits), dtype=np.int16)
        for parent_bits in self._parent_bits:
            n_eligible += bits & parent_bits == parent_bits
        return bits, n_eligible  # type: ignore[return-value]

    def _count_main_sets(self, mask: Mask) -> np.ndarray:
        """Count the sets of main candidates whose parents are one of the subsets in `mask`.

        The counts are unbounded Python integers, indexed by (eligible products, size).
        """
        bits, n_eligible = (part[mask] for part in self._parent_subsets)
        n_non_parents = self._n_mains - len(self.parents)
        free = np.array([comb(n_non_parents, k) for k in range(n_non_parents + 1)], dtype=object)
        set_counts = np.zeros(self._negative_log_priors.shape[:2], dtype=object)
        repeats = np.bincount(n_eligible * 32 + np.bitwise_count(bits))
        for key in np.flatnonzero(repeats):
            m, n_selected = divmod(key, 32)
            set_counts[m, n_selected : n_selected + len(free)] += int(repeats[key]) * free
        return set_counts

    def _compute_prior_masses(self, mask: Mask) -> Floats:
        """Sum those sets' unnormalised priors by (eligible products, size, selected products)."""
        set_counts = self._count_main_sets(mask).astype(float)
        masses = set_counts[..., None] * np.exp(-self._negative_log_priors)
        for n_eligible, part in enumerate(masses):
            part[:, : n_eligible + 1] *= _compute_binomials(n_eligible)
        return masses


def make_space(
    design: Design, max_terms: int | None, model_prior: str, has_null: bool
) -> ModelSpace:
    """Return the space of the models of `design`.

    Parameters
    ----------
    max_terms, model_prior
        As in `exhaustive_search`.
    has_null
        Whether the empty subset is a model.
    """
    p = len(design.candidates)
    if p == 0:
        raise InputError("No candidate varies, so there is nothing to choose among.")
    index = {name: i for i, name in enumerate(design.candidates)}
    products = {
        index[product]: sorted({index[parent] for parent in pair if parent in index})
        for product, pair in design.parents.items()
    }
    max_size = p if max_terms is None else min(int(max_terms), p)
    space = ModelSpace(p, max_size, products, model_prior, has_null)
    if len(space.parents) > MAX_PARENTS:
        raise InputError(
            f"interactions may involve at most {MAX_PARENTS} candidates; got {len(space.parents)}."
        )
    return space


def _count_subsets(n: int, max_size: int) -> int:
    return 2**n if max_size >= n else sum(comb(n, k) for k in range(max_size + 1))


@cache
def _compute_binomials(n: int) -> Floats:
    return np.array([comb(n, k) for k in range(n + 1)], dtype=float)
