"""Wall time and peak memory of whole commands, and the time of the life model's functions."""

import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from analysis import fit_life
from analysis.creep.data.map_source import MapUnavailableError
from analysis.creep.datasets import load
from analysis.creep.forecast import forecast
from analysis.experiments.scenarios import simulate_table
from analysis.schema import list_default_candidates
from benchmarks.workloads import measure_seconds

CREEP_SELECT = str(Path(sys.executable).with_name("creep-select"))
IMPORT_UNIT = [sys.executable, "-c", "import pandas, scipy.linalg, scipy.optimize"]
TIMEOUT_S = 90
REPEAT_BELOW_S = 2.5  # a faster process is timed three times

# A child's peak memory starts at its parent's, so this small process is the parent.
LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
try:
    status = subprocess.run(sys.argv[2:], stdout=subprocess.DEVNULL, timeout=float(sys.argv[1]))
except subprocess.TimeoutExpired:
    sys.exit()
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
megabytes = peak / 1e6 * (1 if sys.platform == "darwin" else 1024)
print(status.returncode, time.perf_counter() - start, megabytes)
"""
# pycreep's lot-centred quadratic Larson–Miller fit, and its Excel report.
PYCREEP = """
import sys, openpyxl, pandas
from pycreep import ttp
fit = ttp.LotCenteredAnalysis(
    ttp.LarsonMillerParameter(), 2, pandas.read_csv(sys.argv[1]), time_field="rupture_h",
    temp_field="temperature_k", heat_field="heat", stress_field="stress_mpa", input_temp_units="K",
).analyze()
fit.write_excel_report(workbook := openpyxl.Workbook())
workbook.save(sys.argv[1] + ".xlsx")
"""


def measure_process(command, expected_status=0, max_repeats=3):
    """Return the median seconds and peak MB of `command`, or NaN after `TIMEOUT_S`.

    Raises `RuntimeError` unless it exits with `expected_status`. A process faster than
    `REPEAT_BELOW_S` runs `max_repeats` times.
    """
    runs = []
    while not runs or (len(runs) < max_repeats and runs[0][0] < REPEAT_BELOW_S):
        launcher = [sys.executable, "-c", LAUNCHER, str(TIMEOUT_S), *map(str, command)]
        process = subprocess.run(launcher, capture_output=True, text=True, check=True)
        if not process.stdout:
            return np.nan, np.nan
        status, *measurements = map(float, process.stdout.split())
        if status != expected_status:
            raise RuntimeError(f"{command[:3]} exited with {status:g}: {process.stderr}")
        runs.append(measurements)
    return np.median(runs, axis=0).tolist()


def scale_table(table, rng):
    """Return ten copies of `table` with new noise, each with new heats unless there is only one."""
    copies, candidates = [], list_default_candidates(table)
    heat_index, heats = table.heat.factorize()
    for number in range(10):
        copy = table.assign(rupture_h=table.rupture_h * 10 ** rng.normal(0, 0.05, len(table)))
        if len(heats) > 1:
            copy["heat"] += f"-{number}"
            spread = 0.1 * table[candidates].std().to_numpy()
            noise = rng.normal(0, spread, (len(heats), len(candidates)))[heat_index]
            copy[candidates] = (table[candidates] + noise).abs().round(5)
        copies.append(copy)
    return pd.concat(copies, ignore_index=True)


def simulate_candidates(heat_count, candidate_count, rng):
    """Return ten tests per heat, whose last `candidate_count` columns are Mo and inactive ones."""
    programme = {550: (200, 220, 240), 600: (120, 140, 160, 180), 650: (70, 90, 110)}
    table = simulate_table(rng, heats=heat_count, programme=programme)
    inactive = rng.uniform(1, 2, (heat_count, candidate_count - 1)).round(4)
    columns = pd.DataFrame(inactive[table.heat.factorize()[0]]).add_prefix("descriptor_")
    return table[["heat", "temperature_k", "stress_mpa", "rupture_h", "Mo"]].join(columns)


def simulate_history(years, rng):
    """Return an hourly service log of `years` years, at about 565 °C and 80 MPa."""
    hours = years * 8760
    columns = {"T (°C)": rng.normal(565, 5, hours), "Stress (MPa)": rng.normal(80, 4, hours)}
    return pd.DataFrame(columns).round(1).assign(**{"Duration (h)": 1})


def iter_workloads(directory, rng):
    """Yield a label, a goal in units, and the arguments at two sizes, with files in `directory`."""

    def write_csv(name, table):
        table.to_csv(path := directory / f"{name}.csv", index=False)
        return path

    def write_sizes(name, table):
        return write_csv(name, table), write_csv(f"{name}-large", scale_table(table, rng))

    def list_reports(paths):
        return [["assess", path, "--out", path.with_suffix(".out")] for path in paths]

    t23, study = write_sizes("t23", load("t23").table), write_sizes("study", simulate_table(rng))
    yield "`assess`, T23's 34 tests (measured)", 1.8, [["assess", path] for path in t23]
    yield "`assess`, 96 tests on 12 heats", 2, [["assess", path] for path in study]
    yield "The same with `--out`", 4, list_reports(study)
    try:
        measured = write_sizes("map", load("map-9-12cr").table)
        yield "`assess --out`, `map-9-12cr` (measured)", 7, list_reports(measured)
        yield "`search`, `map-9-12cr` (measured)", 3.5, [["search", path] for path in measured]
    except MapUnavailableError as error:
        print(f"map-9-12cr is skipped: {error}", file=sys.stderr)
    for count, goal in ((50, 4), (200, 20), (201, None)):
        tables = [simulate_candidates(heat_count, count, rng) for heat_count in (100, 1000)]
        paths = [write_csv(f"{count}-{len(table)}", table) for table in tables]
        option = ["--candidates", ",".join(tables[0].columns[-count:])]
        label = f"`search`, 1,000 tests, 100 heats, {count} candidates" + " (refused)" * (not goal)
        yield label, goal, [["search", path, *option] for path in paths]
    histories = [write_csv(f"history-{years}", simulate_history(years, rng)) for years in (3, 30)]
    arguments = [["damage", study[0], "--history", path] for path in histories]
    yield "`damage`, an hourly log of 3 years", None, arguments


def tabulate_commands():
    """Yield table rows: each command at two sizes, and pycreep on the tables of `assess`."""
    sizes = ("Seconds", "Peak MB", "10×: seconds", "10×: peak MB")
    yield "Whole process", "Units", "Goal", *sizes, "pycreep: seconds", "pycreep 10×"
    unit, megabytes = measure_process(IMPORT_UNIT, max_repeats=7)
    yield "The unit: importing pandas and SciPy", 1, None, unit, megabytes, *[None] * 4
    with TemporaryDirectory() as directory:
        for label, goal, runs in iter_workloads(Path(directory), np.random.default_rng(0)):
            status = 2 if "refused" in label else 0
            small = measure_process([CREEP_SELECT, *runs[0]], status)
            large = measure_process([CREEP_SELECT, *runs[1]], status, max_repeats=1)
            peer = [None, None]
            if runs[0][0] == "assess" and find_spec("pycreep"):
                scripts = ([sys.executable, "-c", PYCREEP, run[1]] for run in runs)
                peer = [measure_process(script, max_repeats=1)[0] for script in scripts]
            yield label, round(small[0] / unit, 1), goal, *small, *large, *peer


def tabulate_functions():
    """Yield table rows: predictions and large fits of the life model, on simulated tables."""
    rng, table = np.random.default_rng(0), load("stb410-simulated").table
    model = fit_life(table)
    rows = table.drop(columns=["heat", "rupture_h"])
    rows = rows.sample(10_000, replace=True, random_state=rng, ignore_index=True)
    yield "Function", "Seconds"
    yield "`log_life`, 10,000 rows", measure_seconds(lambda: model.log_life(rows))
    yield "`forecast`, 10,000 rows", measure_seconds(lambda: forecast(model, rows))
    for heat_count in (40, 20_000):
        table = simulate_table(rng, heats=heat_count)
        table = table.sample(100_000, replace=True, random_state=rng, ignore_index=True)
        table["rupture_h"] *= 10 ** rng.normal(0, 0.1, len(table))
        seconds = measure_seconds(lambda table=table: fit_life(table).curve, repeats=1)
        yield f"`fit_life(table).curve`, 100,000 tests on {heat_count:,} heats", seconds
