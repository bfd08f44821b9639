"""Where an event goes, and the API calls that it becomes there."""

import contextlib
import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from actors.channel.discord.markdown import discord_pieces
from actors.common.runtime.events import LATE_AFTER, Event
from actors.common.runtime.settings import Settings
from actors.common.text.splitting import TELEGRAM_LIMIT, split
from actors.messages import DISCORD, TERMINAL, Deliver, telegram_chat
from actors.notifier.render import flatten, to_html

LATE = "⌛ Late: "


def destinations(settings: Settings, chat: str) -> list[str]:
    """What was asked for in the terminal, or in a chat that is no longer configured, goes to the home chat."""
    configured = chat.partition("/")[0] in (f"telegram:{known}" for known in settings.telegram_chat_id)
    chats = [chat if configured else settings.home_chat, *[DISCORD] * bool(settings.discord_webhook_url)]
    return [chat for chat in chats if chat != TERMINAL]


def calls_for(event: Event, settings: Settings, redact: Callable[[str], str]) -> Iterator[Deliver]:
    spans = flatten(event.body, redact)
    for number, chat in enumerate(destinations(settings, event.chat)):
        common = Deliver(chat, "text", due=event.due, loud=event.loud)
        texts = list(
            discord_pieces(spans) if chat == DISCORD else map(to_html, split(spans, TELEGRAM_LIMIT - len(LATE)))
        )
        for at, text in enumerate(texts, 1):
            buttons = event.buttons if at == len(texts) and chat != DISCORD else ()
            # Only an event of one piece can give way to a later one.
            yield replace(common, text=text, buttons=buttons, key=f"{chat}.{event.key}" if len(texts) == 1 else None)
        for file in event.files:
            path = file.path
            if number and Path(path).parent == settings.spool_dir:
                # Each destination removes its own name for the file once it has it.
                path = f"{path}.{number}"
                with contextlib.suppress(OSError):
                    os.link(file.path, path)
            yield replace(common, op="file", file=replace(file, path=path))


def redirected(request: Deliver, settings: Settings) -> Deliver | None:
    """For a chat that takes no more messages. An event may go to any other; an answer only to a private one."""
    room = request.chat.partition("/")[0]
    others = [telegram_chat(known) for known in settings.telegram_chat_id if telegram_chat(known) != room]
    if request.redirected or not others or request.op not in ("text", "file"):
        return None
    is_for_group = ":-" in others[0]
    if is_for_group and not request.due:
        return None
    return replace(request, chat=others[0], message=None, quote=None, key=None, row=None, redirected=True)


def as_of(request: Deliver, now: float, *, quiet: bool) -> Deliver:
    """Whether an event is late, and whether it may ring, is settled when it is sent."""
    late = request.op == "text" and now - (request.due or now) > LATE_AFTER
    return replace(request, text=LATE * late + request.text, silent=quiet and not request.loud)
