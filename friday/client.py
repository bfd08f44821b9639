"""The CLI's end of the control socket. Imports nothing heavy."""

import contextlib
import json
import os
import socket
from collections.abc import Iterator
from typing import Any

from actors.common.runtime import control_socket
from friday import paths
from supervisors.keeper.sockets import KEEPER_SOCKET

Json = dict[str, Any]


class NotRunning(Exception):
    pass


class Connection:
    def __init__(self) -> None:
        self._socket = socket.socket(socket.AF_UNIX)
        try:
            with control_socket.address(paths.data_dir()) as address:
                self._socket.connect(address)
        except OSError:
            self._socket.close()
            raise NotRunning from None
        self._lines = self._socket.makefile("rb")

    def __enter__(self) -> "Connection":
        return self

    def __exit__(self, *error: object) -> None:
        self.hang_up()
        self._socket.close()

    def hang_up(self) -> None:
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def send(self, **request: Any) -> None:
        try:
            self._socket.sendall(json.dumps(request).encode() + b"\n")
        except OSError:
            raise NotRunning from None

    def events(self) -> Iterator[Json]:
        """Until the service hangs up."""
        with contextlib.suppress(OSError, ValueError):
            for line in self._lines:
                yield json.loads(line)

    def ask(self, seconds: float | None = 10, **request: Any) -> Json:
        self.send(**request)
        return self.answer(seconds)

    def answer(self, seconds: float | None) -> Json:
        self._socket.settimeout(seconds)
        for event in self.events():
            return event
        raise NotRunning


def is_running() -> bool:
    with contextlib.suppress(NotRunning), Connection():
        return True
    return False


def stop_service() -> None:
    """Shells outlive a service that was stopped in another way, so they are ended even if it raises NotRunning."""
    import fcntl

    from supervisors.keeper.relay import end_keeper

    try:
        with Connection() as connection:
            connection.send(op="stop")
            for _ in connection.events():
                pass
        folder = os.open(paths.data_dir(), os.O_RDONLY)
        fcntl.flock(folder, fcntl.LOCK_SH)
        os.close(folder)
    finally:
        end_keeper(str(paths.data_dir() / KEEPER_SOCKET))
