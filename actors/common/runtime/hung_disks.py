"""Keeping threads from piling up on a disk that has stopped answering."""

import os
import time
from collections.abc import Iterable
from pathlib import Path

from actors.common.toolkit.refusal import Refusal
from actors.common.toolkit.tool import Tool
from actors.messages import Call
from supervisors.side_work import SideWork

MOST_THREADS = 64
# Of work on one disk that has taken over a second.
MOST_SLOW = 4
_CAN_HANG = ("nfs", "cifs", "smb", "fuse", "9p", "ceph", "autofs", "afs", "davfs", "virtiofs")
HUNG = "An earlier request there is still waiting, so its disk may not be answering. Nothing was run; see /status."


def paths_in(tool: Tool, call: Call) -> tuple[str, ...]:
    """What a call may block on: its paths, or else its folder if it takes any, or else the tool itself."""
    if call.host:
        return (f"{call.host}: {tool.name} {dict(call.args)}",)
    names = [name for name, parameter in tool.parameters.items() if parameter.kind is Path]
    given = tuple(call.args[name] for name in names if name in call.args)
    if given:
        return given
    return (f"{call.cwd}/.",) if names or tool.takes_command else (f"{tool.name} {dict(call.args)}",)


def disks_of(paths: Iterable[str]) -> set[str]:
    """By names alone, since looking would hang: the network mount that a path is under, or else its folder."""
    import psutil

    mounts = [found.mountpoint for found in psutil.disk_partitions(all=True) if found.fstype.startswith(_CAN_HANG)]
    disks = set()
    for path in paths:
        under = [mount for mount in mounts if f"{path}/".startswith(f"{mount}/")]
        folder = os.path.dirname(path) if path.startswith("/") else path
        # All else is in the home folder too, so there only the very path is suspect.
        disks.add(max(under, key=len, default=path if folder in ("/", str(Path.home())) else folder))
    return disks


def refuse_if_hung(under_way: list[SideWork], paths: tuple[str, ...]) -> None:
    if sum(not work.is_limited for work in under_way) >= MOST_THREADS:
        raise Refusal(f"I am busy with {MOST_THREADS} such requests. Wait for them, or /cancel.")
    refuse_if_disk_hung(under_way, paths)


def refuse_if_disk_hung(under_way: list[SideWork], paths: tuple[str, ...]) -> None:
    slow = [work for work in under_way if work.touches and time.monotonic() - work.started_at > 1]
    disks = disks_of(paths) if slow and paths else set()
    alike = [work for work in slow if disks and disks & disks_of(work.touches)]
    if len(alike) >= MOST_SLOW or any(work.stuck for work in alike):
        raise Refusal(HUNG)
