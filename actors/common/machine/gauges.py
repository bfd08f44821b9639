"""The gauges of a machine. They alone have two readers: psutil here, and procfs on other hosts."""

import contextlib
import os
import socket
from typing import Protocol

import psutil

from actors.common.machine.load import LoadRecord
from actors.common.machine.portable.mounts import disks_among
from actors.common.machine.portable.readings import Battery, Disk, Health, Listener, Process

# Some systems lack the functions, and some drivers fail when read.
_NO_SENSOR = (AttributeError, OSError, ValueError)


class Gauges(Protocol):
    def health(self) -> Health: ...
    def disk(self, path: str) -> Disk: ...
    def disks(self) -> list[Disk]: ...
    def busiest(self, by_memory: bool, most: int) -> list[Process]: ...
    def listeners(self) -> list[Listener]: ...

    def running(self, target: str) -> list[Process]:
        """Those with that id, or that name in any case."""


def _battery() -> Battery | None:
    with contextlib.suppress(*_NO_SENSOR):
        if charge := psutil.sensors_battery():
            return Battery(charge.percent, bool(charge.power_plugged), max(charge.secsleft, 0))
    return None


def _hottest() -> float | None:
    with contextlib.suppress(*_NO_SENSOR):
        return float(max(sensor.current for group in psutil.sensors_temperatures().values() for sensor in group))
    return None


def _living(pids: list[int]) -> list[Process]:
    found, booted_at = [], psutil.boot_time()
    for pid in pids:
        with contextlib.suppress(psutil.Error, OverflowError, ValueError):
            process = psutil.Process(pid)
            with process.oneshot():
                if process.status() != psutil.STATUS_ZOMBIE:
                    found.append(Process(pid, process.name(), process.create_time() - booted_at))
    return found


class LocalGauges:
    def __init__(self, load: LoadRecord) -> None:
        self._load = load

    def health(self) -> Health:
        memory, swap, root = psutil.virtual_memory(), psutil.swap_memory(), self.disk("/")
        return Health(
            hostname=socket.gethostname(),
            booted_at=psutil.boot_time(),
            cpu=self._load.cpu_percent(),
            memory=memory.percent,
            memory_free=memory.available,
            swap=swap.percent if swap.total else None,
            disk=root.percent,
            disk_free=root.free,
            load=os.getloadavg(),
            cores=os.cpu_count() or 1,
            battery=_battery(),
            hottest=_hottest(),
        )

    def disk(self, path: str) -> Disk:
        usage = psutil.disk_usage(os.path.expanduser(path))
        return Disk(path, usage.percent, usage.free, usage.total)

    def disks(self) -> list[Disk]:
        mounts = [(each.device, each.mountpoint, each.fstype) for each in psutil.disk_partitions(all=True)]
        return disks_among(mounts, {each.fstype for each in psutil.disk_partitions()}, self.disk)

    def busiest(self, by_memory: bool, most: int) -> list[Process]:
        cpu, memory = self._load.cpu_by_process(), {}
        for pid in cpu if by_memory else sorted(cpu, key=lambda pid: -cpu[pid])[: 2 * most]:
            with contextlib.suppress(psutil.Error):
                memory[pid] = psutil.Process(pid).memory_info().rss
        ranked = sorted(memory, key=lambda pid: -memory[pid]) if by_memory else list(memory)
        return [found._replace(cpu=cpu[found.pid], memory=memory[found.pid]) for found in _living(ranked[:most])]

    def running(self, target: str) -> list[Process]:
        if target.isdecimal() and len(target) < 10:
            return _living([int(target)])
        named = psutil.process_iter(["name"])
        return _living([found.pid for found in named if (found.info["name"] or "").lower() == target.lower()])

    def listeners(self) -> list[Listener]:
        found = []
        for each in psutil.net_connections():
            is_udp = each.type == socket.SOCK_DGRAM
            if each.laddr and (each.status == psutil.CONN_LISTEN or (is_udp and not each.raddr)):
                name = "".join(holder.name for holder in _living([each.pid] if each.pid else []))
                found.append(Listener(each.laddr.port, "udp" if is_udp else "tcp", each.laddr.ip, each.pid or 0, name))
        return found
