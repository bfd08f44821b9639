"""Errands that delete: to the trash, out of it, and for good."""

from __future__ import annotations

import contextlib
import hashlib
import os
import shutil
import stat
from pathlib import Path
from typing import NamedTuple

from actors.common.machine.portable.findings import Findings, detours, pins
from actors.common.machine.portable.guard import Guard
from actors.common.machine.portable.paths import identity, is_within, real, real_entry
from actors.common.machine.portable.visit import Refused, Visit


class Trashed(NamedTuple):
    path: str
    # Short enough for a button, and another for whatever takes the same name later.
    token: str
    # The trash folder that it is in, unless that is the home folder's.
    elsewhere: str


def _home_trash() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "Trash"


def _entries(folder: Path) -> list[Path]:
    files = folder / "files"
    # On a shared disk, someone else could put a link where the trash should be.
    if folder.is_symlink() or files.is_symlink() or not files.is_dir():
        return []
    return sorted(files.iterdir())


def _trashed(entry: Path) -> Trashed:
    token = hashlib.sha256(os.fsencode(f"{entry}:{identity(entry)}:{entry.lstat().st_ctime_ns}")).hexdigest()[:16]
    folder = entry.parent.parent
    return Trashed(str(entry), token, "" if folder == _home_trash() else str(folder))


def contents(visit: Visit, other_folders: list[str]) -> list[Trashed]:
    return [_trashed(entry) for folder in (_home_trash(), *map(Path, other_folders)) for entry in _entries(folder)]


def trash(visit: Visit, named: str) -> Trashed | None:
    """Returns where it went, if that can be found."""
    from send2trash import send2trash

    path = Path(named)
    was = identity(path)
    disk = next(folder for folder in real(path.parent).joinpath("x").parents if os.path.ismount(folder))
    try:
        send2trash(path)
    except OSError as error:
        raise Refused(f"{path} could not go to the trash ({error.strerror or error}), so I left it.") from None
    for folder in (_home_trash(), disk / f".Trash-{os.getuid()}", disk / ".Trash" / str(os.getuid())):
        with contextlib.suppress(OSError):
            for entry in _entries(folder):
                if entry.name.startswith(path.stem) and identity(entry) == was:
                    return _trashed(entry)
    return None


def _bytes_in(visit: Visit, path: Path) -> int:
    status = path.lstat()
    if not stat.S_ISDIR(status.st_mode):
        return status.st_size
    total = 0
    for entry in Guard(visit).walk(path):
        with contextlib.suppress(OSError):
            total += entry.stat(follow_symlinks=False).st_size
    return total


def erase(visit: Visit, named: str) -> int:
    """Returns the bytes that it held."""
    path = Path(named)
    amount = _bytes_in(visit, path)
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink()
    return amount


def erase_from_trash(visit: Visit, other_folders: list[str], tokens: list[str]) -> tuple[int, list[str]]:
    """Returns the bytes that were freed, and what could not be deleted, with the cause."""
    freed, left, wanted = 0, [], set(tokens)
    for entry in (Path(found.path) for found in contents(visit, other_folders) if found.token in wanted):
        visit.check()
        try:
            freed += erase(visit, str(entry))
            (entry.parent.parent / "info" / f"{entry.name}.trashinfo").unlink(missing_ok=True)
        except OSError as error:
            left.append(f"{entry.name} ({error.strerror})")
    return freed, left


def check_deleting(visit: Visit, named: str, *, for_good: bool) -> Findings:
    path = visit.path(named)
    entry = real_entry(path)
    if not os.path.lexists(entry):
        raise Refused(f"There is no {path}.")
    if is_within(real(Path.home()), entry):
        raise Refused(f"{path} holds your whole home folder, so I will not delete it.")
    Guard(visit).allow(entry, whole_tree=True)
    if not os.access(entry.parent, os.W_OK):
        raise Refused(f"I may not delete anything in {entry.parent}.")
    if not (for_good or os.path.exists(entry)):
        advice = f"“delete {path} for good” removes it."
        raise Refused(f"{path} is a link that leads nowhere, and the trash takes none. {advice}")
    found = Findings(pins(path=entry), detours((path, entry)), evidence=(identity(entry),))
    if entry.is_symlink():
        return found._replace(link_to=str(real(entry)))
    if not (entry.is_dir() and for_good):
        return found._replace(is_folder=entry.is_dir())
    # What cannot be undone must not take along a file that came after the question.
    names = sorted(below.path for below in Guard(visit).walk(entry))
    digest = hashlib.sha256(os.fsencode("\0".join(names))).hexdigest()
    return found._replace(is_folder=True, items=len(names), evidence=(*found.evidence, digest))
