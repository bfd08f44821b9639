"""Notifying with no service: the same calls as the notifier's, made once, with a few retries."""

import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from actors.channel.discord import webhook
from actors.channel.telegram.botapi import BotApi, deliver
from actors.channel.telegram.intake import Intake
from actors.common.runtime import clock
from actors.common.runtime.actor import Shared
from actors.common.runtime.events import script_event
from actors.common.runtime.settings import Settings
from actors.common.storage.store import open_store
from actors.common.text.redaction import Redactor
from actors.common.toolkit.tool import Catalogue, Refusal
from actors.messages import DISCORD, Deliver, Delivered
from actors.notifier.fanout import calls_for
from actors.notifier.render import without_markup

ATTEMPTS = 4
LONGEST_WAIT = 30


def alone(settings: Settings) -> Shared:
    """The shared parts, for a command that runs no actors."""
    store = open_store(settings.data_dir)
    return Shared(settings, store, Catalogue(()), Redactor(settings.secrets()), lambda _: None, "chat")


def _persist(send: Callable[[Deliver], Delivered], request: Deliver) -> Delivered:
    for attempt in range(ATTEMPTS):
        report = send(request)
        if report.outcome in ("done", "closed", "refused") or report.seconds > LONGEST_WAIT or attempt == ATTEMPTS - 1:
            break
        if report.outcome == "markup":
            request = replace(request, text=without_markup(request.text), html=False)
        time.sleep(report.seconds or 0.2 * 3**attempt)
    return report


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
    for call in list(calls_for(event, settings, shared.redact)):
        name = "Discord" if call.chat == DISCORD else "Telegram"
        if (
            name not in failures
            and (report := _persist(send, replace(call, silent=clock.is_quiet(shared)))).outcome != "done"
        ):
            failures[name] = shared.redact(f"{name} did not take it: {report.reason.rstrip('.')}.")
        if call.file and Path(call.file.path).parent == settings.spool_dir:
            Path(call.file.path).unlink(missing_ok=True)
    return " ".join(failures.values())
