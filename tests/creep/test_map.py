"""The MAP table: its download, against a server on loopback, and its cleaning."""

import hashlib
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pandas as pd
import pooch
import pytest

from analysis.creep.data import map_source
from analysis.creep.data.map_source import MapUnavailableError, fetch_map_file
from analysis.creep.data.map_table import (
    ELEMENTS,
    FILE_COLUMNS,
    REPEATED_LINES,
    clean_map,
    read_map,
)
from analysis.creep.datasets import load

BODY = b"not the real table\n" * 1000


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        # An address such as /503/503/good first responds with those codes, in turn.
        *codes, name = self.path.split("/")[1:]
        self.server.count = count = getattr(self.server, "count", 0) + 1
        self.send_response(int(codes[count - 1]) if count <= len(codes) else 200)
        self.send_header("Content-Length", str(len(BODY)))
        self.end_headers()
        self.wfile.write({"good": BODY, "wrong": BODY.upper(), "broken": BODY[:99]}[name])

    def log_message(self, *arguments):
        pass


@pytest.fixture
def cache(monkeypatch, tmp_path):
    monkeypatch.delenv("CREEP_DATA", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(pooch, "os_cache", lambda name: tmp_path)
    monkeypatch.setattr(map_source, "SHA256", hashlib.sha256(BODY).hexdigest())
    monkeypatch.setattr(map_source, "BACKOFF_FACTOR", 0)
    return tmp_path


@pytest.fixture
def address():
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_download_is_verified_and_cached(cache, address, monkeypatch):
    monkeypatch.setenv("CREEP_DATA_URL", f"{address}/good")
    assert fetch_map_file().read_bytes() == BODY
    monkeypatch.setenv("CREEP_DATA_URL", f"{address}/wrong")
    assert [fetch_map_file()] == list(cache.iterdir())


def test_busy_server_is_retried(cache, address, monkeypatch):
    monkeypatch.setenv("CREEP_DATA_URL", f"{address}/503/429/good")
    assert fetch_map_file().read_bytes() == BODY


def test_cache_that_cannot_be_written_is_named(cache, address, monkeypatch):
    (cache / "a file").touch()
    monkeypatch.setattr(pooch, "os_cache", lambda name: cache / "a file" / name)
    monkeypatch.setenv("CREEP_DATA_URL", f"{address}/good")
    with pytest.raises(MapUnavailableError, match=r"the cache .*a file.* cannot be written"):
        fetch_map_file()


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("wrong", "wrong checksum"),
        ("broken", "failed"),
        ("404/good", r"failed \(404"),
        ("503/503/503/503/good", r"failed \(503"),
    ],
)
def test_bad_download_leaves_no_file(cache, address, monkeypatch, path, cause):
    monkeypatch.setenv("CREEP_DATA_URL", f"{address}/{path}")
    with pytest.raises(MapUnavailableError, match=f"{cause}.*Set CREEP_DATA"):
        fetch_map_file()
    assert not list(cache.iterdir())


def test_no_server_leaves_no_file(cache, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("CREEP_DATA_URL", f"http://127.0.0.1:{closed.getsockname()[1]}/creep")
        with pytest.raises(MapUnavailableError, match="failed"):
            fetch_map_file()
    assert not list(cache.iterdir())


def test_local_copy_is_verified_and_never_replaced(cache, monkeypatch):
    monkeypatch.setenv("CREEP_DATA", str(cache))
    with pytest.raises(MapUnavailableError, match="no file"):
        fetch_map_file()
    (cache / "creep").write_bytes(b"edited")
    with pytest.raises(MapUnavailableError, match="wrong checksum"):
        fetch_map_file()
    assert (cache / "creep").read_bytes() == b"edited"


def test_cleaning_merges_duplicates_drops_repeats_and_blanks_absent_annealing():
    raw = pd.DataFrame(1.0, [1, 2, 3, 4, REPEATED_LINES[0]], FILE_COLUMNS)
    raw["S"], raw["Cr"] = [0.001, 0.005, 0.005, 0.009, 1], [9, 9, 9, 11, 9]
    raw["annealing_k"] = [0.0, 0, 0, 950, 0]
    table = clean_map(raw)
    assert list(table.heat) == ["M001", "M001", "M001", "M002"]
    assert list(table.S) == [0.005, 0.005, 0.005, 0.009]
    assert list(table.annealing_h.isna()) == [True, True, True, False]


def test_measured_subsets(map_path):
    tables = [load(name).table for name in ("map-2.25cr", "map-p92", "map-9-12cr")]
    assert [len(table) for table in tables] == [410, 345, 1652 - 9]
    assert (tables[0].stress_mpa <= 100).sum() == 189
    assert (tables[2].groupby("heat")[ELEMENTS].nunique() == 1).all(axis=None)


def test_dropped_lines_do_repeat_others_and_the_known_duplicates_merge(map_path):
    raw, test = read_map(map_path), ["temperature_k", "stress_mpa", "rupture_h"]
    first, again = (
        raw.loc[lines, test].sort_values(test) for lines in (range(1265, 1274), REPEATED_LINES)
    )
    assert np.allclose(first, again, atol=0.5)
    assert clean_map(raw).heat[[1099, 1153, 1292]].nunique() == 1


def test_missing_certificate_bundle_is_named(cache, address, monkeypatch):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(cache / "absent.pem"))
    monkeypatch.setenv("CREEP_DATA_URL", address.replace("http", "https") + "/good")
    with pytest.raises(MapUnavailableError, match=r"certificate bundle.*absent\.pem"):
        fetch_map_file()
