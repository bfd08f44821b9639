"""Having tools prepare their plans, beside the gate's mailbox: a plan may wait on a disk that never answers."""

from collections.abc import Callable

from actors.common.runtime.actor import FridayActor
from actors.common.runtime.hung_disks import paths_in, refuse_if_hung
from actors.common.runtime.site import Cancelled, Site
from actors.common.runtime.task import STOPPED, failure
from actors.common.runtime.task_actor import DISK_PATIENCE
from actors.common.text.formatting import fail
from actors.common.toolkit.refusal import Refusal
from actors.common.toolkit.tool import Tool
from actors.messages import Call, Plan, Reply
from supervisors.record import record
from supervisors.side_work import SideWork
from supervisors.timers import Timer

PREPARE_WITHIN = 10


@record
class _Pending:
    site: Site
    then: Callable[[Plan | Reply], None]
    timer: Timer


class Planner:
    def __init__(self, gate: FridayActor) -> None:
        self._gate = gate
        self._pending: dict[str, _Pending] = {}

    def prepare(self, tool: Tool, call: Call, then: Callable[[Plan | Reply], None]) -> None:
        """`then` gets the plan, or the reply that refuses the call."""
        patrolled = SideWork(tool.summary, DISK_PATIENCE, touches=paths_in(tool, call))
        try:
            refuse_if_hung(self._gate.side_work(), patrolled.touches)
        except Refusal as refusal:
            then(refusal.as_reply())
            return
        site = Site(self._gate.shared, call)

        def work() -> Plan | Reply:
            try:
                assert tool.prepare
                return tool.prepare(site, **tool.typed(call.args))
            except (Exception, Cancelled) as error:  # noqa: BLE001 - reported in the reply and the log
                return failure(tool.name, error)

        suspect = call.host or "a disk"
        late = fail(f"I could not check that in {PREPARE_WITHIN} s: {suspect} may not be answering. Nothing was run.")
        timer = self._gate.later(PREPARE_WITHIN, lambda: self._abandon(call.id, late))
        self._pending[call.id] = _Pending(site, then, timer)
        self._gate.beside(work, lambda outcome: self._conclude(call.id, outcome), patrolled)

    def cancel(self, call_id: str) -> bool:
        """Whether that call was being prepared."""
        is_pending = call_id in self._pending
        if is_pending:
            self._abandon(call_id, STOPPED)
        return is_pending

    def _abandon(self, call_id: str, reply: Reply) -> None:
        self._pending[call_id].site.cancel()
        self._conclude(call_id, reply)

    def _conclude(self, call_id: str, outcome: Plan | Reply) -> None:
        if pending := self._pending.pop(call_id, None):
            pending.timer.cancel()
            pending.then(outcome)
