"""The figures that a trigger can put a limit on."""

import contextlib
import os
from typing import Any

from actors.common.toolkit.refusal import Refusal

# Some systems lack the functions, and some drivers fail when read.
_NO_SENSOR = (AttributeError, OSError, ValueError)


def read_gauge(name: str, path: str) -> float:
    import psutil

    if name == "disk":
        return float(psutil.disk_usage(os.path.expanduser(path or "/")).percent)
    if name == "memory":
        return float(psutil.virtual_memory().percent)
    if name == "cpu":
        return float(psutil.cpu_percent())
    if name == "battery" and (charge := battery()):
        return float(charge.percent)
    if name != "battery" and (degrees := hottest()) is not None:
        return degrees
    raise Refusal(f"This machine has no {name} sensor that I can read.")


def battery() -> Any:
    """As psutil gives it, or None."""
    import psutil

    with contextlib.suppress(*_NO_SENSOR):
        return psutil.sensors_battery()
    return None


def hottest() -> float | None:
    import psutil

    with contextlib.suppress(*_NO_SENSOR):
        return float(max(sensor.current for group in psutil.sensors_temperatures().values() for sensor in group))
    return None
