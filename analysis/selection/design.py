"""Validation and standardisation of a DataFrame into a design matrix."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from analysis.arrays import Floats, Indices, Mask
from analysis.errors import InputError
from analysis.selection.arguments import require_frame, require_name, to_name_pairs, to_name_tuple
from analysis.selection.factors import compute_decorrelation, encode_levels, find_levels, is_factor

INTERCEPT = "intercept"
EPSILON = float(np.finfo(float).eps)


@dataclass(frozen=True)
class Design:
    """Training data as columns: the intercept, `always`, `candidates` and last the response.

    `candidates` is sorted, so that no result depends on the caller's order, which is `requested`.
    Multi-column factors come first. An interaction is the product of its standardised parents.
    """

    values: Floats  # the columns of `inputs` and then the response, in original units
    inputs: tuple[str, ...]
    always: tuple[str, ...]
    requested: tuple[str, ...]
    parents: dict[str, tuple[str, str]]
    levels: dict[str, tuple[str, ...]]  # of each factor, with the reference level first
    excluded: tuple[str, ...] = ()  # the terms that `drop_terms` has removed

    @cached_property
    def candidates(self) -> tuple[str, ...]:
        return tuple(
            sorted(self.requested, key=lambda name: (self._get_width(name) < 2, str(name)))
        )

    @property
    def block_widths(self) -> tuple[int, ...]:
        """The number of columns of each leading candidate that has several."""
        return tuple(width for width in map(self._get_width, self.candidates) if width > 1)

    @cached_property
    def requested_order(self) -> list[int]:
        """The index in `candidates` of each name in `requested`."""
        return [self.candidates.index(name) for name in self.requested]

    @property
    def terms(self) -> tuple[str, ...]:
        """The names of the columns of `matrix`, without the response."""
        return (INTERCEPT, *self.always, *self.list_columns(self.candidates))

    @property
    def n_fixed(self) -> int:
        """The number of columns that every model has."""
        return 1 + len(self.always)

    @cached_property
    def _input_scaling(self) -> tuple[Floats, Floats]:
        return _compute_scaling(self.values)

    @cached_property
    def _product_scaling(self) -> tuple[Floats, Floats]:
        centre, scale = self._input_scaling
        return _compute_scaling(self._compute_products((self.values - centre) / scale))

    @property
    def response_scaling(self) -> tuple[float, float]:
        """The response's mean and uncorrected SD."""
        centre, scale = self._input_scaling
        return float(centre[-1]), float(scale[-1])

    @property
    def resolution(self) -> float:
        """The smallest difference between standardised columns that exceeds rounding error."""
        centre, scale = self._input_scaling
        return max(1e-7, 100 * EPSILON * np.abs(centre / scale)[:-1].max(initial=0))

    @cached_property
    def matrix(self) -> Floats:
        """The standardised terms and, last, the standardised response."""
        centre, scale = self.response_scaling
        terms = self.standardise_inputs(self.values[:, :-1])
        return np.column_stack([terms, (self.values[:, -1] - centre) / scale])

    def list_columns(self, names: Iterable[str]) -> list[str]:
        """Return `names`, with each factor replaced by its indicators, such as "form[plate]"."""
        return [
            column
            for name in names
            for column in (
                [f"{name}[{level}]" for level in self.levels[name][1:]]
                if name in self.levels
                else [name]
            )
        ]

    def standardise_inputs(self, inputs: Floats) -> Floats:
        """Return the standardised `terms` for rows of `inputs` in original units."""
        centre, scale = self._input_scaling
        linear = (inputs - centre[:-1]) / scale[:-1]
        for indices, decorrelation in self._decorrelations:
            linear[:, indices] = linear[:, indices] @ decorrelation
        centre, scale = self._product_scaling
        products = (self._compute_products(linear) - centre) / scale
        return np.column_stack([np.ones(len(linear)), linear, products])[:, self._term_order]

    def compute_unscaling_matrix(self) -> Floats:
        """Return the matrix that converts standardised coefficients to original units."""
        centre, scale = (part[:-1] for part in self._input_scaling)
        linear = 1 + np.arange(len(centre))
        matrix = np.eye(len(self.terms))
        matrix[0, linear], matrix[linear, linear] = -centre / scale, 1 / scale
        for indices, decorrelation in self._decorrelations:
            matrix[:, 1 + indices] = matrix[:, 1 + indices] @ decorrelation
        for j, (a, b) in enumerate(self._pairs):
            # Multiply out ((x_a − centre_a)(x_b − centre_b) / scale_product − mean) / sd.
            mean, sd = (part[j] for part in self._product_scaling)
            scale_product, column = scale[a] * scale[b], matrix[:, len(linear) + 1 + j]
            column[0] = centre[a] * centre[b] - mean * scale_product
            column[1 + a] -= centre[b]
            column[1 + b] -= centre[a]
            column /= scale_product * sd
        return matrix[np.ix_(self._term_order, self._term_order)]

    def get_model_terms(self, members: Mask) -> list[tuple[str, ...]]:
        """Return the candidate names of each row of the mask `members`, in the caller's order."""
        requested = np.array(self.requested, dtype=object)
        return [tuple(requested[row]) for row in members[:, self.requested_order]]

    def select_rows(self, mask: Mask) -> Self:
        """Return the design restricted to the rows in `mask`, and standardised on those."""
        return replace(self, values=self.values[mask])

    def drop_terms(self, terms: Iterable[str]) -> Self:
        """Return the design without `terms`, and without the interactions that need them."""
        dropped = set(terms)
        dropped |= {name for name, pair in self.parents.items() if dropped & set(pair)}
        inputs = tuple(name for name in self.inputs if name not in dropped)
        return replace(
            self,
            values=self.values[:, [*self._find_columns(inputs), -1]],
            inputs=inputs,
            levels={name: value for name, value in self.levels.items() if name not in dropped},
            always=tuple(name for name in self.always if name not in dropped),
            requested=tuple(name for name in self.requested if name not in dropped),
            parents={name: pair for name, pair in self.parents.items() if name not in dropped},
            excluded=(
                *self.excluded,
                *(n for n in (*self.always, *self.requested) if n in dropped),
            ),
        )

    def _get_width(self, name: str) -> int:
        return len(self.list_columns([name]))

    def _find_columns(self, names: Iterable[str]) -> list[int]:
        """Return the indices in `values` of the columns of the inputs `names`."""
        columns = self.list_columns(self.inputs)
        return [columns.index(column) for column in self.list_columns(names)]

    @cached_property
    def _decorrelations(self) -> list[tuple[Indices, Floats]]:
        centre, scale = self._input_scaling
        blocks = [np.array(self._find_columns([name])) for name in self.levels]
        return [
            (block, compute_decorrelation((self.values[:, block] - centre[block]) / scale[block]))
            for block in blocks
            if len(block) > 1
        ]

    @property
    def _pairs(self) -> list[list[int]]:
        return [self._find_columns(pair) for pair in self.parents.values()]

    @cached_property
    def _term_order(self) -> list[int]:
        construction_order = (*self.list_columns(self.inputs), *self.parents)
        return [0, *(1 + construction_order.index(name) for name in self.terms[1:])]

    def _compute_products(self, standardised: Floats) -> Floats:
        first, second = np.array(self._pairs, dtype=int).reshape(-1, 2).T
        return standardised[:, first] * standardised[:, second]


def make_design(
    data: pd.DataFrame,
    response: str,
    candidates: Iterable[str],
    always: Iterable[str] = (),
    interactions: Iterable[tuple[str, str]] = (),
) -> Design:
    """Validate the data, and return its design with the constant terms excluded.

    Parameters
    ----------
    data, response, candidates, always, interactions
        As in `exhaustive_search`.
    """
    require_frame("data", data)
    require_name("response", response)
    always, candidates = to_name_tuple(always, "always"), to_name_tuple(candidates)
    inputs, pairs = (*always, *candidates), to_name_pairs(interactions)
    products = tuple(f"{a}×{b}" for a, b in pairs)
    names = pd.Index([INTERCEPT, response, *inputs, *products])
    if names.has_duplicates:
        raise InputError(f"The name {names[names.duplicated()][0]!r} is used for two terms.")
    for name, pair in zip(products, pairs, strict=True):
        if not set(pair) <= set(inputs):
            raise InputError(
                f"Both parents of {name!r} in interactions must be in candidates or always."
            )
    columns = {name: get_column(data, name) for name in candidates}
    levels = {name: find_levels(column) for name, column in columns.items() if is_factor(column)}
    if text_parents := [name for pair in pairs for name in pair if name in levels]:
        raise InputError(f"interactions needs numeric columns; {text_parents[0]!r} is text.")
    values = encode_columns(data, [*inputs, response], levels)
    if len(values) < 2:
        raise InputError(f"data must have at least 2 rows; got {len(values)}.")
    if _is_constant(values)[-1]:
        raise InputError(
            f"The response {response!r} is {values[0, -1]:g} in every row, from row "
            f"{data.index[0]} to row {data.index[-1]}, so there is nothing to explain."
        )
    parents = dict(zip(products, pairs, strict=True))
    requested = (*candidates, *products)
    design = Design(values, inputs, always, requested, parents, levels)
    if (terms := pd.Index(design.terms)).has_duplicates:
        raise InputError(f"The name {terms[terms.duplicated()][0]!r} is used for two terms.")
    constant = [*terms[~design.matrix[:, :-1].any(axis=0)]]
    constant += [name for name in levels if len(levels[name]) < 2]
    return design.drop_terms(constant) if constant else design


def encode_columns(
    data: pd.DataFrame, names: Sequence[str], levels: dict[str, tuple[str, ...]]
) -> Floats:
    """Return `to_finite_array(data, names)`, with indicators for each factor in `levels`."""
    if not levels:
        return to_finite_array(data, names)
    return np.hstack(
        [
            encode_levels(get_column(data, name), levels[name])
            if name in levels
            else to_finite_array(data, [name])
            for name in names
        ]
    )


def to_finite_array(data: pd.DataFrame, columns: Sequence[str]) -> Floats:
    """Return `columns` of `data` as a (row, column) array of finite floats.

    Raises `InputError`, naming the column and row, at the first other value.
    """
    values = np.empty((len(data), len(columns)), order="F")
    for i, name in enumerate(columns):
        column = get_column(data, name)
        if column.dtype == float:
            values[:, i] = column.to_numpy()
        else:
            values[:, i] = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
            values[column.isna().to_numpy(), i] = np.nan
        is_invalid = ~np.isfinite(values[:, i])
        if is_invalid.any():
            cell = column.iloc[is_invalid.argmax()]
            problem = "a missing value" if pd.isna(cell) else f"'{cell}', not a finite number,"
            raise InputError(
                f"Column {name!r} has {problem} in row {data.index[is_invalid.argmax()]}."
            )
    return values


def get_column(data: pd.DataFrame, name: str) -> pd.Series:
    """Return the column `name` of `data`. Raises `InputError` if it is absent or duplicated."""
    if name not in data.columns:
        raise InputError(f"There is no column {name!r}. There are: {', '.join(map(str, data))}.")
    column = data[name]
    if column.ndim > 1:
        raise InputError(f"More than one column is named {name!r}.")
    return column


def _is_constant(values: Floats) -> Mask:
    return np.ptp(values, axis=0) <= 4 * EPSILON * np.abs(values).max(axis=0)


def _compute_scaling(values: Floats) -> tuple[Floats, Floats]:
    """Return means and uncorrected SDs. A constant column has an infinite scale, so becomes 0."""
    constant = _is_constant(values)
    # Dividing by the range prevents overflow in the squares.
    span = np.where(constant, 1, np.ptp(values, axis=0))
    shifted = (values - values[0]) / span
    scale = np.where(constant, np.inf, shifted.std(axis=0) * span)
    return values[0] + shifted.mean(axis=0) * span, scale
