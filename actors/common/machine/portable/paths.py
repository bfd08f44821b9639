"""Where a path really leads."""

from __future__ import annotations

import os
import stat
from pathlib import Path

from actors.common.machine.portable.visit import Refused


def real(path: Path) -> Path:
    """What reading or writing a path reaches."""
    return Path(os.path.realpath(path))


def real_entry(path: Path) -> Path:
    """What moving or deleting it reaches: a link at its end is itself moved or deleted."""
    return real(path) if path.name in ("", "..") else real(path.parent) / path.name


def is_within(path: Path | str, folder: Path | str) -> bool:
    return Path(folder) in (Path(path), *Path(path).parents)


def identity(path: Path) -> str:
    """Changes when a name comes to stand for another file, but not when the file grows."""
    try:
        status = path.lstat()
    except FileNotFoundError:
        return "absent"
    return f"{status.st_dev}:{status.st_ino}:{stat.S_IFMT(status.st_mode)}"


def regular(path: Path) -> Path:
    """A pipe or a device could block for ever, or never end."""
    if not stat.S_ISREG(path.stat().st_mode):
        raise Refused(f"{path} is {'a folder' if path.is_dir() else 'not a regular file'}.")
    return path
