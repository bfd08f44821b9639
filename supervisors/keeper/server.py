"""The keeper's one loop. It imports nothing after its start, since an upgrade replaces its files."""

from __future__ import annotations

import contextlib
import fcntl
import json
import os
import select
import signal
import socket
import time

from supervisors.keeper.shells import Shells
from supervisors.keeper.sockets import address_of, peer_of
from supervisors.keeper.wire import OWN_VARIABLES, VERSION, encoded

# How long a new keeper waits for whoever started it, and for the one before it to be gone.
FIRST_CALL_SECONDS = 10


class _Caller:
    def __init__(self, connection: socket.socket) -> None:
        connection.setblocking(False)
        self.connection = connection
        self.unread = self.unsent = b""


class Server:
    def __init__(self, path: str) -> None:
        self._path = path
        self._shells = Shells(f"{path}.left")
        self._callers: dict[int, _Caller] = {}
        # The last to say hello. What an earlier one still has on its way is never obeyed.
        self._owner: _Caller | None = None
        self._patience = 0.0
        self._is_lasting = True
        self._is_quitting = False
        self._first_call_by = time.monotonic() + FIRST_CALL_SECONDS
        self._listener = socket.socket(socket.AF_UNIX)
        self._signals, bell = os.pipe()
        os.set_blocking(bell, False)
        signal.set_wakeup_fd(bell, warn_on_full_buffer=False)
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        for number in (signal.SIGCHLD, signal.SIGTERM):
            signal.signal(number, lambda *_: None)

    def serve(self) -> None:
        self._listen()
        while True:
            now = time.monotonic()
            times = self._shells.attend(now, self._patience)
            self._send_news()
            is_awaited = (self._owner and not self._is_quitting) or now < self._first_call_by
            if self._shells.is_empty and not is_awaited:
                break
            if now < self._first_call_by:
                times.append(self._first_call_by)
            self._wait(now, min(times) - now if times else None)
        for path in (self._path, f"{self._path}.lock"):
            with contextlib.suppress(OSError):
                os.unlink(path)

    def _listen(self) -> None:
        # The kernel drops this lock with the process, however that ends.
        signal.alarm(FIRST_CALL_SECONDS)
        fcntl.flock(os.open(f"{self._path}.lock", os.O_RDWR | os.O_CREAT, 0o600), fcntl.LOCK_EX)
        signal.alarm(0)
        with contextlib.suppress(FileNotFoundError):
            os.unlink(self._path)
        with address_of(self._path) as address:
            self._listener.bind(address)
        os.chmod(self._path, 0o600)
        self._listener.listen()

    def _wait(self, now: float, seconds: float | None) -> None:
        poller = select.poll()
        held = (each for each in self._shells.held.values() if each.held_up_until() <= now)
        terminals = {each.shell.bash.master: each.shell for each in held if each.shell.bash}
        for descriptor in (self._signals, self._listener.fileno(), *terminals):
            poller.register(descriptor, select.POLLIN)
        for descriptor, caller in self._callers.items():
            poller.register(descriptor, select.POLLIN | select.POLLOUT if caller.unsent else select.POLLIN)
        ready = {descriptor for descriptor, _ in poller.poll(None if seconds is None else seconds * 1000)}
        for descriptor in ready & terminals.keys():
            with terminals[descriptor].guarded():
                terminals[descriptor].read()
        if self._signals in ready:
            if signal.SIGTERM in os.read(self._signals, 4096):
                self._quit()
            self._shells.reap()
        for descriptor in ready & self._callers.keys():
            if descriptor in self._callers:
                self._hear(self._callers[descriptor])
        if self._listener.fileno() in ready:
            self._admit()

    def _admit(self) -> None:
        with contextlib.suppress(OSError):
            connection, _ = self._listener.accept()
            if peer_of(connection)[1] == os.getuid():
                self._callers[connection.fileno()] = _Caller(connection)
            else:
                connection.close()

    def _hear(self, caller: _Caller) -> None:
        try:
            received = caller.connection.recv(1 << 16)
        except BlockingIOError:
            return
        except OSError:
            received = b""
        if not received:
            self._drop(caller)
            return
        *lines, caller.unread = (caller.unread + received).split(b"\n")
        for line in lines:
            # One order that cannot be carried out must not end every shell.
            with contextlib.suppress(ValueError, LookupError, TypeError, OSError):
                self._obey(caller, line)

    def _obey(self, caller: _Caller, line: bytes) -> None:
        order = json.loads(line)
        if order["op"] == "quit":
            self._quit()
        elif order["op"] == "hello":
            self._patience = order["patience"]
            self._is_lasting = order["lasting"]
            if self._owner and self._owner is not caller:
                self._drop(self._owner)
            self._owner = caller
            self._first_call_by = 0
            caller.unsent += encoded({"is": "hello", "version": VERSION, "pid": os.getpid()})
        elif caller is self._owner and not self._is_quitting:
            self._shells.obey(order)

    def _send_news(self) -> None:
        if owner := self._owner:
            owner.unsent += self._shells.news()
            with contextlib.suppress(OSError):
                if owner.unsent:
                    owner.unsent = owner.unsent[owner.connection.send(owner.unsent) :]

    def _drop(self, caller: _Caller) -> None:
        del self._callers[caller.connection.fileno()]
        caller.connection.close()
        if caller is self._owner:
            self._owner = None
            self._shells.let_go()
            if not self._is_lasting:
                self._end_shells()

    def _end_shells(self) -> None:
        for name in list(self._shells.held):
            self._shells.close(name)

    def _quit(self) -> None:
        self._is_quitting = True
        self._first_call_by = 0
        self._end_shells()


def main(path: str) -> None:
    for name in OWN_VARIABLES:
        os.environ.pop(name, None)
    # Whoever started it may be waiting for these to close.
    null = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(null, descriptor)
    Server(path).serve()
