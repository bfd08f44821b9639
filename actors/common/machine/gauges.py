"""The figures that a trigger can put a limit on."""

import contextlib
import os

from actors.common.toolkit.tool import Refusal


def read_gauge(name: str, path: str) -> float:
    import psutil

    if name == "disk":
        return float(psutil.disk_usage(os.path.expanduser(path or "/")).percent)
    if name == "memory":
        return float(psutil.virtual_memory().percent)
    if name == "cpu":
        return float(psutil.cpu_percent())
    # Some systems lack the functions, and some drivers fail when read.
    with contextlib.suppress(AttributeError, OSError, ValueError):
        if name == "battery":
            return float(psutil.sensors_battery().percent)  # type: ignore[union-attr]
        return float(max(sensor.current for group in psutil.sensors_temperatures().values() for sensor in group))
    raise Refusal(f"This machine has no {name} sensor that I can read.")
