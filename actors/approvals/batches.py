"""Calls that a model asks for together are shown in one question.

A yes to all of them holds for each only if its arguments, its host and its plan are still just what was shown.
"""

from collections.abc import Callable
from dataclasses import replace

from actors.approvals.confirmation_texts import action_of, is_long, numbered
from actors.approvals.live_calls import LiveCall, LiveCalls
from actors.approvals.planner import Planner
from actors.approvals.policy import would_tell_host
from actors.common.toolkit.refusal import Refusal
from actors.common.toolkit.tool import Tool
from actors.messages import Call, Origin, Plan, Reply, Status

Planned = list[tuple[Tool, Call]]


def _essence(call: Call) -> object:
    return (call.batch and call.batch.id, call.tool, dict(call.args), call.host, call.cwd, call.plan)


class Batches:
    def __init__(self, live: LiveCalls, planner: Planner) -> None:
        self._live, self._planner = live, planner

    def _turn_of(self, call: Call) -> LiveCall | None:
        return self._live.get(call.parent) if call.batch and call.origin is Origin.MODEL else None

    def has_others(self, call: Call) -> bool:
        turn = self._turn_of(call)
        return bool(turn and call.batch and call.batch.later and turn.last_batch != call.batch.id)

    def gather(
        self,
        first: tuple[Tool, Call],
        settle: Callable[[Call], tuple[Tool, Call]],
        then: Callable[[Planned | Reply], None],
    ) -> None:
        """`then` gets those that can be shown whole, up to the first that cannot; or the reply to a cancellation."""
        call, turn = first[1], self._turn_of(first[1])
        assert call.batch and turn
        turn.last_batch = call.batch.id
        planned, waiting = [first], list(call.batch.later)

        def take(tool: Tool, later: Call, plan: Plan | Reply) -> None:
            if isinstance(plan, Reply):
                then(plan if plan.status is Status.CANCELLED else planned)
                return
            with_it = [*planned, (tool, replace(later, plan=plan))]
            if is_long(numbered([action_of(*each) for each in with_it])):
                then(planned)
                return
            planned[:] = with_it
            go_on()

        def go_on() -> None:
            try:
                step = waiting.pop(0)
                tool, later = settle(
                    replace(call, tool=step.tool, args=step.args, host=turn.call.host, cwd="", extra_caution=None)
                )
            except (IndexError, Refusal):
                then(planned)
                return
            if would_tell_host(tool, later):
                then(planned)
            elif tool.prepare:
                self._planner.prepare(tool, later, lambda plan: take(tool, later, plan))
            else:
                take(tool, later, Plan())

        go_on()

    def approve(self, calls: list[Call]) -> None:
        if calls and (turn := self._turn_of(calls[0])):
            turn.approved = list(map(_essence, calls))

    def take_approval(self, call: Call) -> bool:
        """Each is good once."""
        turn = self._turn_of(call)
        if is_approved := bool(turn and _essence(call) in turn.approved):
            assert turn
            turn.approved.remove(_essence(call))
        return is_approved
