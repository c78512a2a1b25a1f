"""Estimation of a nested mixed model's variances, with censored rows and outliers."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from analysis.arrays import Floats, Indices, Mask
from analysis.regression.mixed import Solution, solve_mixed_model
from analysis.regression.weights import compute_outlier_variance, compute_pseudo_observation

NOISE = "noise"


@dataclass(frozen=True)
class Component:
    """Coefficients that share a variance.

    The prior of the variance is centred on `sd`², and counts as `weight` observed coefficients.
    An infinite `weight` fixes the variance.
    """

    name: str
    level: int
    sd: float
    weight: float
    max_sd: float = np.inf


@dataclass(frozen=True)
class Observations:
    """The response, and the rule that downweights outliers.

    A row is downweighted once its leave-one-out residual exceeds both `outlier_z` SDs and an
    absolute size: `min_shortfall` if it is negative, and `min_excess` if it is positive. The true
    value of a censored row is above its entry in `values`.
    """

    values: Floats
    is_censored: Mask
    noise_sd: float  # the centre of its prior
    outlier_z: Floats | float
    min_shortfall: Floats
    min_excess: float


@dataclass(frozen=True)
class Estimate:
    """The variances by name, and each row as a Gaussian observation.

    A row has the value in `values`, and the noise variance plus its `extra_variance`, of which
    `outlier_variance` is due to its residual from its leave-one-out prediction.
    """

    values: Floats
    extra_variance: Floats
    outlier_variance: Floats
    loo_residuals: Floats
    loo_variance: Floats
    variances: dict[str, float] = field(default_factory=dict)
    dof: dict[str, float] = field(default_factory=dict)  # degrees of freedom of each variance

    @property
    def precision(self) -> Floats:
        """The reciprocal of each row's variance."""
        return 1 / (self.variances[NOISE] + self.extra_variance)

    @property
    def weights(self) -> Floats:
        """Each row's precision, relative to that of a row with no extra variance."""
        return self.precision * self.variances[NOISE]

    @property
    def is_outlier(self) -> Mask:
        """Whether each row's residual at least halves its weight."""
        return self.outlier_variance > self.variances[NOISE]

    def copy_variances(self, source: "Estimate") -> "Estimate":
        """Return this estimate's rows with the variances of `source`."""
        return replace(self, variances=source.variances, dof=source.dof)


def initialise_estimate(observations: Observations) -> Estimate:
    """Return the starting point: full weight for each row, but little for a censored one."""
    values, is_censored = observations.values, observations.is_censored
    variances = {NOISE: observations.noise_sd**2}
    zeros = np.zeros(len(values))
    return Estimate(values, is_censored.astype(float), zeros, zeros, zeros, variances)


def fit_variance_components(
    estimate: Estimate,
    components: Sequence[Component],
    features: Sequence[Floats],
    group_indices: Indices,
    observations: Observations,
    offset: Floats,
    iteration_count: int,
    update_variances: bool = True,
) -> tuple[Estimate, Solution]:
    """Take fixed-point steps toward the most probable variances and row weights.

    Parameters
    ----------
    estimate
        The starting point. A variance that it lacks starts at the centre of its prior.
    components, features
        The components in order of level, and the (row, feature) array of each.
    group_indices
        Shape (level, row): each row's group at each level.
    observations, offset
        The response, and a known part of it.
    iteration_count
        Number of steps.
    update_variances
        If False, only the row weights are updated.

    Returns
    -------
    The estimate, and the solution at it for features scaled by their SDs.
    """
    priors = {component.name: component.sd**2 for component in components}
    estimate = replace(estimate, variances=priors | estimate.variances)
    sizes = [block.shape[1] for block in features]
    widths = np.bincount([c.level for c in components], sizes).astype(int).tolist()

    def solve_at(current: Estimate) -> Solution:
        scaled = scale_features(components, features, current.variances)
        response = current.values - offset
        return solve_mixed_model(scaled, widths, group_indices, response, current.precision)

    def take_step(current: Estimate) -> Estimate:
        solution = solve_at(current)
        updated = _update_rows(current, solution, observations)
        if not update_variances:
            return updated
        source = _update_variances(current, components, sizes, solution, observations.noise_sd)
        return updated.copy_variances(source)

    for _ in range(iteration_count):
        estimate = take_step(estimate)
    return estimate, solve_at(estimate)


def scale_features(
    components: Sequence[Component], features: Sequence[Floats], variances: dict[str, float]
) -> Floats:
    """Return the `features` of the `components` side by side, each times its SD in `variances`."""
    scaled = np.hstack(features)
    scaled *= np.repeat(
        [np.sqrt(variances[c.name]) for c in components], [block.shape[1] for block in features]
    )
    return scaled


def _update_variances(
    estimate: Estimate,
    components: Sequence[Component],
    sizes: list[int],
    solution: Solution,
    prior_noise_sd: float,
) -> Estimate:
    """Apply MacKay's update: a sum of squares over the effective number of coefficients."""
    component_index = np.repeat(np.arange(len(sizes)), sizes)
    squares = np.concatenate([(mean**2).sum(axis=0) for mean in solution.means])
    counts = np.concatenate([(1 - variance).sum(axis=0) for variance in solution.variances])
    variances, dof = dict(estimate.variances), {}
    for index, c in enumerate(components):
        if c.weight < np.inf:
            dof[c.name] = counts[component_index == index].sum() + c.weight
            total = squares[component_index == index].sum() * variances[c.name]
            variances[c.name] = min((total + c.weight * c.sd**2) / dof[c.name], c.max_sd**2)
    weights = estimate.weights
    dof[NOISE] = weights @ (1 - solution.posterior_variance * estimate.precision) + 1
    sum_of_squares = ((weights * solution.residuals) ** 2).sum()
    variances[NOISE] = (sum_of_squares + prior_noise_sd**2) / dof[NOISE]
    return replace(estimate, variances=variances, dof=dof)


def _update_rows(estimate: Estimate, solution: Solution, observations: Observations) -> Estimate:
    """Update each row's value and extra variance from its leave-one-out prediction."""
    observed, is_censored = observations.values, observations.is_censored
    noise = estimate.variances[NOISE]
    one_minus_leverage = np.maximum(1 - solution.posterior_variance * estimate.precision, 1e-9)
    mean = estimate.values - solution.residuals / one_minus_leverage
    variance = solution.posterior_variance / one_minus_leverage + noise
    residuals = np.where(is_censored, np.maximum(observed - mean, 0), observed - mean)
    threshold = np.maximum(
        observations.outlier_z * np.sqrt(variance),
        np.where(residuals < 0, observations.min_shortfall, observations.min_excess),
    )
    pseudo_values, extra = compute_pseudo_observation(observed, mean, variance)
    outlier_variance = compute_outlier_variance(residuals, variance, threshold)
    extra = extra * is_censored + outlier_variance
    values = np.where(is_censored, pseudo_values, observed)
    # The censored rows of one group are updated in parallel, so their step is damped.
    step = np.where(is_censored, 0.7, 1)
    old, new = (1 - step) * estimate.precision, step / (noise + extra)
    return replace(
        estimate,
        values=(old * estimate.values + new * values) / (old + new),
        extra_variance=np.maximum(1 / (old + new) - noise, 0),
        outlier_variance=outlier_variance,
        loo_residuals=residuals,
        loo_variance=variance,
    )
