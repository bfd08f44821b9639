"""Notifications through a Discord webhook. Nothing comes back this way."""

import contextlib
import json
import os
from typing import Any

import httpx

from actors.channel.discord.board import NO_MENTIONS, USER_AGENT, pause_asked
from actors.common.runtime.actor import FridayActor, Shared
from actors.common.runtime.http import timeout, trouble
from actors.messages import NOTIFIER, Deliver, Delivered, Show
from supervisors.actor import Link

LARGEST_FILE = 10 << 20
SUPPRESS_EMBEDS, SUPPRESS_NOTIFICATIONS = 4, 4096
GONE = "Discord no longer knows the webhook. Make a new one and set FRIDAY_DISCORD_WEBHOOK_URL."


def post(client: httpx.Client, url: str, request: Deliver) -> Delivered:
    flags = SUPPRESS_EMBEDS | (SUPPRESS_NOTIFICATIONS if request.silent else 0)
    payload = {"content": request.text, "allowed_mentions": NO_MENTIONS, "flags": flags}
    try:
        with contextlib.ExitStack() as stack:
            body: dict[str, Any] = {"json": payload}
            if file := request.file:
                if os.path.getsize(file.path) > LARGEST_FILE:
                    return Delivered(request, "refused", reason="Discord takes files of up to 10 MB")
                content = stack.enter_context(open(file.path, "rb"))
                body = {"data": {"payload_json": json.dumps(payload)}, "files": {"files[0]": (file.name, content)}}
            # Without `wait`, Discord answers before it knows whether the message was saved.
            target = httpx.URL(url).copy_merge_params({"wait": "true"})
            response = client.post(target, headers={"User-Agent": USER_AGENT}, timeout=timeout(60), **body)
    except httpx.HTTPError as error:
        return Delivered(request, "offline", reason=trouble(error))
    except OSError as error:
        return Delivered(request, "refused", reason=error.strerror or str(error))
    if response.is_success:
        return Delivered(request, "done", seconds=pause_asked(response))
    if response.status_code == 429:
        return Delivered(request, "wait", seconds=pause_asked(response), reason="rate limited")
    if response.status_code in (401, 404):
        return Delivered(request, "closed", reason=GONE)
    reason = f"HTTP {response.status_code}"
    return Delivered(request, "refused" if response.is_client_error else "offline", reason=reason)


class WebhookActor(FridayActor):
    def __init__(self, link: Link, shared: Shared) -> None:
        super().__init__(link, shared)
        self._gone = False

    def detail(self) -> str | None:
        return GONE if self._gone else None

    def receive(self, message: object) -> None:
        if not isinstance(message, Deliver):
            super().receive(message)
        elif self._gone:
            self.send(NOTIFIER, self._for_a_dead_hook(message))
        else:
            self.beside(lambda: self._post(message))

    def _post(self, request: Deliver) -> None:
        report = post(self.shared.http, self.settings.discord_webhook_url, request)
        # Discord blocks an address that keeps calling a dead webhook.
        if report.outcome == "closed" and not self._gone:
            self._gone = True
            self.send(NOTIFIER, Show(self.settings.home_chat, (f"⚠️ {GONE}",)))
        self.supervisor.send(NOTIFIER, self._for_a_dead_hook(request) if report.outcome == "closed" else report)

    def _for_a_dead_hook(self, request: Deliver) -> Delivered:
        """With no other destination, notifications wait for a start with a new webhook."""
        if self.settings.telegram_chat_id:
            return Delivered(request, "refused", reason=GONE)
        return Delivered(request, "wait", seconds=86400, reason=GONE)
