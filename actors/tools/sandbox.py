"""Running a command that the kernel keeps from changing anything."""

import contextlib
import functools
import os
import select
import shlex
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from actors.common.machine.portable.credential_stores import store_by_name

DEADLINE = 45
MOST_OUTPUT = 1 << 20
_LAUNCHER = str(Path(__file__).with_name("confinement.py"))
_SETTINGS = ("/etc", "/usr/local/etc")
_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


class Ran(NamedTuple):
    output: str
    # None if it was stopped, for its time or for the length of its output.
    status: int | None


def _end_session(leader: int) -> None:
    """It may make process groups, but cannot leave its session."""
    is_any_left = True
    while is_any_left:
        is_any_left = False
        for pid in (int(name) for name in os.listdir("/proc") if name.isdecimal()):
            with contextlib.suppress(OSError):
                if os.getsid(pid) == leader and Path(f"/proc/{pid}/stat").read_bytes().rpartition(b") ")[2][:1] != b"Z":
                    os.killpg(os.getpgid(pid), signal.SIGKILL)
                    is_any_left = True
        time.sleep(0.01 if is_any_left else 0)


def _output(process: "subprocess.Popen[bytes]", check: Callable[[], None]) -> tuple[bytes, bool]:
    """And whether that is all of it."""
    assert process.stdout
    output, deadline, poller = b"", time.monotonic() + DEADLINE, select.poll()
    poller.register(process.stdout, select.POLLIN)
    while time.monotonic() < deadline and len(output) < MOST_OUTPUT:
        check()
        has_ended = process.poll() is not None
        if poller.poll(100):
            if not (chunk := os.read(process.stdout.fileno(), 1 << 16)):
                return output, True
            output += chunk
        elif has_ended:
            # What it left in the background holds the pipe open.
            return output, True
    return output, False


def _scratch() -> "tempfile.TemporaryDirectory[str]":
    """In memory where it can be, since a full disk is among the things to look into."""
    return tempfile.TemporaryDirectory(
        prefix="friday-look-", dir="/dev/shm" if os.access("/dev/shm", os.W_OK) else None
    )


@functools.lru_cache(1)
def _stores_in_settings(minute: int) -> list[str]:
    """Those that this user could read. They are looked for again each minute."""
    paths = (os.path.join(folder, name) for root in _SETTINGS for folder, _, names in os.walk(root) for name in names)
    return [path for path in paths if store_by_name(path) and os.access(path, os.R_OK)]


def run(command: str, folder: str, private: Iterable[Path], check: Callable[[], None] = lambda: None) -> Ran:
    """`private` folders stay unreadable even where they lie among the system's. `check` raises to give up."""
    unread = [str(Path.home()), *map(str, private), *_stores_in_settings(int(time.monotonic() / 60))]
    with _scratch() as scratch:
        variables = {"PATH": _PATH, "HOME": str(Path.home()), "TMPDIR": scratch, "LANG": "C.UTF-8", "COLUMNS": "160"}
        with subprocess.Popen(
            [sys.executable, "-I", "-S", _LAUNCHER, scratch, command, *unread],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            cwd=folder if os.path.isdir(folder) else "/",
            env=variables,
            start_new_session=True,
        ) as process:
            try:
                output, is_whole = _output(process, check)
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(1 if is_whole else 0)
                status = process.returncode if is_whole else None
            finally:
                _end_session(process.pid)
    return Ran(output.decode(errors="replace"), status)


@functools.cache
def why_not() -> str:
    """Empty if it works here. It tries each kind of escape, against a file and a listener of its own."""
    if sys.platform != "linux":
        return "it needs Linux"
    with _scratch() as folder, socket.create_server(("127.0.0.1", 0)) as listener:
        (target := Path(folder, "target")).write_text("kept")
        file, port = shlex.quote(str(target)), listener.getsockname()[1]
        escapes = {
            "write": f": > {file}",
            "read": f"cat {file}",
            "chmod": f"chmod 777 {file}",
            "signal": f"kill -0 {os.getpid()}",
            "connect": f": < /dev/tcp/127.0.0.1/{port}",
            "send": f"echo > /dev/udp/127.0.0.1/{port}",
        }
        attempts = "".join(f"({attempt}) >/dev/null 2>&1 && echo could {name}; " for name, attempt in escapes.items())
        ran = run(f"{attempts}ls {file} >/dev/null", "/", ())
    said = ", ".join(ran.output.strip().splitlines())
    return said[:200] or ("" if ran.status == 0 else "its own test failed")
