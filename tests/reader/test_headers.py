import pytest

from analysis.reader.headers import parse_header

ROLES = {
    ("heat", None): "Heat|HEAT NO.|Heat/Lot ID|Cast|melt number|Lot #|HeatID|Reference code|Alloy",
    ("temperature_k", "°C"): "T (°C)|Temp. [℃]|TEMP_C|TempC|Test temperature, deg C|T/ºC|°C|θ (oC)"
    "|Temperature, T (°C)|Température （°C）|Creep test temp in °C",
    ("temperature_k", "K"): "temperature_k|T / K|T(K)|Temperature (Kelvin)",
    ("temperature_k", "°F"): "T (F)|Test Temp °F",
    ("temperature_k", None): "T|Temperature",
    ("stress_mpa", "MPa"): "stress_mpa|σ / MPa|StressMPa|Applied stress, σ (MPa)|σ0 [MPa]|S (MPa)",
    ("stress_mpa", "N/mm²"): "Stress (N/mm²)|σ N/mm2|Stress, N mm⁻²|N/mm^2",
    ("stress_mpa", "kgf/mm²"): "Stress (kgf/mm2)|stress kg/㎟",
    ("stress_mpa", "ksi"): "STRESS, KSI|Stress (1000 psi)",
    ("rupture_h", "h"): "rupture_h|t (h)|T (h)|tr / h|t_f (h)|Time to rupture, tR (hrs)|Hours|h"
    "|Creep life [h]|Hours to failure|Rupture Time (Hr)|Creep-rupture life (h)|Target life (h)",
    ("rupture_h", "1000 h"): "Life (10³ h)|Life (kh)",
    ("rupture_h", "s"): "Time (s)|t/s",
    ("rupture_h", "days"): "Life (d)|Days to rupture",
    ("C", None): "C|c|Carbon|Carbon (C)",
    ("C", "mass%"): "%C|C (wt%)|C, wt.%|wt% C|C_wt_pct|C [mass %]|Carbon content (%)",
    ("N", "ppm"): "N (ppm)|N_ppm|Nitrogen, wt ppm|ppm N",
    ("Al", None): "Sol. Al|AL|Al (total)|Aluminum|Alt",
    ("Nb", None): "Nb (Cb)|Cb",
    ("S", None): "S|Sulfur",
    ("Co", None): "CO",
    ("tempering_k", "°C"): "Tempering (°C)|Tempering temp. °C|Temper T (C)",
    ("tempering_h", "min"): "Tempering time (min)",
    ("normalising_k", "K"): "normalising_k|Normalizing Temperature (K)|Austenitising T / K",
    ("annealing_h", "h"): "annealing_h",
    ("tensile_mpa", "MPa"): "Tensile strength (MPa)|UTS (MPa)|Rm, MPa|sigma_TS[MPa]|tensile_mpa",
    ("run-out", None): "Censored|Run-out?|Runout (Y/N)",
    ("ruptured", None): "Ruptured|Failed (1/0)",
}
UNKNOWN = (
    "Yield stress (MPa)|0.2% proof stress (MPa)|TS|Re (MPa)"
    "|Rp0.2 (MPa)|Ageing time (h)|PWHT temperature (°C)|Time to 1% strain (h)|log life (h)"
    "|Rupture elongation (%)|Minimum creep rate (1/h)|Fe|Fe bal.|S/N|C/N|Nb+V|No.|t (mm)|Load (N)"
    "|Load (kN)|Heat treatment|Specimen|Cr (at%)|Stress (tsi)|Predicted life (h)|A (%)|Tempering"
    "|Min. life|Test|TT (°C)|RE|RE (%)|CE|Thermocouple status|N_T"
)


@pytest.mark.parametrize(("expected", "headers"), ROLES.items(), ids=lambda value: value[0])
def test_usual_headers(expected, headers):
    for header in headers.split("|"):
        role = parse_header(header)
        assert role, header
        assert (role.name, role.unit and role.unit.symbol) == expected, header


def test_other_quantities_are_not_mistaken_for_the_tests():
    assert {
        header: parse_header(header) for header in UNKNOWN.split("|") if parse_header(header)
    } == {}


def test_most_explicit_header_is_read_and_the_other_kept(read):
    table = read(
        "Steel,Heat,Temp (°C),Time (h),Test temp (°C),Stress (MPa),Rupture time (h),N,n\n"
        "P91,A,760,2,600,100,500,0.05,8"
    ).table
    assert table.iloc[0].to_dict() == {
        "heat": "A", "temperature_k": 873.15, "stress_mpa": 100, "rupture_h": 500, "N": 0.05,
        "grade": "P91",
        "Temp (°C)": 760, "Time (h)": 2, "n": 8,
    }  # fmt: skip


def test_one_quantity_in_two_units_must_agree(read, read_error):
    header = "heat,T (°C),T (K),stress (MPa),life (h),C\n"
    assert read(header + "A,600,873,100,500,0.1").table.temperature_k[0] == 873.15
    assert '--column "T (K)=ignore"' in read_error(header + "A,600,1033,100,500,0.1")


def test_second_of_two_equal_headers_can_be_named(read, read_error):
    text = "heat,T (°C),T (°C),stress (MPa),life (h),C\nA,600,760,100,500,0.1"
    assert "'T (°C) #2'" in read_error(text)
    table = read(text, columns={"T (°C) #2": "tempering temperature"}).table
    assert (table.temperature_k[0], table.tempering_k[0]) == (873.15, 1033.15)


GERMAN = "Schmelze;Prüftemp;Spannung [MPa];Bruchzeit;Foo;C\nA;600;100;2;150;0,1"
COLUMNS = {
    "Schmelze": "heat", "prüftemp": "temperature °C", "Spannung": "stress",
    "Bruchzeit": "life days", "Foo": "Mo ppm", "C": "ignore",
}  # fmt: skip


def test_any_header_can_be_given_a_role(read):
    assert read(GERMAN, columns=COLUMNS).table.iloc[0].to_dict() == {
        "heat": "A", "temperature_k": 873.15, "stress_mpa": 100, "rupture_h": 48, "Mo": 0.015,
    }  # fmt: skip


def test_missing_column_raises_with_options_that_work(read, read_error, parse_options):
    text = "Heat;Prüftemp (°C);Spannung [MPa];Bruchzeit (h)\nA;600;100;2"
    message = read_error(text)
    assert "no temperature or stress or life column among 'Heat', 'Prüftemp (°C)'" in message
    assert "'Prüftemp (°C)' may be the temperature" in message
    options = parse_options(message)
    assert read(text, **options).table.iloc[0].tolist() == ["A", 873.15, 100, 2]


@pytest.mark.parametrize(
    ("headers", "elements"), [("Mo,n", ["Mo"]), ("MO,N", ["Mo", "N"]), ("mo,n", ["Mo", "N"])]
)
def test_nortons_exponent_is_not_nitrogen(read, headers, elements):
    table = read(f"heat,T (K),stress (MPa),life (h),{headers}\nA,873,100,500,1,1.5").table
    assert [name for name in table if name in ("Mo", "N")] == elements


def test_mistaken_choice_raises(read_error):
    assert "'Baz'" in read_error(GERMAN, columns=COLUMNS | {"Baz": "heat"})
    assert "'stress °C' is not a meaning" in read_error(
        GERMAN, columns=COLUMNS | {"Foo": "stress °C"}
    )
