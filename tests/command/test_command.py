"""`creep-select`, as a user calls it."""

import hashlib
import json
import os
import re
import subprocess
import sys

import pandas as pd
import pytest

from analysis.command.output.manifest import FILE_NAMES
from analysis.creep.life import fit_life
from analysis.schema import get_display_name


@pytest.mark.parametrize("method", ["hierarchical", "paper"])
def test_search_text_matches_json(map_path, run, method):
    command = "search", "map-2.25cr", "--max-stress", 100, "--method", method
    text, result = run(*command)[1], json.loads(run(*command, "--json")[1])
    assert (result["n_tests"], result["n_heats"], result["data"]) == (189, 15, "measured")
    assert result["n_models"] == 2**15 - (method == "paper")
    best = result["models"][0]
    assert f"{best['free_energy']:.3f}  {' + '.join(map(get_display_name, best['terms']))}" in text
    assert "tempering_k" in result["inclusion"] and "tempering_k" not in text
    assert all(f"{p:.3f}" in text for p in result["inclusion"].values())
    assert " ".join(text.split()).endswith(result["reading"][-1])


@pytest.mark.parametrize("name", ["clean.csv", "data-sheet.xlsx", "semicolons.csv", "run-outs.csv"])
def test_search_is_independent_of_file_format(run, inputs, name):
    status, out, err = run("search", inputs / name, "--method", "paper", "--json")
    assert status == 0
    assert json.loads(out)["inclusion"]["Cr"] == pytest.approx(0.010778, abs=1e-6)
    assert json.loads(out)["n_tests"] == 54
    assert ("run-out" in err) == (name == "run-outs.csv")


def test_search_receives_model_options(run):
    options = "--candidates mo,CR,c --interactions Mo:C --max-terms 3 --constant 18 --degree 2"
    result = json.loads(run("search", *options.split(), "--top", 99, "--json")[1])
    assert list(result["inclusion"]) == ["Mo", "Cr", "C", "Mo×C"]
    assert (result["constant"], result["degree"], len(result["models"])) == (18, 2, 8 + 1)


def test_predict_recovers_published_example(run, tmp_path):
    (at := tmp_path / "at.csv").write_text("T (K),stress (MPa),Mo\n723,137.2,0.01\n773,,0.05\n")
    command = "predict", "stb410-simulated", "--max-stress", 150, "--candidates", "Mo", "--at", at
    first, second = json.loads(run(*command, "--json")[1])["predictions"]
    assert first["lower_h"] < 9740 < 12_250 < first["upper_h"]  # Eqs. 15d and 15c
    assert first["extrapolates"] == ""
    assert second["median_h"] is None
    assert second["strength_lower_mpa"] < second["strength_mpa"]
    assert "composition (Mo)" in second["strength_extrapolates"]
    assert f"{first['median_h']:,.0f}" in run(*command, "--out", tmp_path / "out")[1]
    saved = pd.read_csv(tmp_path / "out" / "predictions.csv")
    assert saved.strength_mpa[1] == pytest.approx(second["strength_mpa"])


def test_predict_accepts_two_heats_and_explains_blank_row(run, clean_csv, tmp_path):
    (at := tmp_path / "at.csv").write_text("heat,T (°C),Mo\nCAB,500,\nnew,500,0.02\nCAB,,\n")
    options = clean_csv, "--only", "heat=CAA,CAB"
    status, out, _ = run("predict", *options, "--at", at, "--out", tmp_path)
    saved = pd.read_csv(tmp_path / "predictions.csv")
    assert saved.strength_mpa.notna().tolist() == [True, True, False]
    assert saved.Mo[1] == 0.02
    assert "Row 3: The row needs a temperature" in out and "× longest test" in out
    assert (status, run("search", *options)[0]) == (0, 2)


def test_predict_uses_units_of_conditions_and_names_invalid_cell(run, clean_csv, tmp_path):
    (at := tmp_path / "at.csv").write_text("T (°F),Stress (ksi),Mo\n932,15,\n932,15,99\n932,9,1e-2")
    command = "predict", clean_csv, "--candidates", "Mo", "--at", at
    first = json.loads(run(*command, "--json")[1])["predictions"][0]
    out = run(*command)[1]
    assert re.search(rf"932 °F +15.0 +{first['median_h']:,.0f} ", out)
    assert re.search(rf"932 °F +100,000 +{first['strength_mpa'] / 6.894757:.3g} ", out)
    assert "Row 2: '99' under 'Mo' is outside" in out


@pytest.mark.parametrize("command", ["search", "predict", "assess"])
def test_command_names_outlier_row(run, clean_csv, tmp_path, command):
    (table := tmp_path / "t.csv").write_text(clean_csv.read_text().replace("29430.8", "29.4308"))
    (at := tmp_path / "at.csv").write_text("T (°C)\n500\n")
    options = ["--at", at] * (command == "predict")
    assert "Check row 2 " in run(command, table, "--candidates", "Mo,Cr", *options)[1]


def test_search_detects_true_tilt(run, clean_csv, tmp_path):
    table = pd.read_csv(clean_csv)
    slope = 2 * (table.Cr - table.Cr.mean()) / table.Cr.std()
    table["rupture_h"] *= (table.stress_mpa / 100) ** slope
    table.to_csv(tmp_path / "t.csv", index=False)
    result = json.loads(run("search", tmp_path / "t.csv", "--candidates", "Mo,Cr,N", "--json")[1])
    assert result["tilt"]["Cr"] > 0.95 > result["tilt"]["N"]
    assert ("tilt", "Cr") in [(row["effect"], row["candidate"]) for row in result["effects"]]


def test_sampled_search_reports_its_error(run, clean_csv, monkeypatch):
    command = "search", clean_csv, "--method", "jzs", "--candidates", "Mo,Cr,N,C,Si"
    exact = json.loads(run(*command, "--exact", "--json")[1])

    def fit_by_sampling(*arguments, **options):
        return fit_life(*arguments, **options | {"exact": options["exact"] or False})

    monkeypatch.setattr("analysis.command.result.fit_life", fit_by_sampling)
    sampled, text = json.loads(run(*command, "--json")[1]), run(*command)[1]
    assert (exact["exact"], sampled["exact"], sampled["tilt"]) == (True, False, None)
    assert sampled["inclusion"] == pytest.approx(exact["inclusion"], abs=0.02)
    assert "were sampled" in text and f"±{sampled['inclusion_error']['Cr']:.3f}" in text
    assert "sampled" not in run(*command, "--exact")[1]


def test_column_option_applies_to_either_file(run, clean_csv, tmp_path):
    (table := tmp_path / "t.csv").write_text(clean_csv.read_text().replace("rupture_h", "Dauer"))
    (at := tmp_path / "at.csv").write_text("heat,Ofen\nCAB,500\n")
    command = "predict", table, "--at", at, "--column=Dauer=life h", "--column=Ofen=temperature °C"
    assert json.loads(run(*command, "--json")[1])["predictions"][0]["temperature_k"] == 773.15
    assert "--life must be positive" in run(*command, "--life", 0)[2]
    assert "names 'Typo'" in run(*command, "--column=Typo=ignore")[2]


def test_out_writes_record_and_escapes_formulas(run, clean_csv, tmp_path):
    table = tmp_path / "my tests.csv"
    table.write_text(clean_csv.read_text().replace("CAA", "=A1").replace("CAB", "$x_$"))
    result = json.loads(run("search", table, "--json", "--out", tmp_path / "a b")[1])
    files = {file.name: file.read_bytes() for file in (tmp_path / "a b").iterdir()}
    assert {*FILE_NAMES["search"], "record.json"} == set(files)
    saved = pd.read_csv(tmp_path / "a b" / "inclusion.csv", index_col="term").inclusion
    assert saved.to_dict() == pytest.approx(result["inclusion"])
    assert {"'=A1", "$x_$"} <= set(pd.read_csv(tmp_path / "a b" / "heats.csv").heat)
    record = json.loads(files["record.json"])
    assert record["inputs"][0]["sha256"] == hashlib.sha256(table.read_bytes()).hexdigest()
    assert (record["options"]["method"], record["versions"]["pandas"]) == (
        "hierarchical",
        pd.__version__,
    )


@pytest.mark.skipif(not os.path.isdir("/dev/fd"), reason="needs pipes with a path")
def test_record_has_checksum_of_piped_input(run, clean_csv, tmp_path):
    (at := tmp_path / "at.csv").write_text("heat,T (°C)\nCAB,500\n")
    source, sink = os.pipe()
    os.write(sink, clean_csv.read_bytes())
    os.close(sink)
    assert run("predict", f"/dev/fd/{source}", "--at", at, "--out", tmp_path)[0] == 0
    os.close(source)
    record = json.loads((tmp_path / "predictions-record.json").read_text())
    checksums = [hashlib.sha256(path.read_bytes()).hexdigest() for path in (clean_csv, at)]
    assert [each["sha256"] for each in record["inputs"]] == checksums


@pytest.mark.parametrize("named", [False, True])
def test_only_filters_file_or_named_table(run, clean_csv, named):
    table = "stb410-simulated" if named else clean_csv
    _, out, err = run("search", table, "--only", "heat=CAA,CAB,CAC,CAG", "--json")
    assert json.loads(out)["n_heats"] == 4
    assert "--only" in err


@pytest.mark.parametrize(
    ("edit", "options", "cause"),
    [
        (lambda text: text.replace("temperature_k", "temperature"), "", "unit"),
        (lambda text: text.replace("stress_mpa", "load"), "", "stress"),
        (lambda text: "\n".join(text.splitlines()[:13]), "", "Too few heats"),
        (str, "--max-stress 10", "lowest is at 68.6"),
        (str, "--candidates Mo,Zr", "no column 'Zr'"),
        (str, "--candidates ,", "No candidate"),
        (str, "--top 0", "--top must be positive"),
    ],
)
def test_input_error_is_one_message(run, clean_csv, tmp_path, edit, options, cause):
    (table := tmp_path / "t.csv").write_text(edit(clean_csv.read_text()))
    status, out, err = run("search", table, *options.split())
    assert (status, out, err.count("creep-select: ")) == (2, "", 1)
    assert cause in err


def test_parser_does_not_import_numpy():
    code = "import sys, analysis.command.cli as c; c.parse_options(['search']); "
    code += "exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize(
    "options",
    [
        "--only heat=CAA --max-terms 1",
        "--only heat=CAA --exact",
        "--only heat=CAA --model-prior beta-binomial",
        "--only heat=CAA --candidates Mo",
        "--sheet Rupture",
        "--column Mo=ignore",
        "--level 90",
        "--degree 7",
        "--constant 200",
        "--max-terms -1",
        "--max-stress 1",
        "--method bayes",
        "--model-prior flat",
    ],
)
def test_ineffective_or_invalid_option_is_named(run, options):
    status, _, err = run("assess", "stb410-simulated", *options.split())
    assert status == 2
    assert re.findall(r"--[a-z-]+", options)[-1] in err


def test_life_option_raises_if_every_row_has_a_life(run, clean_csv, tmp_path):
    (at := tmp_path / "at.csv").write_text("T (°C),Life (h)\n500,1000\n")
    assert "--life has no effect" in run("predict", clean_csv, "--at", at, "--life", 5)[2]


def test_repeated_list_option_accumulates(run):
    result = json.loads(run("search", "--candidates", "Mo", "--candidates", "Cr", "--json")[1])
    assert list(result["inclusion"]) == ["Mo", "Cr"]
