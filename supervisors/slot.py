"""What outlives an actor's restarts: its name, waiting mail and record."""

import threading
import time
from collections import deque
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Protocol

from supervisors.side_work import SideWork
from supervisors.spec import Health, Policy, State


class Occupant(Protocol):
    """What a slot needs of the actor in it."""

    def post(self, letter: "Letter") -> None: ...
    def child_pid(self) -> int | None: ...
    def detail(self) -> str | None: ...


@dataclass(frozen=True, eq=False)
class Letter:
    message: object
    sender: str | None = None
    # Timers and results of slow calls belong to one incarnation and die with it.
    only_for: Occupant | None = None


class Slot:
    def __init__(self, name: str, policy: Policy, *, essential: bool, parent: "Slot | None") -> None:
        self.name = name
        self.policy = policy
        self.essential = essential
        self.parent = parent
        self.children: list[Slot] = []
        # It outlives restarts, as a stuck thread does.
        self.side_work: set[SideWork] = set()
        self.lock = threading.RLock()
        self.state: State = "starting"
        self.actor: Occupant | None = None
        # pykka drops a dead actor's inbox, so this mirrors it.
        self.waiting: deque[Letter] = deque()
        self.current: Letter | None = None
        self.held: dict[Hashable, Letter] = {}
        self.busy_since: float | None = None
        self.started_at = time.monotonic()
        self.failures: deque[float] = deque()
        self.restarts = 0
        self.last_error: str | None = None
        self.settled = threading.Event()

    def deliver(self, letter: Letter) -> str | None:
        """Queue a letter, or say why not."""
        with self.lock:
            if letter.only_for is not None:
                if letter.only_for is not self.actor:
                    return None
            elif self.state == "stopped":
                return "it has stopped"
            elif self.state == "failed" and not self.essential:
                return f"it keeps failing ({self.last_error})"
            elif len(self.waiting) >= self.policy.mailbox_limit:
                return "its mailbox is full"
            self.waiting.append(letter)
            if self.actor:
                self.actor.post(letter)
        return None

    def install(self, actor: Occupant) -> bool:
        """False if the slot was stopped meanwhile."""
        with self.lock:
            if self.state == "stopped":
                return False
            self.actor = actor
            self.busy_since = self.started_at = time.monotonic()
            for letter in self.waiting:
                actor.post(letter)
            return True

    def begin(self, actor: Occupant) -> bool:
        """Take the oldest letter, unless the actor was replaced meanwhile."""
        with self.lock:
            if actor is not self.actor:
                return False
            self.current = self.waiting.popleft()
            self.busy_since = time.monotonic()
            return True

    def end(self, actor: Occupant) -> None:
        with self.lock:
            if actor is self.actor:
                self.current = self.busy_since = None
                self.state = "running"
                self.settled.set()

    def vacate(self) -> list[Letter]:
        """Forget the actor, and give back the letters that it had begun."""
        with self.lock:
            begun = list(dict.fromkeys([*self.held.values(), *([self.current] if self.current else [])]))
            self.actor = self.current = self.busy_since = None
            self.held = {}
            self.waiting = deque(letter for letter in self.waiting if letter.only_for is None)
            return begun

    def count_failure(self, reason: str) -> int:
        """Record a failure and return how many fall in the policy's window."""
        now = time.monotonic()
        self.last_error = reason
        self.failures.append(now)
        while now - self.failures[0] > self.policy.window:
            self.failures.popleft()
        return len(self.failures)

    def count_restart(self) -> None:
        with self.lock:
            self.restarts += 1
        if self.parent:
            self.parent.count_restart()

    def family(self) -> list["Slot"]:
        """Itself and all below it, parents first."""
        return [self, *(slot for child in list(self.children) for slot in child.family())]

    def in_progress(self) -> list[object]:
        with self.lock:
            letters = (*self.held.values(), self.current, *self.waiting)
        return [letter.message for letter in letters if letter]

    def health(self) -> Health:
        actor = self.actor if self.state == "running" else None
        occupants = (slot.actor for slot in self.family() if slot.state == "running")
        pids = (occupant.child_pid() for occupant in occupants if occupant)
        return Health(
            name=self.name,
            state=self.state,
            uptime=round(time.monotonic() - self.started_at, 1) if actor else 0.0,
            restarts=self.restarts,
            mailbox=len(self.waiting),
            pid=next(filter(None, pids), None),
            last_error=self.last_error,
            detail=actor.detail() if actor else None,
            stuck=tuple(sorted(work.what for work in list(self.side_work) if work.stuck)),
        )
