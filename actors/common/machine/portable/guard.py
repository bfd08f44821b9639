"""Which files tools may touch. FRIDAY's own secrets and records are out of their reach."""

from __future__ import annotations

import itertools
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from actors.common.machine.portable.paths import is_within
from actors.common.machine.portable.visit import Refused, Visit

_PROCESS_SECRETS = re.compile(r"/proc/\d+(?:/task/\d+)?/(?:environ|mem)")
_NOT_FILES = ("/proc", "/sys", "/dev")


class Guard:
    def __init__(self, visit: Visit) -> None:
        self._visit = visit
        self._folders = {os.path.realpath(visit.path(folder)) for folder in visit.own_folders}
        # By identity too, for hard links and for a .env that is a link to somewhere else.
        own = (entry for folder in self._folders if os.path.isdir(folder) for entry in os.scandir(folder))
        self._files = {(found.st_dev, found.st_ino) for found in (e.stat() for e in own if e.is_file())}

    def is_own(self, path: Path | str) -> bool:
        real = os.path.realpath(path)
        if self._visit.open_file and real == os.path.realpath(self._visit.open_file):
            return False
        if _PROCESS_SECRETS.fullmatch(real) or any(is_within(real, folder) for folder in self._folders):
            return True
        return os.path.isfile(real) and self.is_own_file(os.stat(real))

    def is_own_file(self, status: os.stat_result) -> bool:
        return (status.st_dev, status.st_ino) in self._files

    def allow(self, path: Path, *, whole_tree: bool = False) -> Path:
        holds_own = whole_tree and any(is_within(folder, os.path.realpath(path)) for folder in self._folders)
        if self.is_own(path) or (holds_own and not path.is_symlink()):
            raise Refused(f"{path} holds FRIDAY's own secrets and records, which no tool may touch.")
        return path

    def walk(
        self, folder: Path, *, one_disk: bool = False, skips: Callable[[os.DirEntry[str]], bool] | None = None
    ) -> Iterator[os.DirEntry[str]]:
        """Everything below a folder, nearest first, without following links. What cannot be read is counted."""
        self.unreadable = 0
        level, disk = [os.path.realpath(folder)], folder.stat().st_dev
        while level:
            below = []
            for current in level:
                self._visit.check()
                try:
                    with os.scandir(current) as entries:
                        for entry in itertools.filterfalse(skips, entries) if skips else entries:
                            if entry.is_dir(follow_symlinks=False):
                                if entry.path in self._folders or entry.path in _NOT_FILES:
                                    continue
                                if not one_disk or entry.stat().st_dev == disk:
                                    below.append(entry.path)
                            yield entry
                except OSError:
                    self.unreadable += 1
            level = below


def existing(visit: Visit, named: str | None) -> Path:
    """For reading: a name in the wrong case, or one that is in the home folder, is what the owner meant."""
    cwd = visit.cwd
    path = visit.path(named) if named else cwd
    if not os.path.lexists(path):
        folders = (cwd, Path.home()) if path.parent == cwd else (path.parent,)
        for folder in folders:
            alike = (
                [name for name in os.listdir(folder) if name.lower() == path.name.lower()] if folder.is_dir() else []
            )
            if len(alike) == 1:
                return Guard(visit).allow(folder / alike[0])
        raise Refused(f"There is no {path}.")
    return Guard(visit).allow(path)
