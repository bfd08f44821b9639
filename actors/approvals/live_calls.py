"""The calls that have come to the gate and have no result yet, as a tree."""

import time
from dataclasses import dataclass, field

from actors.common.toolkit.tool import Tool
from actors.messages import Call, Origin


@dataclass(eq=False)
class LiveCall:
    call: Call
    tool: Tool
    # As the tool's, unless the call has left it.
    line: str
    # It has been passed to its actor.
    running: bool = False
    cancelled: bool = False
    # The gate has answered it, and the result is on its way round.
    ended: bool = False
    in_background: bool = False
    started_at: float = field(default_factory=time.time)
    last_line: str = ""
    # For a model's turn: the batch that was last shown as one question, and what is left of the yes to it.
    last_batch: str = ""
    approved: list[object] = field(default_factory=list)


class LiveCalls:
    def __init__(self) -> None:
        self._by_id: dict[str, LiveCall] = {}
        # By chat and host. They are no calls, but they do run.
        self.shells_own_jobs: dict[str, dict[str, int]] = {}

    def add(self, call: Call, tool: Tool) -> LiveCall:
        self._by_id[call.id] = live = LiveCall(call, tool, f"{tool.line}@{call.host or ''}" if tool.line else "")
        return live

    def get(self, call_id: str | None) -> LiveCall | None:
        return self._by_id.get(call_id or "")

    def remove(self, call_id: str) -> LiveCall | None:
        return self._by_id.pop(call_id, None)

    def children_of(self, call_id: str) -> list[LiveCall]:
        return [live for live in self._by_id.values() if live.call.parent == call_id]

    def is_orphan(self, call: Call) -> bool:
        """Its parent ended, or was cancelled, while it was on its way."""
        parent = self.get(call.parent)
        return call.parent is not None and (parent is None or parent.cancelled)

    def own_jobs_in(self, chat: str) -> str:
        """A sentence, or nothing."""
        counts = self.shells_own_jobs.get(chat, {}).items()
        places = [f"{amount} on {host}" if host else f"{amount} here" for host, amount in counts if amount]
        return (
            (f"Started with & in the shell: {', '.join(places)}. !jobs lists them, and !kill %1 ends one.")
            if places
            else ""
        )

    def roots(self) -> list[LiveCall]:
        return [live for live in self._by_id.values() if live.call.parent is None and not live.ended]

    def roots_in(self, chat: str) -> list[LiveCall]:
        return [live for live in self.roots() if live.call.chat == chat]

    @staticmethod
    def first_of_each_line(calls: list[LiveCall]) -> list[LiveCall]:
        firsts: dict[str, LiveCall] = {}
        for live in calls:
            is_in_line = live.line and live.call.origin is not Origin.SCHEDULE
            firsts.setdefault(live.line if is_in_line else live.call.id, live)
        return list(firsts.values())

    def with_its_line(self, live: LiveCall) -> list[LiveCall]:
        """One piece of work: a root, and the owner's others that run in turn with it, oldest first."""
        if not (live.line and live.running) or live.call.origin is Origin.SCHEDULE:
            return [live]
        owners = (root for root in self.roots_in(live.call.chat) if root.call.origin is not Origin.SCHEDULE)
        return [root for root in owners if root.running and root.line == live.line] or [live]
