"""The fitted heat curves of any materials, evaluated on a lattice of stress and temperature."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.arrays import Floats, Indices
from analysis.creep.data.coverage import Coverage
from analysis.creep.models.hierarchical.curve_forms import CurveForms
from analysis.creep.models.hierarchical.heat_curves import (
    SCALE,
    HeatCurves,
    ModelInputs,
    PosteriorMean,
)
from analysis.creep.models.hierarchical.lattice import TEMPERATURE_RATIOS, Lattice
from analysis.regression.mixed import NEW_GROUP
from analysis.regression.variances import NOISE

CHUNK_SIZE = 2**13  # lattice points whose variance is computed together
PRIOR_DOF = 4  # that the priors add to the estimates of the variances


@dataclass(frozen=True)
class CurveEvaluator:
    """Fitted heat `curves`, and the `tested` values of the inputs that they were fitted to."""

    curves: HeatCurves
    tested: pd.DataFrame
    coverage: Coverage
    _node_values: dict[int, Floats] = field(default_factory=dict, repr=False)

    def evaluate_curves(self, rows: pd.DataFrame) -> "LatticeCurves":
        """Return the curves of the distinct materials of `rows`, at the nodes that `rows` need.

        An effect may level off, so past the tested range of a descriptor the curve is that at the
        edge of the range. What a linear effect would add widens that side of the distribution.
        """
        spec, mean, tested = self.curves.spec, self.curves.posterior_mean, self.tested
        rows, groups = rows.assign(stress_mpa=1.0), spec.materials.locate_groups(rows)
        inputs = spec.build_inputs(rows, groups)
        keys = np.column_stack(
            [
                groups,
                *inputs.loadings.values(),
                np.packbits(spec.materials.find_comparable_melts(rows), axis=1),
            ]
        )
        materials = pd.factorize(pd.Series([key.tobytes() for key in keys.round(10)]))[0]
        first = np.unique(materials, return_index=True)[1]
        lattice = Lattice.from_rows(self.centred_log_stress, materials, inputs.temperature_ratio)
        rows, groups, inputs = rows.iloc[first], groups.iloc[first], inputs[first]

        clipped = rows.assign(**{n: rows[n].clip(tested[n].min(), tested[n].max()) for n in tested})
        clipped_inputs = spec.build_inputs(clipped, groups)
        scaling = self._linearisation_point.compute_scaling(clipped_inputs)
        weights = self._stack_weights(mean.compute_weights(clipped_inputs), scaling)
        trend_weights = self._stack_weights(mean.compute_weights(inputs), scaling) - weights

        temperature_k = spec.basis.median_temperature_k / lattice.temperature_ratio
        isotherms = rows.iloc[lattice.materials].assign(temperature_k=temperature_k)
        batches = groups["batch"].to_numpy()[lattice.materials]
        durations = (
            self.coverage.find_batch_duration(isotherms, batches),
            self.coverage.find_comparable_duration(isotherms),
        )
        return LatticeCurves(self, lattice, inputs, scaling, weights, trend_weights, *durations)

    @cached_property
    def centred_log_stress(self) -> Floats:
        """The stresses of the lattice."""
        return Lattice.build_stresses(*self.curves.spec.basis.centred_log_stress_range)

    @cached_property
    def forms(self) -> CurveForms:
        """The parametric forms, fitted at the conditions of the tests."""
        spec, data = self.curves.spec, self.coverage.data
        inputs = spec.build_inputs(data.table, data.materials.group_indices)
        x = inputs.centred_log_stress - self._linearisation_point.compute_scaling(inputs)
        conditions = np.array([x, inputs.temperature_ratio])
        return CurveForms.from_conditions(
            spec.basis, self._evaluate_functions, conditions, self.coverage.weights
        )

    @cached_property
    def columns(self) -> dict[str, slice]:
        """The columns of each basis among all the functions, of which the first is the offset."""
        values = self._linearisation_point.evaluate_basis(np.zeros(1), np.ones(1))
        ends = np.cumsum([1, *(block.shape[1] for block in values.values())])
        return dict(zip(values, map(slice, ends[:-1], ends[1:]), strict=True))

    def evaluate_node(self, node: int) -> Floats:
        """Return the (lattice stress, function) values at the temperature with index `node`."""
        if node not in self._node_values:
            ratio = np.full(len(self.centred_log_stress), TEMPERATURE_RATIOS[node])
            self._node_values[node] = self._evaluate_functions(self.centred_log_stress, ratio)
        return self._node_values[node]

    @property
    def _linearisation_point(self) -> PosteriorMean:
        assert self.curves.linearisation_point is not None
        return self.curves.linearisation_point

    def _evaluate_functions(self, centred_log_stress: Floats, temperature_ratio: Floats) -> Floats:
        values = self._linearisation_point.evaluate_basis(centred_log_stress, temperature_ratio)
        offset = self.curves.spec.compute_offset(temperature_ratio)
        return np.column_stack([offset, *values.values()])

    def _stack_weights(self, weights: dict[str, Floats], scaling: Floats) -> Floats:
        """Return (material, function) weights, for stresses that are already less `scaling`."""
        stacked = np.zeros((len(scaling), max(columns.stop for columns in self.columns.values())))
        for name, values in weights.items():
            stacked[:, self.columns[name]][:, : values.shape[1]] = values
        stacked[:, 0] = 1
        stacked[:, self.columns[SCALE]] -= scaling[:, None]
        return stacked


@dataclass(frozen=True)
class LatticeCurves:
    """The fit on the isotherms of `lattice`, before any allowance for extrapolation.

    Attributes
    ----------
    inputs, scaling, weights
        Each material's inputs, its stress scaling in decades, and the weights of its surface.
    trend_weights
        What each material's weights would gain if effects continued past the tested descriptors.
    batch_durations, comparable_durations
        Each isotherm's longest test on its own batch, and on comparable heats, as in `Coverage`.
    """

    evaluator: CurveEvaluator
    lattice: Lattice
    inputs: ModelInputs
    scaling: Floats
    weights: Floats
    trend_weights: Floats
    batch_durations: Floats
    comparable_durations: Floats

    @property
    def log_stress_origins(self) -> Floats:
        """Each material's log₁₀ stress in MPa where the lattice's stress is 0."""
        return self.evaluator.curves.spec.basis.median_log_stress + self.scaling

    @property
    def dof(self) -> Floats:
        """Each material's degrees of freedom: the variances are estimates, so tails are heavy."""
        dof = self.evaluator.curves.estimate.dof
        between = min(dof["melt intercept"] + dof["melt scale"], dof[NOISE])
        is_new = self.inputs.group_indices["melt"] == NEW_GROUP
        return PRIOR_DOF + np.where(is_new, between, dof[NOISE])

    def evaluate_means(self) -> tuple[Floats, Floats]:
        """Return the (isotherm, stress) log₁₀ lives of the surface, and of the forms' average."""
        evaluator, lattice = self.evaluator, self.lattice
        coefficients = evaluator.forms.average_forms(self.weights, self._noise_variance)
        surface, average = np.empty((2, len(lattice.nodes), len(lattice.x)))
        for node in np.unique(lattice.nodes):
            mask = lattice.nodes == node
            materials, ratio = lattice.materials[mask], TEMPERATURE_RATIOS[node] + 0 * lattice.x
            surface[mask] = self.weights[materials] @ evaluator.evaluate_node(node).T
            terms = evaluator.forms.evaluate_terms(lattice.x, ratio)
            average[mask] = coefficients[materials] @ terms.T
        # A user who fixes the degree has chosen the form.
        return surface, average if evaluator.curves.spec.basis.degree is None else surface

    def evaluate_sds(self, stress_indices: Indices) -> Floats:
        """Return the SDs of a new test's log₁₀ life at the (isotherm, point) `stress_indices`.

        The result is (2, isotherm, point): below the curve and above it, each with its trend.
        """
        evaluator, lattice = self.evaluator, self.lattice
        nodes, node_indices = np.unique(lattice.nodes, return_inverse=True)
        node_values = np.array([evaluator.evaluate_node(node) for node in nodes])
        variances, trends = np.empty((2, stress_indices.size))
        for start in range(0, stress_indices.size, CHUNK_SIZE):
            points = np.arange(start, min(start + CHUNK_SIZE, stress_indices.size))
            isotherms, stresses = points // stress_indices.shape[1], stress_indices.ravel()[points]
            values = node_values[node_indices[isotherms], stresses]
            materials = lattice.materials[isotherms]
            inputs = replace(
                self.inputs[materials],
                centred_log_stress=lattice.x[stresses],
                temperature_ratio=lattice.temperature_ratio[isotherms],
            )
            basis_values = {name: values[:, columns] for name, columns in evaluator.columns.items()}
            variances[points] = evaluator.curves.predict_variance(inputs, basis_values)
            trends[points] = (values * self.trend_weights[materials]).sum(axis=1)
        sds = np.hypot(
            np.sqrt(variances + self._noise_variance), [trends.clip(max=0), trends.clip(min=0)]
        )
        return sds.reshape(2, *stress_indices.shape)

    @property
    def _noise_variance(self) -> float:
        return self.evaluator.curves.estimate.variances[NOISE]
