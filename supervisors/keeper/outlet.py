"""Writing to a socket from threads that must not block."""

from __future__ import annotations

import contextlib
import socket
import threading


class Outlet:
    """What does not fit at once is sent by a thread that lives just for that. Whoever reads notices a failure."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._lock = threading.Lock()
        self._unsent: list[bytes] = []

    def write(self, data: bytes) -> None:
        with self._lock:
            if self._unsent:
                self._unsent.append(data)
                return
            try:
                data = data[self._connection.send(data, socket.MSG_DONTWAIT) :]
            except BlockingIOError:
                pass
            except OSError:
                return
            if data:
                self._unsent.append(data)
                threading.Thread(target=self._drain, name="outlet", daemon=True).start()

    def hang_up(self) -> None:
        with contextlib.suppress(OSError):
            self._connection.shutdown(socket.SHUT_RDWR)

    def _drain(self) -> None:
        while True:
            with contextlib.suppress(OSError):
                self._connection.sendall(self._unsent[0])
            with self._lock:
                del self._unsent[0]
                if not self._unsent:
                    return
