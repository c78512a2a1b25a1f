"""Write files to an output directory, replacing only unmodified output of an earlier run."""

import json
import os
import re
import secrets
import shutil
from collections.abc import Collection, Iterable, Mapping
from hashlib import sha256
from pathlib import Path
from tempfile import gettempdir
from typing import Any

from filelock import FileLock

from analysis.errors import InputError

STAGING_PREFIX = ".writing-"
OUTPUT_NAME = re.compile(r"[a-z-]+\.(csv|png|pdf)|summary\.txt|report\.html|[a-z-]*record\.json")


def compute_checksum(content: bytes) -> str:
    """Return the SHA-256 of `content`, in hexadecimal."""
    return sha256(content).hexdigest()


def find_unmodified_files(directory: Path, checksums: Mapping[str, str | None]) -> set[str]:
    """Return the names in `checksums` whose file in `directory` still has that SHA-256.

    Names are relative POSIX paths. Symbolic links and paths outside `directory` never match.
    """
    root = directory.resolve()
    return {
        name
        for name, checksum in checksums.items()
        if (path := root / name).is_file()
        and path.resolve() == path
        and path.is_relative_to(root)
        and compute_checksum(path.read_bytes()) == checksum
    }


def find_conflicts(directory: Path, names: Iterable[str], unmodified: Collection[str]) -> list[str]:
    """Return those of `names` that exist in `directory` and are not in `unmodified`, sorted."""
    return sorted(n for n in names if os.path.lexists(directory / n) and n not in unmodified)


def replace_files(directory: Path, files: Mapping[str, bytes], unmodified: Collection[str]) -> None:
    """Write `files` to `directory`, and delete the `unmodified` files that are not among them.

    The caller has resolved any `find_conflicts`. The last of `files` should be the record of
    their checksums: it is moved last. If a file cannot be replaced, as when another program has
    it open, the earlier contents are restored and the OSError is raised.
    """
    # Not TemporaryDirectory: on Windows, its files would stay readable by their owner alone.
    staging_directory = directory / f"{STAGING_PREFIX}{secrets.token_hex(4)}"
    previous = {name: (directory / name).read_bytes() for name in unmodified}
    changed: list[str] = []

    def write_staged(name: str, content: bytes) -> Path:
        for parent in (directory, staging_directory):
            (parent / name).parent.mkdir(parents=True, exist_ok=True)
        (staging_directory / name).write_bytes(content)
        return staging_directory / name

    try:
        staged = {name: write_staged(name, content) for name, content in files.items()}
        for name in previous.keys() - files.keys():
            (directory / name).unlink()
            changed.append(name)
        for name, path in staged.items():
            path.replace(directory / name)
            changed.append(name)
    except OSError:
        # If this fails too, or the process is killed, the staged record identifies the new files.
        for name in changed:
            if name in previous:
                write_staged(name, previous[name]).replace(directory / name)
            else:
                (directory / name).unlink()
        shutil.rmtree(staging_directory, ignore_errors=True)
        raise
    shutil.rmtree(staging_directory)


def validate_directory(
    directory: Path, names: Iterable[str], record_name: str, inputs: Collection[Path]
) -> set[str]:
    """Raise InputError unless `names` and `record_name` can be written to `directory`.

    Returns
    -------
    The files that an earlier run with this `record_name` wrote and that are unmodified, except
    any of `inputs`.
    """
    existing = next(p for p in (directory, *directory.absolute().parents) if os.path.lexists(p))
    if not existing.is_dir():
        raise InputError(f"--out needs a directory, and {existing} is a file.")
    if not os.access(existing, os.W_OK | os.X_OK):
        raise InputError(f"--out needs a writable directory, and {existing} is read-only.")
    unmodified: set[str] = set()
    for parent in (directory, *_find_staging_directories(directory, record_name)):
        checksums = _read_checksums(parent / record_name)
        unmodified |= find_unmodified_files(directory, checksums)
    input_files = [path for path in inputs if path.exists()]
    unmodified = {n for n in unmodified if not any(map((directory / n).samefile, input_files))}
    if conflicts := find_conflicts(directory, [*names, record_name], unmodified):
        raise InputError(
            f"--out would replace {', '.join(conflicts)} in {directory}. Only a file that matches "
            "the checksum in an earlier run's record, and is not an input, is replaced. Move the "
            "others, or give another --out."
        )
    return unmodified


def write_outputs(
    directory: Path,
    files: Mapping[str, bytes],
    record_name: str,
    record: Mapping[str, Any],
    inputs: Collection[Path],
) -> None:
    """Write `files` and their `record` to `directory`, or raise and change nothing.

    The record is saved as JSON under `record_name`, with the checksums of `files` added. Earlier
    output that is no longer written is deleted, unless it was modified or is one of `inputs`.
    """
    checksums = {name: compute_checksum(content) for name, content in files.items()}
    record_json = json.dumps({**record, "files": checksums}, indent=2, default=str) + "\n"
    key = compute_checksum(bytes(Path.home()) + bytes(directory.resolve()))[:16]
    with FileLock(Path(gettempdir(), f"creep-select-{key}.lock")):
        unmodified = validate_directory(directory, files, record_name, inputs)
        abandoned = _find_staging_directories(directory, record_name)
        replace_files(directory, {**files, record_name: record_json.encode()}, unmodified)
        for staging_directory in abandoned:
            shutil.rmtree(staging_directory)


def _find_staging_directories(directory: Path, record_name: str) -> list[Path]:
    """Return what killed runs left, except another command's, whose retry needs its record."""
    return [
        path
        for path in directory.glob(STAGING_PREFIX + "[a-z0-9_]" * 8)
        if path.is_dir()
        and all(OUTPUT_NAME.fullmatch(file.name) for file in path.iterdir())
        and all(file.name == record_name for file in path.glob("*record.json"))
    ]


def _read_checksums(record_path: Path) -> dict[str, str]:
    """Return the checksums in a record, and its own. Any other file gives none."""
    try:
        content = record_path.read_bytes()
        record = json.loads(content)
        record["versions"]["creep-select"]
        return {**record["files"], record_path.name: compute_checksum(content)}
    except (OSError, ValueError, LookupError, TypeError):
        return {}
