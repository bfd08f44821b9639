"""Decides which API call goes next, and what follows from its outcome: order, pacing and retries."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import structlog

from actors.common.runtime.actor import Shared
from actors.common.runtime.channel import Channel
from actors.common.runtime.retry import backoff
from actors.messages import Deliver, Delivered, Posted
from actors.notifier.message_ids import MessageIds
from actors.notifier.outbox import Outbox, Row

log = structlog.get_logger()

LONGEST_BACKOFF = 15
# Seconds. Where a round trip takes longer than this, a file leaves this long after the text that announces it.
TEXT_HEAD_START = 0.1


@dataclass
class _Preview:
    request: Deliver
    not_before: float


class SendQueue:
    """Rows come from the outbox. Previews live here alone: only the latest for a key is worth sending."""

    def __init__(
        self,
        shared: Shared,
        dispatch: Callable[[Deliver], bool],
        receipt: Callable[[str, Posted], None],
    ) -> None:
        self._shared = shared
        self._dispatch = dispatch
        self._receipt = receipt
        self.outbox = Outbox(shared.store)
        self.posted = MessageIds(shared.store)
        self._previews: dict[str, _Preview] = {}
        self._previewing: dict[str, str | None] = {}
        self._next_preview: dict[str, float] = {}
        # For each chat, the row that left last, and when.
        self._latest_text: dict[str, tuple[int, float]] = {}
        self._quickest_trip: dict[str, float] = {}
        self._muted_until: dict[str, float] = {}
        self._backoff: dict[tuple[str, str], tuple[int, float]] = {}

    def preview(self, request: Deliver, not_before: float) -> None:
        assert request.key
        self._previews[request.key] = _Preview(request, not_before)

    def drop_preview(self, key: str) -> None:
        self._previews.pop(key, None)

    def has_preview(self, key: str) -> bool:
        return key in self._previews or key in self._previewing.values()

    def show_typing(self, chat: str, now: float) -> None:
        if now >= self._muted_until.get(self._room(chat), 0):
            self._dispatch(Deliver(chat, "typing"))

    def forget_backoff(self) -> None:
        self._backoff.clear()

    def pump(self, now: float) -> float:
        """Dispatch what may go now, and return when to look again."""
        wake = math.inf
        busy_chats, busy_keys = set(), set(self._previewing.values()) - {None}
        for row in self.outbox.heads():
            chat, key = row.request.chat, row.request.key
            blocked = row.flying or key in busy_keys
            busy_keys |= {key} - {None}
            ready_at = max(self._muted_until.get(self._room(chat), 0), self._backoff.get((chat, row.lane), (0, 0.0))[1])
            if row.lane == "main":
                busy_chats.add(chat)
            elif row.lane == "upload" and chat in busy_chats:
                ready_at = max(ready_at, self._may_follow_text_at(row))
            if not blocked and ready_at > now:
                wake = min(wake, ready_at)
            elif not blocked and self._dispatch(row.request if row.ring else self._aimed(row.request)):
                self.outbox.set_flying(row.id, True)
                if row.lane == "main":
                    self._latest_text[chat] = (row.id, now)
        for key, preview in list(self._previews.items()):
            room = self._room(preview.request.chat)
            if room in self._previewing or preview.request.chat in busy_chats or key in busy_keys:
                continue
            ready_at = max(preview.not_before, self._muted_until.get(room, 0), self._next_preview.get(room, 0))
            if ready_at > now:
                wake = min(wake, ready_at)
            elif self._dispatch(self._aimed(self._previews.pop(key).request)):
                self._previewing[room] = key
        return wake

    def _may_follow_text_at(self, file: Row) -> float:
        """A reply's rows are queued together, so the one before a file is its own last text."""
        text_id, left_at = self._latest_text.get(file.request.chat, (0, 0.0))
        is_far = self._quickest_trip.get(file.request.chat, 0) > TEXT_HEAD_START
        return left_at + TEXT_HEAD_START if is_far and text_id == file.id - 1 else math.inf

    def settle(self, report: Delivered, now: float, still_open: Callable[[str], bool]) -> None:
        request = report.request
        text_id, left_at = self._latest_text.get(request.chat, (0, 0.0))
        if request.row == text_id and report.outcome == "done":
            self._quickest_trip[request.chat] = min(now - left_at, self._quickest_trip.get(request.chat, math.inf))
        if report.seconds:
            self._muted_until[self._room(request.chat)] = now + report.seconds
        if request.row is not None:
            if row := self.outbox.find(request.row):
                self._shared.store.transact(lambda: self._settle_row(row, report, now))
        elif request.key:
            self._settle_preview(request.key, report, now, still_open)

    def _channel(self, chat: str) -> Channel:
        channel = self._shared.channel_for(chat)
        assert channel, "only a channel's chats have a queue"
        return channel

    def _room(self, chat: str) -> str:
        return self._channel(chat).room_of(chat)

    def _plainer(self, request: Deliver) -> Deliver:
        if request.file:
            return replace(request, file=replace(request.file, photo=False, voice=False))
        return replace(request, text=self._channel(request.chat).without_markup(request.text), html=False)

    def _redirected(self, request: Deliver) -> Deliver | None:
        if request.redirected or request.op not in ("text", "file"):
            return None
        chat = self._channel(request.chat).chat_instead_of(request)
        return (
            replace(request, chat=chat, message=None, quote=None, key=None, row=None, redirected=True) if chat else None
        )

    def _aimed(self, request: Deliver) -> Deliver:
        """Text for a key that is in the chat already becomes an edit."""
        posted = self.posted.find(request.key) if request.key else None
        return replace(request, message=posted["message"]) if posted else request

    def _settle_preview(self, key: str, report: Delivered, now: float, still_open: Callable[[str], bool]) -> None:
        request, room = report.request, self._room(report.request.chat)
        self._previewing.pop(room, None)
        gap = self._channel(room).seconds_between_previews(room)
        self._next_preview[room] = now + (5 * gap if report.outcome == "offline" else gap)
        if report.outcome == "done" and report.message:
            self.posted.remember(key, request.chat, report.message, placeholder=request.is_placeholder)
            if request.receipt_to:
                self._receipt(request.receipt_to, Posted(key, report.message))
        elif report.outcome == "gone":
            self.posted.forget(key)
        if report.outcome in ("wait", "offline", "gone", "markup") and key not in self._previews and still_open(key):
            self.preview(replace(self._plainer(request) if report.outcome == "markup" else request, message=None), now)

    def _settle_row(self, row: Row, report: Delivered, now: float) -> None:
        request, lane = row.request, (row.request.chat, row.lane)
        failures, _ = self._backoff.pop(lane, (0, 0.0))
        if report.outcome == "offline":
            self._backoff[lane] = (failures + 1, now + backoff(failures + 1, 0.1, LONGEST_BACKOFF))
        elif report.outcome == "markup":
            self.outbox.rewrite(row, self._plainer(request))
        elif report.outcome == "gone" and request.op == "text" and request.key:
            self.posted.forget(request.key)
        elif report.outcome != "wait":
            self._conclude(row, report)
            return
        if self.outbox.outdated(row):
            self.outbox.remove(row.id)
        else:
            self.outbox.set_flying(row.id, False)

    def _conclude(self, row: Row, report: Delivered) -> None:
        request = row.request
        self.outbox.remove(row.id)
        # An open question or prompt could not be answered from elsewhere.
        elsewhere = self._redirected(request) if report.outcome == "closed" and row.closes else None
        if elsewhere:
            self.outbox.add(row.lane, elsewhere)
        elif request.file and Path(request.file.path).parent == self._shared.settings.spool_dir:
            Path(request.file.path).unlink(missing_ok=True)
        if report.outcome in ("refused", "closed") and not elsewhere:
            log.warning("delivery refused", op=request.op, chat=request.chat, reason=report.reason)
            if excuse := _excuse(request, report.reason):
                self.outbox.add("main", Deliver(request.chat, "text", excuse, html=False))
        if not request.key:
            return
        if row.ring and report.message and (old := self.posted.find(request.key)):
            self.outbox.add("side", Deliver(request.chat, "delete", message=old["message"]))
        if row.closes:
            self.posted.forget(request.key)
        elif report.message:
            self.posted.remember(request.key, request.chat, report.message, placeholder=False)
        if row.receipt_to:
            self._receipt(row.receipt_to, Posted(request.key, report.message))


def _excuse(request: Deliver, reason: str) -> str | None:
    if request.file:
        return f"⚠️ I could not send {request.file.name}: {reason}"
    if request.secret and "not found" not in reason:
        return "⚠️ I could not delete a message. If it holds a password or PIN, delete it yourself."
    return None
