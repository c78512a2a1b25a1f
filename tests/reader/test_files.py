import zipfile

import openpyxl
import pytest

from analysis.errors import InputError
from analysis.reader import limits, read_tests

TEXT = "Heat\tT (°C)\tStress (N/mm²)\tLife (h)\tMo\r\nNäfö-Niçfügé\t600\t100\t500\t1\r\n"
ROWS = [line.split("\t") for line in TEXT.splitlines()]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("title", ["", "# Tests\r\n", "§ 4\r\n"])
def test_encodings(save, title, encoding):
    table = read_tests(save(title + TEXT, encoding=encoding)).table
    assert table.iloc[0].tolist() == ["Näfö-Niçfügé", 873.15, 100, 500, 1]


@pytest.mark.parametrize(
    ("encoding", "heat"),
    [
        ("cp932", "溶解A"),
        ("gbk", "炉号A"),
        *(("utf-16", heat) for heat in ("ヒート", "溶解", "炉")),
    ],
)
def test_japanese_and_chinese_files(save, encoding, heat):
    path = save(f"Heat,T (℃),Stress (MPa),Life (h)\n{heat},600,100,500", encoding=encoding)
    assert read_tests(path).table.iloc[0].tolist() == [heat, 873.15, 100, 500]


@pytest.mark.parametrize(("encoding", "heat"), [("cp1250", "Ťavba"), ("cp1251", "Плавка")])
def test_other_code_pages_keep_their_numbers_and_can_be_named(save, encoding, heat):
    path = save(f"Heat,T (deg C),Stress (MPa),Life (h)\n{heat},600,100,500", encoding=encoding)
    assert read_tests(path).table.iloc[0].tolist()[1:] == [873.15, 100, 500]
    assert read_tests(path, encoding=encoding).table.heat[0] == heat
    for wrong in ("utf-8", "klingon", "hex"):
        with pytest.raises(InputError, match=f"cannot be read as {wrong}"):
            read_tests(path, encoding=wrong)


def test_content_decides_the_format_and_not_the_name(save, tmp_path):
    assert len(read_tests(save({"S": ROWS}).rename(tmp_path / "book.csv")).table) == 1
    assert len(read_tests(save(TEXT).rename(tmp_path / "text.xlsx")).table) == 1


def test_unreadable_files(save, tmp_path):
    book = save({"S": ROWS}).read_bytes()
    contents = [book[:-200], b"\xd0\xcf\x11\xe0" + bytes(600), bytes(range(256)) * 9, b"%PDF-1.7\n"]
    for number, content in enumerate(contents):
        (tmp_path / f"bad{number}").write_bytes(content)
    for path in [*tmp_path.glob("bad*"), tmp_path / "absent.csv", tmp_path]:
        with pytest.raises(InputError, match=path.name):
            read_tests(path)


def test_hidden_sheet_is_not_read(save):
    book = openpyxl.load_workbook(path := save({"New": ROWS, "Old": ROWS}))
    book["Old"].sheet_state = "hidden"
    book.save(path)
    assert len(read_tests(path).table) == 1


def test_limits_on_text(read_error, tmp_path):
    assert "500,000 rows" in read_error("1\n" * (limits.MAX_ROWS + 2))
    assert "1,000 columns" in read_error("1," * (limits.MAX_COLUMNS + 1))
    assert "10,000,000 cells" in read_error("1," * 900 + "\n1" * 20_000)
    with (path := tmp_path / "large.csv").open("wb") as file:
        file.truncate(limits.MAX_MEGABYTES * 10**6 + 1)
    with pytest.raises(InputError, match="50 MB"):
        read_tests(path)


def test_rows_of_bare_separators_do_not_count(read):
    assert len(read(TEXT + "\t\t\t\t\r\n" * limits.MAX_ROWS).table) == 1


@pytest.mark.parametrize(
    ("cell", "limit"), [("XFD1048576", "rows"), ("XFD2", "columns"), ("ZZ200000", "cells")]
)
def test_distant_cell_raises_unless_it_is_only_formatted(save, cell, limit):
    book = openpyxl.load_workbook(path := save({"S": ROWS}))
    book["S"][cell].number_format = "0.0"
    book.save(path)
    assert len(read_tests(path).table) == 1
    book["S"][cell] = 1
    book.save(path)
    with pytest.raises(InputError, match=f"over the limit of .* {limit}"):
        read_tests(path)


def test_workbook_that_unpacks_too_far(save, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_MEGABYTES", 1)
    with zipfile.ZipFile(path := save({"S": ROWS}), "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings2.xml", " " * 10**6)
    with pytest.raises(InputError, match="when unpacked"):
        read_tests(path)
