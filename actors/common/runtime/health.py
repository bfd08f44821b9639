"""How the service itself is doing, in words that /status and the CLI share."""

import contextlib
from collections.abc import Mapping
from typing import Any

from actors.common.text.quantities import count, duration

_MARKS = {"running": "🟢", "failed": "🔴"}


def memory_used() -> int:
    """Bytes in use by this process and its children; on Linux, shared pages count in proportion."""
    import psutil

    total, me = 0, psutil.Process()
    for process in (me, *me.children()):
        with contextlib.suppress(psutil.Error):
            info = process.memory_full_info()
            total += getattr(info, "pss", info.rss)
    return total


def describe_actor(health: Mapping[str, Any]) -> str:
    state = f"running {duration(health['uptime'])}" if health["state"] == "running" else health["state"]
    facts = f"{state} · {count(health['restarts'], 'restart')} · mailbox {health['mailbox']}"
    notes = [health["detail"], health["last_error"] and f"last error: {health['last_error']}"]
    notes += [f"stuck: {what}" for what in health["stuck"]]
    mark = "🟡" if health["stuck"] else _MARKS.get(health["state"], "🟡")
    return "\n      ".join([f"{mark} {health['name']}", facts, *filter(None, notes)])
