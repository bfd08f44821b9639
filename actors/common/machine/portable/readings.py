"""What the gauges give, whichever reader takes them."""

from __future__ import annotations

from typing import NamedTuple


class Battery(NamedTuple):
    percent: float
    is_plugged: bool
    # 0 if it is not known.
    seconds_left: float


class Health(NamedTuple):
    """Uses are percentages."""

    hostname: str
    booted_at: float
    cpu: float
    memory: float
    memory_free: int
    swap: float | None
    disk: float
    disk_free: int
    load: tuple[float, float, float]
    cores: int
    battery: Battery | None
    hottest: float | None


class Disk(NamedTuple):
    point: str
    percent: float
    free: int
    # 0 if it does not answer.
    total: int


class Process(NamedTuple):
    pid: int
    name: str
    # Seconds after the boot. With its id this names a process for good, whatever is done to the clock.
    started: float
    cpu: float = 0
    memory: int = 0


class Listener(NamedTuple):
    port: int
    protocol: str
    address: str
    # 0 and empty for another user's.
    pid: int
    name: str
