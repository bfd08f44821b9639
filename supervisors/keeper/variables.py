"""A shell's variables and aliases as they were after its last command, for a second shell to start with."""

from __future__ import annotations

import contextlib
import os
import re

# Those that bash keeps for itself.
_BASHS_OWN = re.compile(rb"(?m)^declare -\S+ (?:BASH\w*|PWD|FUNCNAME|LINENO|RANDOM|SECONDS|DIRSTACK)\b.*\n")


class SavedVariables:
    """They may hold secrets, so they are kept in memory. That needs Linux; elsewhere none are kept."""

    def __init__(self) -> None:
        self._file: int | None = None
        with contextlib.suppress(AttributeError, OSError):
            self._file = os.open("/dev/shm", os.O_TMPFILE | os.O_RDWR, 0o600)
        self._has_inherited = False
        self.path = os.devnull if self._file is None else f"/proc/{os.getpid()}/fd/{self._file}"

    def inherit(self, other: SavedVariables) -> None:
        if self._file is not None and other._file is not None:
            saved = os.pread(other._file, os.fstat(other._file).st_size, 0)
            os.write(self._file, _BASHS_OWN.sub(b"", saved))
            self._has_inherited = True

    def take_inherited(self) -> str:
        """The file to read them from, for the first bash alone."""
        path = self.path if self._has_inherited else ""
        self._has_inherited = False
        return path

    def close(self) -> None:
        if self._file is not None:
            os.close(self._file)
        self._file = None
