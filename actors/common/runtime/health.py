"""How the service itself is doing, in words that /status and the CLI share."""

import contextlib
from collections.abc import Mapping
from typing import Any

from actors.common.text.quantities import count, duration

_MARKS = {"running": "🟢", "failed": "🔴"}


def memory_used(keeper_pid: int | None) -> int:
    """Bytes in use by this process, its children and its keeper; on Linux, shared pages count in proportion."""
    import psutil

    total, me = 0, psutil.Process()
    for pid in {me.pid, *(child.pid for child in me.children()), keeper_pid or me.pid}:
        with contextlib.suppress(psutil.Error):
            info = psutil.Process(pid).memory_full_info()
            total += getattr(info, "pss", info.rss)
    return total


def describe_actor(health: Mapping[str, Any]) -> str:
    state = f"running {duration(health['uptime'])}" if health["state"] == "running" else health["state"]
    facts = f"{state} · {count(health['restarts'], 'restart')} · mailbox {health['mailbox']}"
    notes = [health["detail"], health["last_error"] and f"last error: {health['last_error']}"]
    notes += [f"stuck: {what}" for what in health["stuck"]]
    mark = "🟡" if health["stuck"] else _MARKS.get(health["state"], "🟡")
    return "\n      ".join([f"{mark} {health['name']}", facts, *filter(None, notes)])
