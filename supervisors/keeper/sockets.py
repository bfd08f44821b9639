"""Unix sockets that only one user can reach."""

from __future__ import annotations

import contextlib
import os
import socket
import struct
from collections.abc import Iterator

KEEPER_SOCKET = "keeper.sock"
LONGEST_ADDRESS = 100


@contextlib.contextmanager
def address_of(path: str) -> Iterator[str]:
    """A socket's path is limited to about 100 bytes; a deeper one is reached through its open folder."""
    if len(os.fsencode(path)) <= LONGEST_ADDRESS:
        yield path
        return
    folder = os.open(os.path.dirname(path), os.O_RDONLY | os.O_DIRECTORY)
    try:
        yield f"/proc/self/fd/{folder}/{os.path.basename(path)}"
    finally:
        os.close(folder)


def peer_of(connection: socket.socket) -> tuple[int, int]:
    """Its process and user. Systems other than Linux give no process, and rely on the folder's mode."""
    if not hasattr(socket, "SO_PEERCRED"):
        return 0, os.getuid()
    pid, user, _ = struct.unpack("iII", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
    return pid, user
