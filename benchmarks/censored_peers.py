"""Run-outs in our fits, beside R's survival and MCMCglmm on the same simulated tests."""

import io
import shutil
import subprocess

import numpy as np
import pandas as pd

from analysis.experiments.lives.run_outs import EQUAL_LIFE_PROGRAMME, estimate_mo_effect
from analysis.experiments.scenarios import censor_at, simulate_table
from analysis.regression.variances import (
    NOISE,
    Component,
    Observations,
    fit_variance_components,
    initialise_estimate,
)

FLAT_PRIOR_SD = 1e3

# Each script reads y, stopped, heat and the terms, and reports on the last term.
READ = 'd <- read.csv("stdin"); terms <- setdiff(names(d), c("y", "stopped", "heat"))\n'
SCRIPTS = {
    "survival": """
fit <- survreg(reformulate(terms, "Surv(y, 1 - stopped)"), d, dist = "gaussian")
k <- length(terms) + 1
estimates <- c(slope = coef(fit)[[k]], slope_sd = sqrt(vcov(fit)[k, k]), noise_sd = fit$scale)
""",
    "MCMCglmm": """
set.seed(0); d$top <- ifelse(d$stopped == 1, Inf, d$y); vague <- list(V = 0.01, nu = 0.02)
fit <- MCMCglmm(reformulate(terms, "cbind(y, top)"), ~heat, family = "cengaussian", data = d,
    prior = list(R = vague, G = list(vague)), verbose = FALSE)
slope <- fit$Sol[, length(terms) + 1]; sds <- sqrt(apply(fit$VCV, 2, median))
estimates <- c(slope = mean(slope), slope_sd = sd(slope), noise_sd = sds[["units"]],
    heat_sd = sds[["heat"]], lower = quantile(slope, 0.05)[[1]], upper = quantile(slope, 0.95)[[1]])
""",
}
WRITE = "write.csv(t(estimates), row.names = FALSE)"


def get_skip_reason(package):
    """Return the reason that the R `package` cannot be used, or None."""
    if not shutil.which("Rscript"):
        return "Rscript is not on the PATH"
    probe = subprocess.run(["Rscript", "-e", f"library({package})"], capture_output=True)
    return f"R's {package} is not installed" if probe.returncode else None


def fit_in_r(package, data):
    """Fit `y` on the other columns of `data` with the R `package`, and return its estimates."""
    script = f"suppressMessages(library({package})); {READ}{SCRIPTS[package]}{WRITE}"
    lines = [argument for line in script.splitlines() if line for argument in ("-e", line)]
    output = subprocess.check_output(["Rscript", *lines], input=data.to_csv(index=False), text=True)
    return pd.read_csv(io.StringIO(output)).iloc[0]


def simulate_censored_line(rng, heat_sd):
    """Draw 240 tests on 30 heats with SD `heat_sd`, and censor the longer half."""
    heat = np.arange(240) % 30
    x = rng.normal(size=30)[heat] + rng.normal(0, 0.3, 240)
    y = 0.3 * x + rng.normal(0, heat_sd, 30)[heat] + rng.normal(0, 0.2, 240)
    limit = np.median(y)
    return pd.DataFrame({"y": y.clip(max=limit), "stopped": 1 * (y > limit), "heat": heat, "x": x})


def fit_censored_line(data, by_heat):
    """Fit `data` with flat priors and no downweighting; `by_heat` adds random intercepts."""
    y, zeros = data.y.to_numpy(), np.zeros(len(data), int)
    components = [Component("line", int(by_heat), FLAT_PRIOR_SD, np.inf)]
    features, group_indices = [np.column_stack([zeros + 1, data.x])], [zeros]
    if by_heat:
        components.insert(0, Component("heat", 0, 0.1, 1e-6))
        features, group_indices = [np.ones((len(y), 1)), *features], [data.heat, *group_indices]
    observations = Observations(y, data.stopped.to_numpy(bool), 0.1, np.inf, 0 * y, 0)
    estimate, solution = fit_variance_components(
        initialise_estimate(observations),
        components,
        features,
        np.array(group_indices),
        observations,
        0 * y,
        iteration_count=80,
    )
    estimates = {
        "slope": FLAT_PRIOR_SD * solution.means[-1][0, 1],
        "slope_sd": FLAT_PRIOR_SD * np.sqrt(solution.variances[-1][0, 1]),
        "noise_sd": np.sqrt(estimate.variances[NOISE]),
    }
    return pd.Series(
        estimates | ({"heat_sd": np.sqrt(estimate.variances["heat"])} if by_heat else {})
    )


def compare_lines(package, rng):
    """Compare our censored line with that of `package`. MCMCglmm has heat intercepts."""
    by_heat = package == "MCMCglmm"
    data = simulate_censored_line(rng, 0.2 * by_heat)
    actual = fit_censored_line(data, by_heat)
    dropped = fit_censored_line(data[data.stopped == 0], by_heat)
    return pd.DataFrame(
        {"creep-select": actual, "R": fit_in_r(package, data), "dropped": dropped}, actual.index
    )


def compare_effects(package, rng):
    """Compare Mo's effect from `fit_life` with that of `package`, given the true curve form."""
    table = simulate_table(rng, programme=EQUAL_LIFE_PROGRAMME)
    table = censor_at(table, table.rupture_h.median())
    x, r = np.log10(table.stress_mpa / 120), 873 / table.temperature_k
    data = pd.DataFrame(
        {
            "y": np.log10(table.rupture_h.fillna(table.stopped_h)),
            "stopped": 1 * table.rupture_h.isna(),
            "heat": table.heat,
            **{f"x{k}": x**k * r for k in range(3)},
            "Mo": table.Mo,
        }
    )
    actual, dropped = (
        estimate_mo_effect(table),
        estimate_mo_effect(table.dropna(subset="rupture_h")),
    )
    expected = fit_in_r(package, data).rename({"slope": "effect"})
    return pd.DataFrame({"creep-select": actual, "R": expected, "dropped": dropped}, actual.index)
