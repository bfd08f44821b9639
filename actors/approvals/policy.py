"""Whether a call runs, asks first or is refused. The risk is the tool's declaration, never the caller's word."""

from dataclasses import dataclass
from typing import Literal

from actors.common.base import Mode
from actors.common.text import duration
from actors.common.tool import Risk, Tool
from actors.messages import TERMINAL, Call, Origin

STALE_AFTER = 120


@dataclass(frozen=True)
class Ruling:
    decision: Literal["run", "ask", "locked", "forbidden"]
    reason: str | None = None


def is_remote(call: Call) -> bool:
    return call.chat != TERMINAL and call.origin not in (Origin.SCHEDULE, Origin.PART, Origin.SCRIPT)


def may_reach(call: Call, mode: Mode) -> bool:
    if call.turn.guest:
        return call.tool == "answer_question"
    return mode != "questions" or call.tool in (
        "answer_question",
        "ask_owner",
        "cancel",
        "lock",
        "unlock",
        "decide",
        "status",
    )


def rule_on(tool: Tool, call: Call, *, locked: bool, now: float) -> Ruling:
    if call.origin not in tool.origins:
        return Ruling("forbidden")
    if locked and is_remote(call) and tool.risk is not Risk.HARMLESS:
        return Ruling("locked")
    reason = call.doubt or (tool.doubt(call) if tool.doubt else None)
    if call.tainted and tool.wary:
        reason = reason or "The model has read text from outside, which may have put it up to this."
    if tool.risk is not Risk.DANGEROUS:
        return Ruling("ask", reason) if reason else Ruling("run")
    if call.origin is Origin.TYPED and call.turn.maybe_repeated:
        return Ruling("ask", "My records were lost, so I may have run this already.")
    if call.origin is Origin.TYPED and (age := now - call.turn.sent_at) > STALE_AFTER:
        return Ruling("ask", f"You sent this {duration(age)} ago.")
    if tool.typing_approves and call.origin is Origin.TYPED and not reason:
        return Ruling("run")
    return Ruling("ask", reason)
