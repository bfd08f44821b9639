"""Which mounts are worth listing as disks."""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Callable

from actors.common.machine.portable.readings import Disk

NETWORK_SECONDS = 1
# The system's own folders in memory are listed only when they are this full.
WORTH_A_LOOK = 50
_NETWORK = ("nfs", "nfs4", "cifs", "smb3", "ceph", "9p", "virtiofs", "fuse.sshfs", "fuse.mergerfs", "fuse.glusterfs")
_ALWAYS_FULL = ("squashfs", "iso9660", "erofs")
_SYSTEMS_OWN = ("/dev/", "/run/", "/sys/", "/proc/", "/var/lib/", "/snap/")
# The threads that wait for a mount, by its point. There is at most one for each.
_waiting: dict[str, threading.Thread] = {}


def _measure_aside(points: list[str], measure: Callable[[str], Disk]) -> list[Disk]:
    found = {point: Disk(point, 0, 0, 0) for point in points}

    def run(point: str) -> None:
        with contextlib.suppress(OSError):
            found[point] = measure(point)

    for point in points:
        if point not in _waiting or not _waiting[point].is_alive():
            _waiting[point] = threading.Thread(target=run, args=(point,), daemon=True)
            _waiting[point].start()
    until = time.monotonic() + NETWORK_SECONDS
    for point in points:
        _waiting[point].join(max(until - time.monotonic(), 0))
    return list(found.values())


def disks_among(mounts: list[tuple[str, str, str]], on_devices: set[str], measure: Callable[[str], Disk]) -> list[Disk]:
    """From devices, points and types; `on_devices` are the types that have a device.

    A device counts once, at its shortest point.
    """
    longest_first = sorted(mounts, key=lambda mount: -len(mount[1]))
    local = {device: point for device, point, kind in longest_first if kind in on_devices and kind not in _ALWAYS_FULL}
    network = {device: point for device, point, kind in longest_first if kind in _NETWORK and point != "/"}
    in_memory = {point for _, point, kind in mounts if kind == "tmpfs"}
    found = _measure_aside(list(network.values()), measure)
    for point in {"/", *local.values(), *in_memory}:
        with contextlib.suppress(OSError):
            disk = measure(point)
            is_plumbing = point in in_memory and f"{point}/".startswith(_SYSTEMS_OWN)
            if disk.total and (disk.percent >= WORTH_A_LOOK or not is_plumbing):
                found.append(disk)
    return sorted(found)
