"""`friday remote`: choosing where jobs ask their questions."""

import contextlib
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib import resources
from typing import Any, TypeVar

import click

from actors.channel.board import BoardError, persist
from actors.channel.boards import asking
from actors.channel.discord.board import Discord
from actors.channel.slack.board import Slack
from actors.common.runtime import prompts
from actors.common.runtime.http import new_client
from actors.common.settings import Settings
from actors.common.storage.store import open_store
from actors.messages import Prompt, Query
from friday.client import is_running
from friday.config.saving import save
from friday.failure import EXIT_TIMED_OUT, EXIT_UNREACHABLE, Failure
from friday.setup.dialogue import Mistake, pick, typed, until_right, valid
from friday.setup.pair_telegram import bot_with, claim

T = TypeVar("T")

DISCORD_HOW = """Make an application at discord.com/developers, and on its Bot page turn on the Message Content intent.
Invite it with: View Channel, Send Messages, Embed Links, Attach Files, Add Reactions, Read Message History."""
_TEST = Prompt(
    (
        Query(
            "This is FRIDAY's test. Tap the number, or reply, and you will be the one who answers my questions.",
            ("That is me",),
        ),
    ),
    600,
)


def _tried(step: Callable[[], T]) -> T:
    try:
        return persist(step, 10)
    except BoardError as error:
        raise Mistake(str(error)) from None


def _token(settings: Settings, name: str, accept: Callable[[str], T]) -> T:
    known = getattr(settings, name)
    return until_right(
        None,
        lambda: typed("Bot token" + (" (Enter keeps the present one)" if known else ""), known or None, secret=True),
        accept,
    )


def _board_token(settings: Settings, name: str, kind: type[Slack] | type[Discord], url: str) -> tuple[str, Any]:
    def accept(text: str) -> tuple[str, Any]:
        board = kind(new_client(settings.proxy), url, token := valid(name, text.removeprefix("Bot ")))
        click.echo(f"✓ The bot is {_tried(board.identity)}.")
        return token, board

    return _token(settings, name, accept)


def _choose(what: str, listing: Callable[[], dict[str, str]]) -> str:
    if not (choices := _tried(listing)):
        raise Mistake(f"The bot sees no {what.lower()}. Invite it first.")
    return pick(what, choices)


def _learn_user(settings: Settings, values: dict[str, Any]) -> str:
    settings = replace(
        settings,
        **values,
        remote_questions_poll_interval_seconds=min(settings.remote_questions_poll_interval_seconds, 2),
    )
    click.echo("Sending a test message. Answer it there.")
    with contextlib.closing(open_store(settings.data_dir)) as store:
        outcome = asking(_TEST, settings, store, new_client(settings.proxy), anyone=True).run()
    if outcome.status != "answered":
        raise Failure(
            f"{outcome.reason or 'Nobody answered.'} Nothing was saved.",
            EXIT_UNREACHABLE if outcome.reason else EXIT_TIMED_OUT,
        )
    # Anyone in the channel could have been quicker.
    click.confirm(f"{outcome.name or 'User'} ({outcome.user}) answered. Is that you?", default=True, abort=True)
    return outcome.user


def _slack(settings: Settings) -> dict[str, Any]:
    manifest = resources.files("friday") / "slack-app-manifest.yaml"
    click.echo(
        f"At api.slack.com/apps, make an app from the manifest {manifest}\n"
        "Install it, invite it to a channel, and copy its xoxb- token."
    )
    token, board = _board_token(settings, "slack_token", Slack, settings.slack_api_url)
    values = {
        "slack_token": token,
        "remote_questions_channel": "slack",
        "remote_questions_channel_id": _choose("Channel", board.channels),
    }
    return {**values, "remote_questions_user_ids": (_learn_user(settings, values),)}


def _discord(settings: Settings) -> dict[str, Any]:
    click.echo(DISCORD_HOW)
    token, board = _board_token(settings, "discord_token", Discord, settings.discord_api_url)
    server = _choose("Server", board.servers)
    values = {
        "discord_token": token,
        "remote_questions_channel": "discord",
        "remote_questions_channel_id": _choose("Channel", lambda: board.channels(server)),
    }
    return {**values, "remote_questions_user_ids": (_learn_user(settings, values),)}


def _telegram(settings: Settings) -> dict[str, Any]:
    # One poller serves everything, so there is one bot.
    accept = partial(bot_with, settings)
    bot = accept(settings.telegram_token) if settings.telegram_token else _token(settings, "telegram_token", accept)

    def reach(text: str) -> int:
        bot.send(
            chat := valid("telegram_chat_id", text)[0],
            "This is FRIDAY's test. Reply with the code that set-up shows you.",
        )
        return int(chat)

    chat = until_right(None, lambda: typed("Chat id", "".join(map(str, settings.telegram_chat_id[:1])) or None), reach)
    user = claim(bot, chat)[1]
    return {
        "telegram_token": bot.settings.telegram_token,
        "remote_questions_channel": "telegram",
        "remote_questions_channel_id": str(chat),
        "remote_questions_user_ids": (str(user),),
    }


def run(action: str | None, settings: Settings) -> None:
    with contextlib.closing(open_store(settings.data_dir)) as store:
        if action in (None, "status"):
            click.echo(prompts.status_text(settings, store))
        if action is None:
            menu = {
                "slack": "Connect Slack",
                "discord": "Connect Discord",
                "telegram": "Connect a Telegram chat",
                "disconnect": "Disconnect",
                "status": "Leave it",
            }
            action = pick("Choice", menu, "5")
        if action == "disconnect":
            prompts.disconnect(settings, store)
            unused = ["slack_token", "discord_token"]
            if not settings.telegram_chat_id:
                unused.append("telegram_token")
            save(
                dict.fromkeys(
                    [*unused, *(f"remote_questions_{name}" for name in ("channel", "channel_id", "user_ids"))], ""
                )
            )
            click.echo("Disconnected, and the saved token is removed.")
        elif action != "status":
            try:
                save({"slack": _slack, "discord": _discord, "telegram": _telegram}[action](settings))
            except Mistake as mistake:
                raise Failure(f"{mistake} Nothing was saved.", EXIT_UNREACHABLE) from None
            store.set("remote:disconnected", None)
            click.echo(
                '✓ Saved. Try: friday approve "Does this work?"'
                + ("\nRestart FRIDAY first, so that it reads this." if is_running() else "")
            )
