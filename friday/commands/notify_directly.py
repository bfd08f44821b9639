"""Notifying with no service: the same calls as the notifier's, made once, with a few retries."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from actors.channel.discord import webhook
from actors.channel.discord.channel import WebhookChannel
from actors.channel.telegram.botapi import BotApi, deliver
from actors.channel.telegram.channel import TelegramChannel
from actors.channel.telegram.intake import Intake
from actors.channel.telegram.markup import without_markup
from actors.common.machine.hosts import Hosts
from actors.common.runtime import clock
from actors.common.runtime.actor import Shared
from actors.common.runtime.events import script_event
from actors.common.runtime.retry import backoff, retry
from actors.common.runtime.upkeep import Upkeep
from actors.common.settings import Settings
from actors.common.storage.store import open_store
from actors.common.text.redaction import Redactor
from actors.common.toolkit.catalogue import Registry
from actors.common.toolkit.refusal import Refusal
from actors.messages import DISCORD, Deliver, Delivered
from actors.notifier.fanout import as_of, calls_for

ATTEMPTS = 4
LONGEST_WAIT = 30


def alone(settings: Settings) -> Shared:
    """The shared parts, for a command that runs no actors."""
    store, redact = open_store(settings.data_dir), Redactor(settings.secrets())
    return Shared(
        Upkeep(settings),
        store,
        Registry(()),
        (TelegramChannel(settings), WebhookChannel(settings)),
        redact,
        lambda _: None,
        Hosts(settings, store, redact, lasting=False),
        "chat",
    )


class _NotTaken(Exception):
    def __init__(self, report: Delivered) -> None:
        self.report = report


def _persist(send: Callable[[Deliver], Delivered], request: Deliver) -> Delivered:
    def attempt() -> Delivered:
        report = send(request)
        if report.outcome == "markup":
            report = send(replace(request, text=without_markup(request.text), html=False))
        if report.outcome in ("wait", "offline"):
            raise _NotTaken(report)
        return report

    def wait_after(error: _NotTaken, failures: int) -> float | None:
        asked = error.report.seconds
        return (
            None if failures == ATTEMPTS or asked > LONGEST_WAIT else asked or backoff(failures, 0.2, LONGEST_WAIT, 3)
        )

    try:
        return retry(attempt, _NotTaken, wait_after)
    except _NotTaken as error:
        return error.report


def notify_directly(settings: Settings, request: Mapping[str, Any]) -> str:
    """What went wrong, or nothing."""
    shared = alone(settings)
    try:
        event = script_event(replace(settings, telegram_api_id=0), request)
    except Refusal as refusal:
        return str(refusal)
    api, intake = BotApi(settings, shared.http), Intake(shared, lambda _: None)

    def send(call: Deliver) -> Delivered:
        return (
            webhook.post(shared.http, settings.discord_webhook_url, call)
            if call.chat == DISCORD
            else deliver(api, intake, call)
        )

    failures: dict[str, str] = {}
    for call in list(calls_for(event, shared)):
        name = "Discord" if call.chat == DISCORD else "Telegram"
        timely = as_of(call, event.due, quiet=clock.is_quiet(shared))
        if name not in failures and (report := _persist(send, timely)).outcome != "done":
            failures[name] = shared.redact(f"{name} did not take it: {report.reason.rstrip('.')}.")
        if call.file and Path(call.file.path).parent == settings.spool_dir:
            Path(call.file.path).unlink(missing_ok=True)
    return " ".join(failures.values())
