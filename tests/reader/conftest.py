import argparse
import re
import shlex

import openpyxl
import pytest

from analysis.command import reader_options
from analysis.errors import InputError, use_option_names
from analysis.reader import read_tests


@pytest.fixture
def save(tmp_path):
    """Write a text file, or a workbook from a dict of sheets, and return its path."""

    def write_file(content, name="tests", encoding="utf-8", merge=()):
        if isinstance(content, str):
            path = tmp_path / f"{name}.csv"
            path.write_bytes(content.encode(encoding))
            return path
        book = openpyxl.Workbook()
        for title, rows in content.items():
            sheet = book.create_sheet(title)
            for row in rows:
                sheet.append(row)
        del book["Sheet"]
        for cells in merge:
            book.worksheets[0].merge_cells(cells)
        book.save(path := tmp_path / f"{name}.xlsx")
        return path

    return write_file


@pytest.fixture
def read(save):
    """Read a path, or content for `save`, with messages worded as the command words them."""

    def read_content(content, **options):
        with use_option_names():
            return read_tests(
                save(content) if isinstance(content, str | dict) else content, **options
            )

    return read_content


@pytest.fixture
def read_error(read):
    """The message of the InputError that some content raises."""

    def get_message(content, **options):
        with pytest.raises(InputError) as caught:
            read(content, **options)
        return str(caught.value)

    return get_message


@pytest.fixture
def parse_options():
    """The keywords for all the options in a message, as a shell and the parser would pass them."""
    reader_options.add_arguments(parser := argparse.ArgumentParser())

    def parse_message(message):
        options = re.findall(r"""--[a-z-]+[ =](?:"[^"]*"|'[^']*')+""", message)
        return reader_options.collect_keywords(parser.parse_args(shlex.split(" ".join(options))))

    return parse_message


@pytest.fixture
def read_choices(read, read_error, parse_options):
    """The result of each choice in an error on one header. The first uses the suggested options."""

    def read_each(content, **options):
        message = read_error(content, **options)
        suggested = parse_options(message.splitlines()[-1])
        (header,) = suggested["columns"]
        others = re.search(r' as "(.*)"\.$', message, re.M)[1].split('" or "')[1:]
        keywords = [suggested, *({"columns": {header: role}} for role in others)]
        return [read(content, **options | choice) for choice in keywords]

    return read_each
