"""`creep-select assess`, and its report."""

import html
import json
import re
from hashlib import sha256
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from analysis.command.cli import main

FAULTS = Path(__file__).parents[1] / "creep" / "faults"
KSI = 6.894757


def compute_true_strength(temperature_k, life_h):
    return 10 ** ((33_000 - temperature_k * (np.log10(life_h) + 20)) / 6000)


def simulate_steel(heats=("<b>x</b>", "=A1", "C", "D", "E" * 60)):
    """A known steel in °F and ksi, whose tests were stopped at 15,000 h. Mo acts."""
    rows = product(heats, [1050, 1100, 1200], np.linspace(2, 4.4, 5))
    table = pd.DataFrame(rows, columns=["Heat", "T (°F)", "life"])
    life = table.pop("life")
    table["Stress (ksi)"] = compute_true_strength((table["T (°F)"] + 459.67) / 1.8, 10**life) / KSI
    table["Mo"] = table.Heat.map(dict(zip(heats, [1.0, 0.9, 1.1, 0.95, 1.05], strict=False)))
    hours = 10 ** (life + 2 * (table.Mo - 1) + np.random.default_rng(0).normal(0, 0.04, len(life)))
    return table.assign(**{"Life (h)": [">15000" if h > 15_000 else f"{h:.0f}" for h in hours]})


@pytest.fixture(scope="module")
def output_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("assess")
    simulate_steel().to_csv(directory / "tests.csv", index=False)
    options = ["--temperatures", "1050,600C,1060,1070,1080,1090,1125,1150,1175"]
    assert main(["assess", str(directory / "tests.csv"), "--out", str(directory), *options]) == 0
    return directory


@pytest.fixture
def assess(run, tmp_path):
    def run_assess(table, *options):
        table.to_csv(tmp_path / "t.csv", index=False)
        status, out, err = run("assess", tmp_path / "t.csv", "--json", *options)
        return json.loads(out) if status == 0 else err

    return run_assess


def test_strengths_match_true_curve(output_directory):
    table = pd.read_csv(output_directory / "strength.csv")
    new = table[~table.tested_heat]
    expected = compute_true_strength(new.temperature_k, new.life_h).to_numpy()
    assert (len(new), len(table)) == (11 * 4, 6 * 11 * 4)
    assert new.strength_mpa.to_numpy() == pytest.approx(expected, rel=0.05)
    assert (new.strength_lower_mpa < expected).all()
    assert new["strength (ksi)"].to_numpy() == pytest.approx(new.strength_mpa / KSI)
    supported_h = (new.life_h / new.beyond_longest)[new["temperature (°F)"].round() == 1100]
    assert supported_h.between(6_000, 16_000).all()  # the longest rupture, and the run-outs
    assert table.groupby("heat").strength_mpa.mean().idxmin() == "'=A1"


def test_report_is_self_contained_and_escapes_names(output_directory):
    page = (output_directory / "report.html").read_text("utf-8")
    assert "&lt;b&gt;x" in page and "<b>" not in page
    assert all(
        link.startswith(("data:", "#")) for link in re.findall(r'(?:src|href)="(.*?)"', page)
    )
    assert sha256((output_directory / "tests.csv").read_bytes()).hexdigest() in page


def test_report_renders_in_browser(output_directory, browser):
    browser.get((output_directory / "report.html").as_uri())

    def get_texts(selector):
        return [element.text for element in browser.find_elements("css selector", selector)]

    assert len(get_texts("h2")) == 7
    assert "15 run-outs" in get_texts("header")[0]
    assert (
        "1050 °F for 100,000 h" in get_texts("#answer")[0]
        and "past the usual limit" in get_texts("#answer")[0]
    )
    label, *cells = get_texts("#strength > div:first-of-type tbody tr:first-child td")
    assert label == "1050 °F" and ["*" in cell for cell in cells] == [False, False, True, True]
    assert float(cells[2].split()[0]) == pytest.approx(
        compute_true_strength(838.7, 1e5) / KSI, rel=0.05
    )
    assert "<b>x</b>" in get_texts("details[open] td")
    assert "single out Mo" in get_texts("#composition")[0]
    images = browser.find_elements("css selector", "img")
    assert len(images) == len(list(output_directory.glob("*.png"))) >= 9
    assert all(image.get_property("naturalWidth") and image.get_property("alt") for image in images)
    assert not browser.get_log("browser")


@pytest.mark.parametrize(("media", "width"), [("screen", 390), ("print", 673)])  # 673 px: A4
def test_report_tables_fit_narrow_page(output_directory, browser, media, width):
    browser.get((output_directory / "report.html").as_uri())
    metrics = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": media})
    try:
        selector = "table" if media == "print" else "#strength > div table"
        edges = [
            table.rect["x"] + table.rect["width"]
            for table in browser.find_elements("css selector", selector)
        ]
        page_width = browser.execute_script("return document.documentElement.scrollWidth")
    finally:
        browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": ""})
    assert max(page_width, *edges) <= width


def test_wide_table_and_spreadsheet_formulas_match_strengths(output_directory):
    wide = pd.read_csv(output_directory / "strength-table.csv", index_col="temperature (°F)")
    long = pd.read_csv(output_directory / "strength.csv").query("~tested_heat & life_h == 1e5")
    page = html.unescape((output_directory / "report.html").read_text("utf-8"))
    formulas = re.findall(r'class="formula">=(.*?)<', page)
    errors = re.findall(r"largest error in stress is (\S*)%\.</p>", page)
    names = {"strength": "strength (ksi)", "lower bound": "strength_lower (ksi)"}
    for (label, name), formula, error in zip(names.items(), formulas, errors, strict=True):
        expected = long[name].to_numpy()
        assert wide[f"{label} at 100000 h (ksi)"].to_numpy() == pytest.approx(expected)
        cells = {"A1": wide.index.to_numpy(), "B1": 1e5, "LOG10": np.log10}
        actual = eval(formula.replace("^", "**"), cells)
        assert actual == pytest.approx(expected, rel=float(error) / 100 + 5e-4)


@pytest.mark.parametrize("columns", [[], ["Heat", "Mo"]])
def test_assess_accepts_one_heat(assess, columns):
    result = assess(simulate_steel(["A"]).drop(columns=columns), "--temperatures", "600C,1075")
    new, tested = pd.DataFrame(result["strength"]), pd.DataFrame(result["heat_strength"])
    assert (result["n_heats"], result["n_run_outs"], result["inclusion"]) == (1, 3, None)
    assert sorted(set(new.temperature_k.round())) == [839, 853, 866, 873, 922]
    assert "At 600 °C for 100,000 h, the rupture strength of the tested heat" in result["answer"][0]
    expected = compute_true_strength(tested.temperature_k, tested.life_h).to_numpy()
    assert tested.strength_mpa.to_numpy() == pytest.approx(expected, rel=0.08)
    assert (new.strength_lower_mpa < tested.strength_lower_mpa).all()
    design = tested.query("life_h == 1e5")
    expected = np.minimum(0.67 * design.strength_mpa, 0.8 * design.strength_lower_mpa).to_numpy()
    assert [row["allowable_mpa"] for row in result["allowable"]] == pytest.approx(expected)
    curve = result["master_curve"]
    lmp = np.polyval(curve["coefficients"][::-1], np.log10(design.strength_mpa))
    assert lmp / design.temperature_k.to_numpy() - curve["constant"] == pytest.approx(5, abs=0.15)


def test_headline_names_weak_heat(assess):
    table = simulate_steel().drop(columns="Mo")
    weak = table[table.Heat == "D"][1:13:3].assign(Heat="weak")
    weak["Stress (ksi)"] *= 0.72
    result = assess(pd.concat([table, weak]))
    assert [row["heat"] for row in result["heat_comparison"] if row["is_below_band"]] == ["weak"]
    assert "a random heat" in result["answer"][0]
    assert "heat weak has 7" in result["answer"][1]


def test_headline_names_early_failure_at_lowest_stress(run):
    path = FAULTS / "early-failure-at-low-stress.csv"
    message = json.loads(run("assess", path, "--json")[1])["answer"][1]
    assert "Early failure at the lowest stress: row 26 (600 °C, 85.0 MPa)" in message


def test_headline_names_discounted_failure_at_lowest_stress(assess):
    table = pd.read_csv(FAULTS / "early-failure-at-low-stress.csv").replace({12_000: 12})
    message = assess(table)["answer"][1]
    assert "row 26 (600 °C, 85.0 MPa) broke after 12 h" in message and "outlier" in message


def test_weld_gets_own_strengths_and_ratio(assess):
    base = simulate_steel(["A"]).assign(Specimen="base metal")
    weld = base.assign(Specimen="cross-weld", **{"Stress (ksi)": 0.8 * base["Stress (ksi)"]})
    result = assess(pd.concat([base, weld]))
    (ratio,) = result["strength_ratios"]
    assert ratio["strength_ratio"] == pytest.approx(0.8, abs=0.02)
    assert f"'cross-weld' is {ratio['strength_ratio']:.2f} times" in " ".join(result["answer"])
    strengths = pd.DataFrame(result["heat_strength"]).groupby("treatment").strength_mpa.mean()
    assert strengths.min() / strengths.max() == pytest.approx(0.8, abs=0.04)


def test_single_stress_gives_reason_instead_of_strength(assess, tmp_path):
    table = (
        simulate_steel()[:12]
        .assign(**{"Stress (ksi)": 20, "T (°F)": 1100})
        .drop(columns=["Heat", "Mo"])
    )
    result = assess(table, "--out", tmp_path, "--only", "T (°F)=1100")
    assert {row["strength_mpa"] for row in result["strength"]} == {None}
    assert "at one stress" in result["answer"][0]
    assert result["checks"][0]["passed"] is None
    page = html.unescape((tmp_path / "report.html").read_text("utf-8"))
    assert "at one stress" in page and '--only "T (°F)=1100"' in page
    assert "H1" not in re.sub('src=".*?"', "", page)


@pytest.mark.parametrize("text", ["hot", "600MPa", "20C"])
def test_invalid_temperature_names_option(assess, text):
    assert "--temperatures" in assess(simulate_steel(["A"]), "--temperatures", text)


def test_parallel_result_equals_serial_result(run, monkeypatch):
    outputs = []
    for cpu_count in (1, 2):
        monkeypatch.setattr("os.cpu_count", lambda count=cpu_count: count)
        outputs.append(run("assess", "t23", "--json"))
    assert outputs[0] == outputs[1]
    assert json.loads(outputs[0][1])["checks"][0]["passed"] is not None
