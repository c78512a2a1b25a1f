"""The prior over models, against a list of every model."""

from collections import Counter
from math import comb

import numpy as np
import pytest
from reference import compute_inclusion, get_free_energies, list_subsets, simulate_grouped
from scipy import special

from analysis import exhaustive_search

PAIRS = {"x0×x1": ("x0", "x1"), "x1×x2": ("x1", "x2"), "x2×s": ("x2", "s"), "s×s": ("s", "s")}
parametrize_priors = pytest.mark.parametrize("prior", ["uniform", "beta-binomial"])


def list_subset_priors(names, max_size, prior):
    """Each subset of at most `max_size` names, with its probability."""
    subsets = list_subsets(names, largest=min(max_size, len(names)))
    weights = np.array([1 if prior == "uniform" else 1 / comb(len(names), len(s)) for s in subsets])
    return zip(subsets, weights / weights.sum(), strict=True)


@parametrize_priors
@pytest.mark.parametrize("max_size", [1, 3, 8])
@pytest.mark.parametrize("method", ["g-prior", "paper"])
def test_products_are_chosen_after_their_parents(prior, max_size, method):
    data, names = simulate_grouped(heats=30, p=4)
    all_names = [*names, *PAIRS]
    expected = {}
    for mains, first in list_subset_priors(names, max_size, prior):
        eligible = [name for name, pair in PAIRS.items() if set(pair) <= {"s", *mains}]
        for products, second in list_subset_priors(eligible, max_size - len(mains), prior):
            expected[mains + products] = -np.log(first * second)
    if method == "paper":
        del expected[()]
    options = {"interactions": PAIRS.values(), "model_prior": prior}
    result = exhaustive_search(data, "y", names, ["s"], None, method, max_size, **options)
    assert result.n_models == len(expected)
    assert list(result.prior_inclusion) == pytest.approx(compute_inclusion(expected, all_names))

    centred = data - data.mean()
    products = data.assign(**{name: centred[a] * centred[b] for name, (a, b) in PAIRS.items()})
    free = get_free_energies(exhaustive_search(products, "y", all_names, ["s"], None, method))
    assert get_free_energies(result) == pytest.approx({s: free[s] for s in expected}, abs=1e-6)
    scores = {s: free[s] + cost for s, cost in expected.items()}
    assert list(result.inclusion) == pytest.approx(compute_inclusion(scores, all_names), abs=1e-6)
    sizes = Counter(dict.fromkeys(range(max_size + 1), 0.0))
    for terms, probability in zip(
        scores, special.softmax(-np.array([*scores.values()])), strict=True
    ):
        sizes[len(terms)] += probability
    assert result.sizes.to_dict() == pytest.approx(sizes, abs=1e-6)


@parametrize_priors
@pytest.mark.parametrize("max_size", [None, 1, 2, 4])
def test_a_parents_prior_does_not_depend_on_its_products(prior, max_size):
    data, names = simulate_grouped(heats=20, p=5)
    main_only, crossed = (
        exhaustive_search(
            data, "y", names, max_terms=max_size, interactions=pairs, model_prior=prior
        )
        for pairs in ([], [("x0", other) for other in names[1:]])
    )
    assert list(crossed.prior_inclusion[names]) == pytest.approx(list(main_only.prior_inclusion))
    if max_size is None:
        assert list(main_only.prior_inclusion) == pytest.approx([0.5] * 5)


def test_sizes_concentrate_at_binding_max_terms():
    data, names = simulate_grouped(heats=60, p=8, effects=(1, 1, 1))
    at_cap = [exhaustive_search(data, "y", names, "s", max_terms=k).sizes[k] for k in (2, 7)]
    assert at_cap[0] > 0.99 and at_cap[1] < 0.05
