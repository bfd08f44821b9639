"""The notifier: follows each turn from placeholder to answer, and queues what is to be said."""

import contextlib
import math
import time
from dataclasses import dataclass, replace

from actors.common.runtime import clock
from actors.common.runtime.actor import FridayActor, Shared
from actors.common.runtime.events import LATE_AFTER, Event, Events
from actors.common.text.formatting import count, duration, italic, lines
from actors.common.text.splitting import split
from actors.messages import (
    AGENT,
    CONTROL,
    DISCORD,
    NOTIFIER,
    TELEGRAM,
    TERMINAL,
    Deliver,
    Delivered,
    Online,
    Posted,
    Print,
    Published,
    Result,
    Settled,
    Show,
    Turn,
    TurnState,
    Working,
    new_id,
)
from actors.notifier.fanout import LATE, as_of, calls_for, destinations
from actors.notifier.outbox import Lane
from actors.notifier.render import flatten, to_html
from actors.notifier.send_queue import PLACEHOLDER, SendQueue
from supervisors.actor import Link
from supervisors.spec import Undelivered
from supervisors.timers import Timer

# An answer that is ready sooner is one API call.
SLOW_AFTER = 0.3
TYPING_EVERY = 4
RING_AFTER = 45
HOUSEKEEPING_EVERY = 600
TEND_STORE_EVERY = 10
# How long calls that a crashed notifier had dispatched may take to report.
ORPHAN_GRACE = 20
SPOOL_KEEP_SECONDS = 86400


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


class NotifierActor(FridayActor):
    def __init__(self, link: Link, shared: Shared) -> None:
        super().__init__(link, shared)
        self._send_queue = SendQueue(self.store, self.settings, self._dispatch, self.send)
        self._outbox = self._send_queue.outbox
        self._turns: dict[str, _OpenTurn] = {}
        self._open_keys: set[str] = set()
        self._typed_at: dict[str, float] = {}
        self._wake: Timer | None = None
        self._events = Events(self.store)
        # Events that the terminal has been offered, and has not yet confirmed.
        self._offered: set[str] = set()
        # The key of each receipt that the control socket awaits, and the last row that must go before it.
        self._awaited_rows: list[tuple[int, str]] = []

    def open(self) -> None:
        self.store.announce = self._announce
        while self.store.early_news:
            self._announce(self.store.early_news.pop(0))
        orphans = {row.id for row in self._outbox.heads() if row.flying}
        self.later(ORPHAN_GRACE, lambda: self._ground(orphans))
        self.later(5, self._housekeep)
        self.later(TEND_STORE_EVERY, self._tend_store)
        self._take_events()
        self._pump()

    def detail(self) -> str | None:
        queued = self._outbox.size()
        return f"{count(queued, 'message')} queued" if queued else None

    def receive(self, message: object) -> None:
        match message:
            case Working():
                self._working(message)
                return
            case Show():
                self._show(message)
            case Result():
                self._result(message)
            case Delivered():
                self._delivered(message)
            case Undelivered(Deliver() as request, _, reason):
                self._delivered(Delivered(request, "offline", reason=reason))
            case Online():
                self._send_queue.forget_backoff()
                self._take_events()
            case Published(on_delivery):
                self._take_events()
                if on_delivery:
                    self._awaited_rows.append((self._outbox.last_id(), on_delivery))
            case Posted(key, shown):
                self._offered.discard(key)
                if shown:
                    self._events.remove(key)
            case _:
                super().receive(message)
        self._pump()

    def _working(self, message: Working) -> None:
        turn = message.turn
        if message.chat == TERMINAL:
            self.send(CONTROL, Print(turn, "working", after=message.after))
            return
        if earlier := self._turns.get(turn.id):
            earlier.timer.cancel()
        timer = self.later(SLOW_AFTER, lambda: self._slow(turn.id))
        self._turns[turn.id] = opened = _OpenTurn(message.chat, turn, message.key or turn.id, timer.due, timer)
        if earlier and earlier.key == opened.key:
            opened.shown, opened.buried = earlier.shown, earlier.buried

    def _slow(self, turn_id: str) -> None:
        opened = self._turns[turn_id]
        if not opened.shown and not opened.waiting:
            self._show(Show(opened.chat, (PLACEHOLDER,), opened.key, "preview", opened.turn))
        self._keep_typing(opened)
        self._pump()

    def _keep_typing(self, opened: _OpenTurn) -> None:
        if not opened.waiting and time.monotonic() - self._typed_at.get(opened.chat, 0) > TYPING_EVERY / 2:
            self._type(opened.chat)
        opened.timer = self.later(TYPING_EVERY, lambda: self._keep_typing(opened))

    def _type(self, chat: str) -> None:
        self._typed_at[chat] = now = time.monotonic()
        if not self._send_queue.muted(chat, now):
            self._dispatch(Deliver(chat, "typing"))

    def _result(self, result: Result) -> None:
        call, reply = result.call, result.reply
        heard = [("🎤 ", italic(call.turn.heard))] * bool(call.turn.heard)
        body = lines(*heard, *[""] * bool(heard and reply.body), *[reply.body] * bool(reply.body))
        show = Show(call.chat, body, reply.key or call.turn.id, turn=call.turn, buttons=reply.buttons)
        # The agent needs to know which message is which, for when the owner replies to one.
        tells_agent = self.settings.has_model and AGENT in self.supervisor and call.chat != TERMINAL
        show = replace(show, files=reply.files, receipt_to=AGENT if tells_agent else None)
        if call.chat == TERMINAL:
            self._print(show, "done" if reply.ok else "failed")
            return
        opened = self._turns.pop(call.turn.id, None)
        if opened:
            opened.timer.cancel()
            if reply.apart:
                show = replace(show, key=opened.key)

        def record() -> None:
            if call.secret and not reply.keep_message and call.turn.message:
                self._outbox.add("side", Deliver(call.chat, "delete", message=call.turn.message, secret=True))
            if reply.spent and call.turn.pressed:
                self._outbox.add("side", Deliver(call.chat, "disarm", message=call.turn.pressed))
            if reply.apart:
                self._queue(self._apart(show), quote=True)
            else:
                self._queue(replace(show, ring=bool(opened and opened.buried)))
            # An edit makes no sound, and by now the owner has put the phone away.
            if (
                opened
                and not (opened.buried or reply.apart)
                and (took := time.monotonic() - opened.slow_at) > RING_AFTER
            ):
                ending = f"{'✅ Finished' if reply.ok else '❌ Ended'} after {duration(took)}."
                self._queue(Show(call.chat, (ending,), turn=call.turn), quote=True)
            self.inbox.finish(call.turn.id)

        self.store.transact(record)
        self._pump()
        self._settled(call.turn)

    def _apart(self, show: Show) -> Show:
        posted = self._send_queue.posted.find(show.key)
        if not posted or posted["placeholder"]:
            return replace(show, ring=True)
        self._close_key(show.key)
        self._outbox.add("side", Deliver(show.chat, "disarm", message=posted["message"], key=show.key))
        return replace(show, key=new_id())

    def _show(self, show: Show) -> None:
        if show.chat == TERMINAL:
            self._print(show, "waiting" if show.awaits else "working" if show.stage == "preview" else None)
            return
        opened = self._turns.get(show.turn.id) if show.turn else None
        if opened:
            opened.waiting = bool(show.awaits)
            opened.shown |= show.key == opened.key
            opened.buried |= opened.shown and show.key != opened.key
        if show.stage != "preview":
            self.store.transact(lambda: self._queue(show))
        elif pieces := list(split(flatten(show.body, self.shared.redact.own))):
            self._open_keys.add(show.key)
            quote = show.turn.message if show.turn else None
            request = Deliver(show.chat, "text", to_html(pieces[-1]), buttons=show.buttons, quote=quote, key=show.key)
            self._send_queue.preview(request, opened.slow_at if opened and show.awaits in (None, "turn") else 0)
        if show.awaits and show.turn:
            self._settled(show.turn)

    def _queue(self, show: Show, *, quote: bool = False) -> None:
        """The first piece takes the key's place in the chat; the last carries the buttons."""
        pieces = [to_html(piece) for piece in split(flatten(show.body, self.shared.redact.own))]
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
            self._outbox.add("upload", Deliver(show.chat, "file", file=file))

    def _take_events(self) -> None:
        """With nowhere else to go, an event waits in the store for a terminal chat to show it."""
        for event in self.store.transact(self._queue_events):
            remote = bool(destinations(self.settings, event.chat))
            if event.key not in self._offered and (event.chat == TERMINAL or not remote):
                self._offered |= set() if remote else {event.key}
                body = (*[LATE] * (clock.now() - event.due > LATE_AFTER), *event.body)
                show = Show(TERMINAL, body, event.key, buttons=event.buttons, files=event.files)
                self._print(replace(show, receipt_to=None if remote else self.name), None)

    def _queue_events(self) -> list[Event]:
        events = self._events.pending()
        for event in (event for event in events if destinations(self.settings, event.chat)):
            for request in calls_for(event, self.settings, self.shared.redact.own):
                if request.key:
                    self._outbox.withdraw(request.key)
                self._outbox.add("upload" if request.file else "main", request)
            self._events.remove(event.key)
        return events

    def _close_key(self, key: str) -> None:
        self._open_keys.discard(key)
        self._send_queue.drop_preview(key)

    def _print(self, show: Show, state: TurnState | None) -> None:
        spans = tuple(flatten(show.body, self.shared.redact.own))
        self.send(CONTROL, Print(show.turn, state, show, spans))

    def _delivered(self, report: Delivered) -> None:
        self._send_queue.settle(report, time.monotonic(), self._open_keys.__contains__)
        request = report.request
        # A new message clears the typing indicator.
        is_new_preview = report.outcome == "done" and request.row is None and request.key and not request.message
        if is_new_preview and any(opened.key == request.key and not opened.waiting for opened in self._turns.values()):
            self._type(request.chat)

    def _dispatch(self, request: Deliver) -> bool:
        wire = DISCORD if request.chat == DISCORD else TELEGRAM
        if wire not in self.supervisor:
            return False
        if request.due:
            request = as_of(request, clock.now(), quiet=clock.is_quiet(self.shared))
        if request.op == "delete" and request.message is None:
            # Its placeholder never reached the chat.
            self.send(NOTIFIER, Delivered(request, "done"))
        else:
            self.send(wire, request)
        return True

    def _settled(self, turn: Turn) -> None:
        if TELEGRAM in self.supervisor:
            self.send(TELEGRAM, Settled(turn.id))

    def _pump(self) -> None:
        now = time.monotonic()
        wake_at = self._send_queue.pump(now)
        for awaited in [awaited for awaited in self._awaited_rows if not self._outbox.has_events_up_to(awaited[0])]:
            self._awaited_rows.remove(awaited)
            self.send(CONTROL, Posted(awaited[1], None))
        if self._wake:
            self._wake.cancel()
        self._wake = self.later(wake_at - now, self._pump) if wake_at < math.inf else None

    def _ground(self, row_ids: set[int]) -> None:
        for row_id in row_ids:
            self._outbox.set_flying(row_id, False)
        self._pump()

    def _announce(self, news: str) -> None:
        self.log.warning(news)
        self.supervisor.send(NOTIFIER, Show(self.settings.home_chat, (news,)))

    def _tend_store(self) -> None:
        self.store.recover()
        self.later(TEND_STORE_EVERY, self._tend_store)

    def _housekeep(self) -> None:
        self.inbox.prune()
        self._send_queue.posted.prune()
        wanted = self._outbox.files()
        for path in self.settings.spool_dir.glob("*"):
            with contextlib.suppress(OSError):
                if str(path) not in wanted and time.time() - path.stat().st_mtime > SPOOL_KEEP_SECONDS:
                    path.unlink()
        self.later(HOUSEKEEPING_EVERY, self._housekeep)
