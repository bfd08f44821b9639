"""Runs of triggers that the database could not record. A full disk still has room for an empty file."""

import contextlib
from pathlib import Path

from actors.common.storage.files import replacing

_PREFIX = "ran-trigger-"


class UnrecordedRuns:
    def __init__(self, data_dir: Path) -> None:
        self._folder = data_dir

    def add(self, trigger: int) -> bool:
        """False if not even that can be written."""
        try:
            with replacing(self._folder / f"{_PREFIX}{trigger}", 0o600):
                return True
        except OSError:
            return False

    def triggers(self) -> list[int]:
        return [int(path.name.removeprefix(_PREFIX)) for path in self._folder.glob(f"{_PREFIX}[0-9]*")]

    def clear(self) -> None:
        """Once the database has them."""
        for trigger in self.triggers():
            with contextlib.suppress(OSError):
                (self._folder / f"{_PREFIX}{trigger}").unlink()
