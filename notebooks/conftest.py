"""Extend nbval: compare figures, verify the stored answers, and skip without the MAP table."""

import base64
import io
import os

import matplotlib.image
import pytest
from nbval.plugin import IPyNbCell

from analysis.creep.data.map_source import MapUnavailableError, fetch_map_file
from analysis.plots.style import is_same_image
from tools.catalogue import MAP_NOTEBOOK_NAMES
from tools.solutions import find_exercises

# On a slow machine, a progress bar would count as a changed output.
os.environ["TQDM_DISABLE"] = "1"

compare_text_outputs = IPyNbCell.compare_outputs


def decode_images(outputs):
    images = [o["data"]["image/png"] for o in outputs if "image/png" in o.get("data", {})]
    return [matplotlib.image.imread(io.BytesIO(base64.b64decode(image))) for image in images]


def compare_outputs(cell, actual, expected, skip_compare=None):
    """Compare the images' pixels, which nbval ignores, as well as the text."""
    if not compare_text_outputs(cell, actual, expected, skip_compare):
        return False
    pairs = zip(decode_images(actual), decode_images(expected), strict=True)
    if not all(is_same_image(*pair) for pair in pairs):
        cell.comparison_traceback.append("The figure differs from the committed one.")
        return False
    return True


IPyNbCell.compare_outputs = compare_outputs


def pytest_collection_modifyitems(items):
    cells = [item for item in items if isinstance(item, IPyNbCell)]
    for notebook_file in {cell.parent for cell in cells}:
        for exercise in find_exercises(notebook_file.nb):
            exercise.cell.source += exercise.format_call("verify_solution")
    try:
        fetch_map_file(download=False)
    except MapUnavailableError as error:
        for cell in cells:
            if cell.path.stem in MAP_NOTEBOOK_NAMES:
                cell.add_marker(pytest.mark.skip(reason=str(error)))
