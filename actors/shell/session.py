"""One shell's end of the talk with its keeper: attaching again after any break, and reading each event once."""

import itertools
import os
import threading
from collections.abc import Callable
from functools import partial

import msgspec

from actors.common.machine.link import Down, Fault, Link, Up
from actors.common.runtime.retry import backoff
from actors.common.settings import SECRET_FIELDS, variable
from actors.common.storage.serialising import Json
from actors.shell.events import KINDS, Attached, Event, Expired, Started, Unknown
from actors.shell.records import Shell
from supervisors.actor import Actor
from supervisors.keeper.wire import WINDOW
from supervisors.timers import Timer

# A keeper says something of each command sooner than this, or else is asked whether it is there.
ANSWER_WITHIN = 3
SLOWEST_RETRY = 20
# Far more than a keeper may send unasked.
MOST_UNREAD = 40 * WINDOW
# Only the answer to the latest request to attach says how things stand.
_TICKETS = itertools.count(1)


class Session:
    """For the actor's thread. `tell` gets Down, Attached once orders can be given, Unknown, and the log's events."""

    def __init__(
        self,
        actor: Actor,
        link: Link,
        shell: Shell,
        tell: Callable[[Event | Down], None],
        opening: Json | None,
        after: int,
    ) -> None:
        """With `opening` it makes a new shell. Otherwise it takes up the log of an old one `after` that number."""
        self.link = link
        self.number = self._acknowledged = after
        self.is_ready = False
        self.pid: int | None = None
        self._actor = actor
        self._shell = shell
        self._tell = tell
        self._opening = opening
        self._failures = self._ticket = 0
        self._has_expired = self._is_closed = False
        self._timer: Timer | None = None
        self._lock = threading.Lock()
        self._unread: list[Up | Down | Json] = []
        self._unread_size = 0
        link.join(shell.id, self._hear)

    @property
    def has_shell(self) -> bool:
        return self._opening is None

    def order(self, op: str, **details: object) -> bool:
        return self.link.tell(op=op, shell=self._shell.id, **details)

    def expect_answer(self) -> None:
        self._set_timer(ANSWER_WITHIN, self._ask_again)

    def close(self) -> None:
        """The shell goes on. From any thread."""
        self._is_closed = True
        self.link.leave(self._shell.id, self._hear)

    def _set_timer(self, delay: float, action: Callable[[], None] | None) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = self._actor.later(delay, partial(self._if_open, action)) if action else None

    def _if_open(self, action: Callable[[], None]) -> None:
        if not self._is_closed:
            action()

    def _ask_again(self) -> None:
        self._attach()
        self._set_timer(ANSWER_WITHIN, self.link.doubt_keeper)

    def _hear(self, news: Up | Down | Json) -> None:
        """On the link's thread."""
        with self._lock:
            self._unread_size += 200 + len(str(news.get("text", ""))) if isinstance(news, dict) else 0
            if self._unread_size > MOST_UNREAD and isinstance(news, dict):
                raise ValueError("it sends more than it may")
            self._unread.append(news)
            if len(self._unread) == 1:
                self._actor.soon(self._read)

    def _read(self) -> None:
        with self._lock:
            unread = self._unread
            self._unread = []
            self._unread_size = 0
        for news in unread:
            if self._is_closed:
                return
            if isinstance(news, Up):
                self._attach()
            elif isinstance(news, Down):
                self._lose(news)
            else:
                self._take(news)
        if self.number - self._acknowledged > WINDOW // 4:
            self._acknowledged = self.number
            self.order("seen", number=self.number)

    def _attach(self) -> None:
        """No command is sent until the answer has come, since that says which commands the keeper has had."""
        self.is_ready = False
        self._acknowledged = self.number
        if self._opening is None:
            self._ticket = next(_TICKETS)
            self.order("attach", after=self.number, ticket=self._ticket)
            return
        # A keeper outlives FRIDAY, so its own environment may be out of date.
        environment = None if self.link.name else dict(os.environ)
        unset = [] if self.link.name else list(map(variable, SECRET_FIELDS))
        if self.order(
            "open", **self._opening, owners_files=self._shell.owners_files, environment=environment, unset=unset
        ):
            self._opening = None
            self._be_ready(Attached(commands=[], pid=None))

    def _lose(self, down: Down) -> None:
        self.is_ready = False
        self._failures += 1
        is_worth_retrying = down.fault in (Fault.DROPPED, Fault.UNREACHABLE)
        self._set_timer(
            backoff(self._failures, 0.05 if is_worth_retrying else SLOWEST_RETRY, SLOWEST_RETRY), self.link.reach
        )
        self._tell(down)

    def _be_ready(self, attached: Attached) -> None:
        self.is_ready = True
        self._failures = 0
        self._tell(attached)

    def _take(self, news: Json) -> None:
        # A newer keeper may tell of more than is known here.
        if str(news["is"]) not in KINDS:
            return
        try:
            event: Event = msgspec.convert(news, Event)
        except msgspec.ValidationError:
            self._tell(Unknown())
            return
        is_stale = isinstance(event, Attached | Unknown) and (self.is_ready or event.ticket != self._ticket)
        if is_stale or 0 < event.number <= self.number:
            return
        self._set_timer(0, None)
        self.number = event.number or self.number
        if isinstance(event, Started | Attached):
            self.pid = event.pid
        if isinstance(event, Expired):
            self._has_expired = True
        elif isinstance(event, Attached) and self._has_expired:
            self.order("close")
            self._tell(Unknown())
        elif isinstance(event, Attached):
            self._be_ready(event)
        else:
            self._tell(event)
