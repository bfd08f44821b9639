"""Connecting a Telegram bot: checking its token, and learning who its owner is."""

import contextlib
import secrets
import time
from dataclasses import replace
from typing import Any

import click

from actors.channel.telegram.botapi import ApiError, BotApi
from actors.channel.telegram.poller import SAME_OFFSET_PAUSE, cause_of
from actors.channel.telegram.updates import WANTED_UPDATES, turn_id
from actors.common.runtime.http import new_client
from actors.common.settings import Settings
from actors.common.storage.inbox import Inbox
from actors.common.storage.store import open_store
from actors.messages import Turn
from friday.client import is_running
from friday.failure import EXIT_TIMED_OUT, EXIT_UNREACHABLE, Failure
from friday.setup.dialogue import Mistake, valid
from supervisors.record import record

CLAIM_WITHIN = 600


@record
class Bot:
    settings: Settings
    api: BotApi
    name: str

    def call(self, method: str, **fields: Any) -> Any:
        try:
            return self.api.call(method, fields, seconds=35)
        except ApiError as error:
            refused = f"Telegram refused ({error}). Open the chat with @{self.name} and press Start."
            raise Mistake(refused if error.code in (400, 403) else cause_of(error)) from None

    def send(self, chat: int, text: str) -> None:
        self.call("sendMessage", chat_id=chat, text=text, link_preview_options={"is_disabled": True})


def bot_with(settings: Settings, token: str) -> Bot:
    settings = replace(settings, telegram_token=valid("telegram_token", token))
    bot = Bot(settings, BotApi(settings, new_client(settings.proxy)), "")
    return replace(bot, name=bot.call("getMe")["username"])


def claim(bot: Bot, chat: int | None = None) -> tuple[int, int]:
    """The chat and user that send a one-time code, which only this terminal has seen."""
    if is_running():
        raise Failure("FRIDAY is running, and would take the code first. Stop it (friday stop), and try again.")
    code = f"{secrets.randbelow(10**8):08}"
    click.echo(
        f"Send @{bot.name} this code: {code}"
        + (f"\nor open https://t.me/{bot.name}?start={code}" if chat is None else ", as a reply to its message.")
    )
    deadline, offset = time.monotonic() + CLAIM_WITHIN, None
    while time.monotonic() < deadline:
        try:
            updates = bot.api.call(
                "getUpdates",
                {"offset": offset, "timeout": 20, "allowed_updates": WANTED_UPDATES},
                seconds=35,
            )
        except ApiError as error:
            if error.code in (401, 409):
                raise Failure(cause_of(error), EXIT_UNREACHABLE) from None
            time.sleep(error.parameters.get("retry_after", 1))
            continue
        for message in (update["message"] for update in updates if "message" in update):
            own = not message.keys() & {"sender_chat", "forward_origin"} and chat in (None, message["chat"]["id"])
            if own and message.get("text", "").split()[-1:] == [code]:
                # Nothing is acknowledged, so other messages still reach the service, which must skip this one.
                with contextlib.closing(open_store(bot.settings.data_dir)) as store:
                    Inbox(store).record("", Turn(turn_id(message)))
                    Inbox(store).finish(turn_id(message))
                return message["chat"]["id"], message["from"]["id"]
        offset = updates[-1]["update_id"] + 1 if len(updates) >= 100 else offset
        if updates:
            time.sleep(SAME_OFFSET_PAUSE)
    raise Failure("The code did not arrive in 10 minutes. Nothing was changed.", EXIT_TIMED_OUT)


def refusal_by_telegram(settings: Settings, *, must_answer: bool = False) -> str:
    """Why the token or the home chat cannot work. Silence counts only where the network is known to be up."""
    if not settings.telegram_token:
        return ""
    api, home = BotApi(settings, new_client(settings.proxy)), next(iter(settings.telegram_chat_id), None)
    try:
        api.call("getChat" if home else "getMe", {"chat_id": home}, seconds=5)
    except ApiError as error:
        if error.code in (401, 404):
            return cause_of(error)
        if must_answer and not error.code:
            return f"{cause_of(error)} Check proxy and telegram_api_url, or try again."
        if "chat not found" in str(error):
            return f"Telegram knows no chat {home} with this bot. Check telegram_chat_id, or send the bot /start there."
    return ""
