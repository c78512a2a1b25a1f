"""Locate, download and verify the file of the MAP creep-rupture table."""

import hashlib
import os
from pathlib import Path

from analysis.errors import InputError

FILE_NAME = "creep"
URL = (
    "https://raw.githubusercontent.com/griosd/g3py/"
    "10402f045d10f1df6d3adf5320e9fb9103b5a6b5/g3py/libs/datasets/creep"
)
SHA256 = "ad11b5c0d66529cab87099ffb28851dd41a7ac908e94c9e44754c69ac69afc2a"
# Three retries of a busy server then take 3 s in all. A connection error is not retried.
BACKOFF_FACTOR = 0.5


class MapUnavailableError(InputError):
    """The MAP table cannot be obtained on this machine."""

    def __init__(self, cause: str) -> None:
        super().__init__(
            f"The MAP table is not available: {cause}. Set CREEP_DATA to a directory that holds "
            f"the file '{FILE_NAME}', or CREEP_DATA_URL to its address (see data/README.md)."
        )


def fetch_map_file(download: bool = True) -> Path:
    """Return the path of the verified file: in `CREEP_DATA` if that is set, or else in the cache.

    With `download`, a missing file is downloaded to the cache. Raises MapUnavailableError.
    """
    directory = os.environ.get("CREEP_DATA")
    path = Path(directory, FILE_NAME) if directory else _fetch_cached_file(download)
    if not path.is_file():
        raise MapUnavailableError(f"there is no file {path}")
    if hashlib.sha256(path.read_bytes()).hexdigest() != SHA256:
        raise MapUnavailableError(f"{path} has the wrong checksum")
    return path


def _fetch_cached_file(download: bool) -> Path:
    import pooch  # slow to import, like requests

    path = Path(pooch.os_cache("creep-select"), FILE_NAME)
    url = os.environ.get("CREEP_DATA_URL") or URL
    try:
        if download:
            pooch.retrieve(url, SHA256, FILE_NAME, path.parent, downloader=_download_file)
    except MapUnavailableError:
        raise
    except OSError as error:
        raise MapUnavailableError(f"the cache {path.parent} cannot be written") from error
    except ValueError as error:
        raise MapUnavailableError(f"{url} sent a file with the wrong checksum") from error
    return path


def _download_file(url: str, target: str, _: object) -> None:
    import requests
    from requests.adapters import HTTPAdapter, Retry

    retry = Retry(
        total=3,
        connect=0,
        read=0,
        status_forcelist=(429, 500, 502, 503, 504),
        backoff_factor=BACKOFF_FACTOR,
        respect_retry_after_header=False,
        raise_on_status=False,
    )
    try:
        with requests.Session() as session:
            for scheme in ("http://", "https://"):
                session.mount(scheme, HTTPAdapter(max_retries=retry))
            response = session.get(url, timeout=15)
        response.raise_for_status()
    except requests.RequestException as error:
        cause = type(error).__name__ if error.response is None else error.response.status_code
        raise MapUnavailableError(f"the download from {url} failed ({cause})") from error
    except OSError as error:  # such as a missing certificate bundle
        raise MapUnavailableError(f"the download from {url} failed ({error})") from error
    Path(target).write_bytes(response.content)
