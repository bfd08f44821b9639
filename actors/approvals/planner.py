"""Having tools prepare their plans, beside the gate's mailbox: a plan may wait on a disk that never answers."""

import threading
from collections.abc import Callable
from dataclasses import dataclass

from actors.common.runtime.actor import FridayActor
from actors.common.runtime.site import Cancelled, Site
from actors.common.runtime.task import STOPPED, failure
from actors.common.text.formatting import fail
from actors.common.toolkit.tool import Tool
from actors.messages import Plan, Reply
from supervisors.timers import Timer

PREPARE_WITHIN = 10
MOST_THREADS = 32


@dataclass(frozen=True)
class _Pending:
    site: Site
    then: Callable[[Plan | Reply], None]
    timer: Timer


class Planner:
    def __init__(self, gate: FridayActor) -> None:
        self._gate = gate
        self._pending: dict[str, _Pending] = {}
        self._threads: list[threading.Thread] = []

    def prepare(self, tool: Tool, site: Site, then: Callable[[Plan | Reply], None]) -> None:
        """`then` gets the plan, or the reply that refuses the call."""
        self._threads = [thread for thread in self._threads if thread.is_alive()]
        if len(self._threads) >= MOST_THREADS:
            then(fail("Too many earlier requests are stuck, perhaps on a disk that does not answer. Nothing was run."))
            return

        def work() -> Plan | Reply:
            try:
                return tool.prepare(site, **site.call.args) if tool.prepare else Plan()
            except (Exception, Cancelled) as error:  # noqa: BLE001 - reported in the reply and the log
                return failure(tool.name, error)

        call_id = site.call.id
        late = fail(f"I could not check that in {PREPARE_WITHIN} s: a disk may not be answering. Nothing was run.")
        timer = self._gate.later(PREPARE_WITHIN, lambda: self._abandon(call_id, late))
        self._pending[call_id] = _Pending(site, then, timer)
        self._threads.append(self._gate.beside(work, lambda outcome: self._conclude(call_id, outcome)))

    def cancel(self, chat: str) -> bool:
        """Whether anything was being prepared."""
        in_chat = [call_id for call_id, pending in self._pending.items() if pending.site.call.chat == chat]
        for call_id in in_chat:
            self._abandon(call_id, STOPPED)
        return bool(in_chat)

    def _abandon(self, call_id: str, reply: Reply) -> None:
        self._pending[call_id].site.cancel()
        self._conclude(call_id, reply)

    def _conclude(self, call_id: str, outcome: Plan | Reply) -> None:
        if pending := self._pending.pop(call_id, None):
            pending.timer.cancel()
            pending.then(outcome)
