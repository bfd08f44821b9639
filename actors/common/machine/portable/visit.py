"""What each errand is given. An errand is a function of a Visit and of plain values, which returns plain values."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path

# What another host says once it can do errands. Its start-up files may print before that.
READY = b"friday-is-ready "


class Refused(Exception):
    """The message is for the owner."""


class Visit:
    def __init__(self, cwd: str, own_folders: list[str], check: Callable[[], None], open_file: str = "") -> None:
        """`own_folders` are FRIDAY's, and closed but for `open_file`. `check` raises once the errand is cancelled."""
        self.open_file = open_file
        self.own_folders = own_folders
        self.check = check
        self._cwd = cwd

    @property
    def cwd(self) -> Path:
        return self.path(self._cwd)

    @staticmethod
    def path(named: str) -> Path:
        """Only the machine itself knows where its home folders are."""
        return Path(os.path.expanduser(named))
