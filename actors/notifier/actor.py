"""The notifier: takes what is to be said, and sends it to a chat's channel by way of the outbox, or to the terminal."""

import contextlib
import math
import time
from dataclasses import replace

from actors.common.runtime import clock
from actors.common.runtime.actor import FridayActor, Shared
from actors.common.runtime.channel import Channel
from actors.common.runtime.events import LATE_AFTER, Event, Events
from actors.common.text.formatting import italic, paragraphs, plain
from actors.common.text.quantities import count
from actors.messages import (
    AGENT,
    CONTROL,
    NOTIFIER,
    ROUTER,
    TERMINAL,
    Deliver,
    Delivered,
    Online,
    Posted,
    Print,
    Published,
    Response,
    Result,
    Settled,
    Show,
    Told,
    Turn,
    TurnState,
    Working,
)
from actors.notifier.fanout import LATE, as_of, calls_for, destinations
from actors.notifier.render import flatten
from actors.notifier.send_queue import SendQueue
from actors.notifier.turns import Turns
from supervisors.actor import Link
from supervisors.spec import Undelivered
from supervisors.timers import Timer

HOUSEKEEPING_EVERY = 600
TEND_STORE_EVERY = 10
# How long calls that a crashed notifier had dispatched may take to report.
ORPHAN_GRACE = 20
SPOOL_KEEP_SECONDS = 86400


class NotifierActor(FridayActor):
    def __init__(self, link: Link, shared: Shared) -> None:
        super().__init__(link, shared)
        self._send_queue = SendQueue(shared, self._dispatch, self.send)
        self._outbox = self._send_queue.outbox
        self._turns = Turns(self, self._send_queue, self._pump)
        self._wake: Timer | None = None
        self._events = Events(self.store)
        # Events that the terminal has been offered, and has not yet confirmed.
        self._offered: set[str] = set()
        # By the key of each receipt that the control socket awaits, the last row that must go before it.
        self._awaited_rows: dict[str, int] = {}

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
            case Working(chat, turn, after):
                if self.shared.channel_for(chat):
                    self._turns.working(message)
                else:
                    self.send(CONTROL, Print(turn, "working", after=after))
            case Show():
                self._show(message)
            case Result(call, reply):
                self._answer(Response(call.chat, call.turn, reply, call.secret))
            case Response():
                self._answer(message)
            case Delivered():
                self._turns.delivered(message)
                self._pump()
            case Undelivered(Deliver() as request, _, reason):
                self.receive(Delivered(request, "offline", reason=reason))
            case Online():
                self._send_queue.forget_backoff()
                self.receive(Published())
            case Published(on_delivery):
                self._take_events()
                if on_delivery:
                    self._awaited_rows[on_delivery] = self._outbox.last_id()
                self._pump()
            case Posted(key, shown):
                self._offered.discard(key)
                if shown:
                    self._events.remove(key)
            case _:
                super().receive(message)

    def _show(self, show: Show) -> None:
        if channel := self.shared.channel_for(show.chat):
            self._turns.show(show)
            self._pump()
            if show.awaits and show.turn:
                self._settled(channel, show.turn)
        elif show.awaits:
            self._print(show, "waiting")
        else:
            self._turns.mark(show.bookmark)
            self._print(show, "working" if show.stage == "preview" else None)

    def _answer(self, response: Response) -> None:
        turn, reply = response.turn, response.reply
        body = paragraphs(("🎤 ", italic(turn.heard)), reply.body) if turn.heard else reply.body
        show = Show(response.chat, body, reply.key or turn.id, turn=turn, buttons=reply.buttons, files=reply.files)
        channel = self.shared.channel_for(response.chat)
        if channel is None and reply.rings:
            # The terminal that asked for it may be gone, so it is kept like any other news.
            self._events.publish(Event("trigger", TERMINAL, body, clock.now(), files=reply.files))
            show = replace(show, body=(), files=())
            self.send(NOTIFIER, Published())
        if channel is None:
            self._turns.mark(reply.bookmark)
            self._print(show, "done" if reply.ok else "failed")
            return
        if self.settings.has_model and AGENT in self.supervisor:
            # The agent needs to know which message is which, for when the owner replies to one.
            show = replace(show, receipt_to=AGENT)
        self._turns.answer(response, show)
        self._pump()
        self._settled(channel, turn)

    def _print(self, show: Show, state: TurnState | None) -> None:
        self.send(CONTROL, Print(show.turn, state, show, tuple(flatten(show.body, self.shared.redact.own))))

    def _settled(self, channel: Channel, turn: Turn) -> None:
        if channel.actor in self.supervisor:
            self.send(channel.actor, Settled(turn.id))

    def _take_events(self) -> None:
        """With nowhere else to go, an event waits in the store for a terminal chat to show it."""
        for event in self.store.transact(self._queue_events):
            is_sent = bool(destinations(self.shared, event.chat))
            if event.key not in self._offered:
                self._pass_on(event)
            if event.key in self._offered or (is_sent and event.chat != TERMINAL):
                continue
            body = (LATE, *event.body) if clock.now() - event.due > LATE_AFTER else event.body
            show = Show(TERMINAL, body, event.key, buttons=event.buttons, files=event.files)
            if not is_sent:
                self._offered.add(event.key)
                show = replace(show, receipt_to=self.name)
            self._print(show, None)

    def _pass_on(self, event: Event) -> None:
        """So that the owner's next message can refer to it."""
        told = Told(event.chat, plain(event.body), event.subjects, event.source, event.named_paths)
        self.send(ROUTER, told)
        if self.settings.has_model and AGENT in self.supervisor:
            self.send(AGENT, told)

    def _queue_events(self) -> list[Event]:
        events = self._events.pending()
        for event in (event for event in events if destinations(self.shared, event.chat)):
            for request in calls_for(event, self.shared):
                if request.key:
                    self._outbox.withdraw(request.key)
                self._outbox.add("upload" if request.file else "main", request)
            self._events.remove(event.key)
        return events

    def _dispatch(self, request: Deliver) -> bool:
        channel = self.shared.channel_for(request.chat)
        if channel is None or channel.actor not in self.supervisor:
            return False
        if request.due:
            request = as_of(request, clock.now(), quiet=clock.is_quiet(self.shared))
        if request.op == "delete" and request.message is None:
            # Its placeholder never reached the chat.
            self.send(NOTIFIER, Delivered(request, "done"))
        else:
            self.send(channel.actor, request)
        return True

    def _pump(self) -> None:
        now = time.monotonic()
        wake_at = self._send_queue.pump(now)
        for key, row in list(self._awaited_rows.items()):
            if not self._outbox.has_events_up_to(row):
                del self._awaited_rows[key]
                self.send(CONTROL, Posted(key, None))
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
