import pytest

from analysis.reader import read_tests

HEADER = "Heat,T (°C),Stress (MPa),Life (h),C,N\n"
A1, A2, B = "A,600,100,500,0.1,0.05\n", "A,600,80,2500,0.1,0.05\n", "B,650,60,900,0.2,0.04\n"
BODY = A1 + A2 + B
EXPECTED = {
    "heat": ["A", "A", "B"], "temperature_k": [873.15, 873.15, 923.15],
    "stress_mpa": [100, 80, 60], "rupture_h": [500, 2500, 900],
    "C": [0.1, 0.1, 0.2], "N": [0.05, 0.05, 0.04],
}  # fmt: skip
TESTS = "Heat,T (°C),Stress (MPa),Life (h)\nA,600,100,500\nA,600,80,2500\nB,650,60,900\n"
PPM = BODY.replace("0.05", "500").replace("0.04", "400")

LAYOUTS = {
    "tabs": (HEADER + BODY).replace(",", "\t"),
    "sep line": "sep=;\r\n" + (HEADER + BODY).replace(",", ";").replace(".", ","),
    "old Mac line ends": (HEADER + BODY).replace("\n", "\r"),
    "commas in headers": "Heat;T, °C;Stress, MPa;Life, h;C, %;N, %\n" + BODY.replace(",", ";"),
    "titles": "Tensile and creep tests\nExported,2024-01-31\nRows,3\n\n" + HEADER + BODY,
    "title touching the header": "Tempering at 760 °C\n" + HEADER + BODY,
    "details touching the header": "Heat treatment:,normalised\n" + HEADER + BODY,
    "empty rows": HEADER + "\n" + A1 + ",,,,,\n  \n" + A2 + B + ",,,,,\n" * 9,
    "units row": "Heat,Temperature,Stress,Time,C,N\n,C,N/mm2,h,%,ppm\n" + PPM,
    "units twice": HEADER + "-,°C,MPa,h,-,-\n" + BODY,
    "symbols and units": "Heat,Temperature,Stress,Life,C,N\n,T,σ,tr,,\n,[°C],[MPa],[h],,\n" + BODY,
    "groups": ",Test conditions,,Result,Composition (wt%),Gases (ppm)\n" + HEADER + PPM,
    "group beside names": "Heat,T (°C),Stress (MPa),Life (h),Composition,\n,,,,C,N\n" + BODY,
    "one name under a group": "Heat,T (°C),Stress (MPa),Rupture,C,N\n,,,Time (h),,\n" + BODY,
    "line break in a header": HEADER.replace("T (°C)", '"Test\ntemperature\n(°C)"') + BODY,
    "repeated header": HEADER + A1 + "\nTable 1 (continued)\n" + HEADER + A2 + HEADER + B,
    "second header": HEADER + A1 + A2 + "N,C,Heat,T (K),σ (MPa),t (d)\n0.04,0.2,B,923.15,60,37.5",
    "totals": HEADER + BODY + "Mean,617,80,1300,0.13,0.05\nMax,650,100,2500,0.2,0.05\n,,,3900,,",
    "subtotals": HEADER + A1 + A2 + "Mean of A,600,90,1500,,\n" + B + "B Total,,,900,,\nSD,1,2,3,,",
    "means by temperature": HEADER + BODY + "Mean,600,90,1500,,\nMean,650,60,900,,",
    "footnotes": HEADER + BODY + "\n* in air\nNote: also at 500, 550, 600, 650, 700, 750, 800",
    "first row only": HEADER + A1 + ",,80,2500,,\n" + B,
    "first row only, trimmed": HEADER + A1 + "A,600,80,2500\n" + B,
    "dittos": HEADER + A1 + 'ditto,〃,80,2500,"""",〃\n' + B,
    "heats as headings": HEADER + "A\n" + A1[1:] + A2[1:] + "B\n" + B[1:],
    "compositions below": TESTS + "\nHeat,C,N\nB,0.2,0.04\nA,0.1,0.05",
    "compositions above": "Cast,C,N\nSpec.,0.08-0.12,0.07 max\nA,0.1,0.05\nB,0.2,0.04\n\n" + TESTS,
    "side by side": "Heat,T (°C),Stress (MPa),Life (h),,Heat,C,N\n"
    "A,600,100,500,,B,0.2,0.04\nA,600,80,2500,,A,0.1,0.05\nB,650,60,900,,,,",
    "transposed": "Heat,A,A,B\nT (°C),600,600,650\nStress (MPa),100,80,60\n"
    "Life (h),500,2500,900\nC,0.1,0.1,0.2\nN,0.05,0.05,0.04",
    "pandas index": "," + HEADER + "0," + A1 + "1," + A2 + "2," + B,
}


@pytest.mark.parametrize("text", LAYOUTS.values(), ids=LAYOUTS)
def test_layouts_of_one_table(read, text):
    assert read(text).table.to_dict("list") == EXPECTED


def test_groups_tell_treatments_and_tensile_tests_from_the_creep_test(read):
    table = read(
        ",Normalising,,Tempering,,Tensile test,,Creep test,,,\n"
        "Heat,T (°C),t (min),T (°C),t (h),T (°C),Stress (MPa),T (°C),Stress (MPa),t (h),C\n"
        "A,1050,30,760,2,20,650,600,100,500,0.1"
    ).table
    assert table.iloc[0].to_dict() == {
        "heat": "A", "temperature_k": 873.15, "stress_mpa": 100, "rupture_h": 500, "C": 0.1,
        "normalising_k": 1323.15, "normalising_h": 0.5, "tempering_k": 1033.15, "tempering_h": 2,
        "Tensile test T (°C)": 20, "Tensile test Stress (MPa)": 650,
    }  # fmt: skip


def test_group_ends_where_its_quantity_comes_again(read):
    text = ",Tempering,,,,\nHeat,T (°C),t (h),T (°C),Stress (MPa),Life (h)\nA,760,2,600,100,5"
    assert read(text).table.iloc[0].tolist() == ["A", 873.15, 100, 5, 1033.15, 2]


def test_unit_under_an_unknown_name_means_nothing(read):
    table = read(
        "Heat,Temperature,Stress,Life,Load,Yield,Ageing,Mo\n,°C,MPa,h,N,MPa,h,%\n"
        "A,600,100,500,1.5,450,10,1"
    ).table
    assert list(table)[4:] == ["Mo", "Load N", "Yield MPa", "Ageing h"]


def test_merged_cells(save):
    rows = [
        ["Heat", "T (°C)", "Stress (MPa)", "Life (h)", "Composition (mass%)"],
        [None, None, None, None, "C", "N"],
        ["A", 600, 100, 500, 0.1, 0.05],
        [None, None, 80, 2500],
        ["B", 650, 60, 900, 0.2, 0.04],
    ]
    merge = ["A1:A2", "B1:B2", "C1:C2", "D1:D2", "E1:F1", "A3:A4", "B3:B4", "E3:E4", "F3:F4"]
    assert read_tests(save({"Data": rows}, merge=merge)).table.to_dict("list") == EXPECTED


def split_rows(text):
    return [line.split(",") for line in text.splitlines()]


def test_sheets_that_continue_one_table_are_read_together(read):
    sheets = {
        "Notes": [["Read me"]],
        "600": split_rows(HEADER + A1 + A2),
        "650": split_rows(HEADER + B),
    }
    assert read(sheets | {"Empty": []}).table.to_dict("list") == EXPECTED


def test_sheet_per_heat(read):
    header = "T (°C),Stress (MPa),Life (h)\n"
    sheets = {
        "A": split_rows(header + "600,100,500\n600,80,2500"),
        "B": split_rows(header + "650,60,900"),
        "Analyses": split_rows("Heat,C,N\nA,0.1,0.05\nB,0.2,0.04"),
    }
    assert read(sheets).table.to_dict("list") == EXPECTED


def test_copy_of_the_tests_is_not_counted_twice(read, read_error):
    sheets = {"All": split_rows(HEADER + BODY), "Plot": split_rows(HEADER + A1)}
    assert "--sheet" in read_error(sheets)
    assert read(sheets, sheet="All").table.to_dict("list") == EXPECTED
    assert "'All' and 'Plot'" in read_error(sheets, sheet="Al")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (HEADER + BODY.replace(".", ","), "row 2 has 8 fields and the header has 6"),
        (HEADER + A1 + '"' + A2 + B, "row 3: a quotation mark"),
        (HEADER + A1 + ",°C,ksi,h,,\n" + B, "row 3: 'ksi'"),
        (HEADER, "no rows"),
        (BODY, "no table with a row of headers"),
        ("", "no table"),
    ],
)
def test_broken_tables_raise(read_error, text, expected):
    assert expected in read_error(text)


@pytest.mark.parametrize("row", ["B,650,50,1,900,0.2,0.04", "B,650,50,19"])
def test_one_ragged_row_is_excluded(read, row):
    result = read(HEADER + BODY + BODY.replace("00,0", "01,0") + row)
    assert len(result.table) == 6
    assert result.exclusions == ["Excluded (too many or too few fields): row 8."]


@pytest.mark.parametrize(
    "heats", ["ABCDEFGH", ["CA", "CB", "CO", "CR", "CU", "MN"], ["Source A", "Total 9", "Note 2"]]
)
def test_no_heats_name_changes_the_shape(read, save, heats):
    rows = [f"{heat},600,100,{n + 1}" for n, heat in enumerate(heats)]
    analyses = save("\n".join(["Heat,Mo", *(f"{heat},1" for heat in heats)]), "analyses")
    table = read("\n".join([TESTS.split("\n")[0], *rows]), compositions=analyses).table
    assert (table.heat.tolist(), set(table.Mo)) == ([*heats], {1})


@pytest.mark.parametrize("once", [False, True])
@pytest.mark.parametrize("name", ["Std", "Max", "# 2"])
def test_heat_may_be_named_like_a_total(read, save, name, once):
    names = ["A", "" if once else "A", name, "" if once else name, "Mean"]
    rows = [f"{heat},600,100,{n + 1}" for n, heat in enumerate(names)]
    analyses = save(f"Heat,Mo\nA,1\n{name},2\nMean,1.5", "analyses")
    table = read("\n".join([TESTS.split("\n")[0], *rows]), compositions=analyses).table
    assert (table.heat.tolist(), table.Mo.tolist()) == (["A", "A", name, name], [1, 1, 2, 2])


@pytest.mark.parametrize("n_rows", range(7, 12))
def test_isolated_blanks_are_filled_only_on_request_whatever_the_size(read, parse_options, n_rows):
    rows = [f"A,{'' if n in (1, 3) else 550 + n},100,{n + 1},0.1,0.05" for n in range(n_rows)]
    result = read(text := HEADER + "\n".join(rows))
    assert result.exclusions == ["Excluded (no temperature): rows 3, 5."]
    options = parse_options(" ".join(result.notes))
    assert read(text, **options).table.temperature_k[[1, 3]].tolist() == [823.15, 825.15]
