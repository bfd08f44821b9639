"""The line to one machine, which carries all its shells and errands. Any thread may use it."""

import contextlib
import itertools
import json
import queue
import threading
from collections.abc import Callable
from enum import Enum, auto
from typing import Protocol

from actors.common.storage.serialising import Json
from actors.common.text.redaction import Redactor
from actors.common.toolkit.refusal import Refusal
from actors.messages import Status
from supervisors.keeper.wire import encoded
from supervisors.record import record
from supervisors.side_work import waiting

# How often a waiting errand sees whether it was cancelled.
CHECK_EVERY = 0.1


class Fault(Enum):
    UNREACHABLE = auto()
    # It was working until just now.
    DROPPED = auto()
    UNKNOWN_KEY = auto()
    CHANGED_KEY = auto()
    # It lacks Python, or bash.
    PLAIN_ONLY = auto()


@record
class Down:
    """`cause` is a sentence for the owner."""

    fault: Fault
    cause: str

    def refusal(self, addition: str = "") -> Refusal:
        return Unreachable(self, addition)


class Unreachable(Refusal):
    def __init__(self, down: Down, addition: str) -> None:
        super().__init__(
            down.cause + addition, Status.UNKNOWN_HOST if down.fault is Fault.UNKNOWN_KEY else Status.FAILED
        )
        self.down = down


@record
class Up:
    """The keeper has answered."""


class Wire(Protocol):
    def write(self, line: bytes) -> None: ...
    def greet(self, hello: bytes) -> None: ...
    def hang_up(self) -> None:
        """On the keeper."""


Listener = Callable[[Up | Down | Json], None]


class Link:
    def __init__(self, name: str, hello: Json, redact: Redactor, connect: Callable[[], None]) -> None:
        """`connect` asks for a wire, and is answered by `opened` or `closed`."""
        self.name = name
        self.trouble: Down | None = None
        self.keeper_pid: int | None = None
        self._hello = encoded({"op": "hello", **hello})
        self._redact = redact
        self._connect = connect
        self._lock = threading.RLock()
        self._wire: Wire | None = None
        self._without_shells: Down | None = None
        self._is_greeting = self._has_keeper = False
        self._listeners: dict[str, Listener] = {}
        self._numbers = itertools.count()
        self._errands: dict[int, queue.SimpleQueue[Json | Down]] = {}
        self._unsent: dict[int, bytes] = {}
        # Shells to end when the keeper is next reached.
        self._doomed: set[str] = set()

    @property
    def is_open(self) -> bool:
        return self._wire is not None

    @property
    def shells(self) -> int:
        return len(self._listeners)

    # For whoever owns the wire

    def opened(self, wire: Wire, without_shells: Down | None = None) -> None:
        with self._lock:
            self._wire = wire
            self.trouble = None
            self._without_shells = without_shells
            while self._unsent:
                wire.write(self._unsent.popitem()[1])
            if self._listeners or self._doomed:
                self.reach()

    def closed(self, down: Down) -> None:
        with self._lock:
            self._wire = None
            self.trouble = down
            self._unsent.clear()
            for answers in self._errands.values():
                answers.put(down)
            self._lose_keeper(down)

    def receive(self, line: bytes) -> None:
        """Raises ValueError, LookupError or TypeError for nonsense."""
        news = json.loads(line)
        with self._lock:
            match news["is"]:
                case "done":
                    if answers := self._errands.get(news["id"]):
                        answers.put(news)
                case "hello":
                    self._meet_keeper(int(news["pid"]))
                case "gone" if news["cause"]:
                    self._lose_keeper(Down(Fault.UNREACHABLE, f"There is no shell: {str(news['cause'])[:200]}."))
                case "gone":
                    self._lose_keeper(Down(Fault.DROPPED, "The keeper of the shells has ended."))
                case _ if listener := self._listeners.get(news["shell"]):
                    listener(news)

    def _meet_keeper(self, pid: int) -> None:
        self._is_greeting = False
        self._has_keeper = True
        self.keeper_pid = pid
        while self._doomed:
            self.tell(op="close", shell=self._doomed.pop())
        for listener in list(self._listeners.values()):
            listener(Up())

    def _lose_keeper(self, down: Down) -> None:
        self._is_greeting = self._has_keeper = False
        self.keeper_pid = None
        for listener in list(self._listeners.values()):
            listener(down)

    # For shells

    def join(self, shell: str, listener: Listener) -> None:
        """The listener must not block. It hears Up or Down before long, and then that shell's events."""
        with self._lock:
            self._listeners[shell] = listener
            if self._has_keeper:
                listener(Up())
            self.reach()

    def leave(self, shell: str, listener: Listener) -> None:
        with self._lock:
            if self._listeners.get(shell) == listener:
                del self._listeners[shell]

    def end_shell(self, shell: str) -> None:
        with self._lock:
            if not self.tell(op="close", shell=shell):
                self._doomed.add(shell)

    def reach(self) -> None:
        with self._lock:
            if self._wire is None:
                self._connect()
            elif self._without_shells:
                self._lose_keeper(self._without_shells)
            elif not (self._has_keeper or self._is_greeting):
                self._is_greeting = True
                self._wire.greet(self._hello)

    def doubt_keeper(self) -> None:
        """It has not answered. Greeting it anew wakes or replaces it."""
        with self._lock:
            self._has_keeper = False
            self.reach()

    def rest(self) -> None:
        """A keeper that has no shells, and nobody to talk to, ends."""
        with self._lock:
            if self._wire and self._has_keeper and not self._listeners:
                self._has_keeper = False
                self.keeper_pid = None
                self._wire.hang_up()

    def tell(self, **order: object) -> bool:
        """False if the keeper cannot be reached just now."""
        line = encoded(order)
        with self._lock:
            if self._wire and self._has_keeper:
                self._wire.write(line)
            return self._has_keeper

    def refuse_secrets(self, content: bytes) -> None:
        if self.name and self._redact.found_in(content):
            raise Refusal(f"That holds one of FRIDAY's own secrets, so it does not go to {self.name}.")

    # For errands

    def ask(self, errand: Json, check: Callable[[], None]) -> Json:
        """It blocks until the answer comes, the link fails or `check` raises. An errand is never sent twice."""
        number, answers = next(self._numbers), queue.SimpleQueue[Json | Down]()
        line = encoded({"op": "errand", "id": number, **errand})
        self.refuse_secrets(line)
        with self._lock:
            self._errands[number] = answers
            if self._wire:
                self._wire.write(line)
            else:
                self._unsent[number] = line
                self._connect()
        answer = None
        try:
            while answer is None:
                check()
                with waiting(), contextlib.suppress(queue.Empty):
                    answer = answers.get(timeout=CHECK_EVERY)
        finally:
            with self._lock:
                del self._errands[number]
                if not self._unsent.pop(number, None) and answer is None and self._wire:
                    self._wire.write(encoded({"op": "drop", "id": number}))
        if isinstance(answer, Down):
            raise answer.refusal(" So I do not know how far that got." if answer.fault is Fault.DROPPED else "")
        return answer
