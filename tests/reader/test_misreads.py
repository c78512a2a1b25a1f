"""Files that are easily misread in silence or rejected without cause, and variations of each."""

import os
import re
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font, PatternFill
from openpyxl.utils.datetime import CALENDAR_MAC_1904
from pandas.testing import assert_frame_equal

from analysis.errors import InputError, use_option_names
from analysis.reader import read_creep_table, read_tests
from analysis.schema import list_weld_factors

LIFE = "Life (h)"


@pytest.fixture
def base(inputs):
    """33 ruptures on 3 heats at 3 temperatures, as typed."""
    return pd.read_csv(inputs / "base.csv")


@pytest.fixture
def expected(inputs):
    return read_tests(inputs / "base.csv").table


@pytest.fixture
def is_longest(base):
    return base[LIFE] == base.groupby(["Heat", "Temperature (C)"])[LIFE].transform("max")


@pytest.fixture
def book(base):
    workbook = openpyxl.Workbook()
    for row in [list(base), *base.itertuples(index=False)]:
        workbook.active.append(row)
    return workbook


@pytest.fixture
def save_book(tmp_path):
    """Save a workbook, with regular-expression substitutions in its parts and their names."""

    def write_book(workbook, *substitutions):
        workbook.save(original := tmp_path / "original.xlsx")
        path = tmp_path / "book.xlsx"
        with zipfile.ZipFile(original) as source, zipfile.ZipFile(path, "w") as target:
            for name in source.namelist():
                part = source.read(name).decode()
                for pattern, replacement in substitutions:
                    name, part = (re.sub(pattern, replacement, text) for text in (name, part))
                target.writestr(name, part)
        return path

    return write_book


def test_superscripts_on_the_longest_lives_are_queried(read, read_error, inputs, expected):
    assert re.search("row 5.*12024¹", read_error(inputs / "superscript.xlsx"))
    result = read(inputs / "superscript.xlsx", columns={"life format": "remark"})
    assert_frame_equal(result.table, expected)


@pytest.mark.parametrize("mark", ["1", "2,3", "a)", "d"])
@pytest.mark.parametrize("cell", ["A3", "D3", "D1"])
def test_superscript_is_no_digit_or_unit(read, book, save_book, expected, cell, mark):
    run = TextBlock(InlineFont(vertAlign="superscript"), mark)
    book.active[cell] = CellRichText(str(book.active[cell].value), run)
    assert_frame_equal(read(save_book(book)).table, expected)


def test_rich_text_keeps_exponents_and_drops_struck_text(read, book, save_book):
    book.active["D2"] = CellRichText("6.5×10", TextBlock(InlineFont(vertAlign="superscript"), "2"))
    book.active["D3"] = CellRichText(TextBlock(InlineFont(strike=True), "12"), " 345")
    assert read(save_book(book)).table.rupture_h[:2].tolist() == [650, 345]


def test_uncomputed_formula_is_named(read, read_error, inputs, book, save_book):
    assert "E8" in read_error(inputs / "uncomputed-formula.xlsx")
    book.active["D3"] = "=2*1000"
    assert "cell D3" in read_error(save_book(book))
    computed = save_book(book, (r"</f><v ?/>|</f><v></v>", "</f><v>2000</v>"))
    assert read(computed).table.rupture_h[1] == 2000


def test_computed_zero_is_a_value(read, save_book):
    (book := openpyxl.Workbook()).active.append(["T (K)", "Stress (MPa)", LIFE, "W"])
    book.active.append([873, 100, 500, "=1-1"])
    path = save_book(book, (r"</f><v ?/>|</f><v></v>", "</f><v>0</v>"), ('fullCalcOnLoad="1"', ""))
    assert read(path).table.W[0] == 0


def test_percentages_in_cells_without_references(read, inputs):
    assert read(inputs / "percent-without-cell-references.xlsx").table.Mo.unique()[1] == 0.74


@pytest.mark.parametrize(
    "substitutions",
    [
        [(r"styles\.xml", "formats2.xml")],
        [(r' r="[A-Z]*\d+"', "")],
        [
            (
                "schemas.openxmlformats.org/(spreadsheetml|officeDocument)/2006/(main|relationships)",
                r"purl.oclc.org/ooxml/\1/\2",
            )
        ],
    ],
    ids=["renamed styles", "no references", "strict"],
)
def test_formats_apply_in_every_valid_package(read, book, save_book, substitutions):
    book.active["E1"] = "Mo"
    for row in range(2, 35):
        book.active.cell(row, 5, 0.0074).number_format = "0.00%"
    assert set(read(save_book(book, *substitutions)).table.Mo) == {0.74}


def test_1904_dates(read, book, save_book):
    book.epoch = CALENDAR_MAC_1904
    book.active["E1"], book.active["E2"] = "Date", 366
    book.active["E2"].number_format, book.active["D2"].number_format = "yyyy-mm-dd", "[h]:mm"
    table = read(save_book(book)).table
    assert (table.Date[0], table.rupture_h[0]) == ("1905-01-01", 648 * 24)


def test_filtered_rows_are_counted(read, inputs):
    result = read(inputs / "filtered.xlsx")
    assert len(result.table) == 33
    assert any(note.startswith("11 hidden or filtered rows") for note in result.notes)


def test_ods_error_names_the_format(read_error, tmp_path):
    with zipfile.ZipFile(path := tmp_path / "tests.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
    assert "Save an ods" in read_error(path)
    assert ".xml" not in read_error(path)


@pytest.mark.parametrize(
    "style",
    [
        {"font": Font(bold=True)},
        {"font": Font(color="FF0000")},
        {"fill": PatternFill("solid", "FFFF00")},
    ],
)
def test_style_is_queried_only_on_a_longest_life(read, read_choices, book, save_book, style):
    ((name, value),) = style.items()
    setattr(book.active["D3"], name, value)
    assert read(save_book(book)).table.rupture_h.count() == 33
    book.active["D3"].style = "Normal"
    setattr(book.active["D5"], name, value)
    counts = [(len(r.table), r.table.rupture_h.count()) for r in read_choices(save_book(book))]
    assert counts == [(33, 32), (32, 32), (33, 33)]


def test_number_format_with_a_sign_is_queried(read_error, book, save_book):
    book.active["D3"].number_format = '">"0'
    assert "row 3: 'marked >'" in read_error(save_book(book))


@pytest.mark.parametrize("header", ["Grade", "Alloy", "Steel grade"])
def test_one_name_in_two_grades_is_two_heats(read, inputs, header):
    text = (inputs / "heat-1-in-two-grades.csv").read_text().replace("Grade", header)
    assert read(text).table.heat.value_counts().to_dict() == {"1 (P91)": 11, "2": 11, "1 (P22)": 11}


def test_repeated_name_joins_the_composition_of_its_grade(read, save, inputs):
    analyses = save("Grade,Heat,Cr\nP22,1,2.25\nP91,1,9\nP91,2,8.5", "analyses")
    table = read(inputs / "heat-1-in-two-grades.csv", compositions=analyses).table
    assert table.groupby("heat").Cr.first().to_dict() == {"1 (P22)": 2.25, "1 (P91)": 9, "2": 8.5}


def test_one_name_in_two_sources_is_split_only_by_composition(read, base):
    table = base.assign(Source=base.Heat, Heat="1", Mo=base.Heat.map({"A": 1, "B": 1.1, "C": 1.2}))
    assert read(table.to_csv(index=False)).table.heat.nunique() == 3
    assert read(table.assign(Mo=1).to_csv(index=False)).table.heat.nunique() == 1


@pytest.mark.parametrize("named_rows", [[0], range(10)])
def test_unnamed_rows_are_grouped_by_composition(read, base, named_rows):
    table = base.assign(Mo=base.Heat.map({"A": 1, "B": 1.1, "C": 1.2}))
    result = read(table.assign(Heat=base.Heat[list(named_rows)]).to_csv(index=False))
    assert result.table.heat.tolist() == ["A"] * 11 + ["unnamed 1"] * 11 + ["unnamed 2"] * 11
    assert "--fill-down" not in " ".join(result.notes)


@pytest.mark.parametrize("header", ["c", "C", "Si", "Y"])
def test_flag_headed_like_an_element_is_queried(read, read_error, parse_options, inputs, header):
    text = (inputs / "censoring-flag-c.csv").read_text().replace(",c\n", f",{header}\n")
    censored = read(text, **parse_options(read_error(text)))
    element = read(text, columns={header: header, "tied lives": "remark"})
    assert censored.table.stopped_h.dropna().tolist() == [4000] * 3
    assert element.table.rupture_h.count() == 11


def test_flag_of_ones_and_blanks_is_queried(read_error, base, is_longest):
    assert "'1' under 'c'" in read_error(
        base.assign(c=np.where(is_longest, "1", "")).to_csv(index=False)
    )


def test_numbers_aligned_with_spaces(read, inputs):
    text = (inputs / "comments.txt").read_text()
    assert_frame_equal(read(text.replace("\t", "   ")).table, read(text).table)


def test_element_of_0_or_1_per_heat_is_an_element(read, base):
    assert set(read(base.assign(W=(base.Heat == "B") * 1).to_csv(index=False)).table.W) == {0, 1}


@pytest.mark.parametrize(
    "code", ["999999", "99999", "9999", "-999", "99999.9", "999999999", "888888"]
)
def test_missing_value_codes_are_named_and_excluded(read, inputs, expected, code):
    result = read((inputs / "sentinel.csv").read_text().replace("999999", code))
    assert_frame_equal(result.table, expected.drop([0, 4, 11, 19]).reset_index(drop=True))
    assert f"{code} under 'Life (h)' is a missing-value code: rows 2, 6, 13, 21." in result.notes


def test_code_in_a_content_is_missing_and_one_life_of_999_is_real(read, base):
    base.loc[1, LIFE] = 999
    table = read(
        base.assign(Mo=np.where(base.Heat == "B", -999, 1), Cr=9).to_csv(index=False)
    ).table
    assert (len(table), table.Mo.count()) == (33, 22)


def test_tied_lives_are_queried(read_choices, inputs):
    counts = [
        r.table.rupture_h.agg(["size", "count"])
        for r in read_choices(inputs / "stopped-as-ruptures.csv")
    ]
    assert np.array_equal(counts, [[96, 75], [75, 75], [96, 96]])


@pytest.mark.parametrize("limit_h", [3000, 6000, 4380])
def test_any_common_stopping_time_is_queried(read_choices, base, limit_h):
    table = read_choices(base.assign(**{LIFE: base[LIFE].clip(upper=limit_h)}).to_csv(index=False))[
        0
    ].table
    assert table.stopped_h.count() == (base[LIFE] > limit_h).sum()


@pytest.mark.parametrize("digits", [1, 2])
def test_rounded_lives_are_not_queried(read, inputs, digits):
    table = pd.read_csv(inputs / "good.csv")
    table[LIFE] = [float(f"{life_h:.{digits}g}") for life_h in table[LIFE]]
    assert read(table.to_csv(index=False)).table.rupture_h.count() == 96


def test_table_pasted_twice_counts_once(read, inputs):
    result = read(inputs / "dup-twice.csv")
    assert_frame_equal(result.table, read(inputs / "dup-once.csv").table)
    assert result.exclusions[0].endswith("counts once): rows 17–31.")


def test_pasted_run_outs_count_once_and_replicate_run_outs_twice(read, base):
    table = pd.concat([base, *[base[:1].assign(**{LIFE: ">500"})] * 2], ignore_index=True)
    for copy_count in (1, 2, 3):
        numbered = pd.concat([table] * copy_count, ignore_index=True).rename_axis("No.")
        assert read(numbered.to_csv()).table[["rupture_h", "stopped_h"]].count().tolist() == [33, 2]


def test_equal_ruptures_of_two_specimens_both_count(read, base):
    table = pd.concat([base, base[:1]], ignore_index=True)
    assert len(read(table.to_csv(index=False)).table) == 33
    assert len(read(table.rename_axis("Specimen").to_csv()).table) == 34


@pytest.mark.parametrize("header", ["Fracture", "Rupture", "Time", "Load", "Stress", "S"])
def test_text_column_is_no_quantity(read, inputs, header):
    text = (inputs / "fracture-column.csv").read_text("utf-8").replace("Fracture", header)
    assert read(text).table.rupture_h.count() == 24


@pytest.mark.parametrize(
    "header",
    [
        "# sigma[MPa]  T[C]  tr[h]",
        "#sigma (MPa) T (C) tr (h)",
        "#\tsigma[MPa]\tT[C]\ttr[h]",
        "% σ (MPa)\tT (C)\tt (h)",
    ],
)
def test_commented_header(read, inputs, expected, header):
    text = (inputs / "comments.txt").read_text().replace("# sigma[MPa]  T[C]  tr[h]", header)
    assert_frame_equal(read(text).table, expected[:11].assign(heat="H1"))


def test_unknown_headers_are_listed_without_a_proposal(read_error, inputs):
    message = read_error(inputs / "unknown-headers.csv")
    assert "'Heat', 'Nb&Ta', 'TT', 'TS' and 'RT'" in message
    assert re.findall(r'--column "(\w+)', message) == ["HEADER"]


def test_exact_header_has_priority(read, inputs, expected):
    table = read(inputs / "similar-headers.csv", columns={"TS": "stress MPa"}).table
    assert_frame_equal(table.drop(columns="T-S"), expected)


@pytest.mark.parametrize("header", ["Remarks", "Zustand"])
def test_unknown_word_is_queried_only_on_evidence(read, read_error, base, is_longest, header):
    def mark_rows(mask):
        return base.assign(**{header: np.where(mask, "geprüft", "")}).to_csv(index=False)

    assert read(mark_rows(base.index % 5 == 0)).table.rupture_h.count() == 33
    assert "'geprüft'" in read_error(mark_rows(is_longest))
    assert "(blank)" in read_error(mark_rows(~is_longest))


def test_one_error_lists_every_ambiguity(save, parse_options, base, is_longest):
    table = base.rename(columns={"Temperature (C)": "T", LIFE: "Bruchzeit (h)"})
    path = save(table.assign(Remarks=np.where(is_longest, "UB", "")).to_csv(index=False))
    with (
        pytest.raises(InputError) as caught,
        use_option_names(command_line="creep-select assess x"),
    ):
        read_tests(path)
    *messages, _, command = str(caught.value).splitlines()
    assert len(messages) == 3
    assert command.startswith("creep-select assess x --column")
    assert read_tests(path, **parse_options(command)).table.stopped_h.count() == 9
    with pytest.raises(InputError, match=r"\ncolumns=\{'Bruchzeit \(h\)': 'life', 'T': 'temp"):
        read_creep_table(path)


@pytest.mark.parametrize("header", ["Specimen type", "Material"])
def test_weld_column_is_a_factor(read, inputs, header):
    text = (inputs / "base-and-weld.csv").read_text("utf-8").replace("Specimen type", header)
    table = read(text).table
    assert (list_weld_factors(table), table.heat.nunique()) == ([header], 1)


@pytest.fixture
def idaho():
    path = Path(os.environ.get("CREEP_DATA", ""), "idaho", "Creep_Data.csv")
    if not path.is_file():
        pytest.skip("CREEP_DATA holds no idaho/Creep_Data.csv")
    return path


@pytest.mark.parametrize("alloy", ["SS316H", "SS316L", "SS316LN"])
def test_published_table_needs_only_a_filter(read, idaho, alloy):
    published = pd.read_csv(idaho, header=1).query("`Alloy Designation` == @alloy")
    table = read(idaho, only={"Alloy Designation": alloy}).table
    assert table.rupture_h.tolist() == published["Creep Rupture Life (h)"].dropna().tolist()
    assert "Alloy Group" in table
