"""Whether a command is waiting for input, read from the kernel's view of its terminal."""

from __future__ import annotations

import array
import fcntl
import os
import re
import select
import struct
import sys
import termios
from collections.abc import Iterator
from enum import Enum

from supervisors.keeper.procfs import fact, members_of, name_of, threads_of


class Wait(Enum):
    PASSWORD = "password"
    LINE = "line"
    # A REPL, a pager or an editor.
    KEYS = "keys"
    # It cannot be told: sudo relays its own terminal, or this is not Linux.
    UNKNOWN = "unknown"


_GENERIC = {"select": (72,), "poll": (73,), "epoll": (22, 441)}
_ARM = {"select": (142, 335, 413), "poll": (168, 336, 414), "epoll": (252, 346, 441)}
_SYSCALLS = {
    "x86_64": {"select": (23, 270), "poll": (7, 271), "epoll": (232, 281, 441)},
    "aarch64": _GENERIC if sys.maxsize > 2**32 else _ARM,
    "riscv64": _GENERIC,
    "armv6l": _ARM,
    "armv7l": _ARM,
}.get(os.uname().machine if sys.platform == "linux" else "")
_DEV_TTY = os.makedev(5, 0)
_MOST_DESCRIPTORS = 1024


def is_raw(slave: int) -> bool:
    return not termios.tcgetattr(slave)[3] & termios.ICANON


def probe(slave: int, group: int, leader: int) -> Wait | None:
    """`slave` is the terminal, opened without blocking. `group` is in front on it, and `leader` leads its session."""
    modes = termios.tcgetattr(slave)[3]
    kind = Wait.KEYS if not modes & termios.ICANON else Wait.LINE if modes & termios.ECHO else Wait.PASSWORD
    if _SYSCALLS is None:
        return kind if kind is Wait.PASSWORD else Wait.UNKNOWN
    unread = array.array("i", [0])
    fcntl.ioctl(slave, termios.FIONREAD, unread)
    if unread[0]:
        return None
    try:
        # A reader holds the terminal's lock while it sleeps, whoever owns it. Reading nothing consumes nothing.
        os.read(slave, 0)
    except BlockingIOError:
        return kind
    terminal, opaque = os.fstat(slave).st_rdev, False
    for pid in members_of(group, leader):
        try:
            if name_of(pid) == "sudo":
                opaque = True
            elif any(_is_terminal(pid, descriptor, terminal) for descriptor in _awaited(pid)):
                return kind
        except PermissionError:
            opaque = True
        except (OSError, ValueError, OverflowError, struct.error):
            continue
    if opaque and kind is not Wait.LINE:
        return Wait.UNKNOWN if kind is Wait.KEYS else kind
    return None


def _is_terminal(pid: int, descriptor: int, terminal: int) -> bool:
    try:
        return os.stat(f"/proc/{pid}/fd/{descriptor}").st_rdev in (terminal, _DEV_TTY)
    except FileNotFoundError:
        return False


def _memory(pid: int, address: int, length: int) -> bytes:
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        return os.pread(memory.fileno(), length, address) if address and length else b""


def _awaited(pid: int) -> Iterator[int]:
    """The descriptors that a process's threads are sleeping on, in select, poll or epoll, until they can be read."""
    assert _SYSCALLS
    for thread in threads_of(pid):
        fields = fact(pid, f"task/{thread}/syscall").split()
        if len(fields) < 7:
            continue
        number, first, second = int(fields[0]), int(fields[1], 16), int(fields[2], 16)
        if number in _SYSCALLS["select"]:
            highest = min(first, _MOST_DESCRIPTORS)
            bits = int.from_bytes(_memory(pid, second, (highest + 7) // 8), "little")
            yield from (descriptor for descriptor in range(highest) if bits >> descriptor & 1)
        elif number in _SYSCALLS["poll"]:
            entries = struct.iter_unpack("ihh", _memory(pid, first, 8 * min(second, _MOST_DESCRIPTORS)))
            yield from (descriptor for descriptor, events, _ in entries if events & select.POLLIN and descriptor >= 0)
        elif number in _SYSCALLS["epoll"]:
            watched = re.findall(r"tfd:\s*(\d+) events:\s*(\w+)", fact(pid, f"fdinfo/{first}"))
            yield from (int(descriptor) for descriptor, events in watched if int(events, 16) & select.POLLIN)
