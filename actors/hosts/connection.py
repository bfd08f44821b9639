"""One run of ssh, which carries a link for as long as it lasts."""

import contextlib
import json
import os
import select
import socket
import subprocess
import threading
import time
from collections.abc import Iterator

from actors.common.machine.destinations import ssh_environment
from actors.common.machine.link import Down, Fault, Link
from actors.common.machine.portable.visit import READY
from actors.common.machine.ssh_failures import explain
from actors.hosts import bundle
from supervisors.keeper.outlet import Outlet
from supervisors.keeper.wire import LONGEST_LINE, encoded

READY_WITHIN = 20
MOST_SAID = 4000


class Connection:
    def __init__(self, link: Link, ssh: list[str], keeper_name: str) -> None:
        self.pid: int | None = None
        self.has_ended = threading.Event()
        self._link = link
        self._ssh = ssh
        self._keeper_name = keeper_name
        self._ours, self._theirs = socket.socketpair()
        self._outlet = Outlet(self._ours)
        self._is_ready = False
        self._said = b""

    # The link's wire

    def write(self, line: bytes) -> None:
        self._outlet.write(line)

    def greet(self, hello: bytes) -> None:
        self.write(hello)

    def hang_up(self) -> None:
        self.write(encoded({"op": "goodbye"}))

    def end_shells(self) -> None:
        self.write(encoded({"op": "quit"}))

    def close(self) -> None:
        self._outlet.hang_up()

    def serve(self) -> Down:
        """Until the connection ends. Returns why it did."""
        name = self._link.name
        try:
            with self._ours, self._theirs:
                return self._serve()
        except FileNotFoundError:
            return Down(Fault.UNREACHABLE, f"I cannot reach {name}: ssh is not installed here.")
        except TimeoutError:
            return Down(Fault.UNREACHABLE, f"I cannot reach {name}: it did not answer in {READY_WITHIN} s.")
        except (OSError, ValueError, LookupError, TypeError, RecursionError):
            fault = Fault.DROPPED if self._is_ready else Fault.UNREACHABLE
            return Down(fault, f"I hung up on {name}, because I could not read what it sent.")
        finally:
            self.has_ended.set()

    def _serve(self) -> Down:
        name, command = self._link.name, [*self._ssh, bundle.remote_command(self._keeper_name)]
        with subprocess.Popen(
            command,
            stdin=self._theirs.fileno(),
            stdout=self._theirs.fileno(),
            stderr=subprocess.PIPE,
            env=ssh_environment(),
            start_new_session=True,
        ) as process:
            try:
                self.pid = process.pid
                self._theirs.close()
                self.write(bundle.boot())
                assert process.stderr
                for line in self._lines(process.stderr.fileno()):
                    self._take(line)
                with contextlib.suppress(subprocess.TimeoutExpired):
                    self._said += b"" if self._is_ready else process.communicate(timeout=1)[1]
            finally:
                process.kill()
        if self._is_ready:
            return Down(Fault.DROPPED, f"The link to {name} was lost.")
        if process.returncode == bundle.NO_PYTHON:
            return Down(Fault.PLAIN_ONLY, f"{name} has no Python 3.8 or later, so it takes only plain ! commands.")
        return explain(name, process.returncode, self._said.decode(errors="replace"))

    def _take(self, line: bytes) -> None:
        if self._is_ready:
            self._link.receive(line)
        elif line.startswith(READY):
            self._is_ready = True
            no_bash = Down(Fault.PLAIN_ONLY, f"{self._link.name} has no bash, so it takes only plain ! commands.")
            self._link.opened(self, None if json.loads(line.removeprefix(READY))["has_bash"] else no_bash)

    def _lines(self, errors: int) -> Iterator[bytes]:
        poller, unread, deadline = select.poll(), bytearray(), time.monotonic() + READY_WITHIN
        poller.register(self._ours, select.POLLIN)
        poller.register(errors, select.POLLIN)
        while True:
            if not self._is_ready and time.monotonic() > deadline:
                raise TimeoutError
            ready = dict(poller.poll(None if self._is_ready else 1000))
            if errors in ready:
                if not (said := os.read(errors, MOST_SAID)):
                    poller.unregister(errors)
                self._said = (self._said + said)[-MOST_SAID:]
            if self._ours.fileno() in ready:
                received = b""
                with contextlib.suppress(ConnectionError):
                    received = self._ours.recv(1 << 16)
                if not received:
                    return
                unread += received
                if b"\n" in received:
                    *lines, unread = unread.split(b"\n")
                    yield from map(bytes, lines)
                if len(unread) > LONGEST_LINE:
                    raise ValueError("a line is too long")
