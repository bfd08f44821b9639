"""The errand that finds files by what their owner calls them."""

from __future__ import annotations

import os
import re
import time
import unicodedata
from pathlib import Path

from actors.common.machine.portable.credential_stores import store_by_name
from actors.common.machine.portable.guard import Guard
from actors.common.machine.portable.visit import Visit

SECONDS = 3
MOST_FOUND = 30
_NOT_THE_OWNERS = ("node_modules", "__pycache__", "site-packages", "venv", "snap")
_SAME = {"cv": "resume"}


def _words(name: str) -> list[str]:
    plain = unicodedata.normalize("NFKD", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))
    plain = "".join(letter for letter in plain if not unicodedata.combining(letter)).casefold()
    return [_SAME.get(word, word) for word in re.findall(r"[^\W\d_]+|\d+", plain)]


def _is_skipped(entry: os.DirEntry[str]) -> bool:
    return entry.name.startswith(".") or entry.name in _NOT_THE_OWNERS


def files_called(visit: Visit, said: str, is_folder: bool | None) -> tuple[list[str], bool]:
    """Below the shell's folder and the home folder, the nearest first; and whether the search was cut short.

    A name that is there as it stands is the only one. Otherwise each word must begin a word of the name.
    """
    roots = list(dict.fromkeys((visit.cwd, Path.home())))
    for path in (root / said for root in roots):
        if os.path.lexists(path):
            return [str(path)], False
    wanted, deadline = [re.sub(r"(?<=...)s$", "", word) for word in _words(said)], time.monotonic() + SECONDS
    found: dict[str, bool] = {}
    for root in (root for root in roots if wanted and root != root.parent):
        for entry in Guard(visit).walk(root, skips=_is_skipped):
            if len(found) >= MOST_FOUND or time.monotonic() > deadline:
                return list(found), True
            words = _words(entry.name)
            fits = all(any(word.startswith(start) for word in words) for start in wanted)
            if fits and is_folder in (None, entry.is_dir()) and not store_by_name(entry.path):
                found[entry.path] = True
    return list(found), False
