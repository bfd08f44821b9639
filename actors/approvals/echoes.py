"""Passing a result on to the parts that follow what the owner is shown."""

from actors.approvals.policy import effects_of
from actors.common.runtime.actor import FridayActor
from actors.common.text.formatting import plain, speakable
from actors.common.toolkit.tool import Tool
from actors.messages import (
    AGENT,
    GATE,
    NOTIFIER,
    ROUTER,
    STT,
    Call,
    Origin,
    Reply,
    Seen,
    Source,
    Speak,
    Status,
)


def echo(gate: FridayActor, tool: Tool, call: Call, reply: Reply) -> None:
    if call.reply_to != NOTIFIER or not reply.body:
        return
    if gate.settings.has_model and (seen := _for_the_agent(tool, call, reply)):
        gate.send(AGENT, seen)
    is_talk = call.origin is Origin.VOICE or tool.effects.converses
    if is_talk and STT in gate.supervisor and (text := speakable(reply.body)):
        gate.send(STT, Speak(call.chat, text))


def _for_the_agent(tool: Tool, call: Call, reply: Reply) -> Seen | None:
    is_about_friday = tool.actor in (AGENT, GATE, ROUTER)
    if is_about_friday or tool.secret or reply.status is Status.NOT_RUN or reply.for_model == "":
        return None
    effects = effects_of(tool, call)
    action = tool.recorded(call.args) + (f" (on {call.host})" if call.host else "")
    text = reply.for_model or plain(reply.body)
    source = effects.source | reply.source
    if effects.stores:
        # What the owner had kept is as private as it will be when it is read back.
        text = f"{action}\n{text}"
        action = tool.summary
        source |= Source.PRIVATE
    key = reply.key or call.turn.id
    return Seen(call.chat, key, action, reply.outcome, text, source, reply.links, reply.named_paths)
