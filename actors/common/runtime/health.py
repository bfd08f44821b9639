"""How the service itself is doing, in words that /status and the CLI share."""

import contextlib
from collections.abc import Mapping
from typing import Any

from actors.common.text.quantities import count, duration

_PLAIN_NAMES = {
    "channel.telegram": "Telegram",
    "channel.discord": "Discord",
    "channel.board": "remote questions",
    "channel.control": "terminal",
    "channel.inbound": "listener",
    "agent": "model",
    "mcp": "MCP",
    "panes": "tmux",
    "rag": "documents",
    "stt": "voice",
}
_MARKS = {"running": "🟢", "failed": "🔴"}


def part_name(actor: str, chat: str = "") -> str:
    """An actor, as the owner in `chat` knows it."""
    parent, _, child = actor.partition("/")
    if not child:
        return _PLAIN_NAMES.get(actor, actor)
    if parent != "shell":
        return f"{'host' if parent == 'hosts' else 'MCP server'} {child}"
    owner, _, host = child.partition("@")
    if owner == chat:
        shell = "this chat's shell"
    elif owner.startswith("telegram:"):
        shell = "another chat's shell"
    else:
        shell = "the terminal's shell" if owner == "terminal" else "a job's shell"
    return f"{shell} on {host}" if host else shell


def mark_of(health: Mapping[str, Any]) -> str:
    return "🟡" if health["stuck"] else _MARKS.get(health["state"], "🟡")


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
    return "\n      ".join([f"{mark_of(health)} {health['name']}", facts, *filter(None, notes)])
