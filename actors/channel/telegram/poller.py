"""Long polling: one request in flight, a deadline on each, and backoff on faults."""

import contextlib
import itertools
import threading
import time
from collections.abc import Callable
from enum import StrEnum
from typing import Protocol

import structlog

from actors.channel.telegram.botapi import ApiError
from actors.channel.telegram.intake import Intake, addressed_to_us, join_album, mark_bursts
from actors.channel.telegram.source import Source
from actors.channel.telegram.updates import WANTED_UPDATES, is_for_another_bot, read_edit, read_message, read_press
from actors.common.runtime.retry import backoff, retry
from actors.common.settings import Settings
from actors.common.storage.serialising import Json
from actors.common.text.quantities import duration
from actors.messages import Incoming, Pressed

log = structlog.get_logger()

LONGEST_BACKOFF = 15
# Telegram gives a poll only one update if it has the offset of one in the last half second, and holds an empty one for
# three seconds if it has that of one in the last three.
SAME_OFFSET_PAUSE = 0.7
SAME_OFFSET_HOLD = 3
# After working through a backlog for this long, look whether /cancel or /lock has come meanwhile.
LOOK_AGAIN_AFTER = 0.5
# Only one thread runs at a time, so the next poll lets a quick answer leave first.
ANSWER_FIRST = 0.008
# A backlog is answered in order, so each message waits for the one before it, but not for a slow command.
PATIENCE, PATIENCE_ONCE_SLOW = 1.5, 0.35


class Trouble(StrEnum):
    BAD_TOKEN = "Telegram rejects the bot token. Get it again from @BotFather and set FRIDAY_TELEGRAM_TOKEN."
    SECOND_POLLER = (
        "Another program is polling with this bot token, so messages may not reach me. "
        "Stop it; if it is not yours, revoke the token with @BotFather."
    )
    WEBHOOK = (
        "A webhook is set for this bot, so Telegram sends your messages there and not to me. "
        "Remove it with the Bot API's deleteWebhook; if it is not yours, revoke the token with @BotFather."
    )


class Listener(Protocol):
    def connected(self) -> None: ...
    def troubled(self, cause: str) -> None: ...
    def pressed(self, query_id: str) -> None: ...


def cause_of(error: ApiError) -> str:
    if error.code in (401, 404):
        return Trouble.BAD_TOKEN
    if error.code == 409:
        return Trouble.WEBHOOK if "webhook" in str(error).lower() else Trouble.SECOND_POLLER
    return f"Telegram cannot be reached ({error})."


def _album(update: Json) -> object:
    return update.get("message", {}).get("media_group_id")


class Poller:
    def __init__(self, settings: Settings, intake: Intake, source: Source, listener: Listener) -> None:
        self._intake, self._source, self._listener = intake, source, listener
        self._seconds = settings.telegram_poll_seconds
        self._closed = threading.Event()
        self._offset: int | None = None
        self._bot_name = ""
        self._patience = PATIENCE
        self._polled_at: float | None = None
        self.trouble: str | None = None

    def detail(self) -> str:
        age = f"last poll {duration(time.monotonic() - self._polled_at)} ago" if self._polled_at else "no poll yet"
        return f"{age}. {self.trouble}" if self.trouble else age

    def close(self) -> None:
        self._closed.set()
        self._source.hang_up()

    def run(self) -> None:
        with contextlib.closing(self._source):
            if not self._persist(self._introduce):
                return
            while self._persist(self._poll):
                pass
            self._intake.secure()

    def drain(self) -> None:
        """Take what is waiting, as far as that works, and no more."""
        with contextlib.closing(self._source), contextlib.suppress(ApiError):
            self._seconds = 2
            self._introduce()
            while self._take(self._fetch(0)):
                pass

    def _persist(self, step: Callable[[], None]) -> bool:
        """Try until it works, or the poller is closed."""

        def wait_after(error: ApiError, failures: int) -> float | None:
            if self._closed.is_set():
                return None
            if cause_of(error) != self.trouble:
                self.trouble = cause_of(error)
                self._listener.troubled(self.trouble)
            wait = max(backoff(failures, 0.1, LONGEST_BACKOFF), 1 if error.code == 409 else 0)
            return float(error.parameters.get("retry_after", wait))

        if self._closed.is_set():
            return False
        try:
            retry(step, ApiError, wait_after, self._closed.wait)
        except ApiError:
            return False
        if self.trouble:
            self.trouble = None
            self._listener.connected()
        return True

    def _call(self, method: str, fields: Json, wait: float = 0) -> object:
        return self._source.poll(method, fields, max(wait, SAME_OFFSET_HOLD) + min(10, 2 * self._seconds))

    def _introduce(self) -> None:
        me = self._call("getMe", {})
        self._bot_name = me.get("username", "") if isinstance(me, dict) else ""
        self.trouble = None
        self._listener.connected()

    def _fetch(self, wait: float) -> list[Json]:
        fields = {"offset": self._offset, "timeout": int(wait), "allowed_updates": WANTED_UPDATES}
        updates = self._call("getUpdates", fields, wait)
        # After an idle week Telegram picks a random next id, which an old offset could skip.
        self._offset = None
        self._polled_at = time.monotonic()
        return updates if isinstance(updates, list) else []

    def _poll(self) -> None:
        # The first poll, and the first after a fault, returns at once to show that the wire works.
        updates = self._fetch(self._seconds if self._polled_at and not self.trouble else 0)
        seen = 0
        # The parts of an album arrive separately, with no mark on the last.
        while len(updates) > seen and _album(updates[-1]) and not self._closed.wait(SAME_OFFSET_PAUSE):
            seen = len(updates)
            updates = max(updates, self._fetch(0), key=len)
        if self._take(updates):
            self._closed.wait(ANSWER_FIRST)

    def _take(self, updates: list[Json]) -> bool:
        groups = [list(group) for _, group in itertools.groupby(updates, lambda u: _album(u) or u["update_id"])]
        events = self._intake.mark_overtaken(mark_bursts([self._read(group) for group in groups]))
        began = time.monotonic()
        for group, event in zip(groups, events, strict=True):
            if self._closed.is_set():
                return False
            if time.monotonic() - began > LOOK_AGAIN_AFTER and self._offset and event and not event.turn.overtaken_by:
                break
            self._offset = group[-1]["update_id"] + 1
            if isinstance(event, Pressed):
                self._listener.pressed(group[0]["callback_query"]["id"])
            is_last = group is groups[-1]
            if event and not self._intake.take(event, self._acknowledge, 0 if is_last else self._patience):
                self._patience = PATIENCE_ONCE_SLOW
            if is_last:
                self._patience = PATIENCE
        if updates:
            self._intake.secure()
        return bool(updates)

    def _acknowledge(self) -> bool:
        def confirm() -> None:
            self._call("getUpdates", {"offset": self._offset, "limit": 1, "timeout": 0})

        return self._persist(confirm)

    def _read(self, group: list[Json]) -> Incoming | Pressed | None:
        with contextlib.suppress(KeyError, TypeError, AttributeError):
            if query := group[0].get("callback_query"):
                return read_press(self._intake, query)
            if edited := group[0].get("edited_message"):
                edit = None if is_for_another_bot(edited, self._bot_name) else read_edit(self._intake, edited)
                return addressed_to_us(edit, self._bot_name) if edit else None
            offset = self._source.clock_offset()
            messages = (update["message"] for update in group if "message" in update)
            ours = (message for message in messages if not is_for_another_bot(message, self._bot_name))
            read = (read_message(self._intake, message, offset) for message in ours)
            parts = [part for part in read if part]
            return addressed_to_us(join_album(parts), self._bot_name) if parts else None
        log.warning("malformed update skipped", update=group[0]["update_id"])
        return None
