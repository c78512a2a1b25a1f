import pytest

HEADER = "T (K),stress (MPa),life (h)"


def format_table(heats, extra="", values=None):
    values = values or [""] * len(heats)
    rows = [
        f"{heat},873,100,{n + 1}{v}" for n, (heat, v) in enumerate(zip(heats, values, strict=True))
    ]
    return "\n".join([f"heat,{HEADER}{extra}", *rows])


def test_names_stay_text(read):
    names = ["007", "7", "1E5", "NA", "=A1", "$x_", "1.10", "1.1", "MAX", "MGA", "MgA", "None", "C"]
    text = format_table(names, ",Mo", [f",{n}" for n in range(len(names))])
    assert read(text).table.heat.tolist() == names


def test_name_variants_merge_if_compositions_are_equal(read):
    text = format_table(["CAA", "caa", "CAA", "CAB"], ",Mo", [",1"] * 4)
    assert read(text).table.heat.tolist() == ["CAA", "CAA", "CAA", "CAB"]


def test_equal_compositions_are_one_heat(read):
    rows = "873,100,1,0.1,1\n873,100,2,0.1,2\n873,100,3,0.10,1\n873,100,4,0.1,"
    assert read(f"{HEADER},C,Mo\n{rows}").table.heat.tolist() == ["H1", "H2", "H1", "H3"]


def test_grade_is_not_a_heat(read):
    text = format_table(["P91"] * 3, ",Mo", [",1", ",0.9", ",1"]).replace("heat", "Material")
    table = read(text).table
    assert (table.heat.tolist(), table.grade.tolist()) == (["H1", "H2", "H1"], ["P91"] * 3)


def test_grade_is_kept_from_either_table(read, save):
    text = format_table("AAB", ",Material,Grade", [",steel,91", ",,", ",steel,92"])
    assert read(text).table.grade.tolist() == ["91", "91", "92"]
    analyses = save("Heat,Steel,Mo\nA,P91,1\nB,P92,0.5", "analyses")
    assert read(format_table("BA"), compositions=analyses).table.grade.tolist() == ["P92", "P91"]


def test_heats_and_compositions_are_optional(read):
    assert read(format_table("AB")).table.heat.tolist() == ["A", "B"]
    assert read(f"{HEADER}\n873,100,1\n873,90,5").table.heat.tolist() == ["H1", "H1"]


def test_sheets_with_nothing_to_tell_heats_by_are_not_pooled(read, read_error, parse_options):
    sheets = {name: [HEADER.split(","), [873, 100, life]] for name, life in [("A", 1), ("B", 2)]}
    options = parse_options(read_error(sheets))
    assert read(sheets, **options).table.rupture_h.tolist() == [1]


@pytest.mark.parametrize(
    "text",
    [
        "Heat,Mo,N (ppm)\nC,2,60\nB,1,50\nUnused,9,9",
        "Element,B,C\nMo,1,2\nN (ppm),50,60",
        "Analyses\n,Unit,B,C\nMo,%,1,2\nN,ppm,50,60\nCr,%,9,9",
        "Sample;Mo;N\nB;1;0,005\nC;2;0,006",
    ],
)
def test_compositions_in_a_second_file(read, save, text):
    table = read(format_table("BCB"), compositions=save(text, "analyses")).table
    assert table[["Mo", "N"]].to_dict("list") == {"Mo": [1, 2, 1], "N": [0.005, 0.006, 0.005]}


def test_numbered_heats_match_between_a_workbook_and_a_text_file(read, save):
    analyses = save({"S": [["Heat", 101, 102], ["Mo", 1, 2], ["Cr", 9, 9]]}, "analyses")
    assert read(format_table([102, 101]), compositions=analyses).table.Mo.tolist() == [2, 1]


def test_treatment_may_differ_within_a_heat(read):
    text = format_table("AAA", ",Mo,tempering_k", [",1,1000", ",1,1050", ",1,"])
    assert read(text).table.tempering_k.fillna(-1).tolist() == [1000, 1050, -1]


def test_treatment_on_first_rows_alone_carries_down_but_a_result_does_not(read):
    table = read(
        format_table("AAB", ",Mo,tempering_k,Z", [",1,1000,70", ",,,", ",2,1050,60"])
    ).table
    assert table.tempering_k.tolist() == [1000, 1000, 1050]
    assert table.Z.isna().tolist() == [False, True, False]


@pytest.mark.parametrize(
    ("heats", "contents", "expected"),
    [
        ("XX", [",1,9", ",2,9"], "heat 'X' has two values of Mo, 1 (tests.csv, row 6) and 2"),
        ("X", [",,"], "(its heat has no composition): row 6."),
        ("X", [",30,80"], "(elements add up to over 100%): row 6."),
        ("XX", [",99,1", ",99,1"], "'99' under 'Mo' is outside the possible 0 to 35 mass%"),
    ],
)
def test_one_bad_heat_is_excluded(read, heats, contents, expected):
    result = read(format_table([*"AABB", *heats], ",Mo,Cr", [",1,9"] * 4 + contents))
    assert result.table.heat.tolist() == [*"AABB"]
    assert expected in " ".join(result.exclusions)


def test_heat_column_that_names_no_heats_raises(read, read_error, parse_options):
    text = format_table("AAA", ",Mo", [",1", ",2", ",1"])
    options = parse_options(read_error(text))
    assert read(text, **options).table.heat.tolist() == ["H1", "H2", "H1"]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("", "(its heat has no composition): row 4."),
        ("MgA,2\nMgA,3", "2 (analyses.csv, row 4) and 3 (analyses.csv, row 5)"),
        ("MgA,99", "(analyses.csv, row 4: '99' under 'Mo' is outside"),
    ],
)
def test_bad_heat_in_a_second_file(read, save, rows, expected):
    analyses = save(f"Heat,Mo\nA,1\nMGA,1\n{rows}", "analyses")
    result = read(format_table(["A", "MGA", "MgA"]), compositions=analyses)
    assert result.table.heat.tolist() == ["A", "MGA"]
    assert expected in result.exclusions[0]


def test_second_file_that_does_not_join_raises(read, read_error, parse_options, save):
    assert "no columns of elements" in read_error(
        format_table("A"), compositions=save("Heat,Hue\nA,1", "b")
    )
    analyses = save("Heat,Mo\nX1,1\nX2,2", "analyses")
    assert "No heat of tests.csv" in read_error(format_table("AB"), compositions=analyses)
    text = format_table(["X2", "X1"]).replace("heat", "Schmelze")
    options = parse_options(read_error(text, compositions=analyses))
    assert read(text, compositions=analyses, **options).table.Mo.tolist() == [2, 1]
