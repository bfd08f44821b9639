"""Errands that take a change to a file back. Whatever would be lost goes to the trash."""

from __future__ import annotations

import itertools
import os
import stat
from pathlib import Path

from actors.common.machine.portable.changing import move
from actors.common.machine.portable.paths import identity
from actors.common.machine.portable.saving import save
from actors.common.machine.portable.trash import trash
from actors.common.machine.portable.visit import Refused, Visit

MOST_STAMPED = 2000


def stamp_of(visit: Visit, path: str) -> str:
    """Changes when the file does, or something in the folder."""
    if not os.path.lexists(path):
        return ""
    status = os.lstat(path)
    if not stat.S_ISDIR(status.st_mode):
        return f"{identity(Path(path))}:{status.st_size}:{status.st_mtime_ns}"
    # A folder's own time also changes when something is put in it and taken out again.
    inside = [entry.lstat() for entry in itertools.islice(Path(path).rglob("*"), MOST_STAMPED)]
    changed_at = max((entry.st_mtime_ns for entry in inside if not stat.S_ISDIR(entry.st_mode)), default=0)
    return f"{identity(Path(path))}:{len(inside)}:{changed_at}"


def check_undoing(visit: Visit, path: str, stamp: str, came_from: str, replaced: str) -> None:
    if stamp_of(visit, path) != stamp:
        raise Refused(f"{path} has changed or gone since")
    if came_from and os.path.lexists(came_from):
        raise Refused(f"there is another {came_from} now")
    if replaced and not os.path.lexists(replaced):
        raise Refused(f"the old {path} is no longer in the trash")


def _forget_trashed(entry: str) -> None:
    path = Path(entry)
    if path.parent.name == "files" and "Trash" in entry:
        (path.parent.parent / "info" / f"{path.name}.trashinfo").unlink(missing_ok=True)


def undo(visit: Visit, path: str, stamp: str, came_from: str, replaced: str) -> None:
    check_undoing(visit, path, stamp, came_from, replaced)
    if came_from:
        os.makedirs(os.path.dirname(came_from), exist_ok=True)
        move(visit, path, came_from)
        _forget_trashed(path)
    elif replaced and os.path.isfile(replaced) and os.path.isfile(path) and not os.path.islink(replaced):
        # As a change of contents, which keeps its other names and its owner.
        save(visit, path, replaced, {path: identity(Path(path))})
        return
    else:
        trash(visit, path)
    if replaced:
        move(visit, replaced, path)
        _forget_trashed(replaced)
