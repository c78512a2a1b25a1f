"""`creep-select damage`."""

import json
from pathlib import Path

import pandas as pd
import pytest

from analysis.command.output.manifest import FILE_NAMES


@pytest.mark.parametrize(("table", "heat"), [("t23", "T23"), ("type316l", "")])
def test_constant_history_matches_predict(run, tmp_path, table, heat):
    (at := tmp_path / "at.csv").write_text(f"Heat,T (°C),Stress (MPa)\n{heat},600,120\n")
    (life,) = json.loads(run("predict", table, "--at", at, "--json")[1])["predictions"]
    hours = life["lower_h"] / 2
    history = tmp_path / "history.csv"
    history.write_text(
        f"T (°C),Stress (MPa),Duration (h)\n600,120,{hours}\n600,120,{hours}\n20,0,9\n"
    )
    result = json.loads(run("damage", table, "--history", history, "--json")[1])
    assert result["failure_probability"] == pytest.approx(0.05, abs=0.002)
    assert result["life_fraction"] == pytest.approx(life["lower_h"] / life["median_h"], rel=1e-3)
    assert result["life_fraction_upper"] == pytest.approx(1, rel=1e-3)
    assert result["remaining_h"] == pytest.approx(life["median_h"] - life["lower_h"], rel=1e-3)
    assert result["remaining_lower_h"] == pytest.approx(0, abs=hours / 100)


def test_damage_prints_units_of_history_and_writes_timeline(run, tmp_path):
    history = tmp_path / "history.csv"
    history.write_text("T (°F),Stress (ksi),Duration (years)\n1000,15,2\n1050,12,1\n")
    status, out, _ = run("damage", "t23", "--history", history, "--out", tmp_path / "out")
    text = " ".join(out.split())
    assert status == 0 and "In 26,298 h of service" in text and "1050 °F and 12.0 ksi" in text
    names = {path.name for path in (tmp_path / "out").iterdir()}
    assert names == {*FILE_NAMES["damage"], "damage-record.json"}
    probability = pd.read_csv(tmp_path / "out" / "damage.csv").failure_probability
    assert probability.is_monotonic_increasing
    assert probability.iloc[[0, -1]].to_list() == pytest.approx([0, 0.5], abs=0.01)


def test_history_selects_weld_curve(run, tmp_path):
    table = Path(__file__).parents[1] / "creep" / "faults" / "base-and-weld.csv"
    history, fractions = tmp_path / "history.csv", []
    for level in ("base", "cross-weld"):
        history.write_text(f"Specimen type,T (°C),Stress (MPa),Duration (h)\n{level},600,150,100\n")
        result = json.loads(run("damage", table, "--history", history, "--json")[1])
        fractions.append(result["life_fraction"])
    assert fractions[1] > 5 * fractions[0]
