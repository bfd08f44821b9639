"""Readiness and watchdog messages for a Type=notify unit."""

import contextlib
import os
import socket


class Systemd:
    """Takes its variables out of the environment, so that no child process can speak for the service."""

    def __init__(self) -> None:
        address = os.environ.pop("NOTIFY_SOCKET", "")
        self._address = "\0" + address[1:] if address.startswith("@") else address
        microseconds = int(os.environ.pop("WATCHDOG_USEC", "0"))
        ours = int(os.environ.pop("WATCHDOG_PID", os.getpid())) == os.getpid()
        self.ping_every = microseconds / 2e6 if microseconds and ours else None

    def tell(self, state: str) -> None:
        if self._address:
            with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as wire:
                wire.sendto(state.encode(), socket.MSG_DONTWAIT, self._address)
