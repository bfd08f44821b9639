"""The gauges of another host, from procfs: psutil is compiled, so it cannot be sent there."""

from __future__ import annotations

import contextlib
import glob
import os
import re
import socket
import struct
import time
from pathlib import Path

from actors.common.machine.portable.mounts import disks_among
from actors.common.machine.portable.readings import Battery, Disk, Health, Listener, Process
from actors.common.machine.portable.visit import Visit

# CPU use is the difference between two readings. An earlier one serves if it is of about the right age.
SAMPLE_SECONDS, OLDEST_SAMPLE = 0.1, 60
_TICKS = os.sysconf("SC_CLK_TCK")
_LISTENING = {"tcp": "0A", "udp": "07"}
_cpu_samples: list[tuple[float, int, int]] = []


def _text(path: str) -> str:
    return Path(path).read_text(errors="replace")


def _cpu_sample() -> tuple[float, int, int]:
    ticks = list(map(int, _text("/proc/stat").partition("\n")[0].split()[1:9]))
    return time.monotonic(), sum(ticks) - ticks[3] - ticks[4], sum(ticks)


def _cpu_percent() -> float:
    now = _cpu_sample()
    usable = [sample for sample in _cpu_samples if SAMPLE_SECONDS <= now[0] - sample[0] <= OLDEST_SAMPLE]
    before = usable[-1] if usable else now
    if not usable:
        time.sleep(SAMPLE_SECONDS)
        now = _cpu_sample()
    _cpu_samples[:] = [before, now]
    return min(max(100 * (now[1] - before[1]) / max(now[2] - before[2], 1), 0), 100)


def _battery() -> Battery | None:
    for folder in glob.glob("/sys/class/power_supply/BAT*"):
        with contextlib.suppress(OSError, ValueError):
            return Battery(float(_text(f"{folder}/capacity")), _text(f"{folder}/status").strip() != "Discharging", 0)
    return None


def _hottest() -> float | None:
    degrees = []
    for path in glob.glob("/sys/class/hwmon/*/temp*_input") or glob.glob("/sys/class/thermal/thermal_zone*/temp"):
        with contextlib.suppress(OSError, ValueError):
            degrees.append(float(_text(path)) / 1000)
    return max(degrees, default=None)


def disk(visit: Visit, path: str) -> Disk:
    status = os.statvfs(visit.path(path))
    used = status.f_blocks - status.f_bfree
    percent = 100 * used / max(used + status.f_bavail, 1)
    return Disk(path, percent, status.f_bavail * status.f_frsize, status.f_blocks * status.f_frsize)


def health(visit: Visit) -> Health:
    memory = {name: int(amount) * 1024 for name, amount in re.findall(r"(?m)^(\w+): +(\d+)", _text("/proc/meminfo"))}
    root = disk(visit, "/")
    return Health(
        hostname=socket.gethostname(),
        booted_at=time.time() - float(_text("/proc/uptime").split()[0]),
        cpu=_cpu_percent(),
        memory=100 * (1 - memory["MemAvailable"] / memory["MemTotal"]),
        memory_free=memory["MemAvailable"],
        swap=100 * (1 - memory["SwapFree"] / memory["SwapTotal"]) if memory["SwapTotal"] else None,
        disk=root.percent,
        disk_free=root.free,
        load=os.getloadavg(),
        cores=os.cpu_count() or 1,
        battery=_battery(),
        hottest=_hottest(),
    )


def disks(visit: Visit) -> list[Disk]:
    on_devices = {"zfs", *(line.strip() for line in _text("/proc/filesystems").splitlines() if "nodev" not in line)}
    rows = (line.split() for line in _text("/proc/self/mounts").splitlines())
    mounts = [(row[0], row[1].replace(r"\040", " "), row[2]) for row in rows]
    return disks_among(mounts, on_devices, lambda point: disk(visit, point))


def _pids() -> list[int]:
    return [int(name) for name in os.listdir("/proc") if name.isdigit()]


def _whole_name(pid: int, name: str) -> str:
    """The kernel keeps 15 characters."""
    program = os.path.basename(_text(f"/proc/{pid}/cmdline").partition("\0")[0]) if len(name) >= 15 else ""
    return program if program.startswith(name) else name


def _living(pids: list[int]) -> list[Process]:
    """Here `cpu` is all the seconds that each has used."""
    found = []
    for pid in pids:
        with contextlib.suppress(OSError, ValueError, IndexError):
            name, _, rest = _text(f"/proc/{pid}/stat").partition("(")[2].rpartition(") ")
            facts = rest.split()
            if facts[0] != "Z":
                used, memory = (int(facts[11]) + int(facts[12])) / _TICKS, int(facts[21]) * os.sysconf("SC_PAGE_SIZE")
                found.append(Process(pid, _whole_name(pid, name), int(facts[19]) / _TICKS, used, memory))
    return found


def busiest(visit: Visit, by_memory: bool, most: int) -> list[Process]:
    began = time.monotonic()
    before = {process.pid: process.cpu for process in _living(_pids())}
    time.sleep(2 * SAMPLE_SECONDS)
    seconds = time.monotonic() - began
    shares = [now._replace(cpu=100 * (now.cpu - before.get(now.pid, 0)) / seconds) for now in _living(_pids())]
    return sorted(shares, key=lambda process: -process.memory if by_memory else -process.cpu)[:most]


def running(visit: Visit, target: str) -> list[Process]:
    if target.isdecimal() and len(target) < 10:
        return _living([int(target)])
    return [process for process in _living(_pids()) if process.name.lower() == target.lower()]


def _address(hexadecimal: str) -> str:
    words = [int(hexadecimal[at : at + 8], 16) for at in range(0, len(hexadecimal), 8)]
    return socket.inet_ntop(
        socket.AF_INET if len(words) == 1 else socket.AF_INET6, struct.pack(f"={len(words)}I", *words)
    )


def listeners(visit: Visit) -> list[Listener]:
    holders = {}
    for link in glob.glob("/proc/[0-9]*/fd/*"):
        with contextlib.suppress(OSError):
            holders[os.readlink(link)] = int(link.split("/")[2])
    found = []
    for table in glob.glob("/proc/net/[tu][cd]p") + glob.glob("/proc/net/[tu][cd]p6"):
        protocol = os.path.basename(table)[:3]
        for row in (line.split() for line in _text(table).splitlines()[1:]):
            if row[3] == _LISTENING[protocol]:
                address, _, port = row[1].partition(":")
                holder = _living([holders.get(f"socket:[{row[9]}]", 0)])
                pid, name = holder[0][:2] if holder else (0, "")
                found.append(Listener(int(port, 16), protocol, _address(address), pid, name))
    return found
