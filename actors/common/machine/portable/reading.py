"""Errands that look at files and folders."""

from __future__ import annotations

import base64
import contextlib
import glob
import heapq
import itertools
import os
from pathlib import Path
from typing import NamedTuple

from actors.common.machine.portable.findings import Findings, credentials_at, detours, pins
from actors.common.machine.portable.guard import Guard, existing
from actors.common.machine.portable.paths import identity, real, regular
from actors.common.machine.portable.visit import Refused, Visit

MOST_MATCHES = 1000


class Entry(NamedTuple):
    path: str
    is_folder: bool
    # -1 if it cannot be told.
    size: int


class Listing(NamedTuple):
    """`entries` is one page of a folder, which holds `total`."""

    found: Entry
    entries: list[Entry]
    total: int


class Status(NamedTuple):
    inode: int
    size: int
    changed_ns: int
    is_folder: bool


def check_reading(visit: Visit, path: str | None) -> Findings:
    found = existing(visit, path)
    return Findings(
        pinned=pins(path=real(found)),
        detours=detours((visit.path(path) if path else found, real(found))),
        credentials=credentials_at(found),
        evidence=(identity(real(found)),),
        is_folder=found.is_dir(),
    )


def _entry(path: Path, *, is_file: bool) -> Entry:
    """A folder is not looked at, since it may be a mount that does not answer."""
    with contextlib.suppress(OSError):
        if is_file:
            return Entry(str(path), False, path.stat().st_size)
    return Entry(str(path), not is_file, -1)


def find(visit: Visit, path: str | None) -> Entry:
    found = existing(visit, path)
    return Entry(str(found), found.is_dir(), found.stat().st_size)


def matching(visit: Visit, pattern: str) -> list[str]:
    """What a path with wildcards stands for. Nothing, if a file has that very name."""
    named = str(visit.path(pattern))
    if os.path.lexists(named) or not glob.has_magic(named):
        return []
    guard = Guard(visit)
    found = list(itertools.islice(glob.iglob(named, recursive=True), MOST_MATCHES + 1))
    if len(found) > MOST_MATCHES:
        raise Refused(f"More than {MOST_MATCHES:,} files match {named}. Get their folder instead.")
    if not (files := sorted(path for path in found if os.path.isfile(path) and not guard.is_own(path))):
        raise Refused(f"No file matches {named}.")
    return files


def check_matching(visit: Visit, pattern: str) -> Findings:
    """`targets` are the files that match."""
    files = [Path(path) for path in matching(visit, pattern)]
    if not files:
        return check_reading(visit, pattern)
    return Findings(
        detours=detours(*((path, real(path)) for path in files)),
        credentials=credentials_at(*files),
        targets=tuple(map(str, files)),
        evidence=tuple(identity(real(path)) for path in files),
    )


def list_folder(visit: Visit, path: str | None, start: int, amount: int) -> Listing:
    found = find(visit, path)
    if not found.is_folder:
        return Listing(found, [], 0)
    with os.scandir(found.path) as scan:
        ranked = [(entry.name.startswith("."), not entry.is_dir(), entry.name.lower(), entry.name) for entry in scan]
    page = heapq.nsmallest(start + amount, ranked)[start:]
    return Listing(
        found, [_entry(Path(found.path, name), is_file=is_file) for _, is_file, _, name in page], len(ranked)
    )


def credentials_in(visit: Visit, paths: list[str]) -> bool:
    return bool(credentials_at(*map(visit.path, paths)))


def status_of(visit: Visit, path: str) -> Status | None:
    with contextlib.suppress(FileNotFoundError):
        status = visit.path(path).stat()
        return Status(status.st_ino, status.st_size, status.st_mtime_ns, visit.path(path).is_dir())
    return None


def read_part(visit: Visit, path: str, start: int, length: int) -> str:
    """In base 64."""
    with regular(visit.path(path)).open("rb") as file:
        file.seek(start)
        return base64.b64encode(file.read(length)).decode()


def read_whole(visit: Visit, paths: list[str], longest: int) -> list[str | None]:
    """In base 64. None for a file that is longer than that, or cannot be read."""
    found: list[str | None] = []
    for path in paths:
        found.append(None)
        with contextlib.suppress(OSError, Refused), regular(visit.path(path)).open("rb") as file:
            if len(content := file.read(longest + 1)) <= longest:
                found[-1] = base64.b64encode(content).decode()
    return found
