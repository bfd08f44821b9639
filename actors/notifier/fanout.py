"""Where an event goes, and the API calls that it becomes there."""

import contextlib
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from actors.common.runtime.actor import Shared
from actors.common.runtime.channel import Channel
from actors.common.runtime.events import LATE_AFTER, Event
from actors.messages import Deliver
from actors.notifier.render import flatten

LATE = "⌛ Late: "


def destinations(shared: Shared, chat: str) -> list[tuple[Channel, str]]:
    return [(channel, found) for channel in shared.channels if (found := channel.chat_for_event(chat))]


def calls_for(event: Event, shared: Shared) -> Iterator[Deliver]:
    spans = flatten(event.body, shared.redact.own)
    for number, (channel, chat) in enumerate(destinations(shared, event.chat)):
        common = Deliver(chat, "text", due=event.due, loud=event.loud, silent=event.silent)
        texts = channel.pieces(spans, reserved=len(LATE))
        for at, text in enumerate(texts, 1):
            buttons = event.buttons if at == len(texts) and channel.has_buttons else ()
            # Only an event of one piece can give way to a later one.
            yield replace(common, text=text, buttons=buttons, key=f"{chat}.{event.key}" if len(texts) == 1 else None)
        for file in event.files:
            path = file.path
            if number and Path(path).parent == shared.settings.spool_dir:
                # Each destination removes its own name for the file once it has it.
                path = f"{path}.{number}"
                with contextlib.suppress(OSError):
                    os.link(file.path, path)
            yield replace(common, op="file", file=replace(file, path=path))


def as_of(request: Deliver, now: float, *, quiet: bool) -> Deliver:
    """Whether an event is late, and whether it may ring, is settled when it is sent."""
    late = request.op == "text" and now - (request.due or now) > LATE_AFTER
    silent = request.silent or (quiet and not request.loud)
    return replace(request, text=LATE + request.text if late else request.text, silent=silent)
