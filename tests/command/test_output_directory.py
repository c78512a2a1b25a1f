"""`--out` replaces only unmodified output of an earlier run."""

import json
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from pathlib import Path

import pytest

from analysis.command.output.directory import write_outputs
from analysis.errors import InputError

RECORD = {"versions": {"creep-select": "0"}}


def read_directory(path):
    return {file.name: file.is_file() and file.read_bytes() for file in path.iterdir()}


def write_tables(directory, inputs=(), **files):
    files = {f"{name}.csv": content for name, content in files.items()}
    write_outputs(directory, files, "record.json", RECORD, inputs)


def test_rerun_replaces_output_and_deletes_stale_files(tmp_path):
    (tmp_path / "mine.csv").write_bytes(b"mine")
    write_tables(tmp_path, a=b"1", b=b"1")
    write_tables(tmp_path, a=b"2")
    assert read_directory(tmp_path).keys() == {"mine.csv", "a.csv", "record.json"}
    assert (tmp_path / "a.csv").read_bytes() == b"2"


@pytest.mark.parametrize("name", ["a.csv", "b.csv", "record.json"])
@pytest.mark.parametrize("rerun", [False, True])
def test_user_file_is_never_replaced(tmp_path, name, rerun):
    if rerun:
        write_tables(tmp_path, a=b"1")
    (tmp_path / name).write_bytes(b'{"mine": 1}')
    before = read_directory(tmp_path)
    with pytest.raises(InputError, match=name):
        write_tables(tmp_path, a=b"2", b=b"2")
    assert read_directory(tmp_path) == before


def test_output_used_as_input_is_never_replaced(tmp_path):
    write_tables(tmp_path, a=b"1")
    with pytest.raises(InputError, match=r"a\.csv"):
        write_tables(tmp_path, [tmp_path / "a.csv"], a=b"2")


def test_full_disk_preserves_earlier_output(tmp_path, monkeypatch):
    write_tables(tmp_path, a=b"1", b=b"1")
    before, write_bytes = read_directory(tmp_path), Path.write_bytes

    def write_until_full(path, content):
        if path.name == "b.csv":
            raise OSError("No space left on device")
        write_bytes(path, content)

    monkeypatch.setattr(Path, "write_bytes", write_until_full)
    with pytest.raises(OSError, match="No space"):
        write_tables(tmp_path, a=b"2", b=b"2")
    assert read_directory(tmp_path) == before


def test_rerun_recovers_from_killed_run(tmp_path):
    out, staging_directory = tmp_path / "out", tmp_path / "out" / ".writing-ab_12345"
    write_tables(out, a=b"1", b=b"1")
    write_tables(staging_directory, a=b"2", b=b"2")
    (staging_directory / "a.csv").replace(out / "a.csv")
    (out / ".writing-chapter1").mkdir()
    (out / ".writing-chapter1" / "notes.txt").write_text("mine")
    write_tables(out, a=b"3", b=b"3")
    assert read_directory(out).keys() == {"a.csv", "b.csv", "record.json", ".writing-chapter1"}


def test_concurrent_runs_leave_consistent_output(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: write_tables(tmp_path, a=b"%d" % n, b=b"%d" % n), range(8)))
    files = read_directory(tmp_path)
    assert files["a.csv"] == files["b.csv"]
    assert json.loads(files["record.json"])["files"]["a.csv"] == sha256(files["a.csv"]).hexdigest()


def write_released_output(directory, has_checksums):
    """Write a directory in format 2, or in format 1, whose record has no checksums."""
    files = {"models.csv": b"rank,terms\n1,Mo\n", "summary.txt": b"Reading\n"}
    record = {"inputs": [], "data": "simulated", "versions": {"creep-select": "0.1.0"}}
    if has_checksums:
        record["files"] = {name: sha256(content).hexdigest() for name, content in files.items()}
    for name, content in (files | {"record.json": json.dumps(record).encode()}).items():
        (directory / name).write_bytes(content)
    return read_directory(directory)


@pytest.mark.parametrize("has_checksums", [False, True])
def test_other_command_preserves_released_output(run, clean_csv, tmp_path, has_checksums):
    before = write_released_output(tmp_path, has_checksums)
    (at := tmp_path / "at.csv").write_text("heat,T (°C)\nCAB,500\n")
    assert run("predict", clean_csv, "--candidates", "Mo", "--at", at, "--out", tmp_path)[0] == 0
    assert before.items() <= read_directory(tmp_path).items()


def test_format_1_output_is_never_replaced(tmp_path):
    before = write_released_output(tmp_path, has_checksums=False)
    with pytest.raises(InputError, match=r"replace models\.csv, record\.json in"):
        write_tables(tmp_path, models=b"new")
    assert read_directory(tmp_path) == before


def test_format_2_output_is_replaced_unless_modified(tmp_path):
    write_released_output(tmp_path, has_checksums=True)
    (tmp_path / "summary.txt").write_bytes(b"edited")
    write_tables(tmp_path, models=b"new")
    files = read_directory(tmp_path)
    assert (files["models.csv"], files["summary.txt"]) == (b"new", b"edited")


def test_record_cannot_name_file_outside_directory(tmp_path):
    (tmp_path / "mine.csv").write_bytes(b"mine")
    (directory := tmp_path / "out").mkdir()
    record = RECORD | {"files": {"../mine.csv": sha256(b"mine").hexdigest()}}
    (directory / "record.json").write_text(json.dumps(record))
    write_tables(directory, a=b"1")
    assert (tmp_path / "mine.csv").exists()


def test_summary_lists_exclusions_and_figures_draw_cjk_names(run, clean_csv, tmp_path, recwarn):
    (table := tmp_path / "t.csv").write_text(
        clean_csv.read_text().replace("CAA", "鋼材甲"), "utf-8"
    )
    assert run("search", table, "--max-stress", 120, "--out", tmp_path)[0] == 0
    assert "tests above 120 MPa" in (tmp_path / "summary.txt").read_text("utf-8")
    assert not [warning for warning in recwarn if "Glyph" in str(warning.message)]


@pytest.mark.parametrize("name", ["a.csv", "b.csv", "stale.csv", "record.json"])
def test_locked_file_preserves_earlier_output_and_retry_succeeds(tmp_path, monkeypatch, name):
    write_tables(tmp_path, a=b"1", b=b"1", stale=b"1")
    before = read_directory(tmp_path)

    def wrap_with_lock(function):
        def raise_if_locked(*paths):
            if Path(paths[-1]) == tmp_path / name:
                raise PermissionError(f"{name} is open in another program")
            function(*paths)

        return raise_if_locked

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", wrap_with_lock(Path.replace))
        patch.setattr(Path, "unlink", wrap_with_lock(Path.unlink))
        with pytest.raises(PermissionError):
            write_tables(tmp_path, a=b"2", new=b"2", b=b"2")
    assert read_directory(tmp_path) == before
    write_tables(tmp_path, a=b"3", b=b"3")
    assert read_directory(tmp_path).keys() == {"a.csv", "b.csv", "record.json"}


def test_staging_directory_has_default_permissions(tmp_path, monkeypatch):
    modes, replace = set(), Path.replace
    monkeypatch.setattr(
        Path, "replace", lambda a, b: modes.add(a.parent.stat().st_mode) or replace(a, b)
    )
    write_tables(tmp_path / "out", a=b"1")
    assert modes == {(tmp_path / "out").stat().st_mode}


@pytest.mark.parametrize("out", ["report.html", "report.html/new", "."])
def test_out_is_validated_before_table_is_read(run, tmp_path, out):
    (tmp_path / "report.html").write_text("mine")
    status, _, err = run("assess", tmp_path / "missing.csv", "--out", tmp_path / out)
    assert status == 2 and "--out" in err and "report.html" in err
