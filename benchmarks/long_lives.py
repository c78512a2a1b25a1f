"""Score the life model and its baselines on held-out tests: the tables of docs/long-lives.md.

    python -m benchmarks.long_lives [A C D stopped strengths R]

It needs the MAP table. pycreep and R's packages are skipped, with a message, if they are missing.
"""

import argparse
from functools import partial
from importlib.util import find_spec

import numpy as np
import pandas as pd
from scipy import stats

from analysis import fit_life
from analysis.creep.models.hierarchical.config import ExtrapolationConfig
from analysis.evaluation import baselines
from analysis.evaluation.baselines import CLASSICAL, LEAST_SQUARES, LIFE_MODEL, TREES
from analysis.evaluation.bootstrap import RmseBootstrap
from analysis.evaluation.holdout import predict_held_out
from analysis.evaluation.scores import BELOW, USELESS, WORST, score_predictions
from analysis.evaluation.splits import split_low_stress, split_new_heats
from analysis.experiments import scenarios
from analysis.experiments.lives import long_lives, run_outs, steels
from analysis.experiments.lives.calibration import Calibration
from benchmarks import censored_peers


def print_table(title, table):
    """Print `table` as Markdown: percentages and MPa whole, other numbers to two decimals."""

    def format_column(column):
        if not pd.api.types.is_float_dtype(column):
            return column.astype(str)
        digits = 0 if "%" in column.name or column.name == "median" else 2
        return column.map(f"{{:z.{digits}f}}".format).replace("nan", "–")

    cells = table.reset_index().rename(columns={"index": ""}).apply(format_column)
    lines = [cells.columns, ["---"] * cells.shape[1], *cells.to_numpy()]
    print(f"\n{title}\n", *(f"| {' | '.join(line)} |" for line in lines), sep="\n", flush=True)


def predict_pycreep(train, test, degree, per_heat):
    """Predict `test` with pycreep's lot-centred Larson–Miller fit of `degree`.

    pycreep predicts the average heat. With `per_heat`, each test takes its heat's constant, and the
    scatter within heats.
    """
    from pycreep import ttp

    fit = ttp.LotCenteredAnalysis(
        ttp.LarsonMillerParameter(),
        degree,
        train.dropna(subset="rupture_h").reset_index(drop=True),
        time_field="rupture_h",
        temp_field="temperature_k",
        heat_field="heat",
        stress_field="stress_mpa",
        input_temp_units="K",
    ).analyze()
    shift = fit.C_avg - test.heat.map(fit.C_heat).fillna(fit.C_avg) if per_heat else 0
    half_width = stats.norm.ppf(0.95) * (fit.SEE if per_heat else fit.SEE_heat)
    mean = np.log10(fit.predict_time(test.stress_mpa, test.temperature_k)) + shift

    def solve_strength(margin):
        life_h = (test.rupture_h * 10 ** (margin - shift)).to_numpy()
        limits = [1, 2 * train.stress_mpa.max()]  # excludes a parabola's other branch
        strength = fit.predict_stress(
            life_h, test.temperature_k.to_numpy(), root_bounds=limits, raise_on_error=False
        )
        return np.log10(strength)

    predictions = {"mean": mean, "lower": mean - half_width, "upper": mean + half_width}
    predictions["log_stress"] = solve_strength(0)
    predictions["log_stress_lower"] = np.nan_to_num(solve_strength(half_width), nan=-np.inf)
    return pd.DataFrame(predictions)


def build_pycreep_predictors():
    """Return pycreep's fits of degree 1 and 2 by name, or none if it is not installed."""
    if not find_spec("pycreep"):
        print("\npycreep is not installed, so it is skipped.")
        return {}
    return {
        f"pycreep, degree {degree}, {name}": partial(
            predict_pycreep, degree=degree, per_heat=name == "each heat"
        )
        for name in ("average heat", "each heat")
        for degree in (1, 2)
    }


def run_test_a():
    predictors = baselines.build_predictors() | CLASSICAL | build_pycreep_predictors()
    predictions = predict_held_out(steels.load_subsets(), split_low_stress, predictors)
    scores = score_predictions(predictions, ["table", "model"])
    coverage = scores["inside (%)"].map(" ({:.0f}%)".format).replace(" (nan%)", "")
    cells = (scores.RMSE.map("{:.2f}".format) + coverage).unstack("table", sort=False)
    print_table("A. RMSE in decades (coverage of the 90% interval)", cells)


def run_test_c():
    def split_table(table):
        return split_new_heats(table, np.random.default_rng(0))

    predictors = baselines.build_predictors(stress=True)
    predictions = predict_held_out(steels.load_subsets(), split_table, predictors)
    for stress, unit, digits in ((False, "life, in decades", 2), (True, "stress, in %", 0)):
        columns = {}
        for name, rows in predictions.groupby("table", sort=False):
            errors = RmseBootstrap(rows, np.random.default_rng(0), stress)
            rmse = errors.table.RMSE
            difference = rmse[LIFE_MODEL] - rmse[TREES]
            values = errors.table.T.assign(
                **{
                    "life model minus trees": [
                        difference,
                        *errors.estimate_difference(LIFE_MODEL, TREES),
                    ]
                }
            )
            text = values.map(f"{{:z.{digits}f}}".format)
            columns[name] = text.apply(lambda column: "{} ({} to {})".format(*column))
        print_table(f"C. RMSE in {unit}", pd.DataFrame(columns).replace("nan.*", "–", regex=True))
    scores = score_predictions(predictions, ["table", "model"])
    print_table("C. Intervals", scores[["inside (%)", BELOW, "interval score"]].dropna())


def run_test_d():
    tables = steels.load_steels()
    calibration = Calibration.from_steels(tables)
    left_out = calibration.predict_left_out()
    frames = [
        left_out,
        calibration.predict_all(ExtrapolationConfig()).assign(model="life model, in sample"),
        baselines.scale_median_strength(left_out),
        long_lives.predict_long_lives(tables, LEAST_SQUARES | build_pycreep_predictors()),
    ]
    print(f"\nThe rule gives {calibration.select_config()}.\nIn use: {ExtrapolationConfig()}.")
    print_table("D, near / far", long_lives.format_by_gap(pd.concat(frames)))
    constants = left_out.groupby("table")[["strength_loss", "strength_sd"]].first().map(str)
    by_steel = long_lives.format_by_gap(left_out, "table").drop(columns=[USELESS, WORST])
    print_table("D, by steel", by_steel.join(constants))
    predictors = LEAST_SQUARES | {
        "Wilshire": partial(baselines.predict_classical, parameter="Wilshire")
    }
    t23 = long_lives.predict_long_lives({"T23": tables["T23"]}, predictors)
    t23 = pd.concat([left_out[left_out.table == "T23"], t23])
    print_table("D, on T23", long_lives.format_by_gap(t23)[["RMSE", "bias"]])


def run_censoring():
    programmes = {"Equal": run_outs.EQUAL_LIFE_PROGRAMME, "Varied": scenarios.PROGRAMME}
    for name, programme in programmes.items():
        effects = run_outs.simulate_censoring(np.random.default_rng(0), programme, study_count=50)
        print_table(f"Half the tests censored. {name} target lives (simulated)", effects)
    predictions = run_outs.simulate_one_temperature(np.random.default_rng(0), study_count=50)
    print_table("One test temperature (simulated)", score_predictions(predictions))


def run_strengths():
    tables = steels.load_steels()
    strengths = run_outs.compare_censored_strengths(tables["12CrMoWV"], 10_000, 550)
    print_table("12CrMoWV censored at 10,000 h: MPa at 550 °C", strengths)
    models = {name: fit_life(tables[name]) for name in steels.REFERENCE_STRENGTHS}
    print_table("Strengths in MPa", steels.compare_with_reference(models))


def run_r_comparison():
    for package in censored_peers.SCRIPTS:
        if reason := censored_peers.get_skip_reason(package):
            print(f"\n{reason}, so {package} is skipped.")
            continue
        for compare in (censored_peers.compare_lines, censored_peers.compare_effects):
            rng = np.random.default_rng(0)
            estimates = pd.concat([compare(package, rng) for _ in range(10)]).dropna()
            differences = (estimates["creep-select"] - estimates.R).abs().groupby(level=0)
            means = estimates.groupby(level=0, sort=False).mean()
            means = means.join(differences.agg(["median", "max"]).add_suffix(" difference"))
            title = f"{package}, {compare.__name__}: means of 10 studies (simulated)"
            print_table(title, means.map("{:.3f}".format))


BENCHMARKS = {
    "A": run_test_a,
    "C": run_test_c,
    "D": run_test_d,
    "stopped": run_censoring,
    "strengths": run_strengths,
    "R": run_r_comparison,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(BENCHMARKS)}; default: all")
    names = parser.parse_args().parts
    if unknown := set(names) - set(BENCHMARKS):
        parser.error(f"there is no part {unknown.pop()!r}")
    for name in names or BENCHMARKS:
        BENCHMARKS[name]()
