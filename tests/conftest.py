import os
import shutil
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import settings

from analysis.creep.data.map_source import MapUnavailableError, fetch_map_file

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=30)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def oracle_directory():
    directory = os.environ.get("CREEP_ORACLES")
    if not directory:
        pytest.skip("CREEP_ORACLES does not name the directory of reference results")
    return Path(directory)


@pytest.fixture(scope="session")
def oracle(oracle_directory):
    """Read another program's reference result by file name."""
    return lambda name: pd.read_csv(oracle_directory / name)


@pytest.fixture(scope="session")
def map_path():
    """The MAP file if it is already on this machine. Tests never download it."""
    try:
        return fetch_map_file(download=False)
    except MapUnavailableError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    """Headless Chromium under Selenium, which can reach only files and this machine."""
    from selenium import webdriver  # only the browser tests need it installed

    browser_path = shutil.which("chromium") or shutil.which("chromium-browser")
    driver_path = shutil.which("chromedriver")
    if not (browser_path and driver_path):
        pytest.skip("chromium and chromedriver are not both on the PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = browser_path
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for flag in (
        "headless",
        "window-size=1280,1000",
        "disable-gpu",
        "disable-dev-shm-usage",
        "disable-quic",
        "no-first-run",
        "disable-background-networking",
        "disable-component-update",
        "disable-sync",
        "no-proxy-server",
        "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        f"user-data-dir={tmp_path_factory.mktemp('chromium')}",
        *(["no-sandbox"] if os.geteuid() == 0 else []),  # it will not start as root otherwise
    ):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(driver_path)) as chromium:
        chromium.set_script_timeout(300)
        yield chromium


@pytest.fixture(scope="session")
def inputs():
    """The directory of one simulated study, saved in four formats."""
    return Path(__file__).parent / "reader" / "inputs"
