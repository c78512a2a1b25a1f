"""Publish a finished study to its directory, without losing any of the user's files."""

import json
import os
import shutil
from itertools import count
from pathlib import Path

from analysis.command.output.directory import (
    compute_checksum,
    find_conflicts,
    find_unmodified_files,
    replace_files,
)

RECORD_NAME = ".written.json"  # the checksum of each file that the last study wrote


def publish_study(staging_directory: Path, output_directory: Path) -> Path | None:
    """Replace the last study's files in `output_directory` by those in `staging_directory`.

    Returns
    -------
    Path or None
        The new subdirectory to which conflicting or edited files were moved, if there were any.
    """
    files = {
        path.relative_to(staging_directory).as_posix(): path.read_bytes()
        for path in staging_directory.rglob("*")
        if path.is_file()
    }
    record_path = output_directory / RECORD_NAME
    recorded = json.loads(record_path.read_bytes()) if record_path.exists() else {}
    unmodified = find_unmodified_files(output_directory, recorded)
    conflicts = find_conflicts(output_directory, {*recorded, *files}, unmodified)
    candidates = (output_directory / f"kept-{number}" for number in count(1))
    backup_directory = next(path for path in candidates if not os.path.lexists(path))
    for name in conflicts:
        (backup_directory / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(output_directory / name, backup_directory / name)
    checksums = {name: compute_checksum(content) for name, content in files.items()}
    files[RECORD_NAME] = json.dumps(checksums, indent=1, sort_keys=True).encode()
    replace_files(output_directory, files, unmodified)
    shutil.rmtree(staging_directory)
    return backup_directory if conflicts else None
