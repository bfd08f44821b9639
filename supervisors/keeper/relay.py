"""The way to a keeper on the same machine: finding or starting it, and passing lines to and from it."""

from __future__ import annotations

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
import zlib
from collections.abc import Callable

from supervisors.keeper.outlet import Outlet
from supervisors.keeper.sockets import address_of, peer_of
from supervisors.keeper.wire import LONGEST_LINE, OWN_VARIABLES, encoded

START_SECONDS = 10
# A keeper that does not answer is first woken, in case it was stopped, and at last killed.
WAKE_AFTER, KILL_AFTER = 0.5, 10


def _connect(path: str) -> socket.socket | None:
    connection = socket.socket(socket.AF_UNIX)
    with contextlib.suppress(OSError), address_of(path) as address:
        connection.connect(address)
        if peer_of(connection)[1] == os.getuid():
            return connection
    connection.close()
    return None


def end_keeper(path: str) -> None:
    """With all its shells. It returns once they are gone."""
    if connection := _connect(path):
        with connection, contextlib.suppress(OSError):
            connection.settimeout(KILL_AFTER)
            connection.sendall(encoded({"op": "quit"}))
            connection.recv(1)


def scope_of(path: str) -> str:
    """How the names of its scopes begin."""
    return f"friday-keeper-{zlib.crc32(os.fsencode(path)):08x}-"


def _launchers(path: str, in_scope: bool) -> list[list[str]]:
    """To try in turn. Stopping a unit ends all that it started, but not a scope of its own."""
    if not (in_scope and shutil.which("systemd-run")):
        return [[]]
    scope = [
        "systemd-run",
        "--user",
        "--scope",
        "--collect",
        "--quiet",
        f"--unit={scope_of(path)}{os.urandom(4).hex()}",
    ]
    # From systemd 253, one job that runs out of memory would end the whole scope. Earlier ones lack the property.
    return [[*scope, "--property=OOMPolicy=continue"], scope, []]


class Relay:
    def __init__(self, path: str, boot: bytes, emit: Callable[[bytes], None], *, in_scope: bool) -> None:
        """`boot` is Python that makes the keeper's modules importable. `emit` gets each of the keeper's lines."""
        self._path = path
        self._boot = boot
        self._emit = emit
        self._in_scope = in_scope
        self._outlet: Outlet | None = None
        self._connecting = threading.Lock()

    def write(self, line: bytes) -> None:
        if outlet := self._outlet:
            outlet.write(line)

    def greet(self, hello: bytes) -> None:
        """On a new connection. The answer is the keeper's hello, or else `gone`."""
        self.hang_up()
        threading.Thread(target=self._serve, args=(hello,), name="keeper", daemon=True).start()

    def hang_up(self) -> None:
        outlet = self._outlet
        self._outlet = None
        if outlet:
            outlet.hang_up()

    def _serve(self, hello: bytes) -> None:
        try:
            with self._connecting:
                connection = self._greeted(hello)
                self._outlet = outlet = Outlet(connection)
        except OSError as error:
            self._emit(encoded({"is": "gone", "cause": f"its keeper could not start ({error})"}))
            return
        with connection, connection.makefile("rb") as lines, contextlib.suppress(OSError):
            while (line := lines.readline(LONGEST_LINE)).endswith(b"\n") and outlet is self._outlet:
                self._emit(line)
        if outlet is self._outlet:
            self._outlet = None
            self._emit(encoded({"is": "gone", "cause": ""}))

    def _greeted(self, hello: bytes) -> socket.socket:
        """The keeper that is there may be on its way out, so a second try starts a new one."""
        for _ in range(2):
            connection = _connect(self._path) or self._start()
            with contextlib.suppress(ConnectionError):
                connection.sendall(hello)
                if self._answers(connection):
                    return connection
            connection.close()
        raise OSError("it does not answer")

    @staticmethod
    def _answers(connection: socket.socket) -> bool:
        for seconds, number in ((WAKE_AFTER, signal.SIGCONT), (KILL_AFTER, signal.SIGKILL)):
            connection.settimeout(seconds)
            try:
                return bool(connection.recv(1, socket.MSG_PEEK))
            except socket.timeout:
                if pid := peer_of(connection)[0]:
                    os.kill(pid, number)
            finally:
                connection.settimeout(None)
        return False

    def _start(self) -> socket.socket:
        os.makedirs(os.path.dirname(self._path), 0o700, exist_ok=True)
        script = self._boot + f"\nfrom supervisors.keeper.server import main\nmain({self._path!a})\n".encode()
        python = [sys.executable, "-IS", "-X", "utf8", "-", "friday-keeper"]
        for launcher in _launchers(self._path, self._in_scope):
            quiet = subprocess.DEVNULL
            process = subprocess.Popen(
                [*launcher, *python],
                stdin=subprocess.PIPE,
                stdout=quiet,
                stderr=quiet,
                cwd="/",
                env={**os.environ, **OWN_VARIABLES},
                start_new_session=True,
            )
            threading.Thread(target=process.communicate, args=(script,), name="keeper's parent", daemon=True).start()
            deadline = time.monotonic() + START_SECONDS
            while process.returncode is None and time.monotonic() < deadline:
                if connection := _connect(self._path):
                    return connection
                time.sleep(0.003)
            process.kill()
        raise OSError(f"exit {process.returncode}")
