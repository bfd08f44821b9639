"""Where the control socket is. The CLI imports this, so it stays light."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

NAME = "control.sock"
LONGEST_ADDRESS = 100
LONGEST_LINE = 1 << 20


@contextlib.contextmanager
def address(data_dir: Path) -> Iterator[str]:
    """A socket's path is limited to about 100 bytes; a deeper one is reached through its open folder."""
    if len(os.fsencode(data_dir / NAME)) <= LONGEST_ADDRESS:
        yield str(data_dir / NAME)
        return
    folder = os.open(data_dir, os.O_RDONLY | os.O_DIRECTORY)
    try:
        yield f"/proc/self/fd/{folder}/{NAME}"
    finally:
        os.close(folder)
