"""Saying which machine something happens on."""

from dataclasses import replace

from actors.common.machine.hosts import own_name, tag_of
from actors.common.text.formatting import bold, lines
from actors.messages import NOTIFIER, Body, Call, Reply, Source


def place_of(host: str | None) -> str:
    return host or f"{own_name()} (this machine)"


def label_of(call: Call) -> Body:
    """This machine is named only where the owner may have another in mind."""
    return ("🖥 ", bold(place_of(call.host))) if call.host or call.names_host else ()


def with_host_named(call: Call, reply: Reply) -> Reply:
    """Its buttons will act there too, wherever the chat is by then."""
    if not (label := label_of(call)):
        return reply
    tag = tag_of(call.host) if call.host else ""
    buttons = tuple(tuple(replace(button, host_tag=tag) for button in row) for row in reply.buttons)
    is_shown = reply.body and call.reply_to == NOTIFIER
    reply = replace(reply, body=lines(label, reply.body) if is_shown else reply.body, buttons=buttons)
    return replace(reply, host=call.host, source=reply.source | Source.OUTSIDE) if call.host else reply
