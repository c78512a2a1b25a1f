"""Each number in the README's tables of findings is in the output of the notebook its row links to.

The numbers of one sentence must appear, digit for digit, in the outputs of one cell. A row may link
to a page of the docs instead, and they must then appear in one of its sections.
"""

import re
from pathlib import Path

import nbformat
import pytest

ROOT = Path(__file__).parents[2]
FINDINGS = (ROOT / "README.md").read_text().partition("\n## Limits")[0]
ROWS = re.findall(r"(?m)^\|(?![-:| ]+$)(.*)\|\n(?!\|[-:| ]+$)", FINDINGS)  # without the headers
LINK = re.compile(r"\]\(([^)#]+)[^)]*\)")
NAME = re.compile(
    r"(?i)\b(?:eqs?\.|figs?\.|table|grade|type|notebook|et al\.|study,) \w+|9–12% ?Cr|[\d.]+Cr\S*"
)
NUMBER = re.compile(r"(?<![\w.])\d+(?:,\d{3})*(?:\.\d+)?%?")


def extract_numbers(text):
    return {number.replace(",", "") for number in NUMBER.findall(NAME.sub("", text))}


def read_passages(path):
    """Return the outputs of each cell of a notebook, or the sections of a page."""
    if path.suffix == ".md":
        return re.split(r"(?m)^#+ ", path.read_text())
    return [
        " ".join(output.get("text") or output.data["text/plain"] for output in cell.outputs)
        for cell in nbformat.read(path, 4).cells
        if cell.cell_type == "code"
    ]


def find_unsupported(row, passages):
    """Return the sentences of a table's `row` whose numbers no single passage contains."""
    text = LINK.sub("]", re.sub(r"\[\d\d\]", "[]", row)).replace("**", "")
    sentences = re.split(r"(?<=[.?!]) (?=[A-Z])| \| ", text)
    passage_numbers = list(map(extract_numbers, passages))
    return [s for s in sentences if not any(extract_numbers(s) <= n for n in passage_numbers)]


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row[:40].strip())
def test_result_numbers_appear_in_linked_source(row):
    passages = [passage for link in LINK.findall(row) for passage in read_passages(ROOT / link)]
    assert passages, "The row links to no notebook or page."
    assert find_unsupported(row, passages) == []


def test_findings_have_numeric_rows():
    assert sum(bool(find_unsupported(row, [""])) for row in ROWS) >= 5


@pytest.mark.parametrize(
    ("finding", "is_supported"),
    [
        ("In 2.25Cr–1Mo and P92, Eq. 15 is off by 0.5 in 1023 tests. Of those, 16% fail.", True),
        ("It is off by 0.6.", False),
        ("It is off by 5.", False),
        ("Of those, 16 fail.", False),
        ("It is off by 0.5 in 16% of them.", False),
    ],
)
def test_stale_number_is_detected(finding, is_supported):
    passages = ["1,023 tests are off by 0.5.", "16% fail"]
    assert (not find_unsupported(finding, passages)) == is_supported
