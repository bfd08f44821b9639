"""getUpdates over MTProto: what is pushed, with the gaps filled in.

Pushed updates are passed on at once. The saved position moves only by asking Telegram for the difference, and only
once all of that is in the inbox. So nothing is skipped, and the inbox drops what comes twice.
"""

import contextlib
import itertools
import json
import os
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pyrogram import raw, utils

from actors.channel.telegram.botapi import ApiError
from actors.channel.telegram.mtproto_updates import as_quoted, as_update, types
from actors.channel.telegram.updates import turn_id
from actors.common.storage.inbox import KEEP_SECONDS
from actors.common.storage.serialising import Json
from actors.common.storage.store import Store

functions: Any = raw.functions
requests = functions.updates


class Feed:
    def __init__(
        self,
        store: Store,
        name: str,
        folder: Path,
        every: float,
        invoke: Callable[[Any], Any],
        peer: Callable[[int], Any],
    ) -> None:
        self._store, self._key, self._every, self._invoke, self._peer = store, f"mtproto:{name}", every, invoke, peer
        self._saved = store.get(self._key) or "{}"
        # "pts", "qts" and "date", and for each supergroup its own count.
        self._position: dict[str, int] = json.loads(self._saved)
        self._changed = threading.Condition()
        self._fresh: dict[str, Json] = {}
        self._handed: list[Json] = []
        self._ids = itertools.count(1)
        self._behind, self._closed, self._checked_at = True, False, 0.0
        # Its date says when something last ran unrecorded. Setting a date takes no room on a full disk.
        self._marker = folder / "unrecorded"
        if not self._marker.exists():
            self._marker.touch(0o600)
            os.utime(self._marker, (0, 0))
        if (unrecorded := self._marker.stat().st_mtime) > float(store.get("rebuilt_at") or 0):
            store.set("rebuilt_at", str(unrecorded))

    @property
    def is_new(self) -> bool:
        return self._saved == "{}"

    def push(self, updates: Any) -> None:
        listed = getattr(updates, "updates", None) or [getattr(updates, "update", updates)]
        with self._changed:
            self._behind |= any(
                isinstance(update, types.UpdatesTooLong | types.UpdateChannelTooLong) for update in listed
            )
            self._add(listed, updates)
            self._changed.notify()

    def fell_behind(self) -> None:
        with self._changed:
            self._behind = True
            self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()

    def updates(self, fields: Json) -> list[Json]:
        self._handed = [update for update in self._handed if update["update_id"] >= (fields.get("offset") or 0)]
        if fields.get("limit") == 1:
            os.utime(self._marker, (time.time() + 2,) * 2)
            return []
        with self._changed:
            if not (self._handed or self._fresh) and (position := json.dumps(self._position)) != self._saved:
                self._store.set(self._key, position)
                self._saved = position
            due = min(fields["timeout"], self._checked_at + self._every - time.monotonic())
            news = self._changed.wait_for(
                lambda: self._handed or self._fresh or self._behind or self._closed, max(due, 0)
            )
            behind, self._behind = self._behind, False
        if not self._closed and (behind or (not news and fields["timeout"])):
            try:
                self._catch_up()
            except ApiError:
                self._behind = True
                raise
        with self._changed:
            fresh, self._fresh = sorted(self._fresh.values(), key=_order), {}
        known = set(map(_name, self._handed))
        for update in fresh:
            if "reply_to_message" in update.get("message", ()):
                self._fill_in_quoted(update["message"])
        self._handed += [{"update_id": next(self._ids), **update} for update in fresh if _name(update) not in known]
        return self._handed

    def _fill_in_quoted(self, message: Json) -> None:
        """A reply comes with only the id of what it answers, and not with its author, text or file."""
        wanted, chat = [types.InputMessageID(id=message["reply_to_message"]["message_id"])], message["chat"]["id"]
        with contextlib.suppress(ApiError):
            if chat < utils.ZERO_CHANNEL_ID:
                found = self._invoke(functions.channels.GetMessages(channel=self._channel(chat), id=wanted))
            else:
                found = self._invoke(functions.messages.GetMessages(id=wanted))
            users = {user.id: user for user in found.users}
            for quoted in found.messages:
                message["reply_to_message"] |= as_quoted(quoted, users)

    def _channel(self, chat: int) -> Any:
        peer = self._peer(chat)
        return types.InputChannel(channel_id=peer.channel_id, access_hash=peer.access_hash)

    def _add(self, listed: list[Any], holder: Any) -> None:
        users = {user.id: user for user in getattr(holder, "users", ())}
        for update in listed:
            if isinstance(update, types.UpdateNewChannelMessage) and hasattr(update.message, "date"):
                self._position.setdefault(str(utils.get_peer_id(update.message.peer_id)), update.pts - update.pts_count)
            # The inbox no longer knows whether anything older was handled.
            if (found := as_update(update, users)) and _order(found)[0] > time.time() - KEEP_SECONDS + 86400:
                self._fresh.setdefault(_name(found), found)

    def _take(self, difference: Any, position: dict[str, int]) -> None:
        with self._changed:
            self._add([*getattr(difference, "new_messages", ()), *getattr(difference, "other_updates", ())], difference)
            self._position |= position

    def _catch_up(self) -> None:
        while True:
            here = {name: self._position.get(name, 0) for name in ("pts", "qts", "date")}
            found = self._invoke(requests.GetDifference(**here) if "pts" in self._position else requests.GetState())
            state = getattr(found, "state", None) or getattr(found, "intermediate_state", found)
            # An empty difference moves only the date, which is not worth a write.
            self._take(
                found,
                {name: getattr(state, name, known) for name, known in here.items()} if hasattr(state, "pts") else {},
            )
            if not isinstance(found, types.updates.DifferenceSlice | types.updates.DifferenceTooLong):
                break
        for chat in [name for name in list(self._position) if name.startswith("-")]:
            self._catch_up_in(chat)
        self._checked_at = time.monotonic()

    def _catch_up_in(self, chat: str) -> None:
        channel, final = self._channel(int(chat)), False
        while not final:
            try:
                found = self._invoke(
                    requests.GetChannelDifference(
                        channel=channel, filter=types.ChannelMessagesFilterEmpty(), pts=self._position[chat], limit=1000
                    )
                )
            except ApiError as error:
                if error.code in (0, 429):
                    raise
                # The bot has left it.
                del self._position[chat]
                return
            self._take(found, {chat: getattr(found, "dialog", found).pts})
            final = found.final or isinstance(found, types.updates.ChannelDifferenceEmpty)


def _name(update: Json) -> str:
    if edited := update.get("edited_message"):
        return f"{turn_id(edited)}.{edited['edit_date']}"
    return turn_id(update["message"]) if "message" in update else str(update["callback_query"]["id"])


def _order(update: Json) -> tuple[float, int]:
    return (update["message"]["date"], update["message"]["message_id"]) if "message" in update else (float("inf"), 0)
