"""What outlives an actor's restarts: its name, waiting mail and record."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from supervisors.spec import Child, Health, State

if TYPE_CHECKING:
    from supervisors.actor import Actor


@dataclass(frozen=True, eq=False)
class Letter:
    message: object
    sender: str | None = None
    # Timers and results of slow calls belong to one incarnation and die with it.
    only_for: Actor | None = None


class Slot:
    def __init__(self, child: Child) -> None:
        self.child = child
        self.lock = threading.RLock()
        self.state: State = "starting"
        self.actor: Actor | None = None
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
            elif self.state == "failed" and not self.child.essential:
                return f"it keeps failing ({self.last_error})"
            elif len(self.waiting) >= self.child.policy.mailbox_limit:
                return "its mailbox is full"
            self.waiting.append(letter)
            if self.actor:
                self.actor.actor_ref.tell(letter)
        return None

    def install(self, actor: Actor) -> None:
        with self.lock:
            self.actor = actor
            self.busy_since = self.started_at = time.monotonic()
            for letter in self.waiting:
                actor.actor_ref.tell(letter)

    def begin(self, actor: Actor) -> bool:
        """Take the oldest letter, unless the actor was replaced meanwhile."""
        with self.lock:
            if actor is not self.actor:
                return False
            self.current = self.waiting.popleft()
            self.busy_since = time.monotonic()
            return True

    def end(self, actor: Actor) -> None:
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
        while now - self.failures[0] > self.child.policy.window:
            self.failures.popleft()
        return len(self.failures)

    def health(self) -> Health:
        actor = self.actor if self.state == "running" else None
        return Health(
            name=self.child.name,
            state=self.state,
            uptime=round(time.monotonic() - self.started_at, 1) if actor else 0.0,
            restarts=self.restarts,
            mailbox=len(self.waiting),
            pid=actor.child_pid() if actor else None,
            last_error=self.last_error,
            detail=actor.detail() if actor else None,
        )
