"""`make site`: a broken link fails it, and its pages work in a browser with no network."""

import re
import subprocess
import sys
import zipfile
from pathlib import Path

import nbformat
import pytest
from selenium.webdriver.support.wait import WebDriverWait

from tools.catalogue import NOTEBOOK_NAMES, get_notebook_path

ROOT = Path(__file__).parents[2]
TIMEOUT_S = 300  # reached only by a failure
PHONE_METRICS = {"width": 390, "height": 844, "deviceScaleFactor": 1, "mobile": False}
WAIT_FOR_MATHJAX = """
const done = arguments[0];
const hasMathJax = document.querySelector("script[src*='MathJax.js']");
hasMathJax ? MathJax.Hub.Register.StartupHook("End", () => done()) : done();
"""
FIND_RENDERING_ERRORS = """
const all = selector => [...document.querySelectorAll(selector)];
const page = document.documentElement;
const verdicts = all("article td").filter(
  e => e.closest("table").rows[0].cells[e.cellIndex]?.textContent.trim() == "Verdict");
return [
  ...all("article .math").filter(e => !e.querySelector(".MathJax") && !e.closest(".MathJax")),
  ...all(".MathJax .noError, .MathJax .merror, .MathJax [style*='color: red'], details[open]"),
  ...all(".math script .highlighted"),
  ...all("article img").filter(e => !e.naturalWidth || !e.alt),
  ...all("div.math").filter(e => e.scrollWidth > e.clientWidth + 1),
  ...verdicts.filter(e => e.getBoundingClientRect().right > page.clientWidth),
].map(e => e.outerHTML.slice(0, 200)).concat(page.scrollWidth > page.clientWidth ? "too wide" : []);
"""


def build_site(checkout, output_directory):
    command = [sys.executable, "-m", "sphinx", "-q", "-W", "--keep-going", "-c", "tools/site"]
    arguments = [*command, checkout, output_directory]
    return subprocess.run(arguments, cwd=ROOT, capture_output=True, text=True)


def wait_for_element(browser, selector):
    wait = WebDriverWait(browser, TIMEOUT_S, poll_frequency=0.1)
    return wait.until(lambda _: browser.find_elements("css selector", selector))[0]


def find_rendering_errors(browser):
    browser.execute_async_script(WAIT_FOR_MATHJAX)
    return browser.execute_script(FIND_RENDERING_ERRORS)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    directory = tmp_path_factory.mktemp("build") / "site"
    process = build_site(ROOT, directory)
    assert process.returncode == 0, process.stderr
    return directory


def test_broken_link_or_missing_alt_text_fails_build(tmp_path):
    (checkout := tmp_path / "checkout").mkdir()
    (checkout / "README.md").write_text("# Title\n\nRun:\n\n```\nmake\n```\n\n## Results\n")
    (checkout / "CHANGELOG.md").write_text("# Log\n[a](gone.md) [b](README.md#lost) ![](a.png)")
    (checkout / "a.png").touch()
    process = build_site(checkout, tmp_path / "site")
    assert process.returncode != 0
    for message in ("gone.md", "lost", "no alt text"):
        assert message in process.stderr


def test_each_notebook_is_downloadable_as_committed(site):
    for name in NOTEBOOK_NAMES:
        [download] = site.glob(f"_downloads/*/{name}.ipynb")
        assert download.read_bytes() == (ROOT / get_notebook_path(name)).read_bytes()
        page = (site / "notebooks" / f"{name}.html").read_text()
        assert download.relative_to(site).as_posix() in page
        cells = nbformat.read(download, 4).cells
        assert page.count("<details>") == sum(c.source.count("<details>") for c in cells) >= 2


def test_front_page_opens_with_table_and_links_to_paper(site):
    page = (site / "index.html").read_text()
    assert page.index("<table") < page.index('href="paper.pdf"') < page.index('class="routes')
    assert (site / "paper.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="the archive needs a git checkout")
def test_source_archive_holds_project(site):
    assert 'href="creep-select.zip"' in (site / "index.html").read_text()
    with zipfile.ZipFile(site / "creep-select.zip") as archive:
        names = {name.removeprefix("creep-select/") for name in archive.namelist()}
    assert {"Makefile", "requirements.txt", "notebooks/01_data_and_lmp.ipynb"} <= names
    assert not [name for name in names if name.startswith((".venv/", "build/", ".git/"))]


def test_every_page_renders_at_phone_width(browser, site):
    pages = [site / "index.html", *site.glob("[a-z]*/*.html")]
    assert len(pages) > len(NOTEBOOK_NAMES)
    browser.get_log("browser")
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", PHONE_METRICS)
    try:
        for page in pages:
            browser.get(page.as_uri())
            assert find_rendering_errors(browser) == [], page.name
            # The log has each script's errors, and each request that needed the network.
            log = " ".join(entry["message"] for entry in browser.get_log("browser"))
            assert not re.search("Uncaught|https?://", log), page.name
    finally:
        browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


@pytest.mark.parametrize(
    ("query", "number"), [("Fig. 5", "04"), ("Al", "02"), ("left", "07"), ("leave one out", "07")]
)
def test_search_result_opens_with_typeset_equations(browser, site, query, number):
    browser.get(f"{(site / 'search.html').as_uri()}?q={query}")
    link = wait_for_element(browser, f"#search-results a[href*='notebooks/{number}_']")
    browser.get(link.get_attribute("href"))
    wait_for_element(browser, "article .highlighted")
    assert browser.find_elements("css selector", "article .math")
    assert find_rendering_errors(browser) == []
