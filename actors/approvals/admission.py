"""A call's way through the gate: checked, prepared, ruled on, perhaps asked about, and passed to its actor."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from actors.approvals.audit import Audit
from actors.approvals.batches import Batches, Planned
from actors.approvals.confirmation_texts import CHANGED, OUTCOMES, Decision, action_of, numbered
from actors.approvals.confirmations import Confirmations, Ruled
from actors.approvals.live_calls import LiveCalls
from actors.approvals.placing import Placing
from actors.approvals.planner import Planner
from actors.approvals.policy import effects_of, may_reach, rule_on, stored_source, would_tell_host
from actors.common.runtime.actor import FridayActor
from actors.common.storage.lock import Lock
from actors.common.text.formatting import code, fail, one_line, visible
from actors.common.toolkit.refusal import Refusal, Stopped
from actors.common.toolkit.tool import BY_OWNERS_WORD, Reach, Tool
from actors.messages import (
    NOTIFIER,
    TERMINAL,
    Body,
    Call,
    Changes,
    Origin,
    Plan,
    Reply,
    Source,
    Span,
    Status,
    Working,
)
from supervisors.record import record

_RELIES = "An earlier command that this may rely on is still waiting for your answer."


def _is_plain(plan: Plan) -> bool:
    """A plan that could only be made after the yes needs no second question if it shows no more than a folder."""
    return not (plan.warning or plan.effects or plan.facts[1 if plan.folder else 0 :])


@record
class Admission:
    gate: FridayActor
    live: LiveCalls
    lock: Lock
    audit: Audit
    planner: Planner
    confirmations: Confirmations
    placing: Placing
    batches: Batches
    # Told the chat of a call that a later /cancel has stopped.
    overtaken: Callable[[str], None]

    def consider(self, call: Call) -> None:
        """Raises a Refusal for a call that is malformed, or not this caller's to make."""
        tool, call = self._settled(call)
        self.gate.hold(call.id)
        self.live.add(call, tool)
        self._decide(tool, call, prepared=tool.prepare is None or would_tell_host(tool, call))

    def _settled(self, call: Call) -> tuple[Tool, Call]:
        """With its host, its folder and its checked arguments."""
        tool = self.gate.tool_of(call)
        if not may_reach(tool, call, self.gate.shared.mode):
            raise Refusal("This FRIDAY only passes on notifications and questions.")
        if self.live.is_orphan(call):
            raise Stopped
        call = self.placing.placed(tool, call)
        caution = call.extra_caution or (_RELIES if self._may_rely_on_unanswered(tool, call) else None)
        args = tool.checked(call.args, call.cwd, is_here=not call.host or tool.reach is Reach.NONE)
        return tool, replace(call, args=args, extra_caution=caution, approved=False, plan=Plan())

    def _may_rely_on_unanswered(self, tool: Tool, call: Call) -> bool:
        earlier = self.confirmations.unseen_before(call) if tool.sets_scene else []
        return any(other.tool == call.tool and tool.sets_scene and tool.sets_scene(**other.args) for other in earlier)

    def _decide(self, tool: Tool, call: Call, *, prepared: bool) -> None:
        ruling = rule_on(tool, call, locked=self.lock.state().locked, now=time.time())
        plan_decides = Source.MODEL in call.source or tool.always_prepared or call.is_guess
        if not prepared and (ruling.decision == "ask" or (ruling.decision == "run" and plan_decides)):
            self.planner.prepare(tool, call, partial(self._prepared, tool, call))
            return
        match ruling.decision:
            case "run":
                self._forward(tool, call, Decision.ALLOWED)
            case "ask" if self.batches.take_approval(call):
                self._forward(tool, replace(call, approved=True), Decision.APPROVED)
            case "ask" if self.batches.has_others(call):
                self.batches.gather((tool, call), self._settled, partial(self._ask_together, tool, call, ruling.reason))
            case "ask":
                self._ask(tool, call, ruling.reason)
            case "locked":
                self._refuse(tool, call, Decision.LOCKED, "🔒 FRIDAY is locked. ", *self.lock.how_to_open())
            case "forbidden":
                self._refuse(tool, call, Decision.FORBIDDEN, f"Only the owner can use {call.tool}, by typing it.")
            case "overtaken":
                if call.turn.overtaken_by == "cancel":
                    self.overtaken(call.chat)
                what = code(one_line(visible(self._record(tool, call, Decision.CANCELLED)), 200))
                why = f". You sent /{call.turn.overtaken_by} after it. Nothing was run."
                self.gate.finish(call, fail("🚫 Cancelled before it ran: ", what, why, status=Status.NOT_RUN))
        self.gate.log.info("call", tool=call.tool, origin=call.origin, decision=ruling.decision)

    def _prepared(self, tool: Tool, call: Call, plan: Plan | Reply) -> None:
        if isinstance(plan, Plan):
            self._decide(tool, replace(call, plan=plan), prepared=True)
        else:
            self._record(tool, call, Decision.REFUSED)
            self.gate.finish(call, plan)

    def _ask_together(self, tool: Tool, call: Call, reason: str | None, planned: Planned | Reply) -> None:
        if isinstance(planned, Reply):
            self._prepared(tool, call, planned)
            return
        if len(planned) == 1:
            self._ask(tool, call, reason)
            return
        action = numbered([action_of(*each) for each in planned])
        warnings = (
            each.extra_caution or (its.warning(**each.args) if its.warning else None) for its, each in planned[1:]
        )
        reasons = " ".join(dict.fromkeys(filter(None, [reason, *warnings])))

        def decided(ruled: Ruled) -> None:
            if ruled.decision is Decision.ONE_BY_ONE:
                self._ask(tool, call, reason)
                return
            self.batches.approve([later for _, later in planned[1:]] if ruled.decision is Decision.APPROVED else [])
            self._decided(tool, call, action, ruled)

        self._record(tool, call, Decision.ASKED)
        self.confirmations.ask(call, action, reasons, "Approve all", decided, is_several=True)

    def _ask(self, tool: Tool, call: Call, reason: str | None) -> None:
        is_scheduled = call.origin is Origin.SCHEDULE
        if is_scheduled and self.lock.state().locked:
            self._refuse(tool, call, Decision.LOCKED, OUTCOMES[Decision.LOCKED])
            return
        action = action_of(tool, call)
        remotely = partial(self._decided, tool, call, None)
        if is_scheduled and self.confirmations.ask_where_jobs_do(call, action, reason, remotely):
            return
        self._record(tool, call, Decision.ASKED)
        # If the gate dies, the next reports on what the owner asked for; any other caller needs its call back.
        if call.origin in BY_OWNERS_WORD:
            self.gate.release(call.id)
            self.gate.inbox.park(call.turn, "asked")
        self.confirmations.ask(call, action, reason, tool.yes, partial(self._decided, tool, call, action))

    def _decided(self, tool: Tool, call: Call, shown: Body | None, ruled: Ruled) -> None:
        """`shown` is the action, if it was asked about in the chat."""
        decision, who, by = ruled.decision, ruled.who, ruled.by

        def show(decision: Decision) -> None:
            if shown is not None:
                self.confirmations.show_outcome(call.chat, call.id, shown, decision)

        def decline(decision: Decision) -> None:
            show(decision)
            self._record(tool, call, decision)
            # The question itself now says so, but a caller other than the chat needs telling.
            body = () if call.reply_to == NOTIFIER else (OUTCOMES[decision],)
            status = Status.CANCELLED if decision is Decision.CANCELLED else Status.NOT_RUN
            instead = (f" The owner says: {ruled.reason}",) if ruled.reason else ()
            self.gate.finish(call, Reply((*body, *instead), status, owners_words=ruled.reason))

        if decision is not Decision.APPROVED:
            decline(decision)
            return
        if call.watched:
            self.gate.send(NOTIFIER, Working(call.chat, call.turn, by.id if by else None))
        now = (
            replace(call, cwd=self.placing.whereabouts.folder_of(call.chat, call.host)) if tool.follows_shell else call
        )

        def compare(plan: Plan | Reply) -> None:
            if call.chat != TERMINAL and self.lock.state().locked:
                decline(Decision.LOCKED)
            elif isinstance(plan, Reply):
                show(Decision.REFUSED)
                self._prepared(tool, call, plan)
            elif plan != call.plan and not (call.plan == Plan() and would_tell_host(tool, call) and _is_plain(plan)):
                self._ask(tool, replace(now, plan=plan), CHANGED)
            else:
                show(Decision.APPROVED)
                self._forward(
                    tool, replace(call, plan=plan, approved=True), f"{decision} by {who}" if who else decision
                )

        if tool.prepare:
            self.planner.prepare(tool, now, compare)
        else:
            compare(call.plan)

    def _forward(self, tool: Tool, call: Call, decision: str) -> None:
        def mark() -> None:
            action = self._record(tool, call, decision) if tool.audited else None
            self.gate.inbox.start(call.turn, one_line(action, 200) if action and not tool.secret else None)

        self.gate.store.transact(mark)
        if effects_of(tool, call).changes is Changes.MACHINE:
            self.gate.store.sync()
        if call.watched and call.reply_to == NOTIFIER and not call.approved:
            self.gate.send(NOTIFIER, Working(call.chat, call.turn))
        if live := self.live.get(call.id):
            live.running = True
        if call.plan.pinned or call.source:
            call = replace(call, args={**call.args, **call.plan.pinned}, source=stored_source(tool, call))
        if tool.actor == self.gate.name:
            self.gate.perform(call)
        else:
            self.gate.release(call.id)
            self.gate.send(tool.actor, call)
        if call.may_steer:
            self.confirmations.withdraw_models(call.chat)

    def _refuse(self, tool: Tool, call: Call, decision: Decision, *why: str | Span) -> None:
        self._record(tool, call, decision)
        self.gate.finish(call, fail(*why, status=Status.NOT_RUN))

    def _record(self, tool: Tool, call: Call, decision: str) -> str:
        # Whatever is sent to a locked FRIDAY may hold the PIN.
        action = tool.summary if decision == Decision.LOCKED else tool.recorded(call.args)
        return self.audit.record(call, f"[on {call.host}] {action}" if call.host else action, decision)
