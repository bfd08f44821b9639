"""CPU use is a difference between two readings. Taking them in the background keeps a sleep out of every reply."""

import contextlib
import sys
import time
from collections import deque
from collections.abc import Callable

from supervisors.record import record

SAMPLE_EVERY = 5


@record
class _Reading:
    at: float
    busy: float
    total: float
    by_process: dict[int, float]


@record
class Minute:
    """Percentages."""

    at: float
    cpu: float
    memory: float
    disk: float


def _cpu_seconds(pid: int) -> float:
    if sys.platform == "linux":
        # The process's CPU clock, as clock_getcpuclockid names it: fifty times cheaper than reading /proc.
        return time.clock_gettime((~pid << 3) | 2)
    import psutil

    return float(sum(psutil.Process(pid).cpu_times()[:2]))


def _read(at: float, *, of_processes: bool = True) -> _Reading:
    import psutil

    times = psutil.cpu_times()
    total = sum(times) - getattr(times, "guest", 0) - getattr(times, "guest_nice", 0)
    by_process = {}
    for pid in psutil.pids() if of_processes else ():
        with contextlib.suppress(OSError, psutil.Error):
            by_process[pid] = _cpu_seconds(pid)
    return _Reading(at, total - times.idle - getattr(times, "iowait", 0), total, by_process)


def _percent(earlier: _Reading, later: _Reading) -> float:
    return min(max(100 * (later.busy - earlier.busy) / max(later.total - earlier.total, 0.01), 0), 100)


class LoadRecord:
    def __init__(self, now: Callable[[], float] = time.time) -> None:
        self._now = now
        self._recent: deque[_Reading] = deque(maxlen=2)
        self._minute_began: _Reading | None = None

    def sample(self) -> Minute | None:
        """Once a minute, it gives how that minute was."""
        import psutil

        self._recent.append(reading := _read(self._now()))
        began = self._minute_began = self._minute_began or reading
        if 0 <= reading.at - began.at < 60:
            return None
        self._minute_began = reading
        memory, disk = psutil.virtual_memory().percent, psutil.disk_usage("/").percent
        return Minute(reading.at, _percent(began, reading), memory, disk)

    def cpu_percent(self) -> float:
        return _percent(self._baseline(), _read(self._now(), of_processes=False))

    def cpu_by_process(self) -> dict[int, float]:
        """Percent of one core, over the last few seconds or the process's whole life if that is shorter."""
        import psutil

        before, now, shares = self._baseline(), _read(self._now()), {}
        for pid, used in now.by_process.items():
            with contextlib.suppress(psutil.Error):
                since = before.at if pid in before.by_process else max(psutil.Process(pid).create_time(), before.at)
                shares[pid] = max(100 * (used - before.by_process.get(pid, 0)) / max(now.at - since, 0.05), 0)
        return shares

    def _baseline(self) -> _Reading:
        import psutil

        old_enough = [reading for reading in list(self._recent) if self._now() - reading.at > 0.5]
        return old_enough[-1] if old_enough else _Reading(psutil.boot_time(), 0, 0, {})
