"""Errands that go through all that is below a folder."""

from __future__ import annotations

import codecs
import contextlib
import fnmatch
import os
import re
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from actors.common.machine.portable.credential_stores import CredentialStores, store_by_name
from actors.common.machine.portable.guard import Guard, existing
from actors.common.machine.portable.visit import Visit

LARGEST_SEARCHED = 10 << 20
# On each side of a match: enough for any secret that it is part of to be recognised.
CONTEXT = 8000
MOST_CHANGES = 1000
MOST_DOCUMENTS = 5000
# Files whose text takes a reader to get at.
DOCUMENT_SUFFIXES = (
    ".pdf",
    ".docx",
    ".pptx",
    ".xlsx",
    ".xlsm",
    ".xls",
    ".odt",
    ".ods",
    ".epub",
    ".rtf",
    ".eml",
    ".zip",
)


class Match(NamedTuple):
    name: str
    # Whole lines around what was found, not yet masked.
    context: str
    is_credentials: bool


class Matches(NamedTuple):
    folder: str
    found: list[Match]
    ran_out_of_time: bool
    unreadable: int
    # The names of those that have yet to be searched, by a reader.
    documents: list[str]
    # How many files were not searched, by the reason.
    skipped: list[tuple[str, int]]


class Usage(NamedTuple):
    folder: str
    size: int
    files: int
    unreadable: int
    # Names and sizes of the largest things directly in it, and of the largest files anywhere below it.
    parts: list[tuple[str, int]]
    largest: list[tuple[str, int]]
    ran_out_of_time: bool


class Member(NamedTuple):
    """Of an archive. One that is neither a file nor a folder is left out of it."""

    path: str
    name: str
    is_file: bool
    is_folder: bool
    size: int
    changed: float
    mode: int


class _Skipped(Exception):
    """The message is the reason."""


def _decoded(content: bytes) -> str:
    """Another host has only the standard library, so UTF-16 is told by its mark or its zeros."""
    start = content[:1024]
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return content.decode("utf-16", "replace")
    for encoding, high, low in (("utf-16-le", start[1::2], start[::2]), ("utf-16-be", start[::2], start[1::2])):
        if high.count(0) > len(high) / 2 and 0 not in low:
            return content.decode(encoding, "replace")
    if 0 in start:
        raise _Skipped("not text")
    try:
        return content.decode()
    except UnicodeDecodeError:
        return content.decode(errors="replace") + "\n" + content.decode("cp1252", "replace")


def _context(entry: os.DirEntry[str], pattern: re.Pattern[str]) -> str:
    try:
        if entry.stat().st_size > LARGEST_SEARCHED:
            raise _Skipped(f"over {LARGEST_SEARCHED >> 20} MB")
        with open(entry.path, "rb", buffering=0) as file:
            text = _decoded(file.read())
    except OSError:
        raise _Skipped("unreadable") from None
    if not (found := pattern.search(text)):
        return ""
    start, end = max(found.start() - CONTEXT, 0), found.end() + CONTEXT
    first_break, last_break = text.find("\n", start, found.start()), text.rfind("\n", found.end(), end)
    start = first_break if start and first_break >= 0 else start
    return text[start : last_break if end < len(text) and last_break >= 0 else end]


def _is_searchable(entry: os.DirEntry[str], guard: Guard) -> bool:
    with contextlib.suppress(OSError):
        return entry.is_file(follow_symlinks=False) and not guard.is_own_file(entry.stat(follow_symlinks=False))
    return False


def search(
    visit: Visit, folder: str | None, name: str, text: str, *, most: int, seconds: float, in_credentials: bool
) -> Matches:
    root, guard, stores = existing(visit, folder), Guard(visit), CredentialStores()
    is_glob = any(wildcard in name for wildcard in "*?")
    named = re.compile("^" + fnmatch.translate(name) if is_glob else re.escape(name), re.IGNORECASE)
    pattern = re.compile(re.escape(text), re.IGNORECASE)
    found: list[Match] = []
    documents: list[str] = []
    skipped: Counter[str] = Counter()
    deadline, start, is_late = time.monotonic() + seconds, os.path.realpath(root), False
    for entry in guard.walk(root):
        is_late = time.monotonic() > deadline or len(documents) >= MOST_DOCUMENTS
        if len(found) >= most or is_late:
            break
        if not named.search(entry.name):
            continue
        if not text:
            found.append(Match(os.path.relpath(entry.path, start), "", False))
        if not (text and _is_searchable(entry, guard) and (in_credentials or not store_by_name(entry.path))):
            continue
        if entry.name.lower().endswith(DOCUMENT_SUFFIXES) and not stores.held_in(Path(entry.path)):
            documents.append(os.path.relpath(entry.path, start))
            continue
        try:
            context = _context(entry, pattern)
        except _Skipped as reason:
            skipped[str(reason)] += 1
            continue
        is_credentials = bool(context and stores.held_in(Path(entry.path)))
        if context and (in_credentials or not is_credentials):
            found.append(Match(os.path.relpath(entry.path, start), context, is_credentials))
    return Matches(str(root), found, is_late, guard.unreadable, documents, skipped.most_common())


def usage(visit: Visit, path: str | None, *, on_disk: bool, seconds: float, most: int) -> Usage:
    """With `on_disk` it is the room that files take on this one disk; otherwise their lengths."""
    root, guard = existing(visit, path), Guard(visit)
    parts: Counter[str] = Counter()
    largest: Counter[str] = Counter()
    linked: set[int] = set()
    files, deadline, is_late = 0, time.monotonic() + seconds, False
    start = len(os.path.join(os.path.realpath(root), ""))
    for entry in guard.walk(root, one_disk=on_disk):
        if is_late := time.monotonic() > deadline:
            break
        with contextlib.suppress(OSError):
            if not entry.is_file(follow_symlinks=False):
                continue
            status = entry.stat()
            if on_disk and status.st_nlink > 1:
                if status.st_ino in linked:
                    continue
                linked.add(status.st_ino)
            size, name = status.st_blocks * 512 if on_disk else status.st_size, entry.path[start:]
            first, slash, _ = name.partition("/")
            parts[first + slash] += size
            largest[name] = size
            files += 1
            if len(largest) > 1000:
                largest = Counter(dict(largest.most_common(most)))
    total = sum(parts.values())
    return Usage(str(root), total, files, guard.unreadable, parts.most_common(most), largest.most_common(most), is_late)


def _member(path: str, name: str, *, is_allowed: bool) -> Member:
    with contextlib.suppress(OSError):
        if is_allowed:
            status = os.stat(path)
            is_file = os.path.isfile(path) and os.access(path, os.R_OK)
            return Member(path, name, is_file, os.path.isdir(path), status.st_size, status.st_mtime, status.st_mode)
    return Member(path, name, False, False, 0, 0, 0)


def inventory(visit: Visit, folder: str, *, with_credentials: bool) -> tuple[list[Member], int]:
    """All that is below a folder, and how many folders could not be read."""
    guard, stores, members = Guard(visit), CredentialStores(), []
    above = os.path.dirname(os.path.realpath(folder))
    for entry in guard.walk(Path(folder)):
        is_own = entry.is_file(follow_symlinks=False) and guard.is_own(entry.path)
        is_allowed = not (entry.is_symlink() or is_own) and (with_credentials or not stores.held_in(Path(entry.path)))
        members.append(_member(entry.path, os.path.relpath(entry.path, above), is_allowed=is_allowed))
    return members, guard.unreadable


def members_for(visit: Visit, files: list[str]) -> list[Member]:
    above = os.path.commonpath([os.path.dirname(path) for path in files])
    return [_member(path, os.path.relpath(path, above), is_allowed=True) for path in files]


def changed_since(visit: Visit, folder: str, since_ns: int) -> tuple[list[str], int]:
    """What has changed below a folder, and the time of its latest change. A removal shows as its folder's change."""
    root = visit.path(folder)
    times = {str(root): root.stat().st_ctime_ns}
    for entry in Guard(visit).walk(root):
        with contextlib.suppress(OSError):
            if (changed := entry.stat(follow_symlinks=False).st_ctime_ns) > since_ns:
                times[entry.path] = changed
    changed_paths = {path for path, changed in times.items() if changed > since_ns}
    explained = {os.path.dirname(path) for path in changed_paths}
    return sorted(changed_paths - explained)[:MOST_CHANGES], max(since_ns, *times.values())
