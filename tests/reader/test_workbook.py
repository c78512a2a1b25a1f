import openpyxl
import pytest
from openpyxl.styles import Font

from analysis.reader import read_tests

HEADER = ["Heat", "T (°C)", "Stress (MPa)", "Life (h)", "Mo"]
ROWS = [HEADER, ["A", 600, 100, 500, 1], ["A", 600, 50, 9000, 1], ["B", 650, 60, 900, 0.74]]


@pytest.fixture
def edited(save):
    """The workbook of ROWS, with attributes set on some of its cells."""

    def update_cells(*cells, **attributes):
        book = openpyxl.load_workbook(path := save({"Other": [["x"]], "S": ROWS}))
        for cell in cells:
            for name, value in attributes.items():
                setattr(book["S"][cell], name, value)
        book.save(path)
        return path

    return update_cells


@pytest.mark.parametrize(
    ("value", "code", "expected"),
    [
        (0.0074, "0.00%", 0.74),
        (0.01025, "0.0 %", 1.025),
        (0.74, '0.00"%"', 0.74),
        (0.74, r"0\%", 0.74),
    ],
)
def test_percentage_is_read_as_shown(edited, value, code, expected):
    assert read_tests(edited("E4", value=value, number_format=code)).table.Mo[2] == expected


@pytest.mark.parametrize(
    "attributes",
    [{"value": "#DIV/0!"}, {"value": True}, {"number_format": "d-mmm"}],
)
def test_cell_with_no_number_takes_none_from_above(edited, attributes):
    result = read_tests(edited("B3", **attributes), fill_down=["T (°C)"])
    assert result.table.rupture_h.tolist() == [500, 900]
    assert "row 3 of sheet 'S'" in result.exclusions[-1]


def test_style_shared_by_all_lives_is_ignored(edited):
    path = edited("A3", "D1", "D2", "D3", "D4", font=Font(bold=True))
    assert read_tests(path).table.rupture_h.tolist() == [500, 9000, 900]


@pytest.mark.parametrize("order", [1, -1])
def test_true_is_not_the_number_one(read, order):
    rows = [["A", 600, 99, 5, 2, True], [1, 600, 90, 7, 1, True], [0, 600, 50, 9, 0, False]]
    table = read({"S": [[*HEADER, "Failed"], *rows[::order]]}).table[::order]
    assert table[["heat", "Mo"]].to_numpy().tolist() == [["A", 2], ["1", 1], ["0", 0]]
    assert table.rupture_h.isna().tolist() == [False, False, True]
