"""What Linux tells of a process. Other systems tell nothing."""

from __future__ import annotations

import contextlib
import os
import signal

MOST_THREADS = 64


def fact(pid: int, name: str) -> str:
    with open(f"/proc/{pid}/{name}", "rb", buffering=0) as file:
        return file.read().decode(errors="replace")


def threads_of(pid: int) -> list[str]:
    return os.listdir(f"/proc/{pid}/task")[:MOST_THREADS]


def children_of(pid: int) -> set[int]:
    children: set[int] = set()
    with contextlib.suppress(OSError):
        for thread in threads_of(pid):
            children.update(map(int, fact(pid, f"task/{thread}/children").split()))
    return children


def members_of(group: int, ancestor: int) -> list[int]:
    """Looking only below one process costs the same however many others there are."""
    members, unvisited = [], [ancestor]
    while unvisited:
        pid = unvisited.pop()
        with contextlib.suppress(OSError):
            if os.getpgid(pid) == group:
                members.append(pid)
        unvisited += children_of(pid)
    return members


def name_of(pid: int) -> str:
    with contextlib.suppress(OSError):
        return fact(pid, "comm").strip()
    return ""


def follows_resizing(pid: int) -> bool:
    with contextlib.suppress(OSError, IndexError):
        caught = int(fact(pid, "status").partition("SigCgt:")[2].split()[0], 16)
        return bool(caught & (1 << (signal.SIGWINCH - 1)))
    return False
