import datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.reader.cells import parse_cell
from analysis.schema import list_default_candidates

HEADER = "heat;T (°C);stress (MPa);life (h);Mo"


def join_lines(*rows, header=HEADER):
    return "\n".join([header, *rows])


@pytest.mark.parametrize(
    ("header", "row", "expected"),
    [
        ("T (°F);σ (ksi);t (days);N (ppm)", "1112;10;2;56", [873.15, 68.94757, 48, 0.0056]),
        ("T (K);σ (kgf/mm²);t (s);N (wt%)", "873;10;7200;.05", [873, 98.0665, 2, 0.05]),
        ("T;σ;t;N", "600 °C;100MPa;1.2×10⁴ h;56 ppm", [873.15, 100, 12000, 0.0056]),
        ("T (°C);σ (MPa);t (h);N", "６００;1E2;30 min;0.05%", [873.15, 100, 0.5, 0.05]),
    ],
)
def test_units(read, header, row, expected):
    assert read(f"{header}\n{row}").table.iloc[0].tolist()[1:] == pytest.approx(expected)


def test_spreadsheet_duration_is_hours(read):
    sheet = [HEADER.split(";"), ["A", 600, 100, datetime.timedelta(hours=1234.5), 1]]
    assert read({"S": sheet}).table.rupture_h[0] == 1234.5


@given(st.integers(1, 10**9), st.sampled_from(["", ",", " ", "\u202f", "'"]))
def test_any_grouping_with_either_decimal_mark(hundredths, group):
    text = f"{hundredths / 100:,.2f}".replace(",", group)
    assert parse_cell(text).point == hundredths / 100
    assert parse_cell(text.translate(str.maketrans(".,", ",."))).comma == hundredths / 100


@pytest.mark.parametrize(
    ("life", "molybdenum", "expected"),
    [
        ("1.234", "0,5", 1234),
        ("1.234", "0.5", 1.234),
        ("1,234", "0,5", 1.234),
        ("1,234", "0.5", 1234),
    ],
)
def test_table_determines_an_ambiguous_decimal_mark(read, life, molybdenum, expected):
    assert read(join_lines(f"A;600;100;{life};{molybdenum}")).table.rupture_h[0] == expected


def test_ambiguous_decimal_mark_raises(read, read_error, parse_options):
    text = join_lines("A;600;100;900;1", "A;600;90;1.234;1")
    assert "row 3: '1.234' under 'life (h)' may be 1234 or 1.234" in read_error(text)
    assert read(text, **parse_options(read_error(text))).table.rupture_h[1] == 1234
    assert read(text, decimal=".").table.rupture_h[1] == 1.234
    assert read(text.replace(";", ",")).table.rupture_h[1] == 1.234
    assert "--decimal" in read_error(join_lines("A;600;90,5;1.234;0.5"))
    assert "got decimal='dot'" in read_error(text, decimal="dot")


def test_content_is_never_thousands_of_per_cent(read):
    assert read(join_lines("A;600;100;900.5;1,025")).table.Mo[0] == 1.025


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ("A;600;0;900;1", "'0' under 'stress (MPa)' is not positive"),
        ("A;600;100;−5;1", "under 'life (h)' is not positive"),
        ("A;6000;100;900;1", "'6000' under 'T (°C)' is outside the possible 200 to 1,500 °C"),
        ("A;600;1e8;900;1", "outside the possible 0 to 3,000 MPa"),
        ("A;600;100;1e999;1", "outside the possible"),
        ("A;600;100;900;150", "'150' under 'Mo' is outside the possible 0 to 35 mass%"),
        ("A;600;100;900;-1", "outside the possible"),
        ("A;600;100 h;900;1", "not in a unit of stress"),
        ("A;600;100;<10;1", "is a limit"),
        ("A;600;100;900;>1", "is a limit"),
        *((f"A;600;100;{life};1", "not a number") for life in ["9OO", "1.2.3", "12:30"]),
        *((f"A;600;100;900;{mo}", "not a number") for mo in ["0.9-1.1", "1 max", "inf", "1 0"]),
    ],
)
def test_invalid_value_excludes_its_row_and_many_raise(read, read_error, row, expected):
    result = read(join_lines("B;600;100;900;1", row))
    assert result.table.heat.tolist() == ["B"]
    assert expected in result.exclusions[0]
    assert result.exclusions[0].endswith("row 3.")
    message = read_error(join_lines("B;600;100;900;1", row, row))
    assert "row 3" in message
    assert expected in message


@pytest.mark.parametrize("unit", [" (°C)", " (MPa)", " (h)"])
def test_no_unit_is_guessed(read_error, read_choices, unit):
    text = join_lines("A;600;100;900;1", header=HEADER.replace(unit, ""))
    message = read_error(text)
    assert "has no unit" in message
    first, second, *_ = (result.table.iloc[0].tolist() for result in read_choices(text))
    assert first == ["A", 873.15, 100, 900, 1] != second


def test_celsius_labelled_as_kelvin(read, read_error, parse_options):
    header = HEADER.replace("°C", "K")
    text = join_lines(*(f"A;{celsius};100;900;1" for celsius in [450, 500, 550] * 2), header=header)
    assert read(text, **parse_options(read_error(text))).table.temperature_k[0] == 723.15
    assert "Check the unit" in read(join_lines("A;600;100;900;1", header=header)).notes[-1]


def test_contents_in_unmarked_ppm(read_choices):
    text = join_lines("A;600;100;900;150")
    in_ppm, ignored = (result.table for result in read_choices(text))
    assert in_ppm.Mo[0] == 0.015
    assert "Mo" not in ignored


def test_zero_is_missing_on_request(read):
    text = join_lines("A;600;100;900;1;0", "B;600;100;800;2;0.1", header=HEADER + ";V")
    assert read(text).table.V.tolist() == [0, 0.1]
    assert read(text, zero_is_missing=True).table.V.isna().tolist() == [True, False]


def test_below_detection_is_half_the_limit_and_missing_is_never_zero(read):
    result = read(
        join_lines(
            "A;600;100;900;1;<0.001;n.d.;bal.;89;21",
            "B;600;100;800;2;0.003;0.1;bal.;88;25",
            header=HEADER + ";B;V;Rest;Fe;Elongation (%)",
        )
    )
    assert result.table.B.tolist() == [0.0005, 0.003]
    assert np.isnan(result.table.V[0])
    assert result.table["Elongation (%)"].tolist() == [21, 25]
    assert list_default_candidates(result.table) == ["Mo", "B"]
    assert "B below detection is taken as half the limit: row 2." in result.notes
    assert any(note.startswith("V is missing for A") for note in result.notes)


def test_tensile_strength_is_converted_and_kept(read):
    table = read(join_lines("A;600;100;900;1;50", header=HEADER + ";UTS (ksi)")).table
    assert [table.tensile_mpa[0], table["UTS (ksi)"][0]] == pytest.approx([344.7379, 50])
