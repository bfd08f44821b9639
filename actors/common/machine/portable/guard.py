"""Which files tools may touch. FRIDAY's own secrets and records are out of their reach."""

import os
import re
import stat
from collections.abc import Iterator
from pathlib import Path

from actors.common.runtime.site import Site
from actors.common.toolkit.refusal import Refusal

_PROCESS_SECRETS = re.compile(r"/proc/\d+(?:/task/\d+)?/(?:environ|mem)")
_NOT_FILES = ("/proc", "/sys", "/dev")


class Guard:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._folders = {os.path.realpath(folder) for folder in (site.settings.config_dir, site.settings.data_dir)}
        # By identity too, for hard links and for a .env that is a link to somewhere else.
        own = (entry for folder in self._folders if os.path.isdir(folder) for entry in os.scandir(folder))
        self._files = {(found.st_dev, found.st_ino) for found in (e.stat() for e in own if e.is_file())}

    def is_own(self, path: Path | str) -> bool:
        real = os.path.realpath(path)
        if _PROCESS_SECRETS.fullmatch(real) or any(Path(real).is_relative_to(folder) for folder in self._folders):
            return True
        return os.path.isfile(real) and self.is_own_file(os.stat(real))

    def is_own_file(self, status: os.stat_result) -> bool:
        return (status.st_dev, status.st_ino) in self._files

    def allow(self, path: Path, *, whole_tree: bool = False) -> Path:
        holds_own = whole_tree and any(Path(folder).is_relative_to(os.path.realpath(path)) for folder in self._folders)
        if self.is_own(path) or (holds_own and not path.is_symlink()):
            raise Refusal(f"{path} holds FRIDAY's own secrets and records, which no tool may touch.")
        return path

    def walk(self, folder: Path) -> Iterator[os.DirEntry[str]]:
        """Everything below a folder, nearest first, without following links. What cannot be read is counted."""
        self.unreadable = 0
        level = [os.path.realpath(folder)]
        while level:
            below = []
            for current in level:
                self._site.check()
                try:
                    with os.scandir(current) as entries:
                        for entry in entries:
                            if entry.is_dir(follow_symlinks=False):
                                if entry.path in self._folders or entry.path in _NOT_FILES:
                                    continue
                                below.append(entry.path)
                            yield entry
                except OSError:
                    self.unreadable += 1
            level = below


def existing(site: Site, path: Path | None) -> Path:
    """For reading: a name in the wrong case, or one that is in the home folder, is what the owner meant."""
    cwd = site.cwd
    path = path or cwd
    if not os.path.lexists(path):
        folders = (cwd, Path.home()) if path.parent == cwd else (path.parent,)
        for folder in folders:
            alike = (
                [name for name in os.listdir(folder) if name.lower() == path.name.lower()] if folder.is_dir() else []
            )
            if len(alike) == 1:
                return Guard(site).allow(folder / alike[0])
        raise Refusal(f"There is no {path}.")
    return Guard(site).allow(path)


def regular(path: Path) -> Path:
    """A pipe or a device could block for ever, or never end."""
    if not stat.S_ISREG(path.stat().st_mode):
        raise Refusal(f"{path} is {'a folder' if path.is_dir() else 'not a regular file'}.")
    return path
