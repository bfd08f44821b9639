"""FRIDAY's own recent warnings and errors, in a file of their own, since the database may be what is at fault."""

import contextlib
import json
import os
import threading
import time
from pathlib import Path
from typing import NamedTuple

from actors.common.storage.files import write_private

# Past this size, the older half goes.
LARGEST_FILE = 256 << 10
LONGEST_TEXT = 400


class LoggedFault(NamedTuple):
    at: float
    is_error: bool
    actor: str
    text: str


class FaultLog:
    def __init__(self, data_dir: Path) -> None:
        self._path = data_dir / "faults.log"
        self._lock = threading.Lock()

    def add(self, text: str, *, is_error: bool, actor: str = "") -> None:
        """`text` has its secrets masked. A full disk loses it, and nothing else."""
        line = json.dumps(LoggedFault(time.time(), is_error, actor, text[:LONGEST_TEXT])) + "\n"
        with self._lock, contextlib.suppress(OSError):
            with open(os.open(self._path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), "w") as file:
                file.write(line)
            if self._path.stat().st_size > LARGEST_FILE:
                write_private(self._path, self._path.read_bytes()[-LARGEST_FILE // 2 :])

    def entries(self) -> list[LoggedFault]:
        """Oldest first."""
        found = []
        for line in self._path.read_bytes().splitlines() if self._path.exists() else []:
            # A line may have been cut.
            with contextlib.suppress(ValueError, TypeError):
                found.append(LoggedFault(*json.loads(line)))
        return found
