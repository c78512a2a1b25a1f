"""`make lab` in a browser: the exercises and the explorer run alone, and solutions stay folded."""

import json
import os
import re
import secrets
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from selenium.common import StaleElementReferenceException
from selenium.webdriver import Keys
from selenium.webdriver.support.wait import WebDriverWait

from analysis.notebook.exercises import UNANSWERED_MESSAGE

ROOT = Path(__file__).parents[2]
NOTEBOOK = "notebooks/04_exhaustive_search.ipynb"
TIMEOUT_S = 300  # reached only by a failure, or on a very busy machine
OPTIONS = (
    "--no-browser --allow-root --ip=127.0.0.1 --port=0 --expose-app-in-browser "
    "--LabApp.news_url=None --LabApp.extension_manager=readonly "
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"
)


def wait_until(browser, condition):
    ignored_exceptions = [StaleElementReferenceException]
    return WebDriverWait(browser, TIMEOUT_S, 0.2, ignored_exceptions).until(lambda _: condition())


@pytest.fixture
def checkout(tmp_path):
    """A copy with no outputs, whose only code is the cells that must run alone, and with a link."""
    notebook = nbformat.read(ROOT / NOTEBOOK, 4)
    notebook.cells = [
        cell
        for cell in notebook.cells
        if cell.cell_type == "markdown" or re.search(r"(check_answer|show_explorer)\(", cell.source)
    ]
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
    notebook.cells.append(nbformat.v4.new_markdown_cell("[The page](../page.md)"))
    notebook.cells.append(nbformat.v4.new_code_cell("print('The', 'end.')"))
    (tmp_path / "notebooks").mkdir()
    nbformat.write(notebook, tmp_path / NOTEBOOK)
    (tmp_path / "page.md").write_text("A page outside the notebooks.")
    shutil.copy(ROOT / "Makefile", tmp_path)
    (tmp_path / "tools").symlink_to(ROOT / "tools")
    return tmp_path


@pytest.fixture
def lab(browser, checkout):
    """The browser, with the notebook open in a JupyterLab that has its own settings."""
    home, token = checkout / ".jupyter", secrets.token_hex()
    settings = home / "lab/user-settings/@jupyterlab/notebook-extension/tracker.jupyterlab-settings"
    settings.parent.mkdir(parents=True)
    settings.write_text('{"windowingMode": "none"}')  # otherwise cells out of view are not rendered
    environment = {k: v for k, v in os.environ.items() if "MAKE" not in k}
    environment |= dict.fromkeys(["JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR"], str(home))
    environment |= {"JUPYTER_DATA_DIR": str(home), "JUPYTER_TOKEN": token, "PYTHONPATH": str(ROOT)}
    run = f"RUN=exec {shlex.quote(sys.executable)}"
    command = ["make", "lab", "READY=", run, f"OPTIONS={OPTIONS}"]
    with subprocess.Popen(command, cwd=checkout, env=environment) as server:
        try:
            wait_until(
                browser, lambda: server.poll() is not None or list(home.glob("jpserver-*.html"))
            )
            port = json.loads(next(home.glob("jpserver-*.json")).read_text())["port"]
            browser.get(f"http://127.0.0.1:{port}/lab/tree/{NOTEBOOK}?token={token}")
            session = "window.jupyterapp?.shell.currentWidget?.sessionContext"
            ready = f"return {session}?.kernelDisplayStatus == 'idle'"
            wait_until(browser, lambda: browser.execute_script(ready))
            yield browser
        finally:
            server.terminate()
            browser.get("about:blank")


def test_run_all_hides_solutions_and_explorer_responds(lab, checkout):
    def find_elements(selector):
        return lab.find_elements("css selector", selector)

    def get_text(selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(e => e.innerText).join()"
        return lab.execute_script(script, selector)

    lab.execute_script("jupyterapp.commands.execute('notebook:run-all-cells')")
    error = ".jp-OutputArea-output[data-mime-type$='stderr']"
    wait_until(lab, lambda: "The end." in get_text(".jp-OutputArea") or find_elements(error))
    assert get_text(error) == ""

    solutions = find_elements(".jp-MarkdownCell details")
    assert len(solutions) >= 2
    wait_until(
        lab,
        lambda: (
            get_text(".jp-OutputArea").count(UNANSWERED_MESSAGE.split("`")[0]) == len(solutions)
        ),
    )
    assert get_text(".jp-MarkdownCell details").split(",") == ["Solution"] * len(solutions)
    lab.execute_script("arguments[0].querySelector('summary').click()", solutions[0])
    assert "answer" in get_text(".jp-MarkdownCell details")

    [image] = wait_until(lab, lambda: find_elements("img.widget-image"))
    before = wait_until(lab, lambda: image.get_attribute("src"))
    find_elements(".widget-slider .noUi-handle")[0].send_keys(Keys.END)
    wait_until(lab, lambda: image.get_attribute("src") != before)

    lab.execute_async_script("jupyterapp.commands.execute('docmanager:save').then(arguments[0])")
    assert "ImageModel" in str(nbformat.read(checkout / NOTEBOOK, 4).metadata.widgets)

    lab.execute_script("arguments[0].click()", lab.find_element("link text", "The page"))
    wait_until(lab, lambda: "A page outside the notebooks." in get_text(".jp-MainAreaWidget"))
