"""Following each turn in a chat from its placeholder to its answer."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from actors.common.runtime.actor import FridayActor
from actors.common.storage.commands import Commands
from actors.common.text.quantities import duration
from actors.messages import PLACEHOLDER, RING_AFTER, Bookmark, Deliver, Delivered, Response, Show, Turn, Working, new_id
from actors.notifier.outbox import Lane
from actors.notifier.render import flatten
from actors.notifier.send_queue import SendQueue
from supervisors.timers import Timer

# An answer that is ready sooner is one API call.
SLOW_AFTER = 0.3
TYPING_EVERY = 4
# Showing that FRIDAY types costs a request each time, and says little once a job is known to be long.
MOST_TYPING = 60


@dataclass
class _OpenTurn:
    chat: str
    turn: Turn
    key: str
    slow_at: float
    timer: Timer
    waiting: bool = False
    shown: bool = False
    # Other messages have come below its placeholder, so the answer must be sent anew to be seen.
    buried: bool = False


class Turns:
    def __init__(self, notifier: FridayActor, send_queue: SendQueue, pump: Callable[[], None]) -> None:
        self._notifier = notifier
        self._send_queue = send_queue
        self._outbox = send_queue.outbox
        self._pump = pump
        self._turns: dict[str, _OpenTurn] = {}
        self._open_keys: set[str] = set()
        self._typed_at: dict[str, float] = {}

    def working(self, message: Working) -> None:
        turn = message.turn
        if earlier := self._turns.get(turn.id):
            earlier.timer.cancel()
        timer = self._notifier.later(SLOW_AFTER, lambda: self._slow(turn.id))
        self._turns[turn.id] = opened = _OpenTurn(message.chat, turn, message.key or turn.id, timer.due, timer)
        if earlier and earlier.key == opened.key:
            opened.shown = earlier.shown
            opened.buried = earlier.buried

    def show(self, show: Show) -> None:
        opened = self._turns.get(show.turn.id) if show.turn else None
        if opened:
            opened.waiting = bool(show.awaits)
            opened.shown |= show.key == opened.key
            opened.buried |= opened.shown and show.key != opened.key
        if show.stage != "preview":
            self._notifier.store.transact(lambda: self._queue_and_mark(show))
        elif pieces := self._pieces(show):
            self._open_keys.add(show.key)
            request = Deliver(
                show.chat,
                "text",
                pieces[-1],
                buttons=show.buttons,
                quote=show.turn.message if show.turn else None,
                key=show.key,
                receipt_to=show.receipt_to,
                is_placeholder=show.is_placeholder,
            )
            self._send_queue.preview(request, opened.slow_at if opened and show.awaits in (None, "turn") else 0)

    def answer(self, response: Response, show: Show) -> None:
        """The answer is queued in the transaction that marks its turn as done."""
        chat, turn, reply = response.chat, response.turn, response.reply
        opened = self._turns.pop(turn.id, None)
        if opened:
            opened.timer.cancel()

        def record() -> None:
            if response.secret and not reply.keep_message and turn.message:
                self._outbox.add("side", Deliver(chat, "delete", message=turn.message, secret=True))
            if reply.removes_buttons and turn.pressed:
                self._outbox.add("side", Deliver(chat, "disarm", message=turn.pressed))
            if reply.replaces_pressed and turn.pressed and not self._send_queue.posted.find(show.key):
                self._send_queue.posted.remember(show.key, chat, turn.pressed, placeholder=False)
            if reply.as_new_message:
                self._queue(self._below(replace(show, key=opened.key) if opened else show), quote=True)
            else:
                self._queue(replace(show, ring=True) if reply.rings or (opened and opened.buried) else show)
            took = time.monotonic() - opened.slow_at + SLOW_AFTER if opened and not opened.buried else 0
            if took > RING_AFTER and reply.body and not (reply.as_new_message or reply.rings):
                ending = f"{'✅ Finished' if reply.ok else '❌ Ended'} after {duration(took)}."
                self._queue(Show(chat, (ending,), turn=turn), quote=True)
            self._notifier.inbox.finish(turn.id)
            self.mark(reply.bookmark)

        self._notifier.store.transact(record)

    def mark(self, bookmark: Bookmark | None) -> None:
        if bookmark:
            Commands(self._notifier.store).move(bookmark)

    def _queue_and_mark(self, show: Show) -> None:
        self._queue(show)
        self.mark(show.bookmark)

    def delivered(self, report: Delivered) -> None:
        self._send_queue.settle(report, time.monotonic(), self._open_keys.__contains__)
        request = report.request
        # A new message clears the typing indicator.
        is_new_preview = report.outcome == "done" and request.row is None and request.key and not request.message
        if is_new_preview and any(opened.key == request.key and not opened.waiting for opened in self._turns.values()):
            self._type(request.chat)

    def _pieces(self, show: Show) -> list[str]:
        shared = self._notifier.shared
        channel = shared.channel_for(show.chat)
        return channel.pieces(flatten(show.body, shared.redact.own)) if channel else []

    def _slow(self, turn_id: str) -> None:
        opened = self._turns[turn_id]
        if not opened.shown and not opened.waiting:
            self.show(Show(opened.chat, (PLACEHOLDER,), opened.key, "preview", opened.turn, is_placeholder=True))
        self._keep_typing(opened)
        self._pump()

    def _keep_typing(self, opened: _OpenTurn) -> None:
        if not opened.waiting and time.monotonic() - self._typed_at.get(opened.chat, 0) > TYPING_EVERY / 2:
            self._type(opened.chat)
        if time.monotonic() - opened.slow_at < MOST_TYPING:
            opened.timer = self._notifier.later(TYPING_EVERY, lambda: self._keep_typing(opened))

    def _type(self, chat: str) -> None:
        self._typed_at[chat] = now = time.monotonic()
        self._send_queue.show_typing(chat, now)

    def _below(self, show: Show) -> Show:
        """As a message of its own, which leaves what the turn has shown unless that only held its place."""
        posted = self._send_queue.posted.find(show.key)
        if not posted or posted["placeholder"]:
            return replace(show, ring=True)
        self._close_key(show.key)
        self._outbox.add("side", Deliver(show.chat, "disarm", message=posted["message"], key=show.key))
        return replace(show, key=new_id())

    def _queue(self, show: Show, *, quote: bool = False) -> None:
        """The first piece takes the key's place in the chat; the last carries the buttons."""
        pieces = self._pieces(show)
        previewed = self._send_queue.has_preview(show.key)
        self._close_key(show.key)
        posted = self._send_queue.posted.find(show.key)
        queued = self._outbox.withdraw(show.key)
        # An edit that answers nobody need not stand in line with answers.
        tidying = posted and not (queued or show.ring or show.turn) and len(pieces) == 1
        for number, text in enumerate(pieces):
            request = Deliver(show.chat, "text", text, buttons=show.buttons if number == len(pieces) - 1 else ())
            if number:
                self._outbox.add("main", request)
                continue
            request = replace(request, key=show.key, quote=show.turn.message if quote and show.turn else None)
            lane: Lane = "side" if tidying else "main"
            self._outbox.add(lane, request, ring=show.ring, closes=show.stage == "final", receipt_to=show.receipt_to)
        if not pieces and (posted or previewed):
            self._outbox.add("side", Deliver(show.chat, "delete", key=show.key))
        for file in show.files:
            # Without text, the file itself is what a receipt is for.
            key, receipt_to = (show.key, show.receipt_to) if show.receipt_to and not pieces else (None, None)
            request = Deliver(show.chat, "file", file=file, key=key)
            self._outbox.add("upload", request, closes=bool(key), receipt_to=receipt_to)

    def _close_key(self, key: str) -> None:
        self._open_keys.discard(key)
        self._send_queue.drop_preview(key)
